#include "verify/outer_probe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"
#include "device/programs.hpp"
#include "verify/scalars.hpp"

namespace weft::verify {
namespace {

constexpr int kThreads = 128;
constexpr Index kMostBlocks = 1024;
constexpr Index kSumsPerThread = 4;

// A factor is a head and a tail. The rows' table is row x term; the columns' is term x column, so that
// neighbouring threads read neighbouring entries.
constexpr std::string_view kKernel = R"(
KERNEL({threads}, 1) {name}(BUFFER(array), BUFFER(row_factors), BUFFER(column_factors), BUFFER(row_offsets),
                            BUFFER(column_offsets), BUFFER(sums), i64 rows, i64 columns, i64 all_threads,
                            i64 is_complex, i64 is_writing) {{
  typedef {real} real;
  typedef {real}2 pair;
  const i64 me = (i64)BLOCK * {threads} + THREAD;
  const i64 row_step = all_threads / columns, column_step = all_threads % columns;
  real error = 0, reference = 0, largest_error = 0, largest_reference = 0;
  i64 row = me / columns, column = me % columns;
  while (row < rows) {{
    GLOBAL const pair* a = AT(pair, row_factors) + row * 2 * {terms};
    GLOBAL const pair* b = AT(pair, column_factors) + column * 2;
    real exact_x = 0, exact_y = 0, rest_x = 0, rest_y = 0;
    for (i32 term = 0; term < {terms}; ++term, a += 2, b += 2 * columns) {{
      const pair a_head = a[0], a_tail = a[1], b_head = b[0], b_tail = b[1];
      const real b_x = b_head.x + b_tail.x, b_y = b_head.y + b_tail.y;
      exact_x += a_head.x * b_head.x - a_head.y * b_head.y;
      exact_y += a_head.x * b_head.y + a_head.y * b_head.x;
      rest_x += a_head.x * b_tail.x - a_head.y * b_tail.y + a_tail.x * b_x - a_tail.y * b_y;
      rest_y += a_head.x * b_tail.y + a_head.y * b_tail.x + a_tail.x * b_y + a_tail.y * b_x;
    }}
    const real x = exact_x + rest_x, y = is_complex ? exact_y + rest_y : 0;
    const i64 place = AT(i64, row_offsets)[row] + AT(i64, column_offsets)[column];
    GLOBAL real* element = AT(real, array) + (is_complex ? 2 * place : place);
    if (is_writing) {{
      element[0] = x;
      if (is_complex) element[1] = y;
    }} else {{
      const real off_x = (element[0] - exact_x) - rest_x;
      const real off_y = is_complex ? (element[1] - exact_y) - rest_y : 0;
      const real off = off_x * off_x + off_y * off_y, size = x * x + y * y;
      error += off;
      reference += size;
      if (off > largest_error) largest_error = off;
      if (size > largest_reference) largest_reference = size;
    }}
    row += row_step;
    column += column_step;
    if (column >= columns) {{
      column -= columns;
      ++row;
    }}
  }}
  GLOBAL real* mine = AT(real, sums) + 4 * me;
  mine[0] = error;
  mine[1] = reference;
  mine[2] = largest_error;
  mine[3] = largest_reference;
}}
)";

// For each index of the box over the axes [first, end), the product of their factors in each term.
Values merged_factors(const OuterField& field, const Box& box, std::size_t first, std::size_t end,
                      long double scale) {
  Values merged(OuterField::kTerms, scale);
  for (std::size_t axis = first; axis < end; ++axis) {
    Values longer;
    longer.reserve(merged.size() * box.shape[axis]);
    for (Index before = 0; before < std::ssize(merged); before += OuterField::kTerms) {
      for (Index i = box.start[axis]; i < box.start[axis] + box.shape[axis]; ++i) {
        for (Index term = 0; term < OuterField::kTerms; ++term) {
          longer.push_back(merged[before + term] * field.factors[axis][i * OuterField::kTerms + term]);
        }
      }
    }
    merged = std::move(longer);
  }
  return merged;
}

Values term_by_term(const Values& factors) {
  Values sorted;
  sorted.reserve(factors.size());
  for (Index term = 0; term < OuterField::kTerms; ++term) {
    for (Index i = term; i < std::ssize(factors); i += OuterField::kTerms) sorted.push_back(factors[i]);
  }
  return sorted;
}

std::vector<std::byte> heads_and_tails(const Values& factors, Element precision) {
  long double largest = 0;
  for (const auto& factor : factors)
    largest = std::max({largest, std::abs(factor.real()), std::abs(factor.imag())});
  int exponent = 0;
  std::frexp(largest, &exponent);
  // The kernel adds eight products of two heads, which takes three more bits.
  const int head_bits = (digits_of(precision) - 3) / 2;
  // Adding and subtracting this rounds a double to a multiple of 2^(exponent - head_bits).
  const double rounder = std::ldexp(1.5, exponent - head_bits + 52);
  const auto head_of = [&](long double value) { return (static_cast<double>(value) + rounder) - rounder; };

  const Element pair = complex_of(precision);
  std::vector<std::byte> table(2 * factors.size() * bytes_of(pair));
  for (Index i = 0; i < std::ssize(factors); ++i) {
    const std::complex<long double> head(head_of(factors[i].real()), head_of(factors[i].imag()));
    store_element(table.data(), pair, 2 * i, head);
    store_element(table.data(), pair, 2 * i + 1, factors[i] - head);
  }
  return table;
}

template <class T>
AnyArray on_device(const Device& device, const std::vector<T>& items) {
  const std::span<const std::byte> bytes = std::as_bytes(std::span(items));
  AnyArray array(device, f32, std::ssize(bytes) / bytes_of(f32));
  array.upload_bytes(bytes);
  return array;
}

ErrorSums add_up(const AnyArray& thread_sums) {
  std::vector<std::byte> bytes(thread_sums.size() * bytes_of(thread_sums.element()));
  thread_sums.download_bytes(bytes);
  const auto sum = [&](Index i) {
    return static_cast<double>(load_element(bytes.data(), thread_sums.element(), i).real());
  };
  ErrorSums total;
  for (Index i = 0; i < thread_sums.size(); i += kSumsPerThread)
    total += {sum(i), sum(i + 1), sum(i + 2), sum(i + 3)};
  return total;
}

}  // namespace

KernelSource outer_probe_kernel(Element precision) {
  const std::string name = fmt::format("outer_probe_{}", name_of(precision));
  const std::string text =
      fmt::format(kKernel, fmt::arg("name", name), fmt::arg("real", kernel_type(real_of(precision))),
                  fmt::arg("threads", kThreads), fmt::arg("terms", OuterField::kTerms));
  return {name, text, kThreads};
}

void OuterProbe::write(const OuterField& field, const ArrayPart& part, View array) {
  run(Task::write, field, 1, part, array);
}

ErrorSums OuterProbe::compare(const OuterField& field, long double scale, const ArrayPart& part, View array) {
  return run(Task::compare, field, scale, part, array);
}

ErrorSums OuterProbe::run(Task task, const OuterField& field, long double scale, const ArrayPart& part,
                          View array) {
  const Box& box = part.box;
  if (box.size() == 0) return {};
  const Element precision = real_of(part.element);
  const std::size_t split = matrix_of(box.shape).first_column_axis;
  const MatrixOffsets offsets = matrix_offsets(box.shape, part.layout);
  const auto table = [&](const Values& factors) {
    return on_device(device_, heads_and_tails(factors, precision));
  };
  const AnyArray row_factors = table(merged_factors(field, box, 0, split, scale));
  const AnyArray column_factors = table(term_by_term(merged_factors(field, box, split, box.shape.size(), 1)));
  const AnyArray row_offsets = on_device(device_, offsets.rows);
  const AnyArray column_offsets = on_device(device_, offsets.columns);

  const Index blocks = std::min(kMostBlocks, ceil_div(box.size(), Index{64} * kThreads));
  const AnyArray sums(device_, precision, blocks * kThreads * kSumsPerThread);
  const auto arguments = std::to_array<KernelArgument>(
      {address_of(array), address_of(row_factors), address_of(column_factors), address_of(row_offsets),
       address_of(column_offsets), address_of(sums), std::ssize(offsets.rows), std::ssize(offsets.columns),
       blocks * kThreads, Index{is_complex(part.element)}, Index{task == Task::write}});
  kernel_for(precision).launch(device_.stream(), blocks, arguments);
  device_.synchronize();
  return task == Task::compare ? add_up(sums) : ErrorSums{};
}

Kernel& OuterProbe::kernel_for(Element precision) {
  std::unique_ptr<Kernel>& kernel = kernels_[precision];
  if (!kernel) {
    kernel = std::move(build_kernels(driver_of(device_), {outer_probe_kernel(precision)}).front());
  }
  return *kernel;
}

}  // namespace weft::verify
