#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <weftfft/plan.hpp>

#include "dist/call_agreement.hpp"
#include "dist/decomposition.hpp"
#include "dist/links.hpp"
#include "dist/request.hpp"
#include "dist/watched_calls.hpp"
#include "graph/candidate.hpp"

namespace weft {

class Filter;
class Redistribute;

/// What stands behind a Plan, a Filter, a Redistribute or a Halo: a graph that all ranks have agreed on,
/// ready to run.
class detail::Job {
 public:
  /// Collective. `order` is that of the caller's communicator, and null for one rank.
  static JobHandle start(const Device& device, CallOrder* order, const Communicator& world,
                         const Request& request);
  static Job& of(const Plan& plan) { return *plan.job_; }
  static Job& of(const Redistribute& redistribute);
  /// The filter has a communicator.
  static Job& of(const Filter& filter);

  /// Collective, and before the first call. The plan gets its number in `order` here.
  void accept_calls(const std::shared_ptr<CallOrder>& order);
  [[nodiscard]] CallAgreement& agreement() { return agreement_.value(); }

  /// Collective. `arrays` is a source and a target, or the one array of a call in place.
  template <class... Arrays>
  void call(Direction direction, Stream stream, const Arrays&... arrays) {
    call_with(direction,
              [&] { return check_call(driver(), graph_.signature, direction, arrays..., stream); });
  }
  /// Collective. `check` gives the call, or throws. By default the call has the graph's name for it.
  void call_with(Direction direction, const std::function<Call()>& check, CallTerms terms = {}) {
    run(direction, check, terms, {});
  }
  /// Collective. The same, waiting for the end: the phases with this rank's times.
  std::vector<Phase> profile(Direction direction, const View& source, const View& target);
  void synchronize(Timeout timeout);
  /// Collective, unless the job has failed or is closed. Waits for the last call, and frees all.
  void close();

  [[nodiscard]] const Graph& graph() const { return graph_; }
  /// For a filter, that of the padded array.
  [[nodiscard]] const Transform& transform() const { return transform_; }
  [[nodiscard]] const Topology& topology() const { return network_->topology; }
  [[nodiscard]] const Decomposition& decomposition() const { return decomposition_; }
  [[nodiscard]] std::string report() const;
  void add_to_report(const std::string& line) { note_ += line + '\n'; }

  /// The same on all its ranks, and no other job's.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] int ranks() const { return world_.size(); }
  /// Waits for the last call, and frees what one rank can free alone. Returns whether anything is left, which
  /// must stay until all ranks have done the same.
  bool free_own_part();
  /// Leaves the order of calls.
  void end_calls();

 private:
  Job(Device device, const Communicator& world);

  [[nodiscard]] Driver& driver() const;
  /// Collective. Throws MemoryError if no candidate fits.
  Candidate choose_graph(const Request& request, const Budget& budget);
  /// These two are collective. They return false, and add to the findings, if the job must be chosen again.
  bool open_messages(CallOrder* order, const Request& request, const Budget& budget, Findings& findings);
  bool set_up(Findings& findings);
  void free_shared_part();
  void run(Direction direction, const std::function<Call()>& check, CallTerms terms,
           std::span<const std::unique_ptr<Event>> marks);
  /// Null unless the job has several ranks and a caller's Workspace.
  [[nodiscard]] WorkspaceState* shared_workspace() const;

  Device device_;
  Communicator world_;
  std::string name_;
  std::unique_ptr<Network> network_;
  Transform transform_;
  Decomposition decomposition_;
  Graph graph_;
  std::unique_ptr<MessageTransport> message_transport_;
  std::unique_ptr<Runner> runner_;
  std::unique_ptr<Links> links_;
  std::unique_ptr<Executor> executor_;
  std::optional<Workspace> workspace_;
  std::optional<CallAgreement> agreement_;
  std::optional<WatchedCalls> calls_;
  std::string note_;
  /// Peers have mapped memory that lives no longer than its owner keeps it. The same on all ranks.
  bool shares_by_handles_ = true;
};

}  // namespace weft
