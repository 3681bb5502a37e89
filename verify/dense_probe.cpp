#include "verify/dense_probe.hpp"

#include <mutex>
#include <numeric>

#include "core/box.hpp"
#include "core/threads.hpp"
#include "verify/scalars.hpp"

namespace weft::verify {
namespace {

// Pairs each element's place in a rank's array with its value in the field.
class Walk {
 public:
  Walk(const DenseField& field, const ArrayPart& part)
      : values_(*field.values),
        in_array_(matrix_offsets(part.box.shape, part.layout)),
        in_field_(matrix_offsets(part.box.shape, layout_in(field.shape, part.box))) {}

  void over_rows(const std::function<void(Index, Index)>& work) const {
    in_parallel(std::ssize(in_array_.rows), std::ssize(in_array_.columns), work);
  }

  template <class Visit>
  void visit_rows(Index first, Index end, Visit visit) const {
    for (Index row = first; row < end; ++row) {
      for (std::size_t column = 0; column < in_array_.columns.size(); ++column) {
        visit(in_array_.rows[row] + in_array_.columns[column],
              values_[in_field_.rows[row] + in_field_.columns[column]]);
      }
    }
  }

 private:
  static Layout layout_in(const Shape& shape, const Box& box) {
    const Shape strides = dense_strides(shape);
    return {strides, std::inner_product(strides.begin(), strides.end(), box.start.begin(), Index{0})};
  }

  const Values& values_;
  MatrixOffsets in_array_;
  MatrixOffsets in_field_;
};

}  // namespace

void write_dense(const DenseField& field, const ArrayPart& part, GuardedArray& array) {
  std::byte* host = array.mirror().data();
  const Walk walk(field, part);
  walk.over_rows([&](Index first, Index end) {
    walk.visit_rows(first, end,
                    [&](Index place, const auto& value) { store_element(host, part.element, place, value); });
  });
  array.upload_mirror();
}

ErrorSums compare_dense(const DenseField& field, long double scale, const ArrayPart& part,
                        GuardedArray& array) {
  array.download_mirror();
  const std::byte* host = array.mirror().data();
  const Walk walk(field, part);
  ErrorSums total;
  std::mutex total_mutex;
  walk.over_rows([&](Index first, Index end) {
    ErrorSums sums;
    walk.visit_rows(first, end, [&](Index place, const auto& value) {
      sums.add(load_element(host, part.element, place), value * scale);
    });
    const std::scoped_lock lock(total_mutex);
    total += sums;
  });
  return total;
}

}  // namespace weft::verify
