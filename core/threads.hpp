#pragma once

#include <functional>
#include <weftfft/types.hpp>

namespace weft {

/// Calls `work` with each number below `count`, on at most so many threads.
void on_threads(Index count, Index threads, const std::function<void(Index)>& work);

/// Calls `work(first, end)` on runs that cover [0, count), from several threads when the items, of
/// `item_elements` elements each, are enough to repay starting them.
void in_parallel(Index count, Index item_elements, const std::function<void(Index, Index)>& work);

}  // namespace weft
