#include "verify/dense_probe.hpp"

#include <mutex>
#include <numeric>

#include "core/box.hpp"
#include "core/threads.hpp"
#include "verify/scalars.hpp"

namespace weft::verify {
namespace {

// The places of a box's elements among the values of the whole field.
MatrixOffsets offsets_in(const DenseField& field, const Box& box) {
  const Shape strides = dense_strides(field.shape);
  const Index start = std::inner_product(strides.begin(), strides.end(), box.start.begin(), Index{0});
  return matrix_offsets(box.shape, {strides, start});
}

// Calls `visit(sums, place, value)` on several threads, with each element's place in the rank's array and
// its value in the field. Returns the total of the threads' sums.
template <class Visit>
ErrorSums for_each_element(const DenseField& field, const ArrayPart& part, Visit visit) {
  const MatrixOffsets in_array = matrix_offsets(part.box.shape, part.layout);
  const MatrixOffsets in_field = offsets_in(field, part.box);
  ErrorSums total;
  std::mutex total_mutex;
  in_parallel(std::ssize(in_array.rows), std::ssize(in_array.columns), [&](Index first, Index end) {
    ErrorSums sums;
    for (Index row = first; row < end; ++row) {
      for (std::size_t column = 0; column < in_array.columns.size(); ++column) {
        visit(sums, in_array.rows[row] + in_array.columns[column],
              (*field.values)[in_field.rows[row] + in_field.columns[column]]);
      }
    }
    const std::scoped_lock lock(total_mutex);
    total += sums;
  });
  return total;
}

}  // namespace

void write_dense(const DenseField& field, const ArrayPart& part, GuardedArray& array) {
  std::byte* host = array.download().data();
  for_each_element(field, part, [&](ErrorSums&, Index place, const auto& value) {
    store_element(host, part.element, place, value);
  });
  array.upload();
}

ErrorSums compare_dense(const DenseField& field, long double scale, const ArrayPart& part,
                        GuardedArray& array) {
  const std::byte* host = array.download().data();
  return for_each_element(field, part, [&](ErrorSums& sums, Index place, const auto& value) {
    sums.add(load_element(host, part.element, place), value * scale);
  });
}

std::vector<ErrorSums> compare_items(const DenseField& field, const std::vector<Kind>& kinds,
                                     long double scale, const ArrayPart& part, GuardedArray& array) {
  const std::byte* host = array.download().data();
  const MatrixOffsets in_array = matrix_offsets(part.box.shape, part.layout);
  const MatrixOffsets in_field = offsets_in(field, part.box);
  const BatchItems items(field.shape, kinds);
  std::vector<ErrorSums> sums(items.count());
  for (std::size_t row = 0; row < in_array.rows.size(); ++row) {
    for (std::size_t column = 0; column < in_array.columns.size(); ++column) {
      const Index place = in_field.rows[row] + in_field.columns[column];
      sums[items.item_at(place)].add(
          load_element(host, part.element, in_array.rows[row] + in_array.columns[column]),
          (*field.values)[place] * scale);
    }
  }
  return sums;
}

}  // namespace weft::verify
