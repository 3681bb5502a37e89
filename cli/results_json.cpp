#include "cli/json.hpp"
#include "cli/results.hpp"
#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"
#include "transpose/names.hpp"

namespace weft::cli {

// File names need not be UTF-8, and must not fail a job that is done.
std::string printed(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json json_of(const DeviceInfo& device) {
  return {{"backend", name_of(device.backend)},
          {"index", device.index},
          {"name", device.name},
          {"driver", device.driver},
          {"is_gpu", device.is_gpu},
          {"memory_bytes", device.memory}};
}

namespace {

using cli::json_of;

Json json_of(const Location& location) {
  return {{"file", location.file.string()}, {"dataset", location.dataset}};
}

Json json_of(const Spread& spread) {
  return {{"median", spread.median}, {"min", spread.least}, {"max", spread.most}};
}

Json json_of(const std::vector<Phase>& steps) {
  Json list = Json::array();
  for (const Phase& step : steps) {
    list.push_back({{"name", step.name},
                    {"is_exchange", step.is_exchange},
                    {"bytes", step.bytes},
                    {"wire_bits", step.wire_bits},
                    {"seconds", step.seconds}});
  }
  return list;
}

Json json_of(const Transform& transform, const Setup& setup) {
  Json kinds = Json::array();
  for (const Kind kind : transform.kinds) kinds.push_back(name_of(kind));
  const std::optional<Transport> between_nodes = setup.transport_between_nodes();
  return {{"shape", transform.shape},
          {"kinds", kinds},
          {"precision", name_of(real_of(transform.element))},
          {"norm", name_of(transform.norm)},
          {"modes", transform.modes.empty() ? Json() : Json(transform.modes)},
          {"tolerance", setup.tolerance ? Json(*setup.tolerance) : Json()},
          {"bytes_sent", setup.bytes_sent},
          {"wire_bits", setup.wire_bits},
          {"device", json_of(setup.device)},
          {"ranks", setup.ranks},
          {"grid", Json::array({setup.grid.p, setup.grid.q})},
          {"transport", name_of(setup.topology.transport())},
          {"transport_between_nodes", between_nodes ? Json(name_of(*between_nodes)) : Json()},
          {"placement", name_of(setup.placement)},
          {"mode", name_of(setup.mode)},
          {"ranks_on_device", setup.ranks_on_device},
          {"device_bytes_per_rank", setup.memory.device_total()},
          {"host_bytes_per_rank", setup.host_bytes},
          {"bytes_by_purpose",
           {{"arrays", setup.memory.arrays},
            {"workspace", setup.memory.workspace},
            {"tables", setup.memory.tables},
            {"reserve", setup.memory.reserve},
            {"host_arrays", setup.memory.host_arrays},
            {"host_workspace", setup.memory.host_workspace},
            {"host_pinned", setup.memory.pinned_host},
            {"host_buffers", setup.buffers.total}}}};
}

Json json_of_run(const Transform& transform, const Setup& setup) {
  Json json = json_of(transform, setup);
  json["transport_reasons"] = setup.topology.reasons;
  json["report"] = setup.report;
  return json;
}

Json without_times(Json steps) {
  for (Json& step : steps) step.erase("seconds");
  return steps;
}

void add_prediction(Json& json, const Prediction& predicted, const std::vector<std::string>& assumed) {
  json["predicted_seconds"] = predicted.seconds();
  json["predicted_pass_seconds"] = predicted.passes;
  json["predicted_exposed_exchange_seconds"] = predicted.exposed_exchange;
  json["assumed_rates"] = assumed;
}

Json json_of(const ScalingRow& row) {
  Json json{{"nodes", row.nodes},
            {"ranks", row.ranks},
            {"grid", Json::array({row.grid.p, row.grid.q})},
            {"transport", name_of(row.transport)},
            {"transport_between_nodes", row.between_nodes ? Json(name_of(*row.between_nodes)) : Json()},
            {"mode", name_of(row.mode)},
            {"device_bytes_per_rank", row.device_bytes},
            {"host_bytes_per_rank", row.host_bytes}};
  add_prediction(json, row.predicted, row.assumed);
  return json;
}

}  // namespace

std::string as_json(const TransformResult& result) {
  Json json = json_of_run(result.task.transform, result.setup);
  json["inverse"] = result.task.direction == Direction::inverse;
  json["input"] = json_of(result.input);
  json["output"] = json_of(result.output);
  json["output"]["shape"] = result.task.result_shape;
  json["output"]["element"] = name_of(result.task.result_element);
  json["preview"] = result.preview ? Json(result.preview->string()) : Json();
  json["plan_seconds"] = result.plan_seconds;
  json["read_seconds"] = result.read_seconds;
  json["transform_seconds"] = result.transform_seconds;
  json["write_seconds"] = result.write_seconds;
  return printed(json);
}

std::string as_json(const ReconstructResult& result) {
  const tomo::Extents& extents = result.chunking.extents;
  Json json{{"input", json_of(result.input)},
            {"output", json_of(result.output)},
            {"preview", result.preview ? Json(result.preview->string()) : Json()},
            {"device", json_of(result.device)},
            {"ranks", extents.ranks},
            {"transport", name_of(result.transport)},
            {"bands", result.chunking.bands()},
            {"resumed_slices", result.resumed_slices},
            {"device_bytes_per_rank", result.footprint.device},
            {"host_bytes_per_rank", result.footprint.host}};
  json["output"]["shape"] = result.shape;
  json["output"]["element"] = result.parameters.contains("scale_factor") ? "uint16" : name_of(f32);
  for (const auto& parameter : result.parameters)
    std::visit([&](const auto& value) { json["parameters"][parameter.first] = value; }, parameter.second);
  for (std::size_t stage = 0; stage < tomo::kStageNames.size(); ++stage)
    json[std::string(tomo::kStageNames.at(stage)) + "_seconds"] = result.seconds.all.at(stage);
  return printed(json);
}

std::string as_json(const PlanResult& result) {
  Json json = json_of(result.transform, result.setup);
  if (result.nonuniform) json["window_width"] = result.nonuniform->second;
  json["nodes"] = result.nodes;
  json["ranks_per_node"] = result.ranks_per_node;
  json["fewest_ranks"] = result.sizes ? Json(result.sizes->fitting) : Json();
  json["fewest_fast_ranks"] = result.sizes && result.sizes->fast ? Json(*result.sizes->fast) : Json();
  json["device_budget_bytes"] = result.device_budget;
  json["bytes_within_nodes"] = result.estimate.bytes_within_nodes;
  json["bytes_between_nodes"] = result.estimate.bytes_between_nodes;
  json["exchange_seconds"] = result.exchange_seconds ? Json(*result.exchange_seconds) : Json();
  add_prediction(json, result.predicted, result.assumed);
  json["rates"] = {{"memory_bytes_per_second", result.rates.memory},
                   {"flops_f32", result.rates.flops_f32},
                   {"flops_f64", result.rates.flops_f64},
                   {"host_link_bytes_per_second", result.rates.host_link},
                   {"node_bytes_per_second", result.rates.within_node},
                   {"network_bytes_per_second", result.rates.network * result.devices_per_node}};
  json["scaling"] = Json();
  for (const ScalingRow& row : result.scaling) json["scaling"].push_back(json_of(row));
  json["forward_steps"] = without_times(json_of(result.estimate.forward_steps));
  json["inverse_steps"] = without_times(json_of(result.estimate.inverse_steps));
  json["sbatch"] = result.script ? Json(*result.script) : Json();
  return printed(json);
}

std::string as_json(const TiltedPlanResult& result) {
  return printed({{"scan_shape", result.scan},
                  {"volume_shape", result.volume},
                  {"tilt", result.tilt},
                  {"device", json_of(result.device)},
                  {"nodes", ceil_div(result.ranks, result.ranks_per_node)},
                  {"ranks", result.ranks},
                  {"ranks_per_node", result.ranks_per_node},
                  {"planes", result.planes},
                  {"planes_on_host", result.are_planes_on_host},
                  {"bytes_sent", result.bytes_sent},
                  {"device_bytes_per_rank", result.footprint.device},
                  {"host_bytes_per_rank", result.footprint.host},
                  {"device_budget_bytes", result.device_budget}});
}

std::string as_json(const BenchResult& result) {
  Json json = json_of_run(result.transform, result.setup);
  json["repeats"] = result.repeats;
  json["plan_seconds"] = result.plan_seconds;
  json["forward_seconds"] = json_of(result.forward);
  json["inverse_seconds"] = json_of(result.inverse);
  json["forward_steps"] = json_of(result.forward_steps);
  json["inverse_steps"] = json_of(result.inverse_steps);
  json["round_trip_error"] = result.round_trip_error;
  json["error_bound"] = result.error_bound;
  json["error_norm"] = result.is_l2_error ? "l2" : "max";
  json["device_bytes_taken"] = result.device_bytes_taken;
  json["copy_seconds"] = result.copy_seconds ? Json(*result.copy_seconds) : Json();
  return printed(json);
}

std::string as_json(const DevicesResult& result) {
  const auto text_or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  Json backends = Json::array();
  for (const BackendStatus& backend : result.backends) {
    Json devices = Json::array();
    for (const DeviceInfo& device : backend.devices) devices.push_back(json_of(device));
    backends.push_back({{"backend", name_of(backend.backend)},
                        {"devices", devices},
                        {"problem", text_or_null(backend.problem)}});
  }
  Json ranks = Json::array();
  for (const RankDevice& entry : result.ranks) {
    ranks.push_back({{"rank", ranks.size()}, {"host", entry.host}, {"device", json_of(entry.device)}});
  }
  return printed({{"backends", backends}, {"ranks", ranks}});
}

}  // namespace weft::cli
