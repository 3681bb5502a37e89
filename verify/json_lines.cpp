#include "verify/json_lines.hpp"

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

// The newest version of the lines in a results file. Within one, fields may be added but never changed.
constexpr int kNewestFormat = 2;

// A reader of format 1 would take these cases for others. All other lines stay readable to it.
int format_of(const Case& what) {
  return !what.transform.modes.empty() || what.tolerance || is_hard(what.data) ? 2 : 1;
}

/// Copies fields into a JSON object, or out of it, so that each struct lists its fields only once.
struct Fields {
  Json& json;
  bool is_reading;

  template <class T>
  void required(const char* key, T& value) {
    is_reading ? void(json.at(key).get_to(value)) : void(json[key] = value);
  }

  /// The key is left out for an empty, zero or false value.
  template <class T>
  void optional(const char* key, T& value) {
    if (is_reading ? json.contains(key) : value != T{}) required(key, value);
  }
  template <class T>
  void optional(const char* key, std::optional<T>& value) {
    if (is_reading && json.contains(key)) value.emplace();
    if (value) required(key, *value);
  }
};

template <class T>
concept HasFields = requires(Fields fields, T value) { list(fields, value); };

}  // namespace
}  // namespace weft::verify

// Enumerations go by their names on the command line.
template <weft::Named T>
struct nlohmann::adl_serializer<T> {
  static void to_json(weft::verify::Json& json, T value) { json = weft::name_of(value); }
  static void from_json(const weft::verify::Json& json, T& value) {
    value = weft::parse_name<T>(json.get<std::string>());
  }
};

template <weft::verify::HasFields T>
struct nlohmann::adl_serializer<T> {
  static void to_json(weft::verify::Json& json, T value) { list(weft::verify::Fields{json, false}, value); }
  static void from_json(weft::verify::Json json, T& value) { list(weft::verify::Fields{json, true}, value); }
};

template <>
struct nlohmann::adl_serializer<weft::Grid> {
  static void to_json(weft::verify::Json& json, weft::Grid grid) { json = std::pair(grid.p, grid.q); }
  static void from_json(const weft::verify::Json& json, weft::Grid& grid) { grid = {json.at(0), json.at(1)}; }
};

namespace weft::verify {
namespace {

void list(Fields fields, Case& what) {
  Transform& transform = what.transform;
  Element precision = real_of(transform.element);
  fields.required("shape", transform.shape);
  fields.required("kinds", transform.kinds);
  fields.required("precision", precision);
  fields.required("placement", what.placement);
  fields.required("norm", transform.norm);
  fields.required("data", what.data);
  fields.optional("modes", transform.modes);
  fields.optional("tolerance", what.tolerance);
  transform = checked({transform.shape, transform.kinds, precision, transform.norm, transform.modes});
  what.tolerance = checked_tolerance(what.tolerance, precision);
  if (fields.json.contains("ranks")) what.spread.emplace();
  if (!what.spread) return;
  fields.required("ranks", what.spread->ranks);
  fields.optional("grid", what.spread->grid);
  fields.optional("transport", what.spread->transport);
}

void list(Fields fields, Setup& setup) {
  fields.optional("backend", setup.backend);
  fields.optional("shared_memory_bytes", setup.shared_memory);
  fields.optional("memory_budget_bytes", setup.memory_budget);
  fields.optional("mode", setup.mode);
  fields.required("guard_bands", setup.guard_bands);
}

void list(Fields fields, Measurement& measurement) {
  // JSON has no infinity: it is written as null.
  for (Json& number : fields.json) {
    if (number.is_null()) number = std::numeric_limits<double>::infinity();
  }
  fields.required("l2", measurement.errors.l2);
  fields.required("linf", measurement.errors.largest);
  fields.required("seconds", measurement.seconds);
}

void list(Fields fields, Outcome& outcome) {
  fields.required("status", outcome.status);
  fields.optional("cause", outcome.cause);
  fields.optional("short_of_memory", outcome.short_of_memory);
  fields.optional("forward", outcome.forward);
  fields.optional("inverse", outcome.inverse);
  fields.required("plan_seconds", outcome.plan_seconds);
  fields.required("seconds", outcome.seconds);
}

void list(Fields fields, Record& record) {
  list(fields, record.what);
  list(fields, record.setup);
  fields.required("device", record.device);
  list(fields, record.outcome);
  if (!fields.is_reading) fields.json["bound"] = bound_of(record.what);
  fields.required("repeat", record.repeat);
  fields.optional("build", record.build);
}

void list(Fields fields, Machine& machine) {
  fields.required("host", machine.host);
  fields.required("backend", machine.device.backend);
  fields.required("index", machine.device.index);
  fields.required("device", machine.device.name);
  fields.required("driver", machine.device.driver);
  fields.required("is_gpu", machine.device.is_gpu);
  fields.required("memory_bytes", machine.device.memory);
  fields.required("free_memory_bytes", machine.free_memory);
  fields.required("shared_memory_bytes", machine.shared_memory);
  fields.required("devices", machine.devices);
  fields.optional("transports", machine.transports);
}

void list(Fields fields, Run& run) {
  fields.required("started", run.started);
  fields.required("command", run.command);
  fields.required("weftfft", run.weftfft);
  fields.required("fftw", run.fftw);
  fields.required("mpi", run.mpi);
  fields.required("machines", run.machines);
}

void list(Fields fields, WorkerSetup& worker) {
  list(fields, worker.setup);
  fields.required("device", worker.device);
  fields.required("probes_transports", worker.probes_transports);
}

void list(Fields fields, Assignment& assignment) {
  list(fields, assignment.what);
  fields.required("ends_batch", assignment.ends_batch);
}

void list(Fields fields, CaseUnderWay& under_way) {
  list(fields, under_way.record);
  fields.required("rank", under_way.rank);
  fields.required("timeout_seconds", under_way.timeout_seconds);
  fields.required("results_path", under_way.results_path);
}

// A crash can print any bytes, and they must not cost us its record.
std::string dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string results_line(int format, std::string_view type, const Json& fields) {
  Json json{{"format", format}, {"type", type}};
  json.update(fields);
  return dump(json);
}

}  // namespace

std::string to_line(const Run& run) { return results_line(1, "run", run); }
std::string to_line(const Record& record) { return results_line(format_of(record.what), "case", record); }

bool read_results_line(std::string_view line, Results& results) {
  const Json json = Json::parse(line, nullptr, false);
  if (json.is_discarded()) return false;
  try {
    if (const int format = json.at("format"); format < 1 || format > kNewestFormat) {
      fail<UsageError>("It has format {}, and this weftfft-verify reads formats 1 to {}.", format,
                       kNewestFormat);
    }
    const auto type = json.at("type").get<std::string>();
    if (type == "run") results.runs.push_back(json.get<Run>());
    if (type == "case") results.records.push_back(json.get<Record>());
    return true;
  } catch (const Json::exception& error) {
    fail<UsageError>("It is not a result of weftfft-verify: {}", error.what());
  }
}

template <class Message>
std::string to_message(const Message& message) {
  return dump(message);
}

template <class Message>
Message parse_message(std::string_view line) {
  try {
    return Json::parse(line).get<Message>();
  } catch (const Json::exception& error) {
    fail<CommunicationError>("A message between processes was damaged: {}", error.what());
  }
}

template std::string to_message(const WorkerSetup&);
template std::string to_message(const Assignment&);
template std::string to_message(const CaseUnderWay&);
template std::string to_message(const Machine&);
template std::string to_message(const Outcome&);
template std::string to_message(const std::vector<Record>&);
template WorkerSetup parse_message(std::string_view);
template Assignment parse_message(std::string_view);
template CaseUnderWay parse_message(std::string_view);
template Machine parse_message(std::string_view);
template Outcome parse_message(std::string_view);
template std::vector<Record> parse_message(std::string_view);

}  // namespace weft::verify
