#include "cli/check/machine_file.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <fstream>

#include "cli/check/findings.hpp"
#include "cli/json.hpp"
#include "core/fail.hpp"
#include "core/failure.hpp"
#include "device/device_state.hpp"
#include "dist/job_size.hpp"
#include "transpose/names.hpp"

namespace weft::cli {
namespace {

// No check writes so much, and a volume that is named by mistake must not fill the memory.
constexpr Bytes kLargestFile = 64_MiB;

// A value in the file, with its path for messages.
class Field {
 public:
  explicit Field(const Json& json, std::string path = {}) : json_(json), path_(std::move(path)) {}

  Field operator[](std::string_view key) const {
    expect(json_.is_object(), "an object");
    const std::string path = path_.empty() ? std::string(key) : fmt::format("{}.{}", path_, key);
    const auto found = json_.find(key);
    if (found == json_.end()) fail<UsageError>("It lacks the key '{}'.", path);
    return Field(*found, path);
  }

  [[nodiscard]] bool has(std::string_view key) const {
    return json_.contains(key) && !(*this)[key].is_null();
  }
  [[nodiscard]] bool is_null() const { return json_.is_null(); }

  [[nodiscard]] bool flag() const {
    expect(json_.is_boolean(), "true or false");
    return json_.get<bool>();
  }

  // The device's name goes into a job script, where a line break would start a command.
  [[nodiscard]] std::string line() const {
    expect(json_.is_string(), "text");
    auto text = json_.get<std::string>();
    expect(std::ranges::none_of(text, [](unsigned char letter) { return letter < ' '; }), "one line of text");
    return text;
  }

  [[nodiscard]] double number(double least, double most) const {
    expect(lies_within(least, most), fmt::format("a number from {:g} to {:g}", least, most));
    return json_.get<double>();
  }

  // Some JSON tools write whole numbers as 4.0 or 8e+10.
  [[nodiscard]] Index whole(Index least, Index most) const {
    expect(lies_within(static_cast<double>(least), static_cast<double>(most)) &&
               std::floor(json_.get<double>()) == json_.get<double>(),
           fmt::format("a whole number from {} to {}", least, most));
    return static_cast<Index>(json_.get<double>());
  }

  template <class Enum>
  [[nodiscard]] Enum name() const {
    const std::string text = line();
    try {
      return parse_name<Enum>(text);
    } catch (const UsageError& error) {
      fail<UsageError>("At '{}': {}", path_, error.what());
    }
  }

 private:
  [[nodiscard]] bool lies_within(double least, double most) const {
    return json_.is_number() && json_.get<double>() >= least && json_.get<double>() <= most;
  }

  void expect(bool holds, std::string_view wanted) const {
    if (holds) return;
    fail<UsageError>("'{}' is {}, and must be {}.", path_,
                     json_.is_structured() ? fmt::format("an {}", json_.type_name()) : json_.dump(), wanted);
  }

  const Json& json_;
  std::string path_;
};

Json machine_json(std::string_view text) {
  constexpr const char* kAdvice = "'weftfft check --save FILE' writes the JSON alone.";
  Json json;
  try {
    json = Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view words = error.what();  // They start with the exception's number.
    fail<UsageError>("It is not JSON in UTF-8: {}. {}", words.substr(words.find(' ') + 1), kAdvice);
  }
  if (!json.contains("format") || json["format"] != kMachineFormat)
    fail<UsageError>("Its 'format' is not '{}'. {}", kMachineFormat, kAdvice);
  return json;
}

Node node_in(const Field& found) {
  const Field device = found["device"];
  Node node{.device = {.backend = device["backend"].name<Backend>(),
                       .name = device["name"].line(),
                       .driver = device["driver"].line(),
                       .is_gpu = device["is_gpu"].flag(),
                       .memory = device["memory_bytes"].whole(1_MiB, kMostMemory)},
            .devices = static_cast<int>(found["devices"].whole(1, kMostRanks)),
            .ranks = static_cast<int>(found["ranks"].whole(1, kMostRanks))};
  const Field limits = found["limits"];
  node.limits.is_gpu = node.device.is_gpu;
  node.limits.has_f64 = limits["has_f64"].flag();
  for_each_limit(node.limits, [&]<class Number>(const char* key, Number& value, Index least, Index most) {
    value = static_cast<Number>(limits[key].whole(least, most));
  });
  for_each_optional_limit(node.limits, [&](const char* key, Index& value, Index least, Index most) {
    if (limits.has(key)) value = limits[key].whole(least, most);
  });
  // A node's free memory is that with one process on a device, and the dry run takes the others off again.
  const Index others = found["ranks_on_device"].whole(1, node.ranks) - 1;
  node.free_memory = std::min(node.device.memory, found["device_free_bytes"].whole(0, node.device.memory) +
                                                      (node.device.is_gpu ? others * kContextBytes : 0));
  const Bytes host_limit = found["host_limit_bytes"].whole(1_MiB, kMostMemory);
  node.host = HostMemory{host_limit, found["host_free_bytes"].whole(0, host_limit)};
  return node;
}

// Those that gave right values, in the order in which plans prefer them.
std::vector<Transport> transports_in(const Field& trials) {
  const auto was_right = [&](std::string_view name) {
    return is_right(trials[name]["status"].name<TrialStatus>());
  };
  if (!was_right("default") || !was_right(name_of(Transport::mpi))) {
    fail<UsageError>(
        "The check that wrote it failed with the default transport or with mpi. Mend that and check again.");
  }
  std::vector<Transport> transports;
  std::ranges::copy_if(kTransports, std::back_inserter(transports),
                       [&](Transport transport) { return was_right(name_of(transport)); });
  // What the default took for messages follows `peer`. Between nodes counts most, so it comes last here.
  for (const LinkKind& kind : kLinkKinds) {
    const Field link = trials["default"][kind.key];
    if (link.is_null()) continue;
    const auto taken = link["transport"].name<Transport>();
    std::ranges::stable_partition(transports,
                                  [&](Transport each) { return each == Transport::peer || each == taken; });
  }
  return transports;
}

LinkBandwidths bandwidths_in(const Field& trial) {
  const auto of = [&](const char* link) -> std::optional<double> {
    if (trial[link].is_null()) return std::nullopt;
    return trial[link]["bytes_per_second"]["median"].number(1, 1e15);
  };
  return {of("within_nodes"), of("between_nodes")};
}

// A file without `device_rates` has the speeds of copies that all of a device's ranks made at once.
Rates rates_in(const Field& file) {
  const auto rate = [](const Field& field) { return field.number(1, 1e18); };
  Rates rates;
  if (file.has("device_rates")) {
    const Field found = file["device_rates"];
    rates.memory = rate(found["memory_bytes_per_second"]);
    rates.host_link = rate(found["host_link_bytes_per_second"]);
    rates.flops_f32 = rate(found["flops_f32"]);
    if (found.has("flops_f64")) rates.flops_f64 = rate(found["flops_f64"]);
    return rates;
  }
  const auto copies = [&](const char* key) {
    return rate(file["copy_bytes_per_second"][key]["median"]) *
           file["node"]["ranks_on_device"].number(1, kMostRanks);
  };
  const double of_typical = 2 * copies("within_device") / rates.memory;
  rates.memory *= of_typical;
  rates.flops_f32 *= of_typical;
  rates.flops_f64 *= of_typical;
  rates.host_link = std::min(copies("to_device"), copies("to_host"));
  return rates;
}

std::string text_of(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  std::string text;
  for (std::array<char, 4096> piece{}; stream.read(piece.data(), piece.size()).gcount() > 0;) {
    text.append(piece.data(), stream.gcount());
    if (std::ssize(text) > kLargestFile)
      fail<UsageError>("It is larger than {}, which no check writes.", format_bytes(kLargestFile));
  }
  if (!stream.eof()) fail<UsageError>("{}.", std::strerror(errno));
  return text;
}

}  // namespace

Node parse_machine(std::string_view text) {
  const Json json = machine_json(text);
  const Field file(json);
  if (const Index found = file["version"].whole(1, 1'000'000); found > kMachineVersion) {
    fail<UsageError>(
        "It has version {} of the format, and this weftfft reads version {}. Use a later weftfft, "
        "or run the check again with this one.",
        found, kMachineVersion);
  }
  Node node = node_in(file["node"]);
  node.transports = transports_in(file["transports"]);
  node.rates = rates_in(file);
  // Ranks that shared a device measured nothing of the links.
  if (file["shares_devices"].flag()) return node;
  for (const Transport transport : node.transports)
    node.bandwidths[transport] = bandwidths_in(file["transports"][name_of(transport)]);
  return node;
}

Node read_machine_file(const std::filesystem::path& file) {
  try {
    return parse_machine(text_of(file));
  } catch (const UsageError& error) {
    fail<UsageError>("Cannot use '{}' as a machine file. {}", file.string(), error.what());
  }
}

bool is_machine_file(const std::filesystem::path& file) {
  return failure_of([&] { machine_json(text_of(file)); }) == nullptr;
}

}  // namespace weft::cli
