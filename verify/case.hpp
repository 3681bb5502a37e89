#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include <weftfft/plan.hpp>

#include "core/text.hpp"

namespace weft::verify {

enum class Data {
  /// Independent values, with a reference for the whole array on the host.
  random,
  /// A sum of outer products, whose reference is made of 1D transforms.
  outer,
  /// The rest are random values changed so as to be hard on a shared exponent. These have 1024 added.
  offset,
  /// One value is 2^20.
  spike,
  /// Times 2^-100, or about 1e-30.
  tiny,
  /// Times 2^100.
  huge,
  /// Neighbouring items of a batch differ in size by 2^30 or more.
  items,
};

/// How a case is spread over ranks. What is left open, the planner chooses.
struct Spread {
  int ranks = 1;
  std::optional<Grid> grid{};
  std::optional<Transport> transport{};
};

/// One transform to check, forward and inverse.
struct Case {
  /// As `checked` returns it.
  Transform transform{};
  Placement placement = Placement::out_of_place;
  Data data = Data::random;
  /// With a spread the case runs through Plan, and without one through LocalPlan.
  std::optional<Spread> spread{};
  /// Only with a spread.
  std::optional<double> tolerance{};
};

/// What all the cases of a run have in common.
struct Setup {
  std::optional<Backend> backend{};
  /// A cap on a block's shared memory.
  std::optional<Bytes> shared_memory{};
  std::optional<Bytes> memory_budget{};
  /// By default the fastest that fits with the arrays on the device.
  std::optional<Mode> mode{};
  bool guard_bands = true;
};

inline Names names_of(Data) {
  return {"data", {"random", "outer", "offset", "spike", "tiny", "huge", "items"}};
}

constexpr bool is_hard(Data data) { return data > Data::outer; }

/// Random where its reference is cheap, or where outer products would save nothing.
Data default_data(const Shape& shape);

/// The kind under which a transform is filtered and counted: r2c if it has one, else its last but `none`.
Kind leading_kind(const Transform& transform);

/// The larger of the input and the output with all its modes, all ranks together.
Bytes array_bytes(const Transform& transform);

/// The ranks of a distributed case, and 0 for a local one.
int team_size(const Case& what);

/// "64x64 dct2 f32 in-place ortho"
std::string title_of(const Case& what);

/// The flags that run this case alone. They also identify it in a results file.
std::string flags_of(const Case& what, const Setup& setup);

/// A shell command that runs this case alone.
std::string repeat_command(std::string_view program, const Case& what, const Setup& setup);

}  // namespace weft::verify
