#pragma once

#include <span>

#include "graph/graph.hpp"

namespace weft {

/// An array that holds a box with that addressing, which has no segments.
Holder holder_of(const Box& box, const Addressing& addressing, Element element);

/// Appends tasks to one call of a graph. The graph must outlive the builder.
class GraphBuilder {
 public:
  GraphBuilder(Graph& graph, Direction direction, const Limits& limits);

  [[nodiscard]] Graph& graph() const { return graph_; }
  [[nodiscard]] Direction direction() const { return direction_; }
  [[nodiscard]] const Limits& limits() const { return limits_; }

  /// The tasks that follow belong to this phase.
  void begin(Phase phase) { call_.phases.push_back(std::move(phase)); }
  void begin_pass(std::size_t pass);
  /// For one exchange, or for its rounds. `manner` is added to the name.
  void begin_exchange(std::span<const Exchange> rounds, std::string_view manner);

  /// These return positions: of the task in the call, and of the copies in the graph.
  std::size_t add(Task task);
  std::size_t add(BoxCopies copies);
  std::size_t add_launch(Launch launch, Bytes from_offset = 0, Bytes to_offset = 0,
                         std::optional<std::size_t> after = {});
  /// A phase and a launch for each of these planned passes.
  void add_passes(std::span<const std::size_t> passes);

  /// Gives the exchange its number. Its tasks come next: a producer, the sends and the receives, an unpack.
  PlacedExchange add_exchange(Exchange exchange, BufferId send, BufferId receive);
  /// These copy between segments and an array. The holders are as in SegmentCopies.
  void add_pack(const PlacedExchange& placed, BufferId array, std::span<const Holder> holders);
  void add_unpack(const PlacedExchange& placed, BufferId array, std::span<const Holder> holders);
  /// Adds pieces to an array. Those that overlap there go in different launches, in a fixed order.
  void add_sums(Element element, BufferId from, const std::vector<BoxPiece>& pieces, BufferId array);
  /// Sets the places that the pieces have in an array to zero.
  void add_clearing(Element element, std::vector<BoxPiece> pieces, BufferId array);
  /// Peers must have finished with their receive buffers before any task writes there.
  void await_peers(const PlacedExchange& placed);
  /// For all chunks.
  void add_sends(const PlacedExchange& placed);
  void add_receives(const PlacedExchange& placed);

 private:
  /// Where the segments of an exchange are copied.
  [[nodiscard]] Lane packing_lane() const;

  Graph& graph_;
  CallGraph& call_;
  Direction direction_;
  Limits limits_;
  int exchanges_ = 0;
};

}  // namespace weft
