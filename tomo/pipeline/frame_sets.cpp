#include "tomo/pipeline/frame_sets.hpp"

#include <algorithm>

#include "core/box.hpp"
#include "tomo/checks.hpp"
#include "transpose/agreement.hpp"

namespace weft::tomo {

Frames without(const Frames& frames, const std::vector<Index>& positions) {
  return frames.only(kept_positions(frames.count(), positions));
}

FrameSets with_flat_series(FrameSets frames, std::vector<FlatSeries> series) {
  const std::vector<Index>& flats = frames.flats.numbers();
  for (FlatSeries& each : series)
    std::erase_if(each.numbers, [&](Index number) { return !std::ranges::binary_search(flats, number); });
  std::erase_if(series, [](const FlatSeries& each) { return each.numbers.empty(); });
  const auto first = static_cast<double>(frames.projections.numbers().front());
  const auto last = static_cast<double>(frames.projections.numbers().back());
  while (series.size() > 1 && series[1].time < first) series.erase(series.begin());
  while (series.size() > 1 && series[series.size() - 2].time > last) series.pop_back();

  std::vector<Index> positions;
  const Partition groups{std::ssize(series), std::clamp<Index>(std::ssize(series), 1, kMostFlatSeries)};
  frames.series.assign(groups.parts, {});
  for (Index group = 0; group < groups.parts; ++group) {
    for (Index i = groups.start(group); i < groups.start(group + 1); ++i) {
      frames.series[group].time += series[i].time / static_cast<double>(groups.size(group));
      for (const Index number : series[i].numbers) {
        frames.series[group].numbers.push_back(number);
        positions.push_back(std::ranges::lower_bound(flats, number) - flats.begin());
      }
    }
  }
  if (groups.parts == 1) frames.series.clear();
  frames.flats = frames.flats.only(positions);
  return frames;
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
