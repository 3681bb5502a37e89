#include "tests/dist/paper_job.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>

#include "core/element.hpp"

namespace weft {
namespace {

using Memory = std::vector<std::byte>;

void require(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

bool holds(const Memory& memory, const std::byte* first, Bytes bytes) {
  return memory.data() <= first && first + bytes <= memory.data() + memory.size();
}

void run_pass(const Pass& pass, const Memory& from, Memory& to) {
  require(pass.source.bytes() <= std::ssize(from) && pass.target.bytes() <= std::ssize(to),
          "A pass overruns.");
  const Form& input = pass.direction == Direction::forward ? pass.source : pass.target;
  Transform transform{input.shape, std::vector(input.shape.size(), Kind::none), input.element, Norm::none};
  transform.kinds[pass.axis] = pass.kind;
  const Values values = decode(std::span(from).first(pass.source.bytes()), pass.source.element);
  std::ranges::copy(encode(reference_transform(transform, pass.direction, values), pass.target.element),
                    to.begin());
}

class PaperRank {
 public:
  PaperRank(const Schedule& schedule, Direction direction, const Values& values)
      : schedule_(schedule),
        resources_(schedule.resources),
        result_(schedule.signature.target(direction).form),
        source_(encode(values, schedule.signature.source(direction).form.element)),
        excess_(resources_.overflows.at(index_of(direction))),
        overflow_(excess_.bytes > 0 ? excess_.end() - excess_.after : 0) {
    const bool in_place = schedule.signature.placement == Placement::in_place;
    if (in_place) std::swap(source_, target_);
    target_.resize(in_place ? schedule.signature.capacity() : result_.bytes());
    for (const Step& step : schedule.steps.at(index_of(direction))) steps_.push_back(&step);
  }

  /// Null at the end.
  const ExchangeInRounds* run_to_next_rounds() {
    while (next_ < steps_.size()) {
      const Step& step = *steps_[next_++];
      if (const auto* in_rounds = std::get_if<ExchangeInRounds>(&step)) return in_rounds;
      if (const auto* run = std::get_if<RunPass>(&step)) {
        const PlacedPass& placed = resources_.passes[run->pass].placed;
        run_pass(placed.pass, placed.from == BufferId::source ? source_ : target_, target_);
      } else {
        piecewise(resources_.piecewise_passes[std::get<RunPiecewise>(step).piecewise]);
      }
    }
    return nullptr;
  }

  /// By peer.
  std::map<int, Memory> pack(const ExchangeInRounds::Round& round) {
    const Exchange& exchange = schedule_.exchanges[round.transpose.exchange];
    const Pack& pack = std::get<Pack>(round.transpose.producer);
    std::map<int, Memory> messages;
    for (std::size_t i = 0; i < exchange.sends.size(); ++i) {
      const Segment& segment = exchange.sends[i];
      Memory& message = messages[segment.peer] = Memory(segment.range.bytes);
      copy(store(pack.from), {pack.holders[i], {segment.box}}, exchange.element_bytes, message, true);
    }
    return messages;
  }

  void unpack(const ExchangeInRounds::Round& round, std::vector<std::map<int, Memory>>& sent) {
    const Exchange& exchange = schedule_.exchanges[round.unpack.exchange];
    for (std::size_t i = 0; i < exchange.receives.size(); ++i) {
      const Segment& segment = exchange.receives[i];
      Memory message = std::move(sent[segment.peer].at(exchange.rank));
      sent[segment.peer].erase(exchange.rank);
      require(std::ssize(message) == segment.range.bytes, "A message has the wrong size.");
      copy(store(BufferId::target), {round.unpack.holders[i], {segment.box}}, exchange.element_bytes, message,
           false);
    }
  }

  [[nodiscard]] Values result() const {
    return decode(std::span(target_).first(result_.bytes()), result_.element);
  }

 private:
  Store store(BufferId buffer_id) {
    if (buffer_id == BufferId::source) return Address{source_.data()};
    if (overflow_.empty()) return Address{target_.data()};
    return {{target_.data()}, excess_.room, {overflow_.data(), excess_.start() - excess_.after}};
  }

  void copy(const Store& array, const BoxPiece& piece, Bytes element_bytes, Memory& buffer,
            bool into_buffer) {
    for_each_rows(array, piece, element_bytes, [&](std::byte* host, Bytes place, const Rows& rows) {
      require(rows.bytes <= std::min(rows.host_pitch, rows.device_pitch), "Rows overlap.");
      for (Index row = 0; row < rows.count; ++row) {
        std::byte* in_array = host + row * rows.host_pitch;
        std::byte* in_buffer = buffer.data() + place + row * rows.device_pitch;
        require(holds(buffer, in_buffer, rows.bytes), "A copy leaves the workspace.");
        require(holds(target_, in_array, rows.bytes) || holds(overflow_, in_array, rows.bytes) ||
                    (into_buffer && holds(source_, in_array, rows.bytes)),
                "A copy leaves the arrays.");
        std::copy_n(into_buffer ? in_array : in_buffer, rows.bytes, into_buffer ? in_buffer : in_array);
      }
    });
  }

  void piecewise(const PiecewisePass& piecewise) {
    std::array buffers{Memory(piecewise.buffers[0]), Memory(piecewise.buffers[1])};
    const auto buffer = [&](BufferId buffer_id) -> Memory& {
      return buffers.at(buffer_id == BufferId::source ? 0 : 1);
    };
    for (const PiecewisePass::Round& round : piecewise.rounds) {
      for (const BoxPiece& piece : piecewise.patterns[round.pattern].gather)
        copy(store(piecewise.from) + round.gather_offset, piece, piecewise.gathered_element, buffers[0],
             true);
      for (const std::size_t pass : piecewise.passes) {
        const PlacedPass& placed = resources_.passes[pass].placed;
        run_pass(placed.pass, buffer(placed.from), buffer(placed.to));
      }
      for (const BoxPiece& piece : piecewise.patterns[round.pattern].scatter) {
        copy(store(BufferId::target) + round.scatter_offset, piece.flipped(), piecewise.scattered_element,
             buffer(piecewise.result), false);
      }
    }
  }

  const Schedule& schedule_;
  const Resources& resources_;
  Form result_;
  Memory source_;
  Memory target_;
  Overflow excess_;
  Memory overflow_;
  std::vector<const Step*> steps_;
  std::size_t next_ = 0;
};

}  // namespace

std::vector<Values> run_on_paper(const std::vector<Schedule>& schedules, Direction direction,
                                 const std::vector<Values>& sources) {
  std::vector<PaperRank> ranks;
  ranks.reserve(schedules.size());
  for (std::size_t i = 0; i < schedules.size(); ++i) ranks.emplace_back(schedules[i], direction, sources[i]);
  std::vector<const ExchangeInRounds*> exchanges(ranks.size());
  const auto rounds_of = [](const ExchangeInRounds* in_rounds) {
    return in_rounds == nullptr ? 0 : in_rounds->rounds.size();
  };
  do {
    std::ranges::transform(ranks, exchanges.begin(), &PaperRank::run_to_next_rounds);
    for (const ExchangeInRounds* in_rounds : exchanges)
      require(rounds_of(in_rounds) == rounds_of(exchanges[0]), "The ranks' rounds differ.");
    for (std::size_t round = 0; round < rounds_of(exchanges[0]); ++round) {
      std::vector<std::map<int, Memory>> sent(ranks.size());
      for (std::size_t i = 0; i < ranks.size(); ++i) sent[i] = ranks[i].pack(exchanges[i]->rounds[round]);
      for (std::size_t i = 0; i < ranks.size(); ++i) ranks[i].unpack(exchanges[i]->rounds[round], sent);
      for (const auto& left : sent) require(left.empty(), "A message is not received.");
    }
  } while (exchanges[0] != nullptr);
  std::vector<Values> results(ranks.size());
  std::ranges::transform(ranks, results.begin(), &PaperRank::result);
  return results;
}

}  // namespace weft
