#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>
#include <weftfft/array.hpp>
#include <weftfft/error.hpp>
#include <weftfft/space.hpp>
#include <weftfft/workspace.hpp>

namespace weft {

namespace detail {
struct HaloState;
}

struct HaloOptions {
  /// For each axis, or one for all. Ghost cells beyond the end of any other axis are left as they are.
  std::vector<bool> periodic{false};
  /// The rest are as in a plan's options.
  std::optional<Bytes> memory_budget{};
  std::optional<Bytes> host_budget{};
  bool arrays_allocated = false;
  std::optional<Workspace> workspace{};
  std::optional<Transport> transport{};
};

/// Keeps the ghost cells around a rank's box equal to the cells that they stand for. On a space of several
/// ranks, making it and its calls are collective, as for a Plan.
class WEFTFFT_API Halo {
 public:
  /// `widths` are the ghost cells at each end of each axis.
  Halo(const Device& device, const Space& space, const Shape& widths, const HaloOptions& options = {});
  Halo(Halo&& other) noexcept;
  Halo& operator=(Halo&& other) noexcept;
  ~Halo();

  /// These queue their work on the stream. The array is dense over padded_box().
  void update(View padded, Stream stream = {});
  /// The adjoint of update(). Adds each ghost cell to the cell that it stands for, and sets it to zero.
  void accumulate(View padded, Stream stream = {});
  /// As for a Plan.
  void synchronize(Timeout timeout = {});
  void close();

  /// This rank's box with its ghost cells, so it may start below 0. An empty box has none.
  [[nodiscard]] const Box& padded_box() const;
  [[nodiscard]] MemoryUse memory() const;
  /// This rank's steps and memory, for people to read. The wording may change.
  [[nodiscard]] std::string report() const;

 private:
  friend struct detail::HaloState;
  std::unique_ptr<detail::HaloState> state_;
};

}  // namespace weft
