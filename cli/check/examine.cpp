#include "cli/check/examine.hpp"

#include <fmt/format.h>

#include "cli/check/device_rates.hpp"
#include "cli/check/survey.hpp"
#include "cli/check/trial.hpp"
#include "core/arithmetic.hpp"
#include "core/fail.hpp"
#include "core/failure.hpp"
#include "core/stopwatch.hpp"
#include "device/device_state.hpp"
#include "transpose/names.hpp"

namespace weft::cli {
namespace {

// After this, transports are still checked but their links are not timed, so that the check ends in two
// minutes.
constexpr int kSecondsForLinks = 70;
// With these bounds, a rank's connections and the time on a slow network do not grow with the job.
constexpr Index kMostNodesInGroup = 32;
constexpr Bytes kMostBytesBetweenNodes = 32_MiB;

// Ranks with the same place on different nodes.
Communicator group_across_nodes(const Communicator& job, const Communicator& node) {
  const Communicator same_place = job.split(node.rank());
  // Nodes are dealt in turn, so that a group spans the job and its traffic crosses the switches.
  return same_place.split(
      static_cast<int>(same_place.rank() % ceil_div(same_place.size(), kMostNodesInGroup)));
}

// The report names the transport already.
std::string without_preamble(const std::string& reason, std::optional<Transport> transport) {
  if (!transport) return reason;
  const std::string preamble = fmt::format("The transport {} is not available: ", name_of(*transport));
  return reason.starts_with(preamble) ? reason.substr(preamble.size()) : reason;
}

class Trials {
 public:
  Trials(const Communicator& job, const Locality& locality, const Device& device, Bytes bytes,
         const Stopwatch& watch)
      : job_(job),
        node_(locality.node),
        across_nodes_(group_across_nodes(job, locality.node)),
        device_(device),
        bytes_(bytes),
        watch_(watch) {}

  TransportTrial run(std::optional<Transport> transport) {
    TransportTrial trial;
    // Between nodes, `peer` would only try another transport again.
    const bool crosses_nodes = transport != Transport::peer;
    const Communicator& group = crosses_nodes ? job_ : node_;
    std::string stage;
    try {
      trial.error = check_transform({job_, group, device_, transport, ++seed_});
      trial.status = has_links(group) ? TrialStatus::works : TrialStatus::unused;
      stage = "In an exchange within nodes: ";
      trial.within_nodes = measure(node_, transport, bytes_);
      stage = "In an exchange between nodes: ";
      if (crosses_nodes)
        trial.between_nodes = measure(across_nodes_, transport, std::min(bytes_, kMostBytesBetweenNodes));
    } catch (const WrongValues& error) {
      trial.status = TrialStatus::wrong;
      trial.reason = stage + error.what();
    } catch (const Error&) {
      const Failure failure = Failure::of(std::current_exception());
      // A refusal leaves the status: the transport is unavailable, or it works and a link goes unmeasured.
      if (failure.kind != Failure::Kind::usage && failure.kind != Failure::Kind::memory)
        trial.status = TrialStatus::fault;
      trial.reason = stage + without_preamble(failure.message, transport);
    }
    return trial;
  }

 private:
  [[nodiscard]] bool has_links(const Communicator& group) const { return !job_.all(group.size() == 1); }

  std::optional<LinkSpeed> measure(const Communicator& group, std::optional<Transport> transport,
                                   Bytes bytes) {
    if (!has_links(group)) return std::nullopt;
    if (!job_.all(watch_.seconds() < kSecondsForLinks))
      fail<UsageError>("The check had already taken {} s.", kSecondsForLinks);
    return measure_link({job_, group, device_, transport, ++seed_}, bytes);
  }

  const Communicator& job_;
  const Communicator& node_;
  Communicator across_nodes_;
  const Device& device_;
  Bytes bytes_;
  const Stopwatch& watch_;
  Index seed_ = 0;
};

}  // namespace

MachineFindings examine(const Communicator& job, const Device& device, Progress& progress) {
  const Stopwatch watch;
  const Locality locality(job, driver_of(device));
  MachineFindings findings{.mpi_library = mpi_library(),
                           .ranks = survey_ranks(job, locality, device),
                           .limits = job.gather(limits_of(device)).front(),
                           .transform = trial_problem(job.size()).transform};
  const Bytes bytes = measuring_bytes(job, locality, device);
  findings.copies = measure_copies(job, device, bytes);

  Trials trials(job, locality, device, bytes, watch);
  const auto try_out = [&](std::optional<Transport> transport) {
    // If MPI crashes or hangs, this line is all that tells where.
    progress.say(fmt::format("Trying the {} transport.", transport ? name_of(*transport) : "default"));
    (transport ? findings.trial(*transport) : findings.by_default) = trials.run(transport);
  };
  // A fault may leave the device unusable. So the plainest goes first, and then the one that most jobs use.
  try_out(Transport::mpi);
  try_out(std::nullopt);
  for (const Transport transport : {Transport::peer, Transport::nccl, Transport::mpi_device})
    try_out(transport);
  if (is_right(findings.by_default.status) && job.all(watch.seconds() < kSecondsForLinks)) {
    // Without the rates, a dry run takes the copies' speeds.
    failure_of([&] { findings.rates = measure_device_rates(job, locality, device, bytes); });
  }
  findings.seconds = std::ranges::max(job.gather(watch.seconds()));
  return findings;
}

}  // namespace weft::cli
