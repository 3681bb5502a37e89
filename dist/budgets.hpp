#pragma once

#include <optional>
#include <weftfft/device.hpp>

#include <string_view>
#include "core/host_memory.hpp"
#include "transpose/communicator.hpp"

namespace weft {

/// Memory as a flag gives it: the bytes for one rank, or a percentage of what several ranks share.
struct Size {
  Bytes bytes = 0;
  double percent = 0;

  [[nodiscard]] Bytes for_one_of(int ranks, Bytes shared) const;
  friend bool operator==(const Size&, const Size&) = default;
};

/// "80%", or what parse_bytes reads.
Size parse_size(std::string_view text);

struct BudgetFlags {
  std::optional<Size> device{};
  std::optional<Size> host{};
};

/// The memory that a rank has, and the ranks that have it between them, itself included.
struct SharedMemory {
  Bytes device = 0;
  int ranks_on_device = 1;
  HostMemory host{};
  int ranks_on_host = 1;
};

/// The most that a rank may take.
struct Budgets {
  /// Nothing leaves it to the library, which takes the rank's share of what is free.
  std::optional<Bytes> device{};
  Bytes host = 0;
  int ranks_on_device = 1;
};

Budgets budgets_of(const SharedMemory& memory, const BudgetFlags& flags);

/// Collective. All ranks get the least of their host budgets, so that they cut their work alike.
Budgets budgets_of(const Communicator& comm, const Device& device, const BudgetFlags& flags);

}  // namespace weft
