#include "dist/call_agreement.hpp"

#include <algorithm>
#include <utility>

#include "core/fail.hpp"
#include "core/fork_guard.hpp"
#include "device/digest.hpp"
#include "device/watch.hpp"
#include "transpose/agreement.hpp"
#include "transpose/log.hpp"
#include "transpose/monitors.hpp"

namespace weft {
namespace {

// Positions among the words of the reduction. A value that must be equal on all ranks is followed by its
// complement, whose maximum gives the least value.
constexpr std::size_t kFailed = 0;
constexpr std::size_t kShared = 1;
constexpr std::size_t kThread = 2;
constexpr std::size_t kName = 4;
constexpr std::size_t kParameters = 6;

void put_compared(CallOrder::Words& words, std::size_t position, std::uint64_t value) {
  words.at(position) = static_cast<std::int64_t>(value);
  words.at(position + 1) = ~words.at(position);
}

bool ranks_differ(const CallOrder::Words& words, std::size_t position) {
  return words.at(position) != ~words.at(position + 1);
}

// std::hash may differ between the ranks' builds.
std::uint64_t hash_of(std::string_view text) {
  return static_cast<std::uint64_t>(wide_hash(std::as_bytes(std::span(text))));
}

}  // namespace

CallAgreement::CallAgreement(std::shared_ptr<CallOrder> order, const Communicator& own, std::string title)
    : own_(own), title_(std::move(title)), order_(std::move(order)), plan_(order_ ? order_->add_plan() : 0) {}

void CallAgreement::refuse_calls(const Failure& refusal) {
  std::call_once(first_refusal_, [&] {
    refusal_ = refusal;
    refuses_calls_ = true;
  });
}

void CallAgreement::check_usable() const {
  if (!refuses_calls_) return;
  raise_announced_fault();
  refusal_.raise();
}

void CallAgreement::run(const CallTerms& terms, const std::function<void()>& check,
                        const std::function<void()>& work) {
  refuse_forked_child();
  std::unique_lock turn(turn_, std::try_to_lock);
  if (!turn) {
    note_overlap();
    turn.lock();
  }
  check_usable();
  log_debug("plan {} ({}): {} {}", plan_, title_, terms.name, terms.parameters);
  if (!order_) {
    check();
    return work();
  }

  require_mpi();
  const MpiCallScope scope;
  const std::exception_ptr failure = failure_of(check);
  // The check may have failed with the device, which the other ranks' last call still waits for.
  if (failure) look_for_faults();
  check_usable();
  const std::optional<std::uint64_t> thread = thread_.admit();
  CallOrder::Words words{};
  words[kFailed] = failure ? 1 : 0;
  words[kShared] = !thread || is_shared_ ? 1 : 0;
  put_compared(words, kThread, thread.value_or(0));
  put_compared(words, kName, hash_of(terms.name));
  put_compared(words, kParameters, hash_of(terms.parameters));
  order_->meet(plan_, title_, words, [&](const CallOrder::Words& all) {
    judge(terms, failure, all);
    check_usable();
    work();
  });
}

void CallAgreement::judge(const CallTerms& terms, const std::exception_ptr& failure,
                          const CallOrder::Words& words) {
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
        "All ranks must set the parameters to the same values, and pass as many fields. Rank 0 has {}; rank "
        "{} has {}.",
        first.empty() ? "one field" : first, rank, other.empty() ? "one field" : other);
  }
}

}  // namespace weft
