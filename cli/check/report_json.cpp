#include "cli/check/machine_file.hpp"
#include "cli/check/report.hpp"
#include "cli/json.hpp"
#include "core/arithmetic.hpp"
#include "transpose/names.hpp"

namespace weft::cli {
namespace {

Json json_of(const Speed& speed) {
  return {{"median", speed.median}, {"min", speed.least}, {"slowest_rank", speed.slowest_rank}};
}

Json json_of(const std::optional<LinkSpeed>& link) {
  if (!link) return {};
  return {{"transport", name_of(link->carrier)},
          {"bytes_per_second", json_of(link->bandwidth)},
          {"latency_seconds", link->latency_seconds}};
}

Json json_of(const std::optional<DeviceRates>& rates) {
  if (!rates) return {};
  return {{"memory_bytes_per_second", rates->memory},
          {"host_link_bytes_per_second", rates->host_link},
          {"flops_f32", rates->flops_f32},
          {"flops_f64", rates->flops_f64 ? Json(*rates->flops_f64) : Json()}};
}

Json json_of(const TransportTrial& trial) {
  Json json{{"status", name_of(trial.status)},
            {"reason", trial.reason.empty() ? Json() : Json(trial.reason)},
            {"error", trial.error ? Json(*trial.error) : Json()}};
  for (const LinkKind& link : kLinkKinds) json[link.key] = json_of(trial.*link.speed);
  return json;
}

Json json_of(const std::vector<Remark>& remarks) {
  Json list = Json::array();
  for (const Remark& remark : remarks)
    list.push_back({{"code", remark.code}, {"finding", remark.finding}, {"change", remark.change}});
  return list;
}

// A dry run plans for equal nodes. They are like the first, with the least memory that any has.
Json typical_node(const MachineFindings& findings, const NodeClass& first) {
  const auto least = [&](auto bytes_of_rank) {
    return bytes_of_rank(std::ranges::min(findings.ranks, {}, bytes_of_rank));
  };
  Json limits{{"has_f64", findings.limits.has_f64}};
  const auto add = [&](const char* key, Index value, Index, Index) { limits[key] = value; };
  for_each_limit(findings.limits, add);
  for_each_optional_limit(findings.limits, add);
  return {{"device", cli::json_of(first.device)},
          {"limits", limits},
          {"devices", first.devices()},
          {"ranks", first.ranks},
          {"ranks_on_device", ceil_div(first.ranks, first.devices_in_use)},
          {"device_free_bytes", least([](const RankFindings& rank) { return rank.free_memory; })},
          {"host_limit_bytes", least([](const RankFindings& rank) { return rank.host_memory.limit; })},
          {"host_free_bytes", least([](const RankFindings& rank) { return rank.host_memory.available; })}};
}

Json transports_of(const MachineFindings& findings) {
  Json transports;
  for (const Transport transport : kTransports)
    transports[std::string(name_of(transport))] = json_of(findings.trial(transport));
  transports["default"] = json_of(findings.by_default);
  return transports;
}

Json ranks_of(const MachineFindings& findings) {
  Json ranks = Json::array();
  for (const RankFindings& rank : findings.ranks) {
    ranks.push_back({{"rank", ranks.size()},
                     {"host", rank.host},
                     {"first_on_node", rank.node},
                     {"first_on_device", rank.first_on_device},
                     {"visible_devices", rank.visible_devices},
                     {"device_free_bytes", rank.free_memory},
                     {"device", cli::json_of(rank.device)}});
  }
  return ranks;
}

}  // namespace

std::string as_json(const CheckResult& result) {
  const MachineFindings& findings = result.findings;
  return printed({{"format", kMachineFormat},
                  {"version", kMachineVersion},
                  {"weftfft", version()},
                  {"mpi", findings.mpi_library},
                  {"passed", result.verdict.has_passed()},
                  {"failures", json_of(result.verdict.failures)},
                  {"warnings", json_of(result.verdict.warnings)},
                  {"seconds", findings.seconds},
                  {"nodes", findings.node_count()},
                  {"node", typical_node(findings, findings.node_classes().front())},
                  {"shares_devices", findings.has_shared_devices()},
                  {"shape", findings.transform.shape},
                  {"transports", transports_of(findings)},
                  {"copy_bytes_per_second",
                   {{"within_device", json_of(findings.copies.within_device)},
                    {"to_device", json_of(findings.copies.to_device)},
                    {"to_host", json_of(findings.copies.to_host)}}},
                  {"device_rates", json_of(findings.rates)},
                  {"ranks", ranks_of(findings)}});
}

}  // namespace weft::cli
