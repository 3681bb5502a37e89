#include "transpose/link_trial.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>
#include <set>
#include <tuple>
#include <vector>

#include "core/environment.hpp"
#include "core/fail.hpp"
#include "core/stopwatch.hpp"
#include "device/device_state.hpp"
#include "device/digest.hpp"
#include "device/watch.hpp"
#include "transpose/agreement.hpp"

namespace weft {
namespace {

// Four of these fit into what every budget leaves for the driver.
constexpr Bytes kMessageBytes = 4_MiB;
constexpr Index kWords = kMessageBytes / sizeof(std::uint32_t);
constexpr int kRounds = 4;
constexpr double kTrialSeconds = 30;

// Each rank sends to the next, and to one halfway round the job.
Exchange ring_exchange(const Topology& topology, int rank) {
  const int ranks = topology.ranks();
  Exchange exchange{.rank = rank, .group = {0, 1, ranks}, .needs_messages = true};
  const auto lay_out = [&](std::vector<Segment>& segments, const std::set<int>& peers) {
    for (const int peer : peers) {
      if (topology.peer_group_of[peer] != topology.peer_group_of[rank])
        segments.push_back({.peer = peer, .range = {std::ssize(segments) * kMessageBytes, kMessageBytes}});
    }
    return total_bytes(segments);
  };
  exchange.send_bytes = lay_out(exchange.sends, {(rank + 1) % ranks, (rank + ranks / 2) % ranks});
  exchange.receive_bytes =
      lay_out(exchange.receives, {(rank + ranks - 1) % ranks, (rank + ranks - ranks / 2) % ranks});
  return exchange;
}

std::vector<std::uint32_t> pattern_of(int sender) {
  std::vector<std::uint32_t> words(kWords);
  for (Index i = 0; i < kWords; ++i) words[i] = static_cast<std::uint32_t>((i + 1) * 2654435761U + sender);
  return words;
}

struct Trial {
  Communicator world;
  Exchange exchange;
  std::unique_ptr<Buffer> outgoing{};
  std::unique_ptr<Buffer> incoming{};
  std::unique_ptr<MessageTransport> transport{};

  void fill(Driver& driver) {
    outgoing = driver.allocate(exchange.send_bytes);
    incoming = allocate_holding(driver, std::vector<std::byte>(exchange.receive_bytes));
    const std::vector<std::uint32_t> words = pattern_of(exchange.rank);
    for (const Segment& segment : exchange.sends)
      driver.upload({}, outgoing->address() + segment.range.offset, words.data(), kMessageBytes);
    driver.finish({});
  }

  [[nodiscard]] double run(const Device& device) const {
    const Stopwatch running;
    const ExchangeBuffers buffers{exchange, outgoing->address(), incoming->address(), {}, kTrialSeconds};
    const std::unique_ptr<Event> end = driver_of(device).make_event(Timing::off);
    transport->post(buffers, 0);
    transport->complete(buffers);
    end->record({});
    if (!wait_until([&] { return end->reached(); }, Pace::spin, kTrialSeconds))
      fail<CommunicationError>("a test pattern did not arrive within {:g} s", kTrialSeconds);
    return running.seconds();
  }

  void check(Driver& driver) const {
    std::vector<std::uint32_t> words(kWords);
    for (const Segment& segment : exchange.receives) {
      driver.download({}, words.data(), incoming->address() + segment.range.offset, kMessageBytes);
      driver.finish({});
      if (words != pattern_of(segment.peer))
        fail<CommunicationError>("a test pattern from rank {} arrived damaged", segment.peer);
    }
  }
};

// The nodes of a cluster differ in their numbers alone.
std::string family_of_host() {
  std::array<char, 256> name{};
  if (gethostname(name.data(), name.size() - 1) != 0) return {};
  std::string family = name.data();
  std::erase_if(family, [](unsigned char letter) { return std::isdigit(letter) != 0; });
  return family;
}

// The variables by which users switch a network on or off. Launchers add others, which differ from job to
// job.
std::string network_settings() {
  std::string settings;
  for (const char* name :
       {"NCCL_NET", "NCCL_NET_PLUGIN", "NCCL_IB_DISABLE", "NCCL_IB_HCA", "NCCL_SOCKET_IFNAME",
        "NCCL_P2P_DISABLE", "UCX_TLS", "UCX_NET_DEVICES", "FI_PROVIDER", "OMPI_MCA_pml", "OMPI_MCA_btl",
        "LD_LIBRARY_PATH", "SLURM_CLUSTER_NAME", "SLURM_JOB_PARTITION"})
    settings += environment(name) + '\n';
  return settings;
}

}  // namespace

double try_link(const Communicator& world, const Locality& locality, const Device& device,
                const Topology& topology, Transport transport) {
  Driver& driver = driver_of(device);
  auto trial =
      std::make_unique<Trial>(Trial{Communicator(world.handle()), ring_exchange(topology, world.rank())});
  together(world, [&] { trial->fill(driver); });
  trial->transport =
      make_message_transport(transport, trial->world, locality, device, {&trial->exchange, 1}, {});
  double best = INFINITY;
  try {
    for (int round = 0; round < kRounds; ++round)
      best =
          std::min(best, std::ranges::max(world.gather(together(world, [&] { return trial->run(device); }))));
  } catch (const Error&) {
    // Messages may still be under way, into buffers that must then stay.
    trial->world.keep_for_good();
    const auto has_stopped = [&] { return trial->transport->stop_receiving() && trial->transport->abort(); };
    if (!world.all(poll_for(kTrialSeconds, has_stopped))) std::ignore = trial.release();
    throw;
  }
  together(world, [&] { trial->check(driver); });
  return best;
}

std::string describe_links(const Device& device, const Topology& topology) {
  return fmt::format("links of {} {}; {} ranks a node and {} a peer group; {}; hosts and settings {}",
                     name_of(device.info().backend), device.info().name,
                     std::ranges::count(topology.node_of, 0), topology.peer_group_size(0),
                     std::ranges::max(topology.node_of) > 0 ? "nodes" : "one node",
                     digest(family_of_host() + mpi_library() + network_settings()));
}

}  // namespace weft
