#pragma once

#include "cli/check/report.hpp"
#include "cli/flags.hpp"
#include "cli/requests.hpp"
#include "cli/results.hpp"
#include "transpose/communicator.hpp"

// The commands. `declare` ties a command's flags to a request. `run` is collective, and prints no result.
namespace weft::cli {

void declare(Flags& flags, TransformRequest& request);
TransformResult run(const Communicator& comm, const TransformRequest& request);

void declare(Flags& flags, ReconstructRequest& request);
ReconstructResult run(const Communicator& comm, const ReconstructRequest& request);
/// The same on a device of the caller's choice.
ReconstructResult reconstruct(const Communicator& comm, const Device& device,
                              const ReconstructRequest& request);

void declare(Flags& flags, PlanRequest& request);
/// This command needs no MPI.
PlanResult run(const PlanRequest& request);
/// The same for a request with a tilt.
TiltedPlanResult run_tilted(const PlanRequest& request);

void declare(Flags& flags, BenchRequest& request);
BenchResult run(const Communicator& comm, const BenchRequest& request);

void declare(Flags& flags, DevicesRequest& request);
DevicesResult run(const Communicator& comm, const DevicesRequest& request);
std::vector<RankDevice> gather_devices(const Communicator& comm, const DeviceInfo& mine);

void declare(Flags& flags, CheckRequest& request);
/// A check that fails returns too, so that its report can be printed.
CheckResult run(const Communicator& comm, const CheckRequest& request);

}  // namespace weft::cli
