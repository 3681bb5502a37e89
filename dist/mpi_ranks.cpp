#include "dist/mpi_ranks.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "dist/tuning.hpp"
#include "graph/space.hpp"
#include "transpose/agreement.hpp"

namespace weft {
namespace {

class DistributedJob final : public Runnable {
 public:
  explicit DistributedJob(detail::JobHandle job) : job_(std::move(job)) {}

  [[nodiscard]] const Graph& graph() const override { return job_->graph(); }
  [[nodiscard]] std::string report() const override { return job_->report(); }
  void call_with(Direction direction, const std::function<Call()>& check) override {
    job_->call_with(direction, check);
  }
  void synchronize(Timeout timeout) override { job_->synchronize(timeout); }
  void close() override { job_->close(); }
  [[nodiscard]] CallAgreement* agreement() override { return &job_->agreement(); }

 private:
  detail::JobHandle job_;
};

// A space's own has no communicator, and serves only to be joined.
class MpiRanks final : public Ranks {
 public:
  explicit MpiRanks(std::shared_ptr<CallOrder> order, Communicator world = {})
      : order_(std::move(order)), world_(std::move(world)) {}

  [[nodiscard]] std::unique_ptr<Ranks> join() const override {
    return std::make_unique<MpiRanks>(order_, order_->begin_making());
  }
  void together(const Work& work) const override { weft::together(world_, work); }
  void require_same(const std::string& mine, std::string_view what) const override {
    weft::require_same(world_, mine, what);
  }

  void accept_calls(const std::string& title) override { agreement_.emplace(order_, world_, title); }
  void call(std::string_view name, std::string_view parameters, const Work& check,
            const Work& work) override {
    agreement_.value().run({name, parameters}, check, work);
  }
  [[nodiscard]] CallAgreement* agreement() override { return &agreement_.value(); }

  // MPI does not promise that a reduction gives all ranks the same bits.
  void combine(std::vector<double>& values, const Fold& fold) const override {
    const std::size_t count = values.size();
    std::vector<double> all(world_.rank() == 0 ? count * world_.size() : 0);
    check_mpi(MPI_Gather(values.data(), static_cast<int>(count), MPI_DOUBLE, all.data(),
                         static_cast<int>(count), MPI_DOUBLE, 0, world_.handle()),
              "MPI_Gather");
    for (std::size_t first = count; first < all.size(); first += count)
      fold(values, std::span(all).subspan(first, count));
    world_.broadcast(std::as_writable_bytes(std::span(values)), 0);
  }

  [[nodiscard]] std::unique_ptr<Runnable> start_halo(const Device& device, const HaloDesign& design,
                                                     const Box& box,
                                                     const HaloOptions& options) const override {
    Request request{.problem = {.transform = checked({design.shape, {Kind::none}, design.element}),
                                .placement = Placement::in_place,
                                .is_redistribution = true,
                                .halo = design},
                    .terms = terms_of(options),
                    .transport = options.transport};
    require_same(fmt::format("{}, {}", describe(design), summary_of(request)), "halo and options");
    request.problem.input_boxes = request.problem.output_boxes =
        gather_boxes(world_, box, design.shape, Coverage::tiling, "space's");
    return runnable_of(start_job(device, order_, world_, request));
  }

 private:
  std::shared_ptr<CallOrder> order_;
  Communicator world_;
  std::optional<CallAgreement> agreement_;
};

}  // namespace

std::unique_ptr<Runnable> runnable_of(detail::JobHandle job) {
  return std::make_unique<DistributedJob>(std::move(job));
}

Space space_among(const std::shared_ptr<CallOrder>& order, const Domain& domain) {
  detail::SpaceState state{domain};
  if (order) state.ranks = std::make_shared<const MpiRanks>(order);
  return state.wrap();
}

Space space_over(MPI_Comm comm, const Shape& shape, Element element, const Box& box) {
  const Communicator world = begin_making(comm);
  together(world, [&] { checked({shape, {Kind::none}, element}); });
  require_same(world, fmt::format("{} of {}", format_shape(shape), name_of(element)), "array");
  gather_boxes(world, box, shape, Coverage::tiling, "space's");
  return space_among(CallOrder::of(comm), {shape, box, element});
}

}  // namespace weft
