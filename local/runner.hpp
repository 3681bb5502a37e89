#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>
#include <weftfft/workspace.hpp>

#include "device/box_copy.hpp"
#include "device/programs.hpp"
#include "local/call.hpp"
#include "local/planner/resources.hpp"

namespace weft {

/// The generated kernels of a plan.
struct KernelTexts {
  /// Each text stands here once, though several passes may run it.
  std::vector<Program> programs;
  /// For each pass, its kernels' names. Two fused passes name the same.
  std::vector<std::vector<std::string>> of_pass;
  std::string pointwise{};
};

/// `others` are compiled along with them.
KernelTexts generate_kernels(const Device& device, const Resources& resources,
                             std::span<const KernelSource> others = {});

/// Allocates a plan's resources, and launches its passes. Their list must outlive the runner.
class Runner {
 public:
  Runner(const Device& device, const Resources& resources, const KernelTexts& texts,
         std::span<const Binary> binaries, std::optional<Workspace> workspace = {},
         Sharing sharing = Sharing::by_handles);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  /// Waits for the last call, whose kernels use what is freed here.
  ~Runner() { settle(); }

  [[nodiscard]] Address address(BufferId buffer_id, const Call& call = {}) const;
  /// The same with the overflow buffer, where the target array has one.
  [[nodiscard]] Store store(BufferId buffer_id, const Call& call) const;
  /// Its kernel must be among those that were generated.
  [[nodiscard]] BoxCopy box_copy(const CopyKind& kind, const std::vector<BoxPiece>& pieces) const;

  /// Where the buffers of a launch are.
  struct Operands {
    Address from;
    Address to;
    /// The table of a pass that stores to scattered segments.
    Address offsets{};
  };
  void run(const Launch& launch, const Operands& operands, const Call& call) const;
  /// Launches the pointwise kernel. A reduction leaves its parts in the workspace.
  void evaluate(const Call& call) const;

  /// Queues a call's work after the call before, which may be using the workspace on another stream.
  /// Threads take turns, and run() is for use within it. In a CUDA graph, that order is the caller's
  /// business.
  void call(Stream stream, const std::function<void()>& queue_work) const;
  void synchronize(Timeout timeout) const;
  /// Whether the last call has ended. Throws after a fault.
  [[nodiscard]] bool is_done() const { return last_call_->reached(); }
  /// Whether the device has finished with the plan's memory, or has failed.
  [[nodiscard]] bool is_idle() const noexcept;
  /// Waits until it has.
  void settle() const noexcept;

 private:
  struct Launcher {
    Kernel* kernel;
    std::vector<Address> tables;
  };

  void allocate_buffers(Sharing sharing);
  void add_arguments(std::size_t pass, std::size_t kernel, const Operands& operands, Interval lines,
                     const Call& call, const Shape& origin = {}) const;
  void add_response_arguments(const Response& response, const Shape& origin, const Call& call) const;

  Device device_;
  const Resources& resources_;
  std::map<std::string, std::unique_ptr<Kernel>> kernels_;
  std::vector<std::unique_ptr<Buffer>> tables_;
  /// The plan's buffers lie in the caller's workspace, or else in ones of their own.
  std::optional<Workspace> shared_;
  std::vector<std::unique_ptr<Buffer>> own_;
  std::array<Address, 2> workspace_;
  Address scratch_;
  Address host_overflow_;
  /// For host arrays, which no kernel touches.
  std::vector<std::byte> pageable_overflow_;
  mutable std::vector<std::byte> host_workspace_;
  std::unique_ptr<Buffer> counters_;
  std::vector<std::vector<Launcher>> launchers_;
  Kernel* pointwise_ = nullptr;
  std::unique_ptr<Event> last_call_;
  /// With a shared workspace, that one's lock serves instead.
  mutable std::mutex queueing_;
  /// Of the next launch. It is kept so that calls need not allocate.
  mutable std::vector<KernelArgument> arguments_;
};

}  // namespace weft
