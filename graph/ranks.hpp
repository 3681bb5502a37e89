#pragma once

#include <functional>
#include <memory>
#include <weftfft/halo.hpp>

#include "graph/budget.hpp"
#include "graph/halo_exchange.hpp"
#include "local/call.hpp"

// What the classes on a Space need of other ranks. These classes are for one device, and dist/ derives from
// them.
namespace weft {

class CallAgreement;

/// A graph that is ready to run.
class Runnable {
 public:
  virtual ~Runnable() = default;
  [[nodiscard]] virtual const Graph& graph() const = 0;
  [[nodiscard]] virtual std::string report() const = 0;
  /// `check` gives the call, or throws.
  virtual void call_with(Direction direction, const std::function<Call()>& check) = 0;
  virtual void synchronize(Timeout timeout) = 0;
  virtual void close() = 0;
  /// For the Python package, which has checks of its own. Null on one device.
  [[nodiscard]] virtual CallAgreement* agreement() { return nullptr; }
};

/// One object's view of its ranks. All of it is collective, as the functions of the same names in transpose/
/// are.
class Ranks {
 public:
  using Work = std::function<void()>;
  using Fold = std::function<void(std::vector<double>& totals, std::span<const double> next)>;

  virtual ~Ranks() = default;
  /// The first step in making another object on the same ranks.
  [[nodiscard]] virtual std::unique_ptr<Ranks> join() const { return std::make_unique<Ranks>(); }
  virtual void together(const Work& work) const { work(); }
  virtual void require_same(const std::string& /*mine*/, std::string_view /*what*/) const {}

  /// Before the first call.
  virtual void accept_calls(const std::string& /*title*/) {}
  /// As CallAgreement::run().
  virtual void call(std::string_view name, std::string_view parameters, const Work& check, const Work& work);
  /// Folds the ranks' values in their order, and gives all of them the result.
  virtual void combine(std::vector<double>& /*values*/, const Fold& /*fold*/) const {}
  [[nodiscard]] virtual CallAgreement* agreement() { return nullptr; }

  [[nodiscard]] virtual std::unique_ptr<Runnable> start_halo(const Device& device, const HaloDesign& design,
                                                             const Box& box,
                                                             const HaloOptions& options) const;
};

MemoryTerms terms_of(const HaloOptions& options);

}  // namespace weft
