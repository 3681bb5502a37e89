#include "graph/halo_exchange.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "core/box.hpp"
#include "core/element.hpp"
#include "core/fail.hpp"

namespace weft {
namespace {

// Ghost cells that stand for one box of another rank's cells, or of this rank's across a periodic boundary.
struct Face {
  /// Where they are in the padded box.
  Box box;
  /// From the cells that they stand for: whole periods.
  Shape shift;
};

[[noreturn]] void refuse_pieces() {
  fail<UsageError>("The ghost cells of a rank lie in more than {} pieces. Take narrower ones.",
                   kMostHaloPieces);
}

std::vector<Face> faces_between(const HaloDesign& design, const Box& owner, const Box& holder) {
  if (owner.size() == 0 || holder.size() == 0) return {};
  const Box padded = with_ghosts(holder, design.widths);
  // Along each axis, the periods by which the owner's box can be moved to meet the padded one.
  Box periods = whole(design.shape);
  for (std::size_t axis = 0; axis < design.shape.size(); ++axis) {
    const Index length = design.shape[axis];
    const auto floor_of = [&](Index distance) {
      return distance >= 0 ? distance / length : -ceil_div(-distance, length);
    };
    Index first = floor_of(padded.start[axis] - owner.start[axis] - owner.shape[axis]) + 1;
    Index last = floor_of(padded.start[axis] + padded.shape[axis] - 1 - owner.start[axis]);
    if (!design.periodic[axis]) {
      first = std::max<Index>(first, 0);
      last = std::min<Index>(last, 0);
    }
    if (first > last) return {};
    periods.start[axis] = first;
    periods.shape[axis] = last - first + 1;
  }
  if (periods.size() > kMostHaloPieces) refuse_pieces();

  std::vector<Face> faces;
  const Shape strides = dense_strides(periods.shape);
  for (Index number = 0; number < periods.size(); ++number) {
    Face face{owner, design.shape};
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
      face.shift[axis] *= periods.start[axis] + number / strides[axis] % periods.shape[axis];
      face.box.start[axis] += face.shift[axis];
    }
    if (face.box == holder) continue;
    face.box = intersection(face.box, padded);
    faces.push_back(std::move(face));
  }
  return faces;
}

// By the other rank.
using Faces = std::map<int, std::vector<Face>>;

Box segment_for(const Faces& faces, int peer) {
  Index size = 0;
  if (const auto found = faces.find(peer); found != faces.end()) {
    for (const Face& face : found->second) size += face.box.size();
  }
  return whole({size});
}

// From the padded array to the segments, in which the faces follow each other.
std::vector<BoxPiece> pieces_for(const Faces& faces, bool are_ghosts, const Box& padded,
                                 const std::vector<Segment>& segments, Element element) {
  std::vector<BoxPiece> pieces;
  for (const Segment& segment : segments) {
    Bytes offset = segment.range.offset;
    for (const Face& face : faces.at(segment.peer)) {
      Box array = padded;
      if (!are_ghosts) std::ranges::transform(array.start, face.shift, array.start.begin(), std::plus());
      pieces.push_back({{array}, {face.box, offset}});
      offset += face.box.size() * bytes_of(element);
    }
  }
  return pieces;
}

std::vector<BoxPiece> flipped(std::vector<BoxPiece> pieces) {
  for (BoxPiece& piece : pieces) piece = piece.flipped();
  return pieces;
}

struct OwnArray {
  Box box;
  Element element;
  int rank;
  const std::vector<int>& peer_group_of;
};

// Ghost cells arrive when they are filled, and leave when they are accumulated.
enum class Way { filling, accumulating };

Pipeline pipeline_between(const Faces& leaving, const Faces& arriving, const OwnArray& own, Way way) {
  const bool accumulates = way == Way::accumulating;
  ExchangeRequest request{.rank = own.rank,
                          .group = {0, 1, static_cast<int>(own.peer_group_of.size())},
                          .element = own.element,
                          .may_store = false};
  request.segment = [&](int sender, int receiver) {
    return sender == own.rank ? segment_for(leaving, receiver) : segment_for(arriving, sender);
  };
  Exchange exchange = make_exchange(request, own.peer_group_of);
  std::vector<BoxPiece> packs = pieces_for(leaving, accumulates, own.box, exchange.sends, own.element);
  std::vector<BoxPiece> unpacks =
      flipped(pieces_for(arriving, !accumulates, own.box, exchange.receives, own.element));
  return {.halo =
              HaloExchange{std::move(exchange), own.box, std::move(packs), std::move(unpacks), accumulates}};
}

}  // namespace

HaloDesign halo_design(const Shape& shape, Element element, const Shape& widths, std::vector<bool> periodic) {
  if (shape.empty()) fail<UsageError>("A halo needs a space with a shape.");
  check_ghosts(widths, shape);
  if (periodic.size() == 1) periodic.resize(shape.size(), periodic.front());
  if (periodic.size() != shape.size())
    fail<UsageError>("`periodic` has {} values for {} axes. Give one, or one for each axis.", periodic.size(),
                     shape.size());
  return {shape, element, widths, std::move(periodic)};
}

std::string describe(const HaloDesign& design) {
  std::vector<int> axes = axes_between(0, static_cast<int>(design.shape.size()));
  std::erase_if(axes, [&](int axis) { return !design.periodic[axis]; });
  return fmt::format("{} {} halo (widths {}{}{})", format_shape(design.shape), name_of(design.element),
                     format_shape(design.widths), axes.empty() ? "" : ", periodic along ",
                     fmt::join(axes, ","));
}

Workload halo_workload(const HaloDesign& design, const std::vector<Box>& boxes, int rank,
                       const std::vector<int>& peer_group_of) {
  const int ranks = static_cast<int>(boxes.size());
  Faces ghosts;
  Faces cells;
  std::array<Index, 2> counts{};
  for (int peer = 0; peer < ranks; ++peer) {
    counts[0] += std::ssize(ghosts[peer] = faces_between(design, boxes[peer], boxes[rank]));
    counts[1] += std::ssize(cells[peer] = faces_between(design, boxes[rank], boxes[peer]));
    if (std::ranges::max(counts) > kMostHaloPieces) refuse_pieces();
  }
  const Box padded = with_ghosts(boxes[rank], design.widths);
  const Operand array = operand_of({padded.shape, design.element}, {}, "padded");
  Workload workload{.title = describe(design),
                    .signature = {Placement::in_place, array, array},
                    .input_box = padded,
                    .output_box = padded,
                    .calls = {"update", "accumulate"}};
  workload.pipelines = {
      pipeline_between(cells, ghosts, {padded, design.element, rank, peer_group_of}, Way::filling),
      pipeline_between(ghosts, cells, {padded, design.element, rank, peer_group_of}, Way::accumulating)};
  return workload;
}

Workload runs_workload(const RunLengths& runs, Element element, int rank,
                       const std::vector<int>& peer_group_of) {
  Index size = 0;
  const auto faces_for = [&](const std::vector<Index>& lengths) {
    Faces faces;
    for (int peer = 0; peer < std::ssize(lengths); size += lengths[peer++]) {
      if (lengths[peer] > 0) faces[peer] = {{{{size}, {lengths[peer]}}, {0}}};
    }
    return faces;
  };
  const Faces leaving = faces_for(runs.leaving);
  const Faces arriving = faces_for(runs.arriving);
  const OwnArray own{whole({size}), element, rank, peer_group_of};
  const Operand array = operand_of({{size}, element}, {}, "runs");
  return {.title = fmt::format("exchange of {} values at points", name_of(element)),
          .signature = {Placement::in_place, array, array},
          .input_box = own.box,
          .output_box = own.box,
          .pipelines = {pipeline_between(leaving, arriving, own, Way::filling),
                        pipeline_between(arriving, leaving, own, Way::filling)},
          .calls = {"send", "send_back"}};
}

// One rank alone finds its faces where it has packed them.
std::array<Bytes, 2> workspace_of(const HaloExchange& halo) {
  return {halo.exchange.receive_buffer_bytes(), halo.exchange.group.size == 1 ? 0 : halo.exchange.send_bytes};
}

void add_halo_exchange(GraphBuilder& builder, const HaloExchange& halo, BufferId array) {
  const Exchange& exchange = halo.exchange;
  const bool is_alone = exchange.group.size == 1;
  const BufferId receive = BufferId::workspace;
  const BufferId send = is_alone ? receive : BufferId::second_workspace;
  const CopyKind kind{exchange.element};
  const auto copy = [&](const std::vector<BoxPiece>& pieces, BufferId from, BufferId to) {
    builder.add({Copy{builder.add(BoxCopies{kind, pieces})}, {from}, {to}});
  };

  builder.begin({fmt::format("copy {} faces into segments", halo.packs.size()), 2 * exchange.send_bytes});
  copy(halo.packs, array, send);
  if (halo.accumulates) builder.add_clearing(exchange.element, flipped(halo.packs), array);
  if (!is_alone) {
    const PlacedExchange placed = builder.add_exchange(exchange, send, receive);
    builder.begin_exchange({&exchange, 1}, "");
    builder.add_sends(placed);
    builder.add_receives(placed);
  }
  builder.begin(
      {fmt::format("{} {} faces out of segments", halo.accumulates ? "add" : "copy", halo.unpacks.size()),
       2 * exchange.receive_bytes});
  halo.accumulates ? builder.add_sums(exchange.element, receive, halo.unpacks, array)
                   : copy(halo.unpacks, receive, array);
}

}  // namespace weft
