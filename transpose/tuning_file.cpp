#include "transpose/tuning_file.hpp"

#include <fmt/format.h>

#include <fstream>

#include "device/digest.hpp"
#include "device/kernel_cache.hpp"
#include "transpose/names.hpp"

namespace weft {
namespace {

constexpr std::string_view kHeading = "weftfft tuning 1";
constexpr std::string_view kDefaultTransport = "default";

std::filesystem::path file_for(const std::filesystem::path& folder, const std::string& subject) {
  return folder / (digest(subject) + ".tuning");
}

}  // namespace

std::optional<Choice> recall_tuning(const std::filesystem::path& folder, const std::string& subject) {
  if (folder.empty()) return {};
  std::ifstream file(file_for(folder, subject));
  const auto next_line = [&] {
    std::string line;
    std::getline(file, line);
    if (line.ends_with('\r')) line.pop_back();
    return line;
  };
  if (next_line() != kHeading || next_line() != subject) return {};
  try {
    const std::string transport = next_line();
    return Choice{
        transport == kDefaultTransport ? std::nullopt : std::optional(parse_name<Transport>(transport)),
        next_line()};
  } catch (const UsageError&) {
    return {};
  }
}

void remember_tuning(const std::filesystem::path& folder, const std::string& subject, const Choice& choice) {
  if (folder.empty()) return;
  const std::string_view transport = choice.transport ? name_of(*choice.transport) : kDefaultTransport;
  write_cache_file(file_for(folder, subject),
                   fmt::format("{}\n{}\n{}\n{}\n", kHeading, subject, transport, choice.decomposition));
}

}  // namespace weft
