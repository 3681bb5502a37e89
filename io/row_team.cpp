#include "io/row_team.hpp"

#include <algorithm>
#include <cstring>

#include "core/arithmetic.hpp"
#include "core/box.hpp"
#include "transpose/agreement.hpp"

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

// Collective. The lowest rank of this rank's team.
int find_leader(const Communicator& comm, const Box& box, Index piece_elements) {
  const std::vector<Box> all = comm.gather_boxes(box);
  const auto is_member = [&](const Box& other) { return other.size() > 0 && have_the_same_rows(other, box); };
  std::vector<Box> members;
  std::ranges::copy_if(all, std::back_inserter(members), is_member);
  const bool has_rows = box.size() > width_of(box);
  if (!has_rows || !are_side_by_side(members) || row_room(members) > piece_elements) return comm.rank();
  return static_cast<int>(std::ranges::find_if(all, is_member) - all.begin());
}

}  // namespace

/// A run of bytes for each member, one after the other. Together they are no more than a piece.
struct RowTeam::Segments {
  std::vector<int> sizes;
  std::vector<int> starts;
};

RowTeam::RowTeam(const Communicator& comm, const Box& box, Bytes element_bytes, Bytes piece_bytes)
    : comm_(comm),
      team_(comm.split(find_leader(comm, box, std::min(piece_bytes, kPieceBytes) / element_bytes))),
      boxes_(team_.gather_boxes(box)),
      joined_(joined(boxes_)),
      element_bytes_(element_bytes),
      bands_(joined_, band_elements(boxes_, std::min(piece_bytes, kPieceBytes) / element_bytes)),
      rounds_(std::ranges::max(comm.gather(ceil_div(bands_.count(), size())))) {
  together(comm_, [&] {
    buffer_.resize(buffer_bytes());
    if (size() > 1) spare_.resize(buffer_.size());
  });
}

Bytes RowTeam::buffer_bytes() const {
  const Index band = bands_.largest();
  return (size() == 1 ? band : band / width_of(joined_) * row_room(boxes_)) * element_bytes_;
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
    const Box& mine = boxes_[team_.rank()];
    std::span<std::byte> rest = buffer_;
    for (Index index = round * size(); index < std::min(bands_.count(), (round + 1) * size()); ++index) {
      const Piece band = bands_.at(index);
      const Index first = size() == 1 ? band.first : band.first / width_of(joined_) * width_of(mine);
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

// Copies each member's scrap of each row from the spare buffer into the band, or back.
void RowTeam::copy_scraps(Index round, bool to_band) {
  const std::optional<Box> mine = band(round);
  const Index rows = mine ? mine->size() / width_of(joined_) : 0;
  std::byte* in_spare = spare_.data();
  for (const Box& box : boxes_) {
    const Bytes scrap = width_of(box) * element_bytes_;
    for (Index row = 0; row < rows; ++row, in_spare += scrap) {
      std::byte* in_band =
          &buffer_[(row * width_of(joined_) + left_of(box) - left_of(joined_)) * element_bytes_];
      std::memcpy(to_band ? in_band : in_spare, to_band ? in_spare : in_band, scrap);
    }
  }
}

}  // namespace weft
