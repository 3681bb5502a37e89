#include "verify/json_lines.hpp"

#include <array>
#include <limits>
#include <nlohmann/json.hpp>

#include "core/element.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"
#include "transpose/names.hpp"

namespace weft::verify {
namespace {

using Json = nlohmann::ordered_json;

constexpr auto kStatusNames = std::to_array<std::string_view>({"passed", "failed", "skipped"});

std::string text_at(const Json& json, const char* key) { return json.at(key).get<std::string>(); }

// A crash can print any bytes, and they must not cost us its record.
std::string dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

void write(Json& json, const Case& what) {
  json["shape"] = what.transform.shape;
  for (const Kind kind : what.transform.kinds) json["kinds"].push_back(name_of(kind));
  json["precision"] = name_of(real_of(what.transform.element));
  json["placement"] = name_of(what.placement);
  json["norm"] = name_of(what.transform.norm);
  json["data"] = name_of(what.data);
  if (const auto& spread = what.spread) {
    json["ranks"] = spread->ranks;
    if (spread->grid) json["grid"] = Json::array({spread->grid->p, spread->grid->q});
    if (spread->transport) json["transport"] = name_of(*spread->transport);
  }
}

void read(const Json& json, Case& what) {
  std::vector<Kind> kinds;
  for (const Json& kind : json.at("kinds")) kinds.push_back(parse_kinds(kind.get<std::string>()).front());
  what.transform = checked({json.at("shape").get<Shape>(), kinds, parse_precision(text_at(json, "precision")),
                            parse_norm(text_at(json, "norm"))});
  what.placement = parse_placement(text_at(json, "placement"));
  what.data = parse_data(text_at(json, "data"));
  if (json.contains("ranks")) {
    Spread& spread = what.spread.emplace(Spread{json.at("ranks").get<int>()});
    if (json.contains("grid"))
      spread.grid = Grid{json.at("grid").at(0).get<int>(), json.at("grid").at(1).get<int>()};
    if (json.contains("transport")) spread.transport = parse_transport(text_at(json, "transport"));
  }
}

void write(Json& json, const Setup& setup) {
  if (setup.backend) json["backend"] = name_of(*setup.backend);
  if (setup.shared_memory) json["shared_memory_bytes"] = *setup.shared_memory;
  if (setup.memory_budget) json["memory_budget_bytes"] = *setup.memory_budget;
  if (setup.mode) json["mode"] = name_of(*setup.mode);
  json["guard_bands"] = setup.guard_bands;
}

void read(const Json& json, Setup& setup) {
  if (json.contains("backend")) setup.backend = parse_backend(text_at(json, "backend"));
  if (json.contains("shared_memory_bytes")) setup.shared_memory = json.at("shared_memory_bytes").get<Bytes>();
  if (json.contains("memory_budget_bytes")) setup.memory_budget = json.at("memory_budget_bytes").get<Bytes>();
  if (json.contains("mode")) setup.mode = parse_mode(text_at(json, "mode"));
  setup.guard_bands = json.at("guard_bands").get<bool>();
}

void write(Json& json, const Measurement& measurement) {
  json["l2"] = measurement.errors.l2;
  json["linf"] = measurement.errors.largest;
  json["seconds"] = measurement.seconds;
}

void read(const Json& json, Measurement& measurement) {
  // JSON has no infinity: it is written as null.
  const auto error = [&](const char* key) {
    return json.at(key).is_null() ? std::numeric_limits<double>::infinity() : json.at(key).get<double>();
  };
  measurement = {{error("l2"), error("linf")}, json.at("seconds").get<double>()};
}

void write(Json& json, const Outcome& outcome) {
  json["status"] = kStatusNames.at(static_cast<std::size_t>(outcome.status));
  if (!outcome.cause.empty()) json["cause"] = outcome.cause;
  if (outcome.short_of_memory) json["short_of_memory"] = true;
  if (outcome.forward) write(json["forward"], *outcome.forward);
  if (outcome.inverse) write(json["inverse"], *outcome.inverse);
  json["plan_seconds"] = outcome.plan_seconds;
  json["seconds"] = outcome.seconds;
}

void read(const Json& json, Outcome& outcome) {
  outcome.status = static_cast<Status>(parse_choice(text_at(json, "status"), kStatusNames, "status"));
  outcome.cause = json.value("cause", "");
  outcome.short_of_memory = json.value("short_of_memory", false);
  if (json.contains("forward")) read(json.at("forward"), outcome.forward.emplace());
  if (json.contains("inverse")) read(json.at("inverse"), outcome.inverse.emplace());
  outcome.plan_seconds = json.at("plan_seconds").get<double>();
  outcome.seconds = json.at("seconds").get<double>();
}

void write(Json& json, const Machine& machine) {
  json["host"] = machine.host;
  json["backend"] = name_of(machine.device.backend);
  json["index"] = machine.device.index;
  json["device"] = machine.device.name;
  json["driver"] = machine.device.driver;
  json["is_gpu"] = machine.device.is_gpu;
  json["memory_bytes"] = machine.device.memory;
  json["free_memory_bytes"] = machine.free_memory;
  json["shared_memory_bytes"] = machine.shared_memory;
  json["devices"] = machine.devices;
  for (const Transport transport : machine.transports) json["transports"].push_back(name_of(transport));
}

void read(const Json& json, Machine& machine) {
  machine.host = text_at(json, "host");
  machine.device = {.backend = parse_backend(text_at(json, "backend")),
                    .index = json.at("index").get<int>(),
                    .name = text_at(json, "device"),
                    .driver = text_at(json, "driver"),
                    .is_gpu = json.at("is_gpu").get<bool>(),
                    .memory = json.at("memory_bytes").get<Bytes>()};
  machine.free_memory = json.at("free_memory_bytes").get<Bytes>();
  machine.shared_memory = json.at("shared_memory_bytes").get<Bytes>();
  machine.devices = json.at("devices").get<int>();
  for (const Json& transport : json.value("transports", Json::array())) {
    machine.transports.push_back(parse_transport(transport.get<std::string>()));
  }
}

void write(Json& json, const Briefing& briefing) {
  write(json, briefing.setup);
  json["device"] = briefing.device;
  json["probe_transports"] = briefing.probe_transports;
}

void read(const Json& json, Briefing& briefing) {
  read(json, briefing.setup);
  briefing.device = json.at("device").get<int>();
  briefing.probe_transports = json.at("probe_transports").get<bool>();
}

void write(Json& json, const Record& record) {
  write(json, record.what);
  write(json, record.setup);
  json["device"] = record.device;
  write(json, record.outcome);
  json["bound"] = error_bound(record.what.transform);
  json["repeat"] = record.repeat;
  if (!record.build.empty()) json["build"] = record.build;
}

void read(const Json& json, Record& record) {
  read(json, record.what);
  read(json, record.setup);
  record.device = text_at(json, "device");
  read(json, record.outcome);
  record.repeat = text_at(json, "repeat");
  record.build = json.value("build", "");
}

template <class T>
void write(Json& json, const std::vector<T>& items) {
  json = Json::array();
  for (const T& item : items) write(json.emplace_back(), item);
}

template <class T>
void read(const Json& json, std::vector<T>& items) {
  for (const Json& item : json) read(item, items.emplace_back());
}

void write(Json& json, const Run& run) {
  json["started"] = run.started;
  json["command"] = run.command;
  json["weftfft"] = run.weftfft;
  json["fftw"] = run.fftw;
  json["mpi"] = run.mpi;
  write(json["machines"], run.machines);
}

void read(const Json& json, Run& run) {
  run = {text_at(json, "started"), text_at(json, "command"), text_at(json, "weftfft"), text_at(json, "fftw"),
         text_at(json, "mpi")};
  read(json.at("machines"), run.machines);
}

template <class T>
T parsed(const Json& json) {
  T value;
  read(json, value);
  return value;
}

template <class T>
std::string results_line(std::string_view type, const T& value) {
  Json json;
  json["format"] = kResultsFormat;
  json["type"] = type;
  write(json, value);
  return dump(json);
}

}  // namespace

std::string to_line(const Run& run) { return results_line("run", run); }
std::string to_line(const Record& record) { return results_line("case", record); }

std::optional<std::variant<std::monostate, Run, Record>> parse_results_line(std::string_view line) {
  const Json json = Json::parse(line, nullptr, false);
  if (json.is_discarded()) return {};
  try {
    if (const int format = json.at("format").get<int>(); format != kResultsFormat) {
      fail<UsageError>("It has format {}, and this weftfft-verify reads format {}.", format, kResultsFormat);
    }
    const std::string type = text_at(json, "type");
    if (type == "run") return parsed<Run>(json);
    if (type == "case") return parsed<Record>(json);
    return std::monostate{};
  } catch (const Json::exception& error) {
    fail<UsageError>("It is not a result of weftfft-verify: {}", error.what());
  }
}

template <class Message>
std::string to_message(const Message& message) {
  Json json;
  write(json, message);
  return dump(json);
}

template <class Message>
Message parse_message(std::string_view line) {
  try {
    return parsed<Message>(Json::parse(line));
  } catch (const Json::exception& error) {
    fail<CommunicationError>("A message between processes was damaged: {}", error.what());
  }
}

template std::string to_message(const Briefing&);
template std::string to_message(const Batch&);
template std::string to_message(const Machine&);
template std::string to_message(const Outcome&);
template std::string to_message(const Record&);
template Briefing parse_message(std::string_view);
template Batch parse_message(std::string_view);
template Machine parse_message(std::string_view);
template Outcome parse_message(std::string_view);
template Record parse_message(std::string_view);

}  // namespace weft::verify
