#pragma once

#include <weftfft/plan.hpp>
#include <weftfft/space.hpp>

#include "dist/call_order.hpp"
#include "graph/ranks.hpp"
#include "local/formula/statements.hpp"

namespace weft {

std::unique_ptr<Runnable> runnable_of(detail::JobHandle job);

/// A space over the ranks whose calls have that order. It is null for one rank.
Space space_among(const std::shared_ptr<CallOrder>& order, const Domain& domain);

}  // namespace weft
