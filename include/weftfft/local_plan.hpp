#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include <weftfft/array.hpp>
#include <weftfft/device.hpp>
#include <weftfft/error.hpp>
#include <weftfft/formulas.hpp>
#include <weftfft/space.hpp>
#include <weftfft/types.hpp>
#include <weftfft/workspace.hpp>

namespace weft {

/// Where the elements of an array lie: element (i, j, ...) is at `offset + i * strides[0] + j * strides[1] +
/// ...`, counted in elements. Strides may be negative. No strides mean a dense row-major array.
struct Layout {
  Shape strides{};
  Index offset = 0;

  friend bool operator==(const Layout&, const Layout&) = default;
};

struct LocalOptions {
  Placement placement = Placement::out_of_place;
  Residence residence = Residence::device;
  /// All that the job may take on the device, the arrays included. By default, what is free.
  std::optional<Bytes> memory_budget{};
  /// All that the job may take on the host, host arrays included. By default, what the job's limit leaves.
  std::optional<Bytes> host_budget{};
  /// The arrays exist already, so the default budget is what is free plus their size.
  bool arrays_allocated = false;
  /// By default, the fastest that fits. Host arrays are always streamed.
  std::optional<Mode> mode{};
  /// In place of one of the plan's own. The plan takes a mode that fits into it.
  std::optional<Workspace> workspace{};
  /// In place, with `r2c` on the last axis, the default is FFTW's: rows padded to 2 (n / 2 + 1) reals.
  Layout input_layout{};
  Layout output_layout{};
  /// Times a few tilings of the kernels on this problem, and remembers the winner on disk.
  bool tune = false;
  /// In place of an input layout: the ghost cells at each end of each axis of the input array.
  Shape ghosts{};
  TransformFormulas formulas{};
};

/// A transform on one device. Making it checks the budget, then compiles and allocates all that calls need.
class WEFTFFT_API LocalPlan {
 public:
  LocalPlan(const Device& device, const Transform& transform, const LocalOptions& options = {});
  LocalPlan(LocalPlan&& other) noexcept;
  LocalPlan& operator=(LocalPlan&& other) noexcept;
  ~LocalPlan();

  /// These queue their work on the stream and return. With host arrays they wait.
  void forward(View input, View output, Stream stream = {});
  void inverse(View output, View input, Stream stream = {});
  /// In place. The array may have the input's element type or the output's.
  void forward(View data, Stream stream = {});
  void inverse(View data, Stream stream = {});
  /// The same for several arrays, such as the components of a vector field, in one call.
  void forward_fields(const std::vector<View>& inputs, const std::vector<View>& outputs, Stream stream = {});
  void inverse_fields(const std::vector<View>& outputs, const std::vector<View>& inputs, Stream stream = {});
  /// The conjugate transposes of forward() and of inverse(). In place, these four take each array twice.
  void forward_adjoint(View output, View input, Stream stream = {});
  void inverse_adjoint(View input, View output, Stream stream = {});
  /// For the formulas of later calls. An array is read where it is, so it must outlive those calls.
  void set(std::string_view parameter, double value);
  void set_array(std::string_view name, View array);
  /// Waits for the last call. Throws DeviceError on a fault, or when the time is up.
  void synchronize(Timeout timeout = {});
  /// Waits for the last call, and gives all memory back. The plan then takes no more calls.
  void close();

  [[nodiscard]] const Box& input_box() const;
  [[nodiscard]] const Box& output_box() const;
  [[nodiscard]] Element input_element() const;
  [[nodiscard]] Element output_element() const;
  /// Of the input and of the output, for a Map, a Reduce or a Halo.
  [[nodiscard]] Space space() const;
  [[nodiscard]] Space spectrum() const;
  /// Along one axis of output_box(), in cycles for each unit of `spacing`. They are 0 along a batch axis.
  [[nodiscard]] std::vector<double> frequencies(int axis, double spacing = 1) const;
  /// With the default strides filled in.
  [[nodiscard]] const Layout& input_layout() const;
  [[nodiscard]] const Layout& output_layout() const;
  /// The size of an array that can hold the input or the output.
  [[nodiscard]] Bytes capacity_bytes() const;
  [[nodiscard]] Mode mode() const;
  [[nodiscard]] MemoryUse memory() const;
  /// The steps and the memory, for people to read. The wording may change.
  [[nodiscard]] std::string report() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace weft
