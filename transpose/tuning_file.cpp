#include "transpose/tuning_file.hpp"

#include <fmt/format.h>

#include <fstream>

#include "device/digest.hpp"
#include "device/kernel_cache.hpp"
#include "transpose/names.hpp"

namespace weft {
namespace {

// Version 2 has one more line, and is written only where that is needed.
constexpr std::string_view kVersionOne = "weftfft tuning 1";
constexpr std::string_view kVersionTwo = "weftfft tuning 2";
constexpr std::string_view kAlltoallv = "alltoallv";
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
  const std::string heading = next_line();
  if ((heading != kVersionOne && heading != kVersionTwo) || next_line() != subject) return {};
  try {
    const std::string transport = next_line();
    return Choice{
        transport == kDefaultTransport ? std::nullopt : std::optional(parse_name<Transport>(transport)),
        next_line(), heading == kVersionTwo && next_line() == kAlltoallv};
  } catch (const UsageError&) {
    return {};
  }
}

Choice shared_choice(const Communicator& world, const std::optional<Choice>& mine) {
  const Choice choice = mine.value_or(Choice{});
  return {world.gather(choice.transport).front(), world.broadcast(choice.decomposition, 0),
          world.gather(static_cast<char>(choice.uses_alltoallv)).front() != 0};
}

void remember_tuning(const std::filesystem::path& folder, const std::string& subject, const Choice& choice) {
  if (folder.empty()) return;
  const std::string_view transport = choice.transport ? name_of(*choice.transport) : kDefaultTransport;
  write_cache_file(
      file_for(folder, subject),
      fmt::format("{}\n{}\n{}\n{}\n{}", choice.uses_alltoallv ? kVersionTwo : kVersionOne, subject, transport,
                  choice.decomposition, choice.uses_alltoallv ? fmt::format("{}\n", kAlltoallv) : ""));
}

}  // namespace weft
