#include "tomo/pipeline/frame_sets.hpp"

#include <algorithm>

#include "core/box.hpp"
#include "tomo/checks.hpp"
#include "transpose/agreement.hpp"

namespace weft::tomo {

Frames without(const Frames& frames, const std::vector<Index>& positions) {
  return frames.only(kept_positions(frames.count(), positions));
}

std::string list_frames(const Frames& frames, const std::vector<Index>& positions) {
  std::vector<Index> numbers;
  for (const Index position : positions) numbers.push_back(frames.number(position));
  return list_runs(numbers);
}

std::string list_runs(const std::vector<Index>& numbers) {
  std::string list;
  for (auto first = numbers.begin(); first != numbers.end();) {
    auto last = std::adjacent_find(first, numbers.end(), [](Index a, Index b) { return b != a + 1; });
    if (last == numbers.end()) --last;
    list += fmt::format("{}{}", list.empty() ? "" : ",", *first);
    if (last != first) list += fmt::format("-{}", *last);
    first = last + 1;
  }
  return list;
}

std::vector<float> gather_rows(const Communicator& comm, const Frames& frames, const FrameRows& rows) {
  if (frames.count() == 0) return {};
  const Partition shares{frames.count(), comm.size()};
  const Interval mine{shares.start(comm.rank()), shares.size(comm.rank())};
  const auto image = static_cast<int>(rows.count * frames.width());
  std::vector<float> values;
  together(comm, [&] {
    values.resize((comm.rank() == 0 ? frames.count() : mine.count) * image);
    frames.read(mine, rows, values);
  });
  if (comm.rank() != 0) {
    for (Index i = 0; i < mine.count; ++i)
      check_mpi(MPI_Send(&values[i * image], image, MPI_FLOAT, 0, 0, comm.handle()), "MPI_Send");
    return {};
  }
  for (int rank = 1; rank < comm.size(); ++rank) {
    for (Index i = shares.start(rank); i < shares.start(rank + 1); ++i)
      check_mpi(MPI_Recv(&values[i * image], image, MPI_FLOAT, rank, 0, comm.handle(), MPI_STATUS_IGNORE),
                "MPI_Recv");
  }
  return values;
}

}  // namespace weft::tomo
