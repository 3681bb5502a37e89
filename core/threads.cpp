#include "core/threads.hpp"

#include <algorithm>
#include <future>
#include <vector>

#include "core/box.hpp"
#include "core/environment.hpp"

namespace weft {

void in_parallel(Index count, Index item_elements, const std::function<void(Index, Index)>& work) {
  constexpr Index kElementsPerThread = Index{1} << 18;
  const Index worthwhile = std::min(count, count * item_elements / kElementsPerThread);
  const Partition runs{count, std::clamp<Index>(worthwhile, 1, usable_cores())};
  std::vector<std::future<void>> others;
  for (Index run = 1; run < runs.parts; ++run) {
    others.push_back(std::async(std::launch::async, work, runs.start(run), runs.start(run + 1)));
  }
  work(0, runs.size(0));
  for (std::future<void>& other : others) other.get();
}

}  // namespace weft
