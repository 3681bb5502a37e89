#include <complex>
#include <limits>
#include <weftfft/filter.hpp>

#include "tests/support/expect_error.hpp"
#include "tests/tomo/scans.hpp"
#include "transpose/communicator.hpp"

namespace weft::tomo {
namespace {

using testing::ElementsAre;

int rank() { return Communicator(MPI_COMM_WORLD).rank(); }

template <class T>
Array<T> array_of(const std::vector<T>& values) {
  Array<T> array(test_device(), std::ssize(values));
  array.upload(values);
  return array;
}

Device without_f64() {
  Limits limits = limits_of(test_device());
  limits.has_f64 = false;
  limits.blocks_per_launch = 5;
  return with_limits(test_device(), limits);
}

template <class Real>
void expect_arithmetic(Algebra& algebra) {
  using Complex = std::complex<Real>;
  const Array<Real> real = array_of<Real>({2, 10});
  const Array<Complex> x = array_of<Complex>({{1, 2}, {0, -1}});
  Array<Complex> y = array_of<Complex>({{NAN, 0}, {INFINITY, 0}});
  algebra.combine(2, x, 0, y, y);
  algebra.combine(3, x, -1, y, y);
  algebra.multiply(x, y, y);
  EXPECT_THAT(y.download(), ElementsAre(Complex(-3, 4), Complex(-1, 0)));
  algebra.multiply(real, y, y);
  EXPECT_THAT(y.download(), ElementsAre(Complex(-6, 8), Complex(-10, 0)));
  EXPECT_EQ(algebra.dot(x, y), 10 * Communicator(MPI_COMM_WORLD).size());

  y.upload(std::vector<Complex>{{0, 0}, {-3, 4}});
  algebra.set_modulus(real, y, y);
  EXPECT_EQ(y.download()[0], Complex(2, 0));
  EXPECT_LT(std::abs(y.download()[1] - Complex(-6, 8)), 40 * std::numeric_limits<Real>::epsilon());
  Array<Real> square(test_device(), 2);
  algebra.multiply(real, real, square);
  EXPECT_THAT(square.download(), ElementsAre(4, 100));
}

TEST(Algebra, SmallVectorsOfEveryElement) {
  Algebra algebra(test_device(), MPI_COMM_WORLD);
  expect_arithmetic<float>(algebra);
  expect_arithmetic<double>(algebra);
}

// The second rank holds nothing, and the third enough for each thread to sum several terms.
TEST(Algebra, SumsInDoublePrecisionWithOrWithoutF64) {
  const std::array<Index, 3> sizes{1001, 0, 1200007};
  for (const Device& device : {test_device(), without_f64()}) {
    Algebra algebra(device, MPI_COMM_WORLD);
    // The squares of the last two are beyond a float's range.
    for (const float scale : {1.0F, 1e25F, 1e-25F}) {
      Values x = noise(sizes.at(rank()), 1);
      Values y = noise(sizes.at(rank()), 2);
      long double product = 0;
      long double square = 0;
      for (std::size_t i = 0; i < x.size(); ++i) {
        product += static_cast<long double>(x[i] *= scale) * (y[i] *= scale);
        square += static_cast<long double>(x[i]) * x[i];
      }
      const auto total = [](long double own) {
        const std::vector<double> all = Communicator(MPI_COMM_WORLD).gather(static_cast<double>(own));
        return std::accumulate(all.begin(), all.end(), 0.0);
      };
      EXPECT_NEAR(algebra.dot(on_device(x), on_device(y)) / total(product), 1, 1e-12);
      EXPECT_NEAR(algebra.norm(on_device(x)) / std::sqrt(total(square)), 1, 1e-13);
    }
    EXPECT_TRUE(std::isnan(algebra.norm(on_device({1, rank() == 2 ? NAN : 0}))));
  }
}

TEST(Algebra, RefusesBadOperandsAndADotDoesSoOnAllRanks) {
  Algebra algebra(without_f64(), MPI_COMM_WORLD);
  Array<float> array(test_device(), 8);
  const View whole = array;
  const View x = whole.part(0, 4);
  expect_error<UsageError>("`y` has 3 elements", [&] { algebra.dot(x, whole.part(0, rank() == 1 ? 3 : 4)); });
  expect_error<UsageError>("overlap", [&] { algebra.combine(1, x, 1, x, whole.part(1, 4)); });
  expect_error<UsageError>("overlap", [&] { algebra.multiply(x, whole.as(cf32), whole.as(cf32)); });
  expect_error<UsageError>("`x` holds cf32", [&] { algebra.multiply(whole.as(cf32), x, x); });
  expect_error<UsageError>("needs complex", [&] { algebra.set_modulus(x, x, x); });
  expect_error<UsageError>("no double precision", [&] { algebra.norm(whole.as(f64)); });
}

TEST(Algebra, RefusesDotsThatRanksCallInDifferentOrders) {
  std::array algebras{Algebra(test_device(), MPI_COMM_WORLD), Algebra(test_device(), MPI_COMM_WORLD)};
  const Array<float> x = on_device({3, 4});
  expect_error<UsageError>("algebra", [&] { algebras.at(rank() == 1 ? 1 : 0).norm(x); });
  EXPECT_EQ(algebras[1].dot(x, x), 25 * Communicator(MPI_COMM_WORLD).size());
}

// Paganin's filter is the inverse of 1 - L^2 laplace, which turns a Gaussian into this.
TEST(VolumeFiltering, UndoesTheFringesOfAGaussian) {
  const Paganin paganin{.delta_over_beta = 1000, .energy_kev = 20, .distance = 0.02, .pixel_size = 3e-6};
  const double length_squared = 1.23984199e-9 / 20 * 0.02 * 1000 / (4 * pi) / 9e-12;
  Filter filter(test_device(), MPI_COMM_WORLD, volume_filtering({22, 27, 31}, {paganin}));
  const auto& [start, shape] = filter.box();
  constexpr double kVariance = 3;
  Values fringed;
  Values expected;
  for (Index i = 0; i < filter.box().size(); ++i) {
    const double square = std::pow(start[0] + i / shape[2] / shape[1] - 11, 2) +
                          std::pow(start[1] + i / shape[2] % shape[1] - 12, 2) +
                          std::pow(start[2] + i % shape[2] - 17, 2);
    const double gaussian = std::exp(-square / (2 * kVariance));
    expected.push_back(static_cast<float>(1 + gaussian));
    fringed.push_back(
        static_cast<float>(1 + gaussian * (1 - length_squared * (square / kVariance - 3) / kVariance)));
  }
  Array<float> found(test_device(), filter.box());
  const Array<float> source = on_device(fringed);
  filter.apply(source, found);
  EXPECT_THAT(found.download(), testing::Pointwise(testing::FloatNear(1e-5), expected));
}

}  // namespace
}  // namespace weft::tomo
