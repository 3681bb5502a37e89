#pragma once

#include <span>
#include <type_traits>

#include "transpose/agreement.hpp"

namespace weft {

/// Collective. Runs `work` on rank 0 alone, and gives all ranks the vector of plain values that it returns,
/// or its error.
template <class Work>
auto from_first_rank(const Communicator& comm, Work&& work) {
  using Vector = std::invoke_result_t<Work>;
  static_assert(std::is_trivially_copyable_v<typename Vector::value_type>);
  Vector values = together(comm, [&] { return comm.rank() == 0 ? work() : Vector(); });
  values.resize(comm.gather(values.size()).front());
  comm.broadcast(std::as_writable_bytes(std::span(values)), 0);
  return values;
}

}  // namespace weft
