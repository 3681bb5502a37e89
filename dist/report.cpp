#include "dist/report.hpp"

#include <fmt/format.h>

#include "core/overloaded.hpp"
#include "core/text.hpp"

namespace weft {
namespace {

// Of one exchange, or of the rounds of one.
Phase exchange_phase(std::span<const Exchange> rounds, bool is_overlapped) {
  Bytes stored = 0;
  Bytes sent = 0;
  for (const Exchange& round : rounds) {
    for (const Segment& segment : round.sends) {
      if (segment.peer != round.rank) (segment.is_direct ? stored : sent) += segment.range.bytes;
    }
  }
  const Exchange& exchange = rounds.front();
  std::string name = fmt::format(
      "exchange among {} ranks: {} {} peers, {} sent", exchange.group.size, format_bytes(stored),
      exchange.has_direct_segments && !exchange.stores ? "copied to" : "stored into", format_bytes(sent));
  if (rounds.size() == 1 && sent > 0 && exchange.chunks > 1) {
    name += fmt::format(" in {} chunks{}", exchange.chunks, is_overlapped ? " during the pass" : "");
  }
  return {name, stored + sent, true};
}

}  // namespace

std::vector<Phase> phases_of(const Schedule& schedule, Direction direction) {
  std::vector<Phase> phases;
  const auto add_pass = [&](const RunPass& run) {
    const std::span<const PassStep> both = schedule.resources.run_with(run.pass);
    phases.push_back({describe(schedule.resources, run),
                      both.front().placed.pass.source.bytes() + both.back().placed.pass.target.bytes()});
  };
  const Overloaded add{
      add_pass,
      [](const ClearToSend&) {},
      [&](const RunPiecewise& run) {
        phases.push_back(
            {describe(schedule.resources, run), schedule.resources.piecewise_passes[run.piecewise].bytes});
      },
      [&](const ExchangeInRounds& in_rounds) {
        const std::size_t count = in_rounds.rounds.size();
        phases.push_back(exchange_phase(
            std::span(schedule.exchanges).subspan(in_rounds.rounds.front().unpack.exchange, count), false));
        phases.back().name +=
            fmt::format(", in {} {} with a copy at each end", count, count == 1 ? "round" : "rounds");
      },
      [&](const Unpack& unpack) {
        phases.push_back(
            {"copy out of segments", 2 * total_bytes(schedule.exchanges[unpack.exchange].receives)});
      },
      [&](const Transpose& transpose) {
        const Exchange& exchange = schedule.exchanges[transpose.exchange];
        std::visit(Overloaded{add_pass, [](std::monostate) {},
                              [&](const Pack&) {
                                phases.push_back({"copy into segments", 2 * total_bytes(exchange.sends)});
                              }},
                   transpose.producer);
        phases.push_back(exchange_phase({&exchange, 1}, transpose.overlapped_rows > 0));
      }};
  for (const Step& step : schedule.steps.at(index_of(direction))) std::visit(add, step);
  return phases;
}

std::string describe(const Schedule& schedule, const Topology& topology) {
  std::string text =
      fmt::format("{}, {}, on {} ranks, {} mode\n", schedule.title, name_of(schedule.signature.placement),
                  topology.ranks(), name_of(schedule.mode));
  if (!schedule.decomposition.stages.empty()) {
    text += fmt::format("grid, and the axes that it cuts in turn: {}\n", describe(schedule.decomposition));
  }
  text += fmt::format("transport: {}\n", describe(topology));
  for (const std::string& reason : topology.reasons) text += fmt::format("  {}\n", reason);
  for (const Direction direction : kDirections) {
    const std::vector<Phase> phases = phases_of(schedule, direction);
    if (!phases.empty()) text += fmt::format("{}:\n", schedule.calls.at(index_of(direction)));
    for (const Phase& phase : phases) text += fmt::format("  {}\n", phase.name);
  }
  return text + fmt::format("memory: {}\nhost memory: {}\n", describe(schedule.memory),
                            describe_host(schedule.memory));
}

std::string refusal_text(const std::string& title, int ranks, const std::string& shortage) {
  return fmt::format("A {} on {} {} {}.", title, ranks, ranks == 1 ? "rank" : "ranks", shortage);
}

}  // namespace weft
