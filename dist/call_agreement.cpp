#include "dist/call_agreement.hpp"

#include <algorithm>
#include <utility>

#include "core/fail.hpp"
#include "core/fork_guard.hpp"
#include "device/digest.hpp"
#include "transpose/agreement.hpp"

namespace weft {
namespace {

// Positions among the words of the reduction. A value that must be equal on all ranks is followed by its
// complement, so that the two ORs share a bit where ranks differ.
constexpr std::size_t kFailed = 0;
constexpr std::size_t kShared = 1;
constexpr std::size_t kThread = 2;
constexpr std::size_t kName = 4;
constexpr std::size_t kParameters = 6;

void put_compared(CallOrder::Words& words, std::size_t position, std::uint64_t value) {
  words.at(position) = value;
  words.at(position + 1) = ~value;
}

bool ranks_differ(const CallOrder::Words& words, std::size_t position) {
  return (words.at(position) & words.at(position + 1)) != 0;
}

// std::hash may differ between the ranks' builds.
std::uint64_t hash_of(std::string_view text) {
  return static_cast<std::uint64_t>(wide_hash(std::as_bytes(std::span(text))));
}

}  // namespace

CallAgreement::CallAgreement(MPI_Comm comm, const Communicator& own, std::string title)
    : own_(own), title_(std::move(title)) {
  if (own.size() == 1) return;
  order_ = CallOrder::of(comm);
  plan_ = order_->add_plan();
}

void CallAgreement::run(const CallTerms& terms, const std::function<void()>& check,
                        const std::function<void()>& work) {
  refuse_forked_child();
  std::unique_lock turn(turn_, std::try_to_lock);
  if (!turn) {
    note_overlap();
    turn.lock();
  }
  order_ ? agree(terms, failure_of(check)) : check();
  work();
}

void CallAgreement::agree(const CallTerms& terms, const std::exception_ptr& failure) {
  require_mpi();
  const std::optional<std::uint64_t> thread = thread_.admit();
  CallOrder::Words words{};
  words[kFailed] = failure ? 1 : 0;
  words[kShared] = !thread || is_shared_ ? 1 : 0;
  put_compared(words, kThread, thread.value_or(0));
  put_compared(words, kName, hash_of(terms.name));
  put_compared(words, kParameters, hash_of(terms.parameters));
  words = order_->meet(plan_, title_, words);

  if (words[kShared] != 0 || ranks_differ(words, kThread)) {
    is_shared_ = true;
    fail<UsageError>(
        "Several threads have shared a {} over {} ranks. The ranks cannot tell which of their threads belong "
        "together, and would mix their data, so this plan takes no more calls. Make a plan for each thread.",
        title_, own_.size());
  }
  if (ranks_differ(words, kName)) {
    const auto [first, rank, other] = first_difference(own_, terms.name);
    fail<UsageError>(
        "Some ranks called {}() and others {}(), among them rank {}. Make the same calls on all ranks.",
        first, other, rank);
  }
  if (words[kFailed] != 0) share_failure(own_, failure);
  if (ranks_differ(words, kParameters)) {
    const auto [first, rank, other] = first_difference(own_, terms.parameters);
    fail<UsageError>(
        "All ranks must set a filter's parameters to the same values. Rank 0 has {}; rank {} has {}.", first,
        rank, other);
  }
}

}  // namespace weft
