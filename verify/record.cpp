#include "verify/record.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"

namespace weft::verify {
namespace {

std::string indented(std::string_view text) {
  std::string result = "\n  ";
  for (const char c : text) result += c == '\n' ? std::string("\n    ") : std::string(1, c);
  return result;
}

}  // namespace

double bound_of(const Case& what) { return what.tolerance.value_or(error_bound(what.transform)); }

double bounded_error(const Case& what, const Errors& errors) {
  return what.tolerance ? errors.l2 : errors.largest;
}

std::optional<Errors> worst_errors(const Outcome& outcome) {
  if (!outcome.forward && !outcome.inverse) return {};
  const Errors forward = outcome.forward.value_or(Measurement{}).errors;
  const Errors inverse = outcome.inverse.value_or(Measurement{}).errors;
  return Errors{std::max(forward.l2, inverse.l2), std::max(forward.largest, inverse.largest)};
}

std::string format_tally(const Tally& tally) {
  return fmt::format("{} passed, {} failed, {} skipped", tally.passed, tally.failed, tally.skipped);
}

std::string format_record(const Record& record) {
  const Outcome& outcome = record.outcome;
  const std::string title = title_of(record.what);
  if (outcome.status != Status::passed) {
    return fmt::format("{} {}{}{}\n", outcome.status == Status::failed ? "FAILED" : "skipped", title,
                       indented(outcome.cause), indented("Repeat with: " + record.repeat));
  }
  const Errors errors = worst_errors(outcome).value_or(Errors{});
  return fmt::format("passed {}: L2 {:.1e}, largest {:.1e}, {} {:.1e}, {:.2f} s\n", title, errors.l2,
                     errors.largest, record.what.tolerance ? "tolerance" : "bound", bound_of(record.what),
                     outcome.seconds);
}

}  // namespace weft::verify
