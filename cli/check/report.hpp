#pragma once

#include <string>

#include "cli/check/findings.hpp"
#include "cli/check/verdict.hpp"

namespace weft::cli {

struct CheckResult {
  MachineFindings findings{};
  Verdict verdict{};
};

/// Its length does not grow with the job.
std::string as_text(const CheckResult& result);
/// The machine file.
std::string as_json(const CheckResult& result);

}  // namespace weft::cli
