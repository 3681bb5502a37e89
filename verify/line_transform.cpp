#include "verify/line_transform.hpp"

#include <fftw3.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <numbers>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "core/threads.hpp"

namespace weft {
namespace {

// Of FFTW's calls, only those that execute a plan are safe from several threads.
std::mutex planner_mutex;

void destroy_plan(fftwl_plan plan) {
  const std::scoped_lock lock(planner_mutex);
  fftwl_destroy_plan(plan);
}

Kind undoing(Kind kind) {
  switch (kind) {
    case Kind::dct2: return Kind::dct3;
    case Kind::dct3: return Kind::dct2;
    case Kind::dst2: return Kind::dst3;
    case Kind::dst3: return Kind::dst2;
    default: return kind;
  }
}

fftwl_r2r_kind fftw_kind(Kind real_to_real) {
  switch (real_to_real) {
    case Kind::dct1: return FFTW_REDFT00;
    case Kind::dct2: return FFTW_REDFT10;
    case Kind::dct3: return FFTW_REDFT01;
    case Kind::dct4: return FFTW_REDFT11;
    case Kind::dst1: return FFTW_RODFT00;
    case Kind::dst2: return FFTW_RODFT10;
    case Kind::dst3: return FFTW_RODFT01;
    default: return FFTW_RODFT11;
  }
}

long double* scalars_of(Values& line) { return reinterpret_cast<long double*>(line.data()); }
fftwl_complex* pairs_of(Values& line) { return reinterpret_cast<fftwl_complex*>(line.data()); }

fftwl_plan make_plan(Kind kind, Index length, Direction direction) {
  constexpr unsigned kFlags = FFTW_ESTIMATE | FFTW_UNALIGNED;
  Values line(length);
  const std::scoped_lock lock(planner_mutex);
  if (is_real_to_real(kind)) {
    const fftwl_iodim64 one_part{length, 2, 2};
    const fftwl_r2r_kind type = fftw_kind(kind);
    return fftwl_plan_guru64_r2r(1, &one_part, 0, nullptr, scalars_of(line), scalars_of(line), &type, kFlags);
  }
  const fftwl_iodim64 dense{length, 1, 1};
  const int sign = direction == Direction::forward ? FFTW_FORWARD : FFTW_BACKWARD;
  return fftwl_plan_guru64_dft(1, &dense, 0, nullptr, pairs_of(line), pairs_of(line), sign, kFlags);
}

void apply_real_to_real(fftwl_plan plan, Kind kind, Norm norm, Values& line) {
  // SciPy makes these types orthogonal by weighting the samples that lie on an axis of symmetry.
  const long double weight = norm == Norm::ortho ? std::numbers::sqrt2_v<long double> : 1;
  if (kind == Kind::dct1 || kind == Kind::dct3) line.front() *= weight;
  if (kind == Kind::dct1 || kind == Kind::dst3) line.back() *= weight;

  fftwl_execute_r2r(plan, scalars_of(line), scalars_of(line));
  if (std::ranges::any_of(line, [](const auto& value) { return value.imag() != 0; })) {
    fftwl_execute_r2r(plan, scalars_of(line) + 1, scalars_of(line) + 1);
  }

  if (kind == Kind::dct1 || kind == Kind::dct2) line.front() /= weight;
  if (kind == Kind::dct1 || kind == Kind::dst2) line.back() /= weight;
}

void apply_fourier(fftwl_plan plan, bool is_half_spectrum, Values& line) {
  // A term and its missing mirror image add up to twice the term's real part.
  for (Index k = 1; is_half_spectrum && 2 * k < std::ssize(line); ++k) line[k] *= 2;
  fftwl_execute_dft(plan, pairs_of(line), pairs_of(line));
}

}  // namespace

void transform_lines(const Transform& checked_transform, int axis, Direction direction, Index stride,
                     Values& data) {
  const bool forward = direction == Direction::forward;
  const Kind kind = forward ? checked_transform.kinds[axis] : undoing(checked_transform.kinds[axis]);
  if (kind == Kind::none) return;
  const Index length = checked_transform.shape[axis];
  const Index from = forward ? length : output_shape(checked_transform)[axis];
  const Index to = forward ? output_shape(checked_transform)[axis] : length;
  const std::unique_ptr<fftwl_plan_s, decltype(&destroy_plan)> plan(make_plan(kind, length, direction),
                                                                    destroy_plan);
  if (!plan) fail<Error>("FFTW has no plan for a {} of length {}.", name_of(kind), length);

  const Index lines = std::ssize(data) / from;
  Values resized(from == to ? 0 : lines * to);
  Values& result = from == to ? data : resized;
  in_parallel(lines, from, [&](Index first, Index end) {
    Values line(length);
    for (Index number = first; number < end; ++number) {
      const Index outer = number / stride;
      const Index column = number % stride;
      for (Index k = 0; k < length; ++k) line[k] = k < from ? data[(outer * from + k) * stride + column] : 0;
      is_real_to_real(kind) ? apply_real_to_real(plan.get(), kind, checked_transform.norm, line)
                            : apply_fourier(plan.get(), from < length, line);
      for (Index k = 0; k < to; ++k) result[(outer * to + k) * stride + column] = line[k];
    }
  });
  if (from != to) data = std::move(resized);
}

std::string fftw_version_text() { return fftwl_version; }

}  // namespace weft
