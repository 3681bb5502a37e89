#include "tomo/pipeline/gathered_volume.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "transpose/agreement.hpp"

namespace weft::tomo {

GatheredVolume::GatheredVolume(const Communicator& comm, Shape shape)
    : comm_(comm), shape_(std::move(shape)) {}

// Not before the first slice, by when the volume is known to fit.
void GatheredVolume::make_room() {
  if (comm_.rank() == 0) volume_.resize(product(shape_));
}

// MPI counts in ints, so a wide slice goes in several runs.
void GatheredVolume::add(const Box& box, std::span<const float> values) {
  constexpr Index kMostRows = 1 << 14;
  const std::scoped_lock lock(turn_);
  make_room();
  for (Index slice = box.start[0]; slice < box.start[0] + box.shape[0]; ++slice) {
    for (Index row = 0; row < box.shape[1]; row += kMostRows) {
      const Run run{slice * shape_[1] + box.start[1] + row, std::min(kMostRows, box.shape[1] - row)};
      const std::span<const float> part = values.first(run.rows * shape_[2]);
      values = values.subspan(part.size());
      if (comm_.rank() == 0) std::ranges::copy(part, &volume_[run.first * shape_[2]]);
      if (comm_.rank() > 0) runs_.emplace_back(run, std::vector(part.begin(), part.end()));
    }
  }
}

std::vector<float> GatheredVolume::take() {
  together(comm_, [&] { make_room(); });
  const std::vector<std::size_t> counts = comm_.gather(runs_.size());
  for (const auto& [run, values] : runs_) {
    check_mpi(MPI_Send(&run, sizeof run, MPI_BYTE, 0, 0, comm_.handle()), "MPI_Send");
    check_mpi(MPI_Send(values.data(), static_cast<int>(values.size()), MPI_FLOAT, 0, 0, comm_.handle()),
              "MPI_Send");
  }
  for (int rank = 1; rank < comm_.size() && comm_.rank() == 0; ++rank) {
    for (std::size_t i = 0; i < counts[rank]; ++i) {
      Run run;
      check_mpi(MPI_Recv(&run, sizeof run, MPI_BYTE, rank, 0, comm_.handle(), MPI_STATUS_IGNORE), "MPI_Recv");
      check_mpi(MPI_Recv(&volume_[run.first * shape_[2]], static_cast<int>(run.rows * shape_[2]), MPI_FLOAT,
                         rank, 0, comm_.handle(), MPI_STATUS_IGNORE),
                "MPI_Recv");
    }
  }
  return std::move(volume_);
}

}  // namespace weft::tomo
