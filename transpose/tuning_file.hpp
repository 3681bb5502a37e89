#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <weftfft/plan.hpp>

#include "transpose/communicator.hpp"

// What tuning remembers of exchanges. See device/tuning_record.hpp.
namespace weft {

/// What tuning fixes of a Request.
struct Choice {
  std::optional<Transport> transport{};
  /// For the timing of links, this line holds the times.
  std::string decomposition{};
  bool uses_alltoallv = false;
};

std::optional<Choice> recall_tuning(const std::filesystem::path& folder, const std::string& subject);
void remember_tuning(const std::filesystem::path& folder, const std::string& subject, const Choice& choice);

/// Collective. Rank 0's choice, or an empty one if it has none.
Choice shared_choice(const Communicator& world, const std::optional<Choice>& mine);

}  // namespace weft
