#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <weftfft/plan.hpp>

#include "dist/call_agreement.hpp"
#include "dist/executor.hpp"
#include "dist/report.hpp"

namespace weft {

class Filter;
class Redistribute;

struct JobRequest {
  MemoryTerms terms{};
  std::optional<Transport> transport{};
  std::function<Schedule(const Topology& topology, int rank, const Limits& limits,
                         const Candidate& candidate)>
      plan{};
  /// What to add to a refusal: a sentence on where the job would fit.
  std::function<std::string(const Topology& topology, const Budget& budget, const MemoryUse& use)> advise{};
};

/// What stands behind a Plan or a Redistribute: a schedule that all ranks have agreed on, ready to run.
class detail::Job {
 public:
  /// Collective.
  static JobHandle start(const Device& device, const Communicator& world, const JobRequest& request);
  static Job& of(const Plan& plan) { return *plan.job_; }
  static Job& of(const Redistribute& redistribute);
  /// The filter has a communicator.
  static Job& of(const Filter& filter);

  /// Collective, and before the first call. `comm` is the caller's, whose plans' calls have one order.
  void accept_calls(MPI_Comm comm) { agreement_.emplace(comm, world_, schedule_.title); }
  [[nodiscard]] CallAgreement& agreement() { return agreement_.value(); }

  /// Collective. `arrays` is a source and a target, or the one array of a call in place.
  template <class... Arrays>
  void call(Direction direction, Stream stream, const Arrays&... arrays) {
    call_with(direction,
              [&] { return check_call(driver(), schedule_.signature, direction, arrays..., stream); });
  }
  /// Collective. `check` gives the call, or throws. A filter's `parameters` must be equal on all ranks.
  void call_with(Direction direction, const std::function<Call()>& check, std::string_view parameters = {}) {
    run(direction, check, parameters, {});
  }
  /// Collective. The same, waiting for the end: the phases with this rank's times.
  std::vector<Phase> profile(Direction direction, const View& source, const View& target);
  void synchronize(Timeout timeout) const { executor_->runner().synchronize(timeout); }

  [[nodiscard]] const Schedule& schedule() const { return schedule_; }
  [[nodiscard]] const Topology& topology() const { return network_->topology; }
  [[nodiscard]] std::string report() const { return describe(schedule_, topology()) + note_; }
  void add_to_report(const std::string& line) { note_ += line + '\n'; }

  /// The same on all its ranks, and no other job's.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] int ranks() const { return world_.size(); }
  /// Whether freeing it involves other ranks.
  [[nodiscard]] bool is_entangled() const;
  /// Whether the device has finished with it, now or after a short wait.
  [[nodiscard]] bool settles();
  void unmap_peers() const;

 private:
  Job(Device device, const Communicator& world);

  [[nodiscard]] Driver& driver() const;
  void plan(const JobRequest& request);
  void run(Direction direction, const std::function<Call()>& check, std::string_view parameters,
           std::span<const std::unique_ptr<Event>> marks);
  /// Null unless the job has several ranks and a caller's Workspace.
  [[nodiscard]] WorkspaceState* shared_workspace() const;
  void execute(const Call& call, std::span<const std::unique_ptr<Event>> marks);

  Device device_;
  Communicator world_;
  std::string name_;
  std::unique_ptr<Network> network_;
  Schedule schedule_;
  std::array<std::vector<Phase>, 2> phases_;
  std::unique_ptr<Executor> executor_;
  std::optional<Workspace> workspace_;
  std::optional<CallAgreement> agreement_;
  std::string note_;
  bool has_failed_ = false;
  bool has_been_awaited_ = false;
};

}  // namespace weft
