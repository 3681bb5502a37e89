#pragma once

#include <optional>
#include <weftfft/weftfft.hpp>

#include "tests/support/dice.hpp"
#include "transpose/communicator.hpp"
#include "verify/reference.hpp"

namespace weft {

inline const Transform kCube{{8, 8, 8}};

const Communicator& world();

/// This rank's device. A CPU's is given peer access, where the other ranks' memory is the host's, and
/// pointers if the test transport needs them.
const Device& rank_device();
bool can_use_peers();

/// The transport that WEFTFFT_TEST_TRANSPORT names, if it is set.
std::optional<Transport> test_transport();

/// While it lives, each `ranks_per_node` ranks of the world count as a node.
class DeclaredNodes {
 public:
  explicit DeclaredNodes(Index ranks_per_node);
  DeclaredNodes(const DeclaredNodes&) = delete;
  DeclaredNodes& operator=(const DeclaredNodes&) = delete;
  ~DeclaredNodes();
};

/// Uneven bricks, some of them empty, that tile the array.
std::vector<Box> random_tiling(Dice& dice, const Shape& shape, int count);

/// The values in a box of a global array.
Values values_in(const Values& all, const Shape& shape, const Box& box);

/// Collective. Runs both directions on random data, and expects what one rank would compute from the whole
/// array, or what is within the tolerance of that.
void expect_right(Plan& plan, const Device& device, const Transform& transform, Placement placement,
                  std::optional<double> tolerance = {});
/// The same for a job that no options could ask for.
void expect_right(detail::Job& job, const Device& device, const Transform& transform, Placement placement);

}  // namespace weft
