#include <nlohmann/json.hpp>

#include "cli/arguments.hpp"
#include "cli/check/chirp.hpp"
#include "cli/check/machine_file.hpp"
#include "cli/check/trial.hpp"
#include "cli/commands.hpp"
#include "core/box.hpp"
#include "core/transform.hpp"
#include "tests/io/sample_files.hpp"
#include "tests/support/expect_error.hpp"
#include "verify/reference.hpp"

namespace weft::cli {
namespace {

using Json = nlohmann::json;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using enum Transport;

TEST(Chirp, ItsSpectrumIsThatOfFftw) {
  const Chirp chirp{{8, 6, 4}, 3};
  const auto values = chirp.values(whole(chirp.shape));
  const Values exact = reference_transform(checked({.shape = chirp.shape}), Direction::forward,
                                           Values(values.begin(), values.end()));
  std::vector<std::complex<float>> found(exact.begin(), exact.end());
  EXPECT_LT(largest_error(found, chirp.spectrum(whole(chirp.shape))), 1e-6);
  EXPECT_GT(largest_error(found, Chirp{chirp.shape, 4}.spectrum(whole(chirp.shape))), 1);
  found.front() = NAN;
  EXPECT_EQ(largest_error(found, chirp.spectrum(whole(chirp.shape))), INFINITY);
}

TEST(TrialProblem, GivesEveryRankData) {
  for (const int ranks : {1, 3, 32, 33, 509, 1024, 6000}) {
    const auto [transform, grid] = trial_problem(ranks);
    EXPECT_EQ(grid.p * grid.q, ranks);
    EXPECT_GE(std::min(transform.shape[0], transform.shape[1]), grid.p) << ranks;
    EXPECT_GE(std::min(transform.shape[1], transform.shape[2]), grid.q) << ranks;
  }
}

LinkSpeed link(Transport carrier, double bytes_per_second) {
  return {carrier, {bytes_per_second, bytes_per_second}, 1e-5};
}

// Two nodes of four H100s, on which all is well.
MachineFindings healthy_cluster() {
  const Node node = parse_gpu("h100");
  MachineFindings found{.limits = node.limits, .transform = trial_problem(8).transform};
  for (int rank = 0; rank < 8; ++rank) {
    found.ranks.push_back({.host = rank < 4 ? "a" : "b",
                           .device = node.device,
                           .node = rank / 4 * 4,
                           .first_on_device = rank,
                           .visible_devices = 4,
                           .free_memory = node.free_memory,
                           .host_memory = {1024_GiB, 1000_GiB}});
  }
  const Rates rates = node.rates.value_or(Rates{});
  found.rates = {rates.memory, rates.host_link, rates.flops_f32, rates.flops_f64};
  const auto working = [](LinkSpeed within, std::optional<LinkSpeed> between) {
    return TransportTrial{.status = TrialStatus::works, .within_nodes = within, .between_nodes = between};
  };
  found.trial(peer) = working(link(peer, 200e9), {});
  found.trial(nccl) = working(link(nccl, 150e9), link(nccl, 20e9));
  found.trial(mpi) = working(link(mpi, 10e9), link(mpi, 5e9));
  found.by_default = working(link(peer, 200e9), link(nccl, 20e9));
  return found;
}

std::vector<std::string> codes_of(const std::vector<Remark>& remarks) {
  std::vector<std::string> codes;
  std::ranges::transform(remarks, std::back_inserter(codes), &Remark::code);
  return codes;
}

void expect_warning(const std::string& code, const std::string& words,
                    const std::function<void(MachineFindings&)>& change) {
  MachineFindings found = healthy_cluster();
  change(found);
  const Verdict verdict = verdict_on(found);
  EXPECT_TRUE(verdict.has_passed()) << code;
  EXPECT_THAT(codes_of(verdict.warnings), testing::Contains(code));
  EXPECT_THAT(as_text(CheckResult{found, verdict}), HasSubstr(words));
}

TEST(Verdict, AHealthyClusterHasNoRemarks) {
  const Verdict verdict = verdict_on(healthy_cluster());
  EXPECT_THAT(codes_of(verdict.failures), IsEmpty());
  EXPECT_THAT(codes_of(verdict.warnings), IsEmpty());
  EXPECT_THAT(as_text(CheckResult{healthy_cluster(), verdict}),
              AllOf(HasSubstr("8 ranks on 2 nodes"), HasSubstr("a, b: 4 ranks on 4 of 4 GPUs each"),
                    HasSubstr("between nodes: 20.0 GB/s a rank, latency 0.010 ms, by nccl")));
}

TEST(Verdict, WarnsOfWhatSlowsAJob) {
  expect_warning("shared-device", "Ranks share a device on b.",
                 [](auto& found) { found.ranks[5].first_on_device = 4; });
  expect_warning("idle-gpu", "no rank uses on a.", [](auto& found) { found.ranks[0].visible_devices = 8; });
  expect_warning("unequal-nodes", "nodes a and b differ", [](auto& found) { found.ranks.pop_back(); });
  expect_warning("cpu", "on the CPU on b.", [](auto& found) { found.ranks[4].device = {.name = "CPU"}; });
  expect_warning("one-rank", "has one rank", [](auto& found) { found.ranks.resize(1); });
  expect_warning("busy-gpu", "Rank 6 (b, device 0) has only 1 GiB",
                 [](auto& found) { found.ranks[6].free_memory = 1_GiB; });
  expect_warning("gpu-binding", "--gpu-bind=none", [](auto& found) {
    for (RankFindings& rank : found.ranks) rank.visible_devices = 1;
  });
  expect_warning("through-host", "between nodes go through host",
                 [](auto& found) { found.trial(nccl) = {}; });
  expect_warning("slow-rank", "Rank 7 (b, device 0) copies to its device at 6.0 GB/s", [](auto& found) {
    found.copies.to_device = speed_of({25e9, 25e9, 0, 25e9, 25e9, 25e9, 25e9, 6e9});
  });
  expect_warning("faster-transport", "mpi reached 40.0 GB/s between nodes",
                 [](auto& found) { found.trial(mpi).between_nodes = link(mpi, 40e9); });
}

TEST(Verdict, AFailureNamesAWayAroundIt) {
  MachineFindings found = healthy_cluster();
  found.trial(peer) = {.status = TrialStatus::wrong, .reason = "Planted."};
  EXPECT_THAT(verdict_on(found).failures.at(0).change, HasSubstr("Do not ask for it"));
  found.by_default = {};
  const Verdict verdict = verdict_on(found);
  EXPECT_THAT(codes_of(verdict.failures), ElementsAre("wrong", "unavailable"));
  EXPECT_THAT(verdict.failures.at(0).change, HasSubstr("--transport nccl"));
  expect_error<Error>("The transport peer gave wrong values. Planted.", [&] { require_pass(verdict); });
}

class MachineFile : public testing::Test {
 protected:
  static std::string json_of(const MachineFindings& found) {
    return as_json(CheckResult{found, verdict_on(found)});
  }

  static PlanResult plan(std::vector<std::string> flags) {
    flags.insert(flags.begin(), {"plan", "--shape", "4096x4096x4096"});
    return run(std::get<PlanRequest>(parse_arguments(flags).request));
  }

  [[nodiscard]] PlanResult plan_on(const MachineFindings& found, std::vector<std::string> flags = {}) const {
    const std::filesystem::path file = folder.path() / "machine.json";
    write_text(file, json_of(found));
    flags.insert(flags.end(), {"--machine", file});
    return plan(flags);
  }

  ScratchFolder folder;
};

TEST_F(MachineFile, PlansAsThePresetOfItsGpuDoesAndAddsATime) {
  PlanResult result = plan_on(healthy_cluster());
  // Each of 8 ranks sends 24 GiB within its node, and 32 GiB to the other.
  EXPECT_DOUBLE_EQ(result.exchange_seconds.value_or(0), 24_GiB / 200e9 + 32_GiB / 20e9);
  result.exchange_seconds.reset();
  EXPECT_EQ(as_json(result),
            as_json(plan({"--gpu", "h100", "--node-bandwidth", "200", "--network-bandwidth", "80"})));
}

TEST_F(MachineFile, NamesALinkThatTheCheckDidNotMeasure) {
  MachineFindings found = healthy_cluster();
  found.trial(nccl).between_nodes.reset();
  EXPECT_THAT(plan_on(found).assumed, ElementsAre("network"));
  EXPECT_EQ(plan_on(found).exchange_seconds, std::nullopt);
  EXPECT_EQ(as_json(plan_on(found, {"--network-bandwidth", "80"})), as_json(plan_on(healthy_cluster())));
}

// An H200 takes 25.5 ms, by docs/performance.md.
TEST_F(MachineFile, PredictsRanksThatShareAGpu) {
  MachineFindings found = healthy_cluster();
  found.ranks.resize(2);
  for (RankFindings& rank : found.ranks) rank.first_on_device = 0;
  for (RankFindings& rank : found.ranks) rank.visible_devices = 1;
  const auto milliseconds = [&] {
    const std::filesystem::path file = folder.path() / "machine.json";
    write_text(file, json_of(found));
    const CommandLine line = parse_arguments(
        {"plan", "--shape", "1024x512x512", "--machine", file, "--ranks", "2", "--transport", "mpi"});
    return 1e3 * run(std::get<PlanRequest>(line.request)).predicted.seconds();
  };
  found.rates = {4270e9, 46e9, 11.4e12};
  EXPECT_NEAR(milliseconds(), 25.5, 2.5);
  // An earlier file has only each rank's part of the copies.
  found.rates.reset();
  found.copies = {{1060e9}, {23e9}, {25e9}};
  EXPECT_NEAR(milliseconds(), 25.5, 2.5);
}

TEST_F(MachineFile, PlansWithTheTransportsThatWereFound) {
  MachineFindings found = healthy_cluster();
  found.by_default.between_nodes = link(mpi, 5e9);
  EXPECT_EQ(plan_on(found).setup.transport_between_nodes(), mpi);
  expect_error<UsageError>("mpi-device is not available",
                           [&] { (void)plan_on(found, {"--transport", "mpi-device"}); });
  found.ranks[5].first_on_device = 4;
  EXPECT_EQ(plan_on(found).exchange_seconds, std::nullopt);
  found.by_default.status = TrialStatus::fault;
  expect_error<UsageError>("failed with the default transport", [&] { (void)plan_on(found); });
}

TEST_F(MachineFile, AJobScriptGetsItsBackendAndNotItsName) {
  EXPECT_THAT(
      as_text(plan_on(healthy_cluster(), {"--sbatch"})),
      AllOf(HasSubstr("--gpus-per-node=4\n"), HasSubstr(" --backend cuda"), Not(HasSubstr("--machine"))));
}

TEST_F(MachineFile, AJobScriptAsksForNoMoreMemoryThanANodeHas) {
  MachineFindings found = healthy_cluster();
  EXPECT_THAT(as_text(plan_on(found, {"--sbatch"})), Not(HasSubstr("--mem=0M")));
  for (auto& rank : found.ranks) rank.host_memory = {6_GiB, 6_GiB};
  EXPECT_THAT(as_text(plan_on(found, {"--sbatch"})), HasSubstr("--mem=0M\n"));
}

TEST_F(MachineFile, MistakesAreNamed) {
  const std::string good = json_of(healthy_cluster());
  const auto expect_refusal = [&](const char* path, const Json& value, const std::string& words) {
    Json json = Json::parse(good);
    json[Json::json_pointer(path)] = value;
    expect_error<UsageError>(words, [&] { parse_machine(json.dump()); });
  };
  expect_refusal("/version", 2, "It has version 2 of the format");
  expect_refusal("/format", "other", "'format' is not 'weftfft-check'");
  expect_refusal("/node", Json::object(), "lacks the key 'node.device'");
  expect_refusal("/node/devices", 0, "'node.devices' is 0, and must be a whole number from 1");
  expect_refusal("/device_rates/flops_f32", 0, "'device_rates.flops_f32' is 0");
  expect_refusal("/node/device/backend", "metal", "At 'node.device.backend'");
  expect_refusal("/node/device/name", "H100\ntouch harm", "must be one line of text");
  expect_error<UsageError>("It is not JSON in UTF-8: parse error at line",
                           [&] { parse_machine(good.substr(0, 200)); });
  expect_error<UsageError>("No such file", [] { plan({"--machine", "absent.json"}); });
  expect_error<UsageError>("either --gpu or --machine", [] { plan({"--machine", "a", "--gpu", "h100"}); });
  expect_error<UsageError>("a device under cuda",
                           [&] { (void)plan_on(healthy_cluster(), {"--backend", "opencl"}); });
}

TEST_F(MachineFile, OfTheFirstReleaseOpens) {
  const Node node = read_machine_file(WEFTFFT_STORED "/machine-file-1/machine.json");
  EXPECT_EQ(node.device.backend, Backend::opencl);
  EXPECT_FALSE(node.limits.is_gpu);
  EXPECT_EQ(node.ranks, 1);
  EXPECT_THAT(node.transports, ElementsAre(mpi));
  EXPECT_EQ(node.bandwidths.at(mpi).within_nodes, std::nullopt);
  EXPECT_NEAR(node.bandwidths.at(mpi).between_nodes.value_or(0), 39285818, 1);
  EXPECT_NEAR(node.rates.value_or(Rates{}).memory, 2 * 6893136187.0, 1);
}

}  // namespace
}  // namespace weft::cli
