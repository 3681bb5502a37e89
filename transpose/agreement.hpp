#pragma once

#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "core/failure.hpp"
#include "transpose/communicator.hpp"

namespace weft {

/// Collective. If any rank has a failure, throws the lowest such rank's on all of them, with its class. The
/// message names that rank, unless all failed alike. With no failure it costs one small reduction.
void share_failure(const Communicator& comm, const std::exception_ptr& failure);

/// Collective. Runs `work`, which may throw on some ranks only, and then returns or throws on all alike.
/// `work` must not make a collective call that a rank which has thrown would miss.
template <class Work>
auto together(const Communicator& comm, Work&& work) {
  if constexpr (std::is_void_v<std::invoke_result_t<Work>>) {
    share_failure(comm, failure_of(work));
  } else {
    std::optional<std::invoke_result_t<Work>> result;
    together(comm, [&] { result.emplace(work()); });
    return std::move(result).value();
  }
}

/// Collective. Runs `work` on rank 0 alone. All ranks get its error, or the vector of plain values that it
/// returns, if it returns any.
template <class Work>
auto on_first_rank(const Communicator& comm, Work&& work) {
  using Result = std::invoke_result_t<Work>;
  const auto alone = [&] { return comm.rank() == 0 ? work() : Result(); };
  if constexpr (std::is_void_v<Result>) {
    together(comm, alone);
  } else {
    return comm.broadcast(together(comm, alone), 0);
  }
}

/// Collective. As together(), but it returns the error's message, or nothing if `work` passed on all ranks.
std::string obstacle(const Communicator& comm, const std::function<void()>& work);

/// Collective. Rank 0's text, the lowest rank that has another, and that text. The rank is 0 if all agree.
std::tuple<std::string, Index, std::string> first_difference(const Communicator& comm, std::string_view mine);

/// Collective. Throws UsageError on all ranks unless they all pass the same text. `what` names it.
void require_same(const Communicator& comm, const std::string& mine, std::string_view what);

}  // namespace weft
