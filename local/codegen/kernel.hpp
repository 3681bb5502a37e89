#pragma once

#include "device/driver.hpp"
#include "local/planner/fusion.hpp"

namespace weft::codegen {

class Block;

/// The text of one of a pass's kernels. frame.hpp lists its parameters.
KernelSource generate(const PassPlan& pass, const KernelPlan& kernel);
/// Two passes in one kernel. It has the first's parameters, the second's, and then the counters.
KernelSource generate(const PassPlan& first, const PassPlan& second, const Fusion& fusion);

/// A kernel's body: for Role::whole, and for the other roles.
void record_whole_line(const Block& block);
void record_long_line(const Block& block);

class Frame;

/// Both kinds of kernel are made of these.
void record_body(Frame& frame);
std::string stem_of(const PassPlan& pass);
/// `text` is the parameters and the body. The name is the stem and a hash of all that.
KernelSource named_kernel(const std::string& stem, const Tile& tile, const std::string& text);

}  // namespace weft::codegen
