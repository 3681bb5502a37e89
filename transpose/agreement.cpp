#include "transpose/agreement.hpp"

#include "core/fail.hpp"

namespace weft {

namespace {

// Collective. The number of ranks, if there is none.
int lowest_rank_with(const Communicator& comm, bool mine) {
  Bytes from_last = mine ? comm.size() - comm.rank() : 0;
  comm.maximize({&from_last, 1});
  return comm.size() - static_cast<int>(from_last);
}

}  // namespace

void share_failure(const Communicator& comm, const std::exception_ptr& failure) {
  const int first = lowest_rank_with(comm, failure != nullptr);
  if (first == comm.size()) return;

  const Failure mine = failure ? Failure::of(failure) : Failure{};
  Failure shared{comm.gather(mine.kind)[first], comm.broadcast(mine.message, first)};
  if (!comm.all(mine.message == shared.message))
    shared.message = fmt::format("On rank {}: {}", first, shared.message);
  shared.raise();
}

std::string obstacle(const Communicator& comm, const std::function<void()>& work) {
  try {
    together(comm, work);
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

std::tuple<std::string, Index, std::string> first_difference(const Communicator& comm,
                                                             std::string_view mine) {
  std::string first = comm.broadcast(std::string(mine), 0);
  const int rank = lowest_rank_with(comm, mine != first) % comm.size();
  return {std::move(first), rank, comm.broadcast(std::string(mine), rank)};
}

void require_same(const Communicator& comm, const std::string& mine, std::string_view what) {
  if (const auto [first, rank, other] = first_difference(comm, mine); rank != 0)
    fail<UsageError>("On rank {}: All ranks must pass the same {}. This has {}; rank 0 has {}.", rank, what,
                     other, first);
}

}  // namespace weft
