#include <gmock/gmock.h>

#include <utility>

#include "cli/check/examine.hpp"
#include "cli/check/machine_file.hpp"
#include "cli/check/report.hpp"
#include "cli/check/verdict.hpp"
#include "tests/dist/team.hpp"
#include "tests/support/forwarding_driver.hpp"

namespace weft::cli {
namespace {

using testing::HasSubstr;
using enum TrialStatus;

// As two nodes of two ranks.
MachineFindings examine_on(const Device& device) {
  const DeclaredNodes nodes(2);
  Progress silence({.clock = [] { return Progress::Seconds(); }});
  return examine(world(), device, silence);
}

// On rank 1, spoils the first download of at least so many bytes that the transport `mpi` makes.
class SpoiltStaging final : public ForwardingDriver {
 public:
  SpoiltStaging(Bytes least, std::function<void()> instead)
      : ForwardingDriver(driver_of(rank_device())), least_(least), instead_(std::move(instead)) {}

  std::unique_ptr<Buffer> allocate_pinned(Bytes bytes) override {
    std::unique_ptr<Buffer> buffer = ForwardingDriver::allocate_pinned(bytes);
    // The first buffer serves to time copies.
    if (++allocations_ > 1) pinned_.emplace_back(buffer->data(), bytes);
    return buffer;
  }

  std::unique_ptr<Buffer> pin(std::span<std::byte> memory) override {
    pinned_.push_back(memory);
    return ForwardingDriver::pin(memory);
  }

  void download(Stream stream, void* to, Address from, Bytes bytes) override {
    const bool is_staging = std::ranges::any_of(pinned_, [&](std::span<std::byte> buffer) {
      return std::less_equal<void*>()(buffer.data(), to) &&
             std::less<void*>()(to, buffer.data() + buffer.size());
    });
    if (world().rank() == 1 && is_staging && bytes >= least_ && instead_)
      return std::exchange(instead_, {})();
    ForwardingDriver::download(stream, to, from, bytes);
  }

 private:
  Bytes least_;
  std::function<void()> instead_;
  int allocations_ = 0;
  std::vector<std::span<std::byte>> pinned_;
};

MachineFindings examine_spoilt(Bytes least, const std::function<void()>& instead) {
  return examine_on(device_on(std::make_shared<SpoiltStaging>(least, instead)));
}

TEST(Check, MeasuresBothLinksOfTwoNodes) {
  const MachineFindings found = examine_on(rank_device());
  EXPECT_TRUE(verdict_on(found).has_passed());
  EXPECT_EQ(found.node_count(), 2);
  EXPECT_EQ(found.trial(Transport::peer).status, can_use_peers() ? works : unavailable);
  EXPECT_FALSE(found.trial(Transport::peer).between_nodes);
  for (const TransportTrial& trial : {found.trial(Transport::mpi), found.by_default}) {
    EXPECT_EQ(trial.status, works) << trial.reason;
    EXPECT_GT(trial.error, 0);
    EXPECT_GT(trial.within_nodes.value_or(LinkSpeed{}).bandwidth.least, 0);
    EXPECT_GT(trial.between_nodes.value_or(LinkSpeed{}).latency_seconds, 0);
  }
  EXPECT_EQ(found.by_default.within_nodes.value_or(LinkSpeed{}).carrier == Transport::peer, can_use_peers());
}

TEST(Check, MeasuresTheRatesThatADryRunTakes) {
  const MachineFindings found = examine_on(rank_device());
  ASSERT_TRUE(found.rates);
  const DeviceRates measured = found.rates.value_or(DeviceRates{});
  const Rates read = parse_machine(as_json(CheckResult{found, verdict_on(found)})).rates.value_or(Rates{});
  EXPECT_EQ(read.memory, measured.memory);
  EXPECT_EQ(read.host_link, measured.host_link);
  EXPECT_EQ(read.flops_f32, measured.flops_f32);
  EXPECT_EQ(read.flops_f64, measured.flops_f64);
}

TEST(Check, FindsLostBlocksInTheTransform) {
  const MachineFindings found = examine_spoilt(0, [] {});
  EXPECT_EQ(found.trial(Transport::mpi).status, wrong);
  EXPECT_THAT(found.trial(Transport::mpi).reason, HasSubstr("The error of the forward transform"));
  EXPECT_FALSE(verdict_on(found).has_passed());
}

TEST(Check, FindsThatOnlyLargeMessagesAreLost) {
  const TransportTrial trial = examine_spoilt(128_KiB, [] {}).trial(Transport::mpi);
  EXPECT_EQ(trial.status, wrong);
  EXPECT_THAT(trial.reason, HasSubstr("In an exchange within nodes: Rank"));
}

TEST(Check, GoesOnAfterAFault) {
  const MachineFindings found = examine_spoilt(0, [] { throw DeviceError("planted"); });
  EXPECT_EQ(found.trial(Transport::mpi).status, fault);
  EXPECT_THAT(found.trial(Transport::mpi).reason, testing::AllOf(HasSubstr("rank 1"), HasSubstr("planted")));
  EXPECT_EQ(found.by_default.status, works) << found.by_default.reason;
}

}  // namespace
}  // namespace weft::cli
