#pragma once

#include <span>
#include <variant>
#include <vector>

#include "device/box_piece.hpp"
#include "local/planner/resources.hpp"

namespace weft {

/// Copies into the segments that an exchange sends.
struct Pack {
  /// For each of the sends, where its elements are.
  std::vector<Holder> holders;
  BufferId from;
};

/// Copies out of the segments that an exchange has received.
struct Unpack {
  std::size_t exchange;
  /// For each of the receives, where its elements go.
  std::vector<Holder> holders;
  BufferId from;
  BufferId to;
};

/// Tells the peers that the receive buffers of this call's first `through` exchanges are free.
struct ClearToSend {
  int through;
};

/// An exchange, with the step that fills its segments, if they are not the array as it lies.
struct Transpose {
  std::size_t exchange;
  /// Within the call, from 1.
  int number;
  std::variant<std::monostate, RunPass, Pack> producer;
  /// The pass runs chunk by chunk, and each is sent as the next is computed. It has this many rows.
  Index overlapped_rows;
  BufferId send;
  BufferId receive;
};

/// An exchange in rounds, each a smaller exchange with a copy at either end. No round overwrites what a later
/// one sends.
struct ExchangeInRounds {
  struct Round {
    Transpose transpose;
    Unpack unpack;
  };
  std::vector<Round> rounds;
};

using Step = std::variant<RunPass, RunPiecewise, Unpack, ClearToSend, Transpose, ExchangeInRounds>;

/// Calls `visit` for each step of a kind, also within exchanges in rounds.
template <class Kind, class Visit>
void for_each_step(std::span<const std::vector<Step>> directions, Visit&& visit) {
  for (const std::vector<Step>& steps : directions) {
    for (const Step& step : steps) {
      if (const auto* found = std::get_if<Kind>(&step)) visit(*found);
      const auto* in_rounds = std::get_if<ExchangeInRounds>(&step);
      if (in_rounds == nullptr) continue;
      for (const ExchangeInRounds::Round& round : in_rounds->rounds) {
        if constexpr (std::is_same_v<Kind, Transpose>) visit(round.transpose);
        if constexpr (std::is_same_v<Kind, Unpack>) visit(round.unpack);
      }
    }
  }
}

}  // namespace weft
