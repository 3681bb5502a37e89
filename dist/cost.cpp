#include "dist/cost.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "core/transform.hpp"
#include "core/wire_format.hpp"
#include "dist/pass_cost.hpp"
#include "dist/wire_bits.hpp"
#include "transpose/exchange.hpp"

namespace weft {
namespace {

constexpr double kSecondsPerNearPartner = 2e-6;
constexpr double kSecondsPerFarPartner = 5e-6;
constexpr double kSecondsPerHostCopy = 5e-6;
constexpr double kSecondsPerPiece = 20e-6;
// For a GPU to turn from one of the ranks that share it to another.
constexpr double kSecondsPerTurn = 150e-6;

// Ranks that share a device each take a turn before an exchange, and another after it.
double turn_seconds(const Machine& machine) { return 2 * (machine.ranks_on_device - 1) * kSecondsPerTurn; }

struct ExchangeCost {
  /// The last pass stores into its peers. Otherwise the exchange runs beside the passes.
  bool is_stored = false;
  int chunks = 1;
  /// On the slowest link, since all work at once.
  double seconds = 0;
  /// Through the host, the first chunk must go down before any can come up.
  double lead = 0;
  double transfers = 0;
  /// Copies between peers take their part of the device's memory bandwidth.
  double copies = 0;
  /// Its messages go on beside those of the other exchange, but for the seconds that they share the link to
  /// the host.
  bool has_own_link = false;
  double host = 0;
};

// Exchanges on one topology. The slowest rank sets the pace, and that is the one with the fewest partners on
// its own node.
class ExchangeModel {
 public:
  ExchangeModel(const Topology& topology, const Machine& machine)
      : topology_(topology),
        machine_(machine),
        has_peers_(topology.has_peer_groups()),
        node_ranks_(static_cast<int>(std::ranges::count(topology.node_of, 0))) {}

  [[nodiscard]] ProcessGroup all() const { return {0, 1, topology_.ranks()}; }

  /// For this row or column, and all like it. `held` is a rank's box, its own segment included, and
  /// the wire format shrinks it by the factor `packing`.
  ExchangeCost cost(Bytes held, double packing, const ProcessGroup& group,
                    bool copies_between_peers = false) {
    const auto [known, is_new] = reach_.try_emplace({group.step, group.size});
    if (is_new)
      known->second = {fewest_near(group), spans_peer_groups(group, topology_.peer_group_of),
                       has_own_link(group, topology_)};
    const int near = known->second.fewest_near - 1;
    const int far = group.size - 1 - near;
    const bool has_messages = known->second.has_messages;
    ExchangeCost cost{.is_stored = !has_messages && !copies_between_peers,
                      .has_own_link = known->second.has_own_link};
    if (!cost.is_stored) cost.chunks = chunks_for(held, group.size, topology_.least_chunk);
    if (copies_between_peers) cost.copies = copy_seconds(static_cast<double>(held) * packing, machine_);

    // The ranks of a device share its links, and as peers they reach each other without any.
    const int sharers = machine_.ranks_on_device;
    const double segments = static_cast<double>(held) * packing / group.size * sharers;
    const double off_device = has_peers_ ? std::max(0.0, 1 - (sharers - 1.0) / (node_ranks_ - 1)) : 1;
    const double within = near * off_device * segments / machine_.rates.within_node;
    const double between = far * segments / machine_.rates.network;
    cost.transfers = within + between;
    cost.seconds = std::max(within, between) + near * kSecondsPerNearPartner + far * kSecondsPerFarPartner;
    if (has_messages && topology_.message_transport == Transport::mpi) {
      cost.host = (far + (has_peers_ ? 0 : near)) *
                  (segments / machine_.rates.host_link + cost.chunks * sharers * kSecondsPerHostCopy);
      cost.seconds = std::max(cost.seconds, cost.host);
      cost.lead = cost.host / cost.chunks;
    }
    return cost;
  }

 private:
  struct Reach {
    int fewest_near = 1;
    bool has_messages = false;
    bool has_own_link = false;
  };

  // The rank itself counts.
  [[nodiscard]] int fewest_near(ProcessGroup group) const {
    const std::vector<int>& node_of = topology_.node_of;
    int fewest = group.size;
    std::vector<int> on_node(node_of.size());
    for (int i = 0; i < all().size / group.size && fewest > 1; ++i) {
      group.first = group.step == 1 ? i * group.size : i;
      for (int member = 0; member < group.size; ++member) ++on_node[node_of[group.rank(member)]];
      for (int member = 0; member < group.size; ++member) {
        const int near = std::exchange(on_node[node_of[group.rank(member)]], 0);
        if (near > 0) fewest = std::min(fewest, near);
      }
    }
    return fewest;
  }

  const Topology& topology_;
  const Machine& machine_;
  bool has_peers_;
  int node_ranks_;
  std::map<std::pair<int, int>, Reach> reach_;
};

// A call without what added_seconds() counts. No box is larger than rank 0's.
class CallModel {
 public:
  CallModel(const Problem& problem, const Topology& topology, const Machine& machine)
      : problem_(problem),
        machine_(machine),
        passes_(problem.transform, machine),
        exchanges_(topology, machine) {}

  Prediction predict(const Decomposition& decomposition, Mode mode) {
    const double packing = mode == Mode::streamed ? 1 : packing_of(decomposition);
    const std::size_t last = decomposition.stages.size() - 1;
    std::vector<ExchangeCost> transposes;
    for (std::size_t stage = 0; stage < last; ++stage) {
      const Bytes held =
          std::max(bytes_held(decomposition, stage, stage), bytes_held(decomposition, stage + 1, stage));
      transposes.push_back(exchanges_.cost(held, packing, decomposition.axis_swap(stage, stage + 1, 0).group,
                                           decomposition.copies_between_peers && mode == Mode::fast));
    }
    Prediction prediction = overlapped(decomposition, transposes);
    // A caller's own boxes take a copy at each end of one more exchange.
    const auto add_reshape = [&](std::size_t stage) {
      const Bytes held = bytes_held(decomposition, stage, stage);
      const ExchangeCost exchange = exchanges_.cost(held, packing, exchanges_.all());
      prediction.passes += 2 * copy_seconds(static_cast<double>(held), machine_);
      prediction.exposed_exchange += exchange.seconds + exchange.lead;
      prediction.transfers += exchange.transfers;
    };
    if (reshapes_input(problem_, decomposition)) add_reshape(0);
    if (reshapes_output(problem_, decomposition)) add_reshape(last);
    prediction.passes += turn_seconds(machine_);
    return prediction;
  }

 private:
  [[nodiscard]] double packing_of(const Decomposition& decomposition) const {
    const WireFormat wire{wire_bits(problem_, decomposition)};
    if (!wire) return 1;
    const Element element = output_element(problem_.transform);
    return static_cast<double>(slots_for_values(kGroupSize) * wire.slot_bytes(element)) /
           static_cast<double>(kGroupSize * bytes_of(element));
  }

  // In a stage's pencils, once the passes of the stage `done` have run.
  [[nodiscard]] Bytes bytes_held(const Decomposition& decomposition, std::size_t stage,
                                 std::size_t done) const {
    return decomposition.box(shape_after(problem_, decomposition, done), stage, 0).size() *
           bytes_of(output_element(problem_.transform));
  }

  [[nodiscard]] std::vector<double> kernels(const Decomposition& decomposition, std::size_t stage,
                                            bool may_fuse) const {
    const Transform& transform = problem_.transform;
    const int axis_count = static_cast<int>(transform.shape.size());
    std::vector<int> axes = decomposition.axes_of(stage, axis_count);
    std::erase_if(axes, [&](int axis) { return !changes_axis(transform, axis); });
    std::ranges::sort(axes, {},
                      [&](int axis) { return std::pair(transform.kinds[axis] != Kind::r2c, -axis); });
    const Shape shape = stage == 0 ? problem_.input_shape() : shape_after(problem_, decomposition, stage - 1);
    const Element element = stage == 0 ? transform.element : output_element(transform);
    std::vector<double> seconds =
        passes_.kernels({decomposition.box(shape, stage, 0).shape, element}, axes, may_fuse);
    // Cutting the contiguous axis shortens the runs in memory.
    const Pencils pencils = decomposition.stages[stage];
    if (pencils.p_axis == axis_count - 1 || pencils.q_axis == axis_count - 1) {
      for (double& each : seconds) each *= 1.1;
    }
    return seconds;
  }

  // The device and the messages work at the same time, but for one chunk of whichever is done sooner.
  [[nodiscard]] Prediction overlapped(const Decomposition& decomposition,
                                      const std::vector<ExchangeCost>& transposes) const {
    const bool is_chunked =
        std::ranges::any_of(transposes, [](const ExchangeCost& each) { return each.chunks > 1; });
    Prediction prediction;
    double stalls = 0;
    double messages = 0;
    double first_chunks = 0;
    for (std::size_t stage = 0; stage < decomposition.stages.size(); ++stage) {
      const std::vector<double> seconds = kernels(decomposition, stage, !is_chunked);
      prediction.passes += std::accumulate(seconds.begin(), seconds.end(), 0.0);
      if (stage == transposes.size()) break;
      const ExchangeCost& exchange = transposes[stage];
      prediction.transfers += exchange.transfers;
      prediction.exposed_exchange += exchange.lead;
      prediction.passes += exchange.copies;
      if (!exchange.is_stored) {
        messages += exchange.seconds;
        first_chunks += exchange.seconds / exchange.chunks;
      } else {
        // A pass that stores into peers hides the bytes, and not the wait for each partner.
        stalls += exchange.seconds - std::min(exchange.transfers, seconds.back());
      }
    }
    if (is_chunked && std::ranges::any_of(transposes, &ExchangeCost::has_own_link)) {
      double host = 0;
      for (const ExchangeCost& each : transposes) host += each.host;
      const ExchangeCost& slowest = *std::ranges::max_element(transposes, {}, &ExchangeCost::seconds);
      messages = std::max(host, slowest.seconds + first_chunks - slowest.seconds / slowest.chunks);
    }
    const double beside = prediction.passes + stalls;
    const double hidden = messages > 0 ? std::min(beside, messages) * (1 - first_chunks / messages) : 0;
    prediction.exposed_exchange += stalls + messages - hidden;
    return prediction;
  }

  const Problem& problem_;
  const Machine& machine_;
  PassModel passes_;
  ExchangeModel exchanges_;
};

}  // namespace

Prediction predict(const Problem& problem, const Decomposition& decomposition, const Topology& topology,
                   const Candidate& candidate, const Machine& machine) {
  Prediction prediction = CallModel(problem, topology, machine).predict(decomposition, candidate.mode);
  prediction.passes += added_seconds(problem, topology.ranks(), candidate, machine);
  return prediction;
}

// Between nodes, stores are hidden behind the messages.
bool may_copy_between_peers(const Decomposition& decomposition, const Topology& topology) {
  return decomposition.stages.size() > 1 && !topology.has_messages() && topology.has_peer_groups();
}

std::vector<Decomposition> rank_decompositions(const Problem& problem, const Topology& topology,
                                               std::optional<Grid> grid, const Machine& machine) {
  std::vector<Decomposition> all = decompositions(problem, topology.ranks(), grid);
  for (std::size_t i = 0, count = all.size(); i < count; ++i) {
    if (may_copy_between_peers(all[i], topology))
      all.emplace_back(Decomposition(all[i])).copies_between_peers = true;
  }
  const auto share_of = [&](const Decomposition& each) {
    return static_cast<double>(largest_share(problem, each));
  };
  const double most_even = share_of(std::ranges::min(all, {}, share_of));
  const bool has_boxes = !problem.input_boxes.empty() || !problem.output_boxes.empty();
  CallModel model(problem, topology, machine);
  for (Decomposition& each : all) {
    // The caller works on the boxes too, so leaving most GPUs idle costs more than the transform shows.
    const double imbalance = share_of(each) / most_even;
    const double factor = imbalance > 2 && !has_boxes ? imbalance : 1;
    // As floats, sums that differ only in their order tie, and the conventional one stays first.
    each.seconds = static_cast<float>(factor * model.predict(each, Mode::fast).seconds());
  }
  std::ranges::stable_sort(all, {}, &Decomposition::seconds);
  return all;
}

double added_seconds(const Problem& problem, int ranks, const Candidate& candidate, const Machine& machine) {
  const Transform& transform = problem.transform;
  const double bytes =
      static_cast<double>(product(output_shape(transform)) * bytes_of(output_element(transform))) / ranks;
  const double copy = copy_seconds(bytes, machine);
  const auto pieces = static_cast<double>(candidate.divisor);
  if (candidate.mode == Mode::fast)
    return ((candidate.divisor == 1 ? 0 : 0.5 - 1 / pieces) + (candidate.keeps_overflow ? 0 : 1)) * copy;
  const double for_pieces = pieces * (kSecondsPerPiece + turn_seconds(machine));
  // Rounds hide their two copies behind the link, in place of the passes, which take about as long. So they
  // add those copies whether the link or the device sets the pace.
  if (candidate.mode == Mode::lean) return 2 * copy + for_pieces;
  // A streamed box makes two round trips, each of which goes both ways at once. The first takes all modes.
  const double input =
      static_cast<double>(product(problem.input_shape()) * bytes_of(transform.element)) / ranks;
  return (std::max(input, bytes) + bytes) * machine.ranks_on_device / machine.rates.host_link + for_pieces;
}

}  // namespace weft
