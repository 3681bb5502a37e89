#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>
#include <weftfft/array.hpp>
#include <weftfft/error.hpp>
#include <weftfft/formulas.hpp>
#include <weftfft/space.hpp>

namespace weft {

namespace detail {
class PointwiseJob;
}

struct MapOptions {
  /// In the order in which calls take them.
  std::vector<NamedArray> arrays{};
  Parameters parameters{};
};

/// Formulas such as "w = u * v; u = u + dt * w" for each element of several arrays, in one kernel. Making it
/// compiles that kernel. On a space of several ranks, making it and apply() are collective.
class WEFTFFT_API Map {
 public:
  Map(const Device& device, const Space& space, std::string_view formulas, const MapOptions& options);
  Map(Map&& other) noexcept;
  Map& operator=(Map&& other) noexcept;
  ~Map();

  /// Queues the work on the stream. One array may stand for a result and for an input.
  void apply(const std::vector<View>& arrays, Stream stream = {});
  /// Changes a parameter for later calls, which throw unless all ranks have the same value.
  void set(std::string_view parameter, double value);
  /// Waits for the last call. Throws after a fault, or when the time is up.
  void synchronize(Timeout timeout = {});

 private:
  friend class detail::PointwiseJob;
  std::unique_ptr<detail::PointwiseJob> job_;
};

struct ReduceOptions {
  /// As in MapOptions.
  std::vector<NamedArray> arrays{};
  Parameters parameters{};
  /// Each sum is split into so many shells. An element counts in the one whose number is nearest to |k|, or
  /// to what the formulas assign to `shell`.
  Index shells = 0;
};

/// Sums, least and greatest values such as "sum(abs(u)^2); max(abs(u))" over all elements on all ranks, in
/// double precision. In the spectrum of real data it counts the half that is not stored, too.
class WEFTFFT_API Reduce {
 public:
  Reduce(const Device& device, const Space& space, std::string_view formulas, const ReduceOptions& options);
  Reduce(Reduce&& other) noexcept;
  Reduce& operator=(Reduce&& other) noexcept;
  ~Reduce();

  /// Waits for the results, which have the same bits on all ranks. They come in the order of the formulas,
  /// and with shells, all those of the first sum come first.
  std::vector<double> run(const std::vector<View>& arrays, Stream stream = {});
  /// As Map::set().
  void set(std::string_view parameter, double value);

 private:
  friend class detail::PointwiseJob;
  std::unique_ptr<detail::PointwiseJob> job_;
};

}  // namespace weft
