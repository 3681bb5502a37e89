#pragma once

#include <functional>
#include <optional>

#include "transpose/communicator.hpp"
#include "verify/examples.hpp"
#include "verify/guarded_array.hpp"
#include "verify/outer_probe.hpp"
#include "verify/record.hpp"

namespace weft::verify {

/// The device on which a case is planned, given the real one. A program can put a decorator in between.
using DeviceForCase = std::function<Device(const Device&, const Case&)>;

/// Runs cases in this process.
class Checker {
 public:
  Checker(const Device& device, const Setup& setup, DeviceForCase device_for_case);

  /// Collective over `team`, which has the case's ranks. A local case needs no MPI. A case
  /// that does not fit is skipped; any other error is thrown, and the device may then be ruined.
  Outcome check(const Case& what, const Communicator& team);

  /// Frees the reference that was kept for the next case.
  void forget_examples() { examples_.reset(); }

 private:
  /// The input or the output of a transform.
  struct Side {
    std::string_view name;
    ArrayPart part;
    GuardedArray& array;
  };

  template <class AnyPlan>
  Outcome check_plan(AnyPlan& plan, const Case& what, const Communicator& team);
  std::pair<View, View> prepare(const Example& example, const Side& source, const Side& result);
  ErrorSums compare(const Field& field, long double scale, const Side& side);
  std::vector<ErrorSums> compare_result(const Case& what, const Field& field, long double scale,
                                        const Side& side);
  std::string stray_writes(const Example& example, Placement placement, const Side& source,
                           const Side& result);

  Device device_;
  Setup setup_;
  DeviceForCase device_for_case_;
  OuterProbe outer_probe_;
  std::optional<Examples> examples_;
};

Machine describe_machine(const Device& device, const Setup& setup);

/// Collective.
std::vector<Transport> working_transports(const Device& device, const Communicator& team);

}  // namespace weft::verify
