#include "core/threads.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include "core/box.hpp"
#include "core/environment.hpp"

namespace weft {

void on_threads(Index count, Index threads, const std::function<void(Index)>& work) {
  std::atomic<Index> next = 0;
  const auto take_turns = [&] {
    for (Index i = next++; i < count; i = next++) work(i);
  };
  std::vector<std::future<void>> others;
  while (std::ssize(others) + 1 < std::min(count, threads))
    others.push_back(std::async(std::launch::async, take_turns));
  take_turns();
  for (std::future<void>& other : others) other.get();
}

void in_parallel(Index count, Index item_elements, const std::function<void(Index, Index)>& work) {
  constexpr Index kElementsPerThread = Index{1} << 18;
  const Index worthwhile = std::min(count, count * item_elements / kElementsPerThread);
  const Partition runs{count, std::clamp<Index>(worthwhile, 1, usable_cores())};
  on_threads(runs.parts, runs.parts, [&](Index run) { work(runs.start(run), runs.start(run + 1)); });
}

}  // namespace weft
