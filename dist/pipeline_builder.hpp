#pragma once

#include <functional>

#include "dist/decomposition.hpp"
#include "graph/pipeline.hpp"
#include "transpose/topology.hpp"

namespace weft {

using BoxOf = std::function<Box(int rank)>;

/// What all of one rank's pipelines for a job are built from.
struct PipelineTerms {
  const Problem& problem;
  const Decomposition& decomposition;
  const Topology& topology;
  int rank;
  const Limits& limits;
  Mode mode;
};

/// Adds reshapes, each with the stage after it. All ranks give a reshape the same chunks and the same format.
class PipelineBuilder {
 public:
  PipelineBuilder(const PipelineTerms& terms, const Box& first, Element element);

  [[nodiscard]] Stage& stage() { return pipeline_.stages.back(); }
  [[nodiscard]] Pipeline& pipeline() { return pipeline_; }
  [[nodiscard]] Pipeline finish() { return std::move(pipeline_); }

  /// Whatever the tolerance.
  void send_exact_values() { wire_bits_ = 0; }
  /// Says how the caller's arrays lie, once all stages are there.
  void set_ends(const Addressing& source, const Addressing& target);

  /// Any boxes to any boxes, by a copy at each end. By default the group is all ranks.
  void reshape(const Shape& shape, const BoxOf& before, const BoxOf& after,
               std::optional<ProcessGroup> group = {});
  /// Pencils to pencils: the last pass stores segments, and the next one loads them as they arrive.
  void transpose(const Shape& shape, const AxisSwap& axis_swap, const BoxOf& before, const BoxOf& after,
                 bool may_store = true);

 private:
  [[nodiscard]] Element element() const;
  [[nodiscard]] WireFormat wire_along(std::vector<int> axes, const Shape& segment) const;
  [[nodiscard]] int chunk_count(const Shape& shape, const ProcessGroup& group) const;
  [[nodiscard]] ChunkPlan chunks_between_passes(const Shape& shape, const AxisSwap& axis_swap,
                                                const Shape& segment, bool stores, bool is_packed) const;
  Reshape& add_reshape(const ExchangeRequest& request);

  PipelineTerms terms_;
  int wire_bits_;
  Pipeline pipeline_;
};

}  // namespace weft
