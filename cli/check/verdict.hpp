#pragma once

#include <string>
#include <vector>

#include "cli/check/findings.hpp"

namespace weft::cli {

struct Remark {
  /// For programs, such as "shared-device". The manual lists them.
  std::string code{};
  std::string finding{};
  std::string change{};
};

struct Verdict {
  /// Why transforms are not right on this machine.
  std::vector<Remark> failures{};
  /// What makes them slower than they could be, or what the check could not tell.
  std::vector<Remark> warnings{};

  [[nodiscard]] bool has_passed() const { return failures.empty(); }
};

Verdict verdict_on(const MachineFindings& findings);

/// Throws Error unless the check has passed.
void require_pass(const Verdict& verdict);

}  // namespace weft::cli
