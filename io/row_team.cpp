#include "io/row_team.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <numeric>

#include "core/arithmetic.hpp"
#include "core/box.hpp"
#include "transpose/agreement.hpp"

namespace weft {
namespace {

int last_axis_of(const Box& box) { return static_cast<int>(box.shape.size()) - 1; }

// A row is all that a box has at one position of the axes before `axis`.
Index width_of(const Box& box, int axis) {
  return std::reduce(box.shape.begin() + axis, box.shape.end(), Index{1}, std::multiplies());
}

Box first_row_of(Box box, int axis) {
  std::fill_n(box.shape.begin(), axis, 1);
  return box;
}

bool have_the_same_rows(const Box& a, const Box& b, int axis) {
  return std::equal(a.start.begin(), a.start.begin() + axis, b.start.begin()) &&
         std::equal(a.shape.begin(), a.shape.begin() + axis, b.shape.begin());
}

// The least box that holds them all.
Box joined(const std::vector<Box>& boxes) {
  Box all = boxes.front();
  for (const Box& box : boxes) {
    for (std::size_t axis = 0; axis < all.shape.size(); ++axis) {
      const Index end = std::max(all.start[axis] + all.shape[axis], box.start[axis] + box.shape[axis]);
      all.start[axis] = std::min(all.start[axis], box.start[axis]);
      all.shape[axis] = end - all.start[axis];
    }
  }
  return all;
}

Index widest_of(const std::vector<Box>& boxes, int axis) {
  Index widest = 0;
  for (const Box& box : boxes) widest = std::max(widest, width_of(box, axis));
  return widest;
}

// The room that the widest member needs for one row from every member's band.
Index row_room(const std::vector<Box>& boxes, int axis) { return std::ssize(boxes) * widest_of(boxes, axis); }

Index band_elements(const std::vector<Box>& boxes, int axis, Index piece_elements) {
  if (boxes.size() == 1) return piece_elements;
  return piece_elements / row_room(boxes, axis) * width_of(joined(boxes), axis);
}

/// The runs of elements that a box has in a larger, dense one.
struct Scraps {
  Index length = 0;
  std::vector<Index> offsets{};
};

Scraps scraps_of(const Box& box, const Box& around) {
  int axis = last_axis_of(box);
  while (axis > 0 && box.shape[axis] == around.shape[axis]) --axis;
  Scraps scraps{.length = width_of(box, axis)};
  const Shape strides = dense_strides(around.shape);
  const Pieces runs(box, scraps.length);
  for (Index run = 0; run < runs.count(); ++run) {
    const Shape start = runs.at(run).box.start;
    Index& offset = scraps.offsets.emplace_back(0);
    for (std::size_t i = 0; i < start.size(); ++i) offset += (start[i] - around.start[i]) * strides[i];
  }
  return scraps;
}

/// The boxes that have the same rows and the same interval along an axis.
struct Strip {
  Index length = 0;
  Index elements = 0;
  Index members = 0;
  int lowest_rank = 0;
};

// The lowest rank of a team of several strips along `axis`, if the ranks that have the same rows as `mine`
// form such teams. All those ranks come to the same answer on that.
std::optional<int> leader_along(int axis, std::span<const Box> all, const Box& mine, Index piece_elements,
                                Index run_elements) {
  std::vector<Box> layer;
  std::map<Index, Strip> strips;
  for (int rank = 0; rank < std::ssize(all); ++rank) {
    const Box& box = all[rank];
    if (box.size() == 0 || !have_the_same_rows(box, mine, axis)) continue;
    layer.push_back(box);
    Strip& strip = strips.try_emplace(box.start[axis], Strip{.length = box.shape[axis], .lowest_rank = rank})
                       .first->second;
    if (strip.length != box.shape[axis]) return {};
    strip.elements += box.size();
    ++strip.members;
  }

  const Box bounds = joined(layer);
  Index end = bounds.start[axis];
  Strip largest;
  for (const auto& [start, strip] : strips) {
    if (start != end || strip.elements != bounds.size() / bounds.shape[axis] * strip.length) return {};
    end += strip.length;
    largest.length = std::max(largest.length, strip.length);
    largest.members = std::max(largest.members, strip.members);
  }

  const Index fitting = piece_elements / (largest.members * widest_of(layer, axis));
  // Along the last axis all strips join, since a part of a row is always too short a run.
  const bool is_last = axis == last_axis_of(mine);
  const Index wanted =
      is_last ? std::ssize(strips) : ceil_div(run_elements, largest.length * width_of(bounds, axis + 1));
  const Index per_team = std::min({wanted, fitting, std::ssize(strips)});
  if (per_team < 2 || (is_last && per_team < wanted)) return {};

  const Index team = std::distance(strips.begin(), strips.find(mine.start[axis])) / per_team;
  int leader = static_cast<int>(all.size());
  for (Index position = 0; const auto& [start, strip] : strips) {
    if (position++ / per_team == team) leader = std::min(leader, strip.lowest_rank);
  }
  return leader;
}

}  // namespace

Membership find_team(std::span<const Box> all, int rank, Index piece_elements, Index run_elements) {
  const Box& mine = all[rank];
  for (int axis = 1; axis <= last_axis_of(mine); ++axis) {
    const bool has_rows = mine.size() > width_of(mine, axis);
    if (!has_rows) continue;
    if (const std::optional<int> leader = leader_along(axis, all, mine, piece_elements, run_elements))
      return {*leader, axis};
  }
  return {rank, last_axis_of(mine)};
}

/// A run of bytes for each member, one after the other. Together they are no more than a piece.
struct RowTeam::Segments {
  std::vector<int> sizes;
  std::vector<int> starts;
};

RowTeam::RowTeam(const Communicator& comm, const Box& box, Bytes element_bytes, Bytes piece_bytes,
                 Bytes run_bytes)
    : comm_(comm),
      membership_(find_team(comm.gather_boxes(box), comm.rank(),
                            std::min(piece_bytes, kPieceBytes) / element_bytes, run_bytes / element_bytes)),
      team_(comm.split(membership_.leader)),
      boxes_(team_.gather_boxes(box)),
      joined_(joined(boxes_)),
      element_bytes_(element_bytes),
      bands_(joined_,
             band_elements(boxes_, membership_.axis, std::min(piece_bytes, kPieceBytes) / element_bytes)),
      rounds_(std::ranges::max(comm.gather(ceil_div(bands_.count(), size())))) {
  together(comm_, [&] {
    buffer_.resize(buffer_bytes());
    if (size() > 1) spare_.resize(buffer_.size());
  });
}

Bytes RowTeam::buffer_bytes() const {
  const int axis = membership_.axis;
  const Index band = bands_.largest();
  return (size() == 1 ? band : band / width_of(joined_, axis) * row_room(boxes_, axis)) * element_bytes_;
}

std::optional<Box> RowTeam::band(Index round) const {
  const Index index = round * size() + team_.rank();
  if (index >= bands_.count()) return {};
  return bands_.at(index).box;
}

void RowTeam::read(const BandAccess& read_band, const PieceSink& sink) {
  for (Index round = 0; round < rounds_; ++round) {
    with_band(round, read_band);
    trade(round, false);
    with_parts(round, sink);
  }
}

void RowTeam::write(const PieceSource& source, const BandAccess& write_band) {
  for (Index round = 0; round < rounds_; ++round) {
    with_parts(round, source);
    trade(round, true);
    with_band(round, write_band);
  }
}

void RowTeam::with_band(Index round, const BandAccess& work) {
  together(comm_, [&] {
    if (const auto mine = band(round)) work(*mine, std::span(buffer_).first(mine->size() * element_bytes_));
  });
}

// The parts are the pieces of this rank's box that lie in the round's bands.
void RowTeam::with_parts(Index round, const PieceSource& work) {
  together(comm_, [&] {
    const int axis = membership_.axis;
    const Box& mine = boxes_[team_.rank()];
    std::span<std::byte> rest = buffer_;
    for (Index index = round * size(); index < std::min(bands_.count(), (round + 1) * size()); ++index) {
      const Piece band = bands_.at(index);
      const Index first =
          size() == 1 ? band.first : band.first / width_of(joined_, axis) * width_of(mine, axis);
      const Piece part{intersection(band.box, mine), first};
      work(part, rest.first(part.box.size() * element_bytes_));
      rest = rest.subspan(part.box.size() * element_bytes_);
    }
  });
}

RowTeam::Segments RowTeam::segments(Index round, bool of_own_band) const {
  Segments found;
  Bytes start = 0;
  for (int member = 0; member < size(); ++member) {
    const Index index = round * size() + (of_own_band ? team_.rank() : member);
    const Box& box = boxes_[of_own_band ? member : team_.rank()];
    const Index elements = index < bands_.count() ? intersection(bands_.at(index).box, box).size() : 0;
    found.starts.push_back(static_cast<int>(start));
    found.sizes.push_back(static_cast<int>(elements * element_bytes_));
    start += elements * element_bytes_;
  }
  return found;
}

// Turns the buffer's content from parts into a band, or back.
void RowTeam::trade(Index round, bool to_band) {
  if (size() == 1) return;
  const Segments sent = segments(round, !to_band);
  const Segments received = segments(round, to_band);
  if (!to_band) copy_scraps(round, to_band);
  check_mpi(MPI_Alltoallv((to_band ? buffer_ : spare_).data(), sent.sizes.data(), sent.starts.data(),
                          MPI_BYTE, (to_band ? spare_ : buffer_).data(), received.sizes.data(),
                          received.starts.data(), MPI_BYTE, team_.handle()),
            "MPI_Alltoallv");
  if (to_band) copy_scraps(round, to_band);
}

// Copies each member's scraps of each row from the spare buffer into the band, or back.
void RowTeam::copy_scraps(Index round, bool to_band) {
  const int axis = membership_.axis;
  const Index width = width_of(joined_, axis);
  const std::optional<Box> mine = band(round);
  const Index rows = mine ? mine->size() / width : 0;
  std::byte* in_spare = spare_.data();
  for (const Box& box : boxes_) {
    const auto [length, offsets] = scraps_of(first_row_of(box, axis), joined_);
    const Bytes scrap = length * element_bytes_;
    for (Index row = 0; row < rows; ++row) {
      for (const Index offset : offsets) {
        std::byte* in_band = &buffer_[(row * width + offset) * element_bytes_];
        std::memcpy(to_band ? in_band : in_spare, to_band ? in_spare : in_band, scrap);
        in_spare += scrap;
      }
    }
  }
}

}  // namespace weft
