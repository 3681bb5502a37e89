#pragma once

#include <filesystem>
#include <string>

#include "cli/results.hpp"

namespace weft::cli {

/// An SVG picture of the predicted time and memory against nodes. The plan has its `scaling`.
std::string scaling_plot(const PlanResult& plan);

/// Whether the file holds such a picture, so that another may replace it.
bool is_scaling_plot(const std::filesystem::path& file);

}  // namespace weft::cli
