#include "verify/reference.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/text.hpp"
#include "tests/support/values.hpp"

namespace weft {
namespace {

using enum Kind;

// Entries 0, 1 and -1 of a result, each as its real plus its imaginary part.
using Samples = std::array<double, 3>;

struct SciPyValues {
  Kind kind;
  Norm norm;
  Samples forward;
  Samples inverse;
};

// From SciPy 1.17 for the line below; irfft took its first four values. `none` is SciPy's `backward` for the
// forward direction and its `forward` for the inverse.
const Values kLine{3, -1, 4, 1, -5, 9};
const std::vector<SciPyValues> kSciPy{
    {c2c, Norm::backward, {11, 7.3660254, 5.6339746}, {1.83333333, 0.938995766, 1.2276709}},
    {c2c, Norm::ortho, {4.4907312, 3.00716728, 2.3000605}, {4.4907312, 2.3000605, 3.00716728}},
    {c2c, Norm::forward, {1.83333333, 1.2276709, 0.938995766}, {11, 5.6339746, 7.3660254}},
    {c2c, Norm::none, {11, 7.3660254, 5.6339746}, {11, 5.6339746, 7.3660254}},
    {r2c, Norm::backward, {11, 7.3660254, -7}, {1.66666667, -0.5, -0.5}},
    {r2c, Norm::ortho, {4.4907312, 3.00716728, -2.85773803}, {4.0824829, -1.22474487, -1.22474487}},
    {r2c, Norm::forward, {1.83333333, 1.2276709, -1.16666667}, {10, -3, -3}},
    {r2c, Norm::none, {11, 7.3660254, -7}, {10, -3, -3}},
    {dct1, Norm::backward, {10, 2.32623792, -8}, {1, 0.232623792, -0.8}},
    {dct1, Norm::ortho, {3.3475196, -0.0502939558, -2.34458019}, {3.3475196, -0.0502939558, -2.34458019}},
    {dct1, Norm::forward, {1, 0.232623792, -0.8}, {10, 2.32623792, -8}},
    {dct1, Norm::none, {10, 2.32623792, -8}, {10, 2.32623792, -8}},
    {dct2, Norm::backward, {22, -4.3813414, -2.96712783}, {0.755775663, -0.213029099, 0.0655915424}},
    {dct2, Norm::ortho, {4.4907312, -1.26478432, -0.856536027}, {2.97680316, -0.379234978, 0.585935236}},
    {dct2, Norm::forward, {1.83333333, -0.365111783, -0.247260653}, {9.06930795, -2.55634919, 0.787098509}},
    {dct2, Norm::none, {22, -4.3813414, -2.96712783}, {9.06930795, -2.55634919, 0.787098509}},
    {dct3, Norm::backward, {9.06930795, -2.55634919, 0.787098509}, {1.83333333, -0.365111783, -0.247260653}},
    {dct3, Norm::ortho, {2.97680316, -0.379234978, 0.585935236}, {4.4907312, -1.26478432, -0.856536027}},
    {dct3, Norm::forward, {0.755775663, -0.213029099, 0.0655915424}, {22, -4.3813414, -2.96712783}},
    {dct3, Norm::none, {9.06930795, -2.55634919, 0.787098509}, {22, -4.3813414, -2.96712783}},
    {dct4, Norm::backward, {10.1878968, 2.21917735, -22.2528941}, {0.848991402, 0.184931446, -1.85440784}},
    {dct4, Norm::ortho, {2.94099249, 0.64062132, -6.42385719}, {2.94099249, 0.64062132, -6.42385719}},
    {dct4, Norm::forward, {0.848991402, 0.184931446, -1.85440784}, {10.1878968, 2.21917735, -22.2528941}},
    {dct4, Norm::none, {10.1878968, 2.21917735, -22.2528941}, {10.1878968, 2.21917735, -22.2528941}},
    {dst1, Norm::backward, {10.7805111, 1.02074794, -5.61168926}, {0.770036505, 0.0729105673, -0.400834947}},
    {dst1, Norm::ortho, {2.88121278, 0.272806363, -1.49978704}, {2.88121278, 0.272806363, -1.49978704}},
    {dst1, Norm::forward, {0.770036505, 0.0729105673, -0.400834947}, {10.7805111, 1.02074794, -5.61168926}},
    {dst1, Norm::none, {10.7805111, 1.02074794, -5.61168926}, {10.7805111, 1.02074794, -5.61168926}},
    {dst2, Norm::backward, {7.38563397, 5, -14}, {0.606880089, 0.497546896, -1.01512838}},
    {dst2, Norm::ortho, {2.13204888, 1.44337567, -2.85773803}, {3.1784527, 0.647394602, -4.59266626}},
    {dst2, Norm::forward, {0.615469498, 0.416666667, -1.16666667}, {7.28256106, 5.97056275, -12.1815406}},
    {dst2, Norm::none, {7.38563397, 5, -14}, {7.28256106, 5.97056275, -12.1815406}},
    {dst3, Norm::backward, {7.28256106, 5.97056275, -12.1815406}, {0.615469498, 0.416666667, -1.16666667}},
    {dst3, Norm::ortho, {3.1784527, 0.647394602, -4.59266626}, {2.13204888, 1.44337567, -2.85773803}},
    {dst3, Norm::forward, {0.606880089, 0.497546896, -1.01512838}, {7.38563397, 5, -14}},
    {dst3, Norm::none, {7.28256106, 5.97056275, -12.1815406}, {7.38563397, 5, -14}},
    {dst4, Norm::backward, {15.0818006, -4.19825261, 6.74942631}, {1.25681672, -0.349854384, 0.562452193}},
    {dst4, Norm::ortho, {4.35374081, -1.21193114, 1.94839155}, {4.35374081, -1.21193114, 1.94839155}},
    {dst4, Norm::forward, {1.25681672, -0.349854384, 0.562452193}, {15.0818006, -4.19825261, 6.74942631}},
    {dst4, Norm::none, {15.0818006, -4.19825261, 6.74942631}, {15.0818006, -4.19825261, 6.74942631}},
};

void expect_samples(const Values& got, const Samples& expected) {
  const Values picked{got[0], got[1], got.back()};
  for (std::size_t i = 0; i < picked.size(); ++i) {
    EXPECT_NEAR(static_cast<double>(picked[i].real() + picked[i].imag()), expected[i], 1e-7);
  }
}

TEST(Reference, EqualsSciPyForEveryKindAndNorm) {
  for (const auto& [kind, norm, forward, inverse] : kSciPy) {
    SCOPED_TRACE(std::string(name_of(kind)) + " " + std::string(name_of(norm)));
    const Transform transform = checked({{6}, {kind}, f64, norm});
    expect_samples(reference_transform(transform, Direction::forward, kLine), forward);
    const Values spectrum(kLine.begin(), kLine.begin() + output_shape(transform)[0]);
    expect_samples(reference_transform(transform, Direction::inverse, spectrum), inverse);
  }
}

TEST(Reference, InvertsMixedKinds) {
  const Transform transform = checked({{4, 7, 2, 5, 3}, {dst2, r2c, none, c2c, dct1}, f64, Norm::ortho});
  const Values input = random_values(Index{4} * 7 * 2 * 5 * 3, f64, 1);
  const Values spectrum = reference_transform(transform, Direction::forward, input);
  EXPECT_EQ(spectrum.size(), 4 * 4 * 2 * 5 * 3);
  EXPECT_LT(errors_of(reference_transform(transform, Direction::inverse, spectrum), input).largest, 1e-17);
}

TEST(Reference, ComplexToRealIgnoresThePartsThatMustBeZero) {
  const Transform transform = checked({{4}, {r2c}, f64});
  EXPECT_EQ(reference_transform(transform, Direction::inverse, {{1, 1e30}, {2, 3}, {4, -1e30}}),
            reference_transform(transform, Direction::inverse, {1, {2, 3}, 4}));
}

TEST(Reference, RandomValuesFillTheRangeAndSurviveEncoding) {
  for (const Element element : {f32, f64, cf32, cf64}) {
    const Values values = random_values(1000, element, 7);
    EXPECT_EQ(decode(encode(values, element), element), values);
    EXPECT_NE(random_values(1000, element, 8), values);
    const auto [least, most] =
        std::ranges::minmax(values, {}, [](const auto& value) { return value.real(); });
    EXPECT_NEAR(static_cast<double>(least.real()), -0.495, 0.005);
    EXPECT_NEAR(static_cast<double>(most.real()), 0.495, 0.005);
  }
}

TEST(Errors, AreRelativeToTheWholeReference) {
  const Errors errors = errors_of({3, {1, 4}}, {3, {0, 4}});
  EXPECT_DOUBLE_EQ(errors.l2, 1.0 / 5);
  EXPECT_DOUBLE_EQ(errors.largest, 1.0 / 4);
}

TEST(Errors, AreInfiniteAfterANaN) {
  const Errors errors = errors_of({1, NAN, 1}, {1, 1, 1});
  EXPECT_EQ(errors.l2, INFINITY);
  EXPECT_EQ(errors.largest, INFINITY);
}

TEST(ErrorBound, GrowsWithOneTransformAndDoublesForLargePrimes) {
  EXPECT_DOUBLE_EQ(error_bound(checked({{17, 100, 10}, {none, c2c, r2c}, f32})), 3.5e-6);
  EXPECT_DOUBLE_EQ(error_bound(checked({{100}, {dst1}, f64})), 6e-15);
  EXPECT_DOUBLE_EQ(error_bound(checked({{17}, {c2c}, f32})), 2 * (2e-6 + 5e-7 * std::log10(17)));
}

}  // namespace
}  // namespace weft
