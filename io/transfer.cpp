#include "io/transfer.hpp"

#include <algorithm>
#include <vector>

#include "core/box.hpp"
#include "core/element.hpp"
#include "core/text.hpp"
#include "io/row_team.hpp"
#include "transpose/agreement.hpp"

namespace weft {
namespace {

using hdf5::check;
using hdf5::Handle;

void check_transfer(const Transfer& transfer, const Shape& shape) {
  const Box& box = transfer.box;
  const bool has_all_axes = box.start.size() == shape.size() && box.shape.size() == shape.size();
  if (!has_all_axes || (box.size() != 0 && intersection(box, whole(shape)) != box)) {
    fail<UsageError>("The box of {} at {} does not lie within {}, which is {}.", format_shape(box.shape),
                     format_shape(box.start), transfer.name, format_shape(shape));
  }
  if (transfer.stored.is_complex() && !is_complex(transfer.element)) {
    fail<UsageError>("{} holds complex numbers, which do not fit {}.", transfer.name,
                     name_of(transfer.element));
  }
}

RowTeam checked_team(const Communicator& comm, const Handle& dataset, const Transfer& transfer) {
  together(comm, [&] { check_transfer(transfer, hdf5::shape_of(hdf5::space_of(dataset))); });
  return {comm, transfer.box, bytes_of(transfer.element), std::min(transfer.piece_bytes, kPieceBytes)};
}

class Rounds {
 public:
  Rounds(const Communicator& comm, const Handle& dataset, const Transfer& transfer)
      : comm_(comm),
        dataset_(dataset),
        transfer_(transfer),
        team_(checked_team(comm, dataset, transfer)),
        count_(std::ranges::max(comm.gather(team_.rounds()))) {
    together(comm_, [&] {
      type_ = native_type({.precision = real_of(transfer.element), .parts = transfer.stored.parts});
      buffer_.resize(team_.buffer_bytes());
      if (team_.size() > 1) spare_.resize(buffer_.size());
    });
  }

  void read(const PieceSink& sink) {
    for (Index round = 0; round < count_; ++round) {
      with_band(round, "read", [&](hid_t memory, hid_t file, std::span<std::byte> values) {
        const Element stored = stores_real_parts() ? real_of(transfer_.element) : transfer_.element;
        const std::span numbers = values.first(values.size() / (stores_real_parts() ? 2 : 1));
        if (transfer_.may_have_holes) std::ranges::fill(numbers, std::byte{});
        check(H5Dread(dataset_.id(), type_.id(), memory, file, H5P_DEFAULT, numbers.data()), "H5Dread");
        transfer_.packing.unpack(numbers, stored);
        if (stores_real_parts()) widen_to_complex(values, stored);
      });
      team_.band_to_parts(round, buffer_, spare_);
      with_parts(round, sink);
    }
  }

  void write(const PieceSource& source) {
    for (Index round = 0; round < count_; ++round) {
      with_parts(round, source);
      team_.parts_to_band(round, buffer_, spare_);
      with_band(round, "write", [&](hid_t memory, hid_t file, std::span<std::byte> values) {
        if (stores_real_parts()) keep_real_parts(values, real_of(transfer_.element));
        check(H5Dwrite(dataset_.id(), type_.id(), memory, file, H5P_DEFAULT, values.data()), "H5Dwrite");
      });
    }
  }

 private:
  [[nodiscard]] bool stores_real_parts() const {
    return is_complex(transfer_.element) && !transfer_.stored.is_complex();
  }
  [[nodiscard]] Bytes bytes_in(const Box& box) const { return box.size() * bytes_of(transfer_.element); }

  template <class Work>
  void with_parts(Index round, const Work& work) {
    together(comm_, [&] {
      std::span<std::byte> rest = buffer_;
      for (const Piece& part : team_.parts(round)) {
        work(part, rest.first(bytes_in(part.box)));
        rest = rest.subspan(bytes_in(part.box));
      }
    });
  }

  template <class Work>
  void with_band(Index round, std::string_view verb, const Work& work) {
    together(comm_, [&] {
      const std::optional<Box> band = team_.band(round);
      if (!band) return;
      hdf5::attempt(verb, transfer_.name, [&] {
        work(hdf5::space_of(band->shape).id(), hdf5::selection_of(dataset_, *band).id(),
             std::span(buffer_).first(bytes_in(*band)));
      });
    });
  }

  const Communicator& comm_;
  const Handle& dataset_;
  const Transfer& transfer_;
  RowTeam team_;
  /// The most that any team needs.
  Index count_;
  Handle type_;
  std::vector<std::byte> buffer_;
  std::vector<std::byte> spare_;
};

}  // namespace

void read_box(const Communicator& comm, const Handle& dataset, const Transfer& transfer,
              const PieceSink& sink) {
  Rounds(comm, dataset, transfer).read(sink);
}

void write_box(const Communicator& comm, const Handle& dataset, const Transfer& transfer,
               const PieceSource& source) {
  Rounds(comm, dataset, transfer).write(source);
}

}  // namespace weft
