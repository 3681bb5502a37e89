#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "dist/call_order.hpp"
#include "dist/calling_thread.hpp"

namespace weft {

/// What all ranks must have in common in one call.
struct CallTerms {
  /// As the caller knows the call: "forward".
  std::string_view name{};
  /// The parameters of its formulas with their values.
  std::string_view parameters{};
};

/// The start of every call of a distributed plan: the ranks find out whether they all make the same call, and
/// whether any has bad arguments. That takes one small reduction on the host, and no wait for the device.
class CallAgreement {
 public:
  /// Collective. `order` is that of the caller's communicator. `own` is the plan's duplicate, and must
  /// outlive this.
  CallAgreement(std::shared_ptr<CallOrder> order, const Communicator& own, std::string title);

  /// Collective. Runs `check` and then `work`, while other threads are kept out of the plan. Instead of
  /// running `work`, it throws on all ranks if `check` threw on any, or if the ranks differ in the plan, the
  /// terms or the thread.
  void run(const CallTerms& terms, const std::function<void()>& check, const std::function<void()>& work);

  /// Null on one rank.
  [[nodiscard]] const std::shared_ptr<CallOrder>& order() const { return order_; }

  /// Says that a thread has come for the plan while another is in a call. The plan then refuses all calls.
  void note_overlap() { is_shared_ = true; }

  /// From any thread. All later calls throw this, and wait for no other rank. The first refusal stands.
  void refuse_calls(const Failure& refusal);
  [[nodiscard]] bool refuses_calls() const { return refuses_calls_; }
  void check_usable() const;

 private:
  void judge(const CallTerms& terms, const std::exception_ptr& failure, const CallOrder::Words& words);

  const Communicator& own_;
  std::string title_;
  /// Null on one rank, where threads just take turns.
  std::shared_ptr<CallOrder> order_;
  int plan_ = 0;
  std::mutex turn_;
  CallingThread thread_;
  /// Never cleared: after a refusal, different threads may be left on different ranks.
  std::atomic<bool> is_shared_ = false;
  std::once_flag first_refusal_;
  Failure refusal_;
  std::atomic<bool> refuses_calls_ = false;
};

}  // namespace weft
