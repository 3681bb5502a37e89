#include "cli/imaginary_part.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/box.hpp"
#include "core/element.hpp"
#include "core/error_bound.hpp"
#include "core/random.hpp"
#include "core/transform.hpp"

namespace weft::cli {
namespace {

constexpr std::size_t kSums = 256;

template <class Real>
std::span<const std::complex<Real>> as_complex(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const std::complex<Real>*>(bytes.data()),
          bytes.size() / sizeof(std::complex<Real>)};
}

template <class Work>
void with_values(Element element, std::span<const std::byte> bytes, Work work) {
  is_double(element) ? work(as_complex<double>(bytes)) : work(as_complex<float>(bytes));
}

// Steps through a box in row-major order, and gives false after its last position.
bool advance(Shape& position, const Box& box) {
  for (std::size_t axis = position.size(); axis-- > 0;) {
    if (++position[axis] < box.start[axis] + box.shape[axis]) return true;
    position[axis] = box.start[axis];
  }
  return false;
}

// By Parseval's theorem, which for a DCT or DST holds within a small factor. The errors of all modes may lie
// in the kept ones, so those count as having the norm of the whole spectrum.
double rms_when_written(const SpectrumRecord& record) {
  Transform forward =
      checked({.shape = record.shape, .kinds = record.kinds, .norm = record.norm, .modes = record.modes});
  const long double scale = scale_of(forward, Direction::forward);
  const double kept = static_cast<double>(product(output_shape(forward))) /
                      static_cast<double>(product(output_shape(with_all_modes(forward))));
  forward.norm = Norm::ortho;
  return static_cast<double>(record.input_rms * scale / scale_of(forward, Direction::forward)) /
         std::sqrt(kept);
}

struct PartSize {
  double largest = 0;
  /// A double's square can overflow a double.
  long double squares = 0;

  void add(double value) {
    largest = std::max(largest, std::abs(value));
    squares += static_cast<long double>(value) * value;
  }
  [[nodiscard]] PartSize of_all_ranks(const Communicator& comm) const {
    PartSize all;
    for (const PartSize& one : comm.gather(*this))
      all = {std::max(all.largest, one.largest), all.squares + one.squares};
    return all;
  }
};

}  // namespace

ImaginaryShare imaginary_share(const HeldBox& result) {
  PartSize real;
  PartSize imaginary;
  result.for_each_piece([&](const Piece& piece, std::span<std::byte> values) {
    result.read(piece, values);
    with_values(result.view.element(), values, [&](auto numbers) {
      for (const auto& number : numbers) {
        real.add(number.real());
        imaginary.add(number.imag());
      }
    });
  });
  real = real.of_all_ranks(result.comm);
  imaginary = imaginary.of_all_ranks(result.comm);
  if (imaginary.largest == 0) return {};
  return {.largest = imaginary.largest / std::max(real.largest, imaginary.largest),
          .l2 = static_cast<double>(std::sqrt(imaginary.squares / (real.squares + imaginary.squares)))};
}

bool has_unpaired_mode(const Transform& transform, std::size_t axis) {
  return !transform.modes.empty() && transform.kinds[axis] == Kind::c2c && transform.modes[axis] % 2 == 0 &&
         transform.modes[axis] < transform.shape[axis];
}

PlaneAsymmetry::PlaneAsymmetry(Transform transform)
    : transform_(std::move(transform)), shape_(output_shape(transform_)), sums_(kSums) {}

void PlaneAsymmetry::add(const Box& box, std::span<const std::byte> values) {
  const int axis = r2c_axis(transform_).value();
  const Index length = transform_.shape[axis];
  const Shape strides = dense_strides(box.shape);
  for (const Index frequency : length % 2 == 0 ? Shape{0, length / 2} : Shape{0}) {
    Box plane = whole(shape_);
    plane.start[axis] = frequency;
    plane.shape[axis] = 1;
    const Box part = intersection(plane, box);
    if (part.size() == 0) continue;
    with_values(transform_.element, values, [&](auto numbers) {
      Shape position = part.start;
      do {
        Index offset = 0;
        for (std::size_t i = 0; i < strides.size(); ++i) offset += (position[i] - box.start[i]) * strides[i];
        add_value(position, numbers[offset]);
      } while (advance(position, part));
    });
  }
}

void PlaneAsymmetry::add_value(const Shape& position, std::complex<long double> value) {
  // A DCT, a DST and a batch axis keep real lines real, so only c2c axes are mirrored.
  Index index = 0;
  Index mirror = 0;
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    if (2 * position[axis] == shape_[axis] && has_unpaired_mode(transform_, axis)) return;
    const bool is_mirrored = transform_.kinds[axis] == Kind::c2c && position[axis] > 0;
    index = index * shape_[axis] + position[axis];
    mirror = mirror * shape_[axis] + (is_mirrored ? shape_[axis] - position[axis] : position[axis]);
  }
  // The weights are 0.5 to 1.5 in size. With signs alone, two like edits could cancel.
  const std::uint64_t word = random_word(1, std::min(index, mirror));
  const long double uniform = static_cast<long double>(word >> 11U) * 0x1p-52L - 1;
  const long double weight = uniform + std::copysign(0.5L, uniform);
  std::complex<long double> term = index <= mirror ? value : 0;
  if (index >= mirror) term -= std::conj(value);
  sums_[word % kSums] += weight * term;
}

double PlaneAsymmetry::rms(const Communicator& comm) const {
  std::vector<std::complex<long double>> sums(kSums);
  check_mpi(MPI_Reduce(sums_.data(), sums.data(), 2 * kSums, MPI_LONG_DOUBLE, MPI_SUM, 0, comm.handle()),
            "MPI_Reduce");
  long double squares = 0;
  for (const auto& sum : sums) squares += std::norm(sum);
  // Each member of a pair loses half of the pair's difference.
  return comm.gather(static_cast<double>(std::sqrt(squares / 2 / product(shape_)))).front();
}

RoundingLimits rounding_limits(const Transform& transform, std::optional<double> tolerance,
                               const InputFacts& spectrum, double rms) {
  const Element precision = is_double(transform.element) && is_double(spectrum.element) ? f64 : f32;
  const double epsilon =
      precision == f64 ? std::numeric_limits<double>::epsilon() : std::numeric_limits<float>::epsilon();
  const SpectrumRecord record = spectrum.record.value_or(SpectrumRecord{});
  const double whole_rms = spectrum.record ? rms_when_written(record) : 0;
  const auto loss_at = [&](double size) { return size > 0 ? std::max(1.0, whole_rms / size) : 1; };
  // A filter that removes most of a spectrum, such as a large mean, leaves the rounding errors of all of it.
  // Scaling a spectrum down looks the same and leaves none, so this allowance has a limit. What the modes
  // removed is on record, and raises that limit.
  const auto grown = [&](double share, double added) {
    constexpr double kLargestShare = 1e-2;
    const double largest = std::max(kLargestShare, loss_at(record.kept_rms) * std::min(share, kLargestShare));
    return std::min(largest, loss_at(rms) * share + added);
  };
  const double bound =
      error_bound(precision, static_cast<double>(points_of(transform)), has_smooth_lengths(transform));
  // PlaneAsymmetry may give twice the true figure.
  return {.imaginary_part = grown(bound + record.tolerance, tolerance.value_or(0)),
          .asymmetry = grown(16 * epsilon + 2 * record.tolerance, 0),
          .is_l2 = tolerance || record.tolerance > 0};
}

}  // namespace weft::cli
