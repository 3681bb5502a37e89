#pragma once

#include <mutex>
#include <weftfft/map.hpp>

#include "graph/local_graph.hpp"
#include "local/formula/values.hpp"

namespace weft {

/// What stands behind a Map or a Reduce. On several ranks, making it and its calls are collective.
class detail::PointwiseJob {
 public:
  /// A Map has no shells.
  PointwiseJob(const Device& device, const Space& space, std::string_view text, const ReduceOptions& options,
               bool reduces);

  template <class Owner>
  static PointwiseJob& of(const Owner& owner) {
    if (!owner.job_) throw UsageError("The map or reduction has been moved from.");
    return *owner.job_;
  }

  void apply(const std::vector<View>& views, Stream stream);
  /// `room` is for a caller whose results go into an array of its own.
  std::vector<double> reduce(const std::vector<View>& views, Stream stream, Index room = kMostShells);
  void set(std::string_view parameter, double value) { parameters_->set(parameter, value); }
  void synchronize(Timeout timeout) { job_->synchronize(timeout); }

  [[nodiscard]] const Statements& statements() const { return plan_.statements; }
  [[nodiscard]] CallAgreement* agreement() const { return ranks_->agreement(); }

 private:
  [[nodiscard]] Call checked_call(const std::vector<View>& views, const Parameters& parameters,
                                  Stream stream) const;
  [[nodiscard]] std::vector<double> own_totals(const Call& call);

  Device device_;
  std::unique_ptr<Ranks> ranks_;
  PointwisePlan plan_;
  std::unique_ptr<ParameterValues> parameters_;
  std::unique_ptr<LocalJob> job_;
  /// A reduction's parts on the host. The lock is held from the launch until they are read.
  std::unique_ptr<Buffer> parts_;
  std::mutex reducing_;
};

}  // namespace weft
