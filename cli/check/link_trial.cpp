#include <algorithm>
#include <weftfft/redistribute.hpp>

#include "cli/check/timed_calls.hpp"
#include "cli/check/trial.hpp"
#include "cli/noise.hpp"
#include "core/element.hpp"
#include "core/fail.hpp"
#include "transpose/agreement.hpp"

namespace weft::cli {
namespace {

// Rank r holds row r of a matrix of blocks, and gets column r. A block has at least one number.
Redistribution all_to_all(const Communicator& group, Bytes bytes) {
  constexpr Index kAlignment = 64;
  const Index ranks = group.size();
  const Index block = std::max<Index>(1, bytes / bytes_of(f32) / ranks / kAlignment * kAlignment);
  return {.shape = {ranks, ranks, block},
          .source_box = {{group.rank(), 0, 0}, {1, ranks, block}},
          .target_box = {{0, group.rank(), 0}, {ranks, 1, block}}};
}

struct ExchangeTime {
  Transport carrier;
  /// Both are 0 on a rank that is alone in its group.
  double seconds;
  double bytes_per_second;
};

ExchangeTime time_exchange(const TrialSetup& setup, Bytes bytes, Index seed) {
  const Communicator& job = setup.job;
  const Communicator own(setup.group.handle());
  const Redistribution boxes = all_to_all(own, bytes);
  Redistribute exchange = together(
      job, [&] { return Redistribute(setup.device, own.handle(), boxes, {.transport = setup.transport}); });
  auto source = together(job, [&] { return Array<float>(setup.device, boxes.source_box); });
  auto target = together(job, [&] { return Array<float>(setup.device, boxes.target_box); });
  const auto run = [&] {
    exchange.run(source, target);
    exchange.synchronize(kCallTimeout);
  };
  const auto run_and_check = [&](Index own_seed) {
    const Noise noise{boxes.shape, boxes.element, static_cast<std::uint64_t>(own_seed)};
    together(job, [&] {
      std::vector<float> values(source.size());
      noise.fill(boxes.source_box, std::as_writable_bytes(std::span(values)));
      source.upload(values);
    });
    const std::vector<double> errors = job.gather(together(job, [&] {
      run();
      const std::vector<float> values = target.download();
      return noise.distance(boxes.target_box, std::as_bytes(std::span(values)));
    }));
    if (const auto worst = std::ranges::max_element(errors); *worst > 0)
      fail<WrongValues>("Rank {} received wrong values.", worst - errors.begin());
  };

  // The timed runs repeat their values, so one that lost a block would still leave the right ones.
  run_and_check(2 * seed);
  const double seconds = median_seconds(job, run);
  run_and_check(2 * seed + 1);
  const auto sent = static_cast<double>((own.size() - 1) * boxes.shape.back() * bytes_of(boxes.element));
  together(job, [&] { exchange.close(); });
  return {exchange.transport(), sent > 0 ? seconds : 0, sent / seconds};
}

}  // namespace

LinkSpeed measure_link(const TrialSetup& setup, Bytes bytes) {
  const ExchangeTime small = time_exchange(setup, 0, 2 * setup.seed);
  const ExchangeTime large = time_exchange(setup, bytes, 2 * setup.seed + 1);
  const Speed bandwidth = speed_of(setup.job.gather(large.bytes_per_second));
  return {setup.job.gather(large.carrier)[bandwidth.slowest_rank], bandwidth,
          speed_of(setup.job.gather(small.seconds)).median};
}

}  // namespace weft::cli
