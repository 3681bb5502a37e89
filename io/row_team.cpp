#include "io/row_team.hpp"

#include <algorithm>
#include <cstring>

#include "core/arithmetic.hpp"
#include "core/box.hpp"

namespace weft {
namespace {

Index left_of(const Box& box) { return box.start.back(); }
Index width_of(const Box& box) { return box.shape.back(); }

bool have_the_same_rows(Box a, const Box& b) {
  a.start.back() = left_of(b);
  a.shape.back() = width_of(b);
  return a == b;
}

bool are_side_by_side(std::vector<Box> boxes) {
  std::ranges::sort(boxes, {}, left_of);
  const auto part = [](const Box& a, const Box& b) { return left_of(a) + width_of(a) != left_of(b); };
  return std::ranges::adjacent_find(boxes, part) == boxes.end();
}

Box joined(const std::vector<Box>& boxes) {
  Box all = std::ranges::min(boxes, {}, left_of);
  all.shape.back() = 0;
  for (const Box& box : boxes) all.shape.back() += width_of(box);
  return all;
}

// The room that the widest member needs for one row from every member's band.
Index row_room(const std::vector<Box>& boxes) {
  return std::ssize(boxes) * width_of(std::ranges::max(boxes, {}, width_of));
}

Index band_elements(const std::vector<Box>& boxes, Index piece_elements) {
  return boxes.size() == 1 ? piece_elements : piece_elements / row_room(boxes) * width_of(joined(boxes));
}

}  // namespace

/// A run of bytes for each member, one after the other. Together they are no more than a piece.
struct RowTeam::Segments {
  std::vector<int> sizes;
  std::vector<int> starts;
};

RowTeam::RowTeam(const Communicator& comm, const Box& box, Bytes element_bytes, Bytes piece_bytes)
    : RowTeam(comm, find_members(comm, box, piece_bytes / element_bytes), element_bytes, piece_bytes) {}

RowTeam::RowTeam(const Communicator& comm, const Members& members, Bytes element_bytes, Bytes piece_bytes)
    : team_(comm.split(members.leader)),
      boxes_(members.boxes),
      joined_(joined(boxes_)),
      element_bytes_(element_bytes),
      bands_(joined_, band_elements(boxes_, piece_bytes / element_bytes)) {}

RowTeam::Members RowTeam::find_members(const Communicator& comm, const Box& box, Index piece_elements) {
  const std::vector<Box> all = comm.gather_boxes(box);
  Members members;
  for (int rank = 0; rank < comm.size(); ++rank) {
    if (all[rank].size() == 0 || !have_the_same_rows(all[rank], box)) continue;
    if (members.boxes.empty()) members.leader = rank;
    members.boxes.push_back(all[rank]);
  }
  const bool has_rows = box.size() > width_of(box);
  if (has_rows && are_side_by_side(members.boxes) && row_room(members.boxes) <= piece_elements)
    return members;
  return {comm.rank(), {box}};
}

Index RowTeam::rounds() const { return ceil_div(bands_.count(), size()); }

Bytes RowTeam::buffer_bytes() const {
  const Index band = bands_.largest();
  return (size() == 1 ? band : band / width_of(joined_) * row_room(boxes_)) * element_bytes_;
}

std::optional<Box> RowTeam::band(Index round) const {
  const Index index = round * size() + team_.rank();
  if (index >= bands_.count()) return {};
  return bands_.at(index).box;
}

std::vector<Piece> RowTeam::parts(Index round) const {
  const Box& mine = boxes_[team_.rank()];
  std::vector<Piece> found;
  for (Index index = round * size(); index < std::min(bands_.count(), (round + 1) * size()); ++index) {
    const Piece band = bands_.at(index);
    const Index first = size() == 1 ? band.first : band.first / width_of(joined_) * width_of(mine);
    found.push_back({intersection(band.box, mine), first});
  }
  return found;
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

// Calls `copy(offset in the band, offset in its segments, size)` for each member's scrap of each row.
template <class Copy>
void RowTeam::for_each_scrap(Index round, Copy copy) const {
  const std::optional<Box> mine = band(round);
  const Index rows = mine ? mine->size() / width_of(joined_) : 0;
  Bytes in_segments = 0;
  for (const Box& box : boxes_) {
    const Bytes scrap = width_of(box) * element_bytes_;
    for (Index row = 0; row < rows; ++row, in_segments += scrap) {
      copy((row * width_of(joined_) + left_of(box) - left_of(joined_)) * element_bytes_, in_segments, scrap);
    }
  }
}

void RowTeam::trade(const std::byte* from, const Segments& sent, std::byte* to,
                    const Segments& received) const {
  check_mpi(MPI_Alltoallv(from, sent.sizes.data(), sent.starts.data(), MPI_BYTE, to, received.sizes.data(),
                          received.starts.data(), MPI_BYTE, team_.handle()),
            "MPI_Alltoallv");
}

void RowTeam::parts_to_band(Index round, std::span<std::byte> buffer, std::span<std::byte> spare) const {
  if (size() == 1) return;
  trade(buffer.data(), segments(round, false), spare.data(), segments(round, true));
  for_each_scrap(round, [&](Bytes in_band, Bytes in_segments, Bytes scrap) {
    std::memcpy(&buffer[in_band], &spare[in_segments], scrap);
  });
}

void RowTeam::band_to_parts(Index round, std::span<std::byte> buffer, std::span<std::byte> spare) const {
  if (size() == 1) return;
  for_each_scrap(round, [&](Bytes in_band, Bytes in_segments, Bytes scrap) {
    std::memcpy(&spare[in_segments], &buffer[in_band], scrap);
  });
  trade(spare.data(), segments(round, true), buffer.data(), segments(round, false));
}

}  // namespace weft
