#include "transpose/tuning_file.hpp"

#include "device/tuning_record.hpp"
#include "transpose/names.hpp"

namespace weft {
namespace {

// Version 2 has one more line, and is written only where that is needed.
constexpr std::string_view kVersionOne = "weftfft tuning 1";
constexpr std::string_view kVersionTwo = "weftfft tuning 2";
constexpr std::string_view kAlltoallv = "alltoallv";
constexpr std::string_view kDefaultTransport = "default";

}  // namespace

std::optional<Choice> recall_tuning(const std::filesystem::path& folder, const std::string& subject) {
  const auto [heading, lines] = read_tuning(folder, subject, 3);
  if (heading != kVersionOne && heading != kVersionTwo) return {};
  try {
    return Choice{
        lines[0] == kDefaultTransport ? std::nullopt : std::optional(parse_name<Transport>(lines[0])),
        lines[1], heading == kVersionTwo && lines[2] == kAlltoallv};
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
  TuningRecord record{
      std::string(choice.uses_alltoallv ? kVersionTwo : kVersionOne),
      {std::string(choice.transport ? name_of(*choice.transport) : kDefaultTransport), choice.decomposition}};
  if (choice.uses_alltoallv) record.lines.emplace_back(kAlltoallv);
  write_tuning(folder, subject, record);
}

}  // namespace weft
