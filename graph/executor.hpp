#pragma once

#include <map>
#include <memory>
#include <vector>

#include "graph/graph.hpp"
#include "local/runner.hpp"

namespace weft {

/// Carries out the tasks that involve other ranks. A graph for one device has none, so it needs no MPI.
class TransportBackend {
 public:
  virtual ~TransportBackend() = default;

  /// Where each of an exchange's sends is stored, in bytes from the start of the send buffer.
  [[nodiscard]] virtual std::vector<Bytes> places(std::size_t exchange) const = 0;
  /// The task is one of an exchange. An early one belongs to the field after the present one.
  virtual void run(const Task& task, const Store& from, const Store& to, Stream stream, bool is_early) = 0;
  /// After the last task of each field.
  virtual void end_call(Stream stream) = 0;
};

inline constexpr std::string_view kClosed =
    "The plan, filter or halo has been closed, and takes no more calls.";

/// The kernels of a graph's passes and copies.
KernelTexts kernels_of(const Device& device, const Graph& graph);

/// Queues a graph's tasks. Its arguments must outlive it.
class Executor {
 public:
  /// Uploads the tables of the copies and exchanges.
  Executor(const Device& device, const Graph& graph, const Runner& runner,
           TransportBackend* transport = nullptr);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  /// Waits for the last call, whose kernels use what is freed here.
  ~Executor() { runner_.settle(); }

  /// With host arrays it returns when they are written. Each stretch is an NVTX range for profilers.
  /// `marks` is empty, or has a timing event for the start and for the end of each stretch.
  void run(const Call& call, std::span<const std::unique_ptr<Event>> marks = {}) const;

 private:
  void assign_events(Direction direction);
  [[nodiscard]] Stream stream_of(Lane lane, const Call& call) const;
  [[nodiscard]] Store store_at(Place place, const Call& call) const;
  void run(const Task& task, const Call& call, bool is_early) const;
  /// Queues some of one field's tasks.
  void run(const Call& call, Interval tasks, bool is_early,
           std::span<const std::unique_ptr<Event>> marks) const;
  void copy_rows(const Task& task, const BoxCopies& copies, const Call& call) const;
  /// For host arrays, waits until all lanes are idle.
  void drain(const Call& call) const;

  Driver& driver_;
  const Graph& graph_;
  const Runner& runner_;
  TransportBackend* transport_;
  std::array<std::vector<std::span<const Task>>, 2> stretches_;
  /// For device arrays: one for each of the graph's copies.
  std::vector<BoxCopy> copy_kernels_;
  /// By exchange: the places of its segments, for a pass that stores them into peers.
  std::map<std::size_t, std::unique_ptr<Buffer>> place_tables_;
  /// For host arrays.
  std::unique_ptr<SideStream> upload_;
  std::unique_ptr<SideStream> download_;
  std::vector<std::unique_ptr<Event>> events_;
  /// For each task of each call, the event that marks its end. It is null where no other lane waits.
  std::array<std::vector<Event*>, 2> ends_;
};

}  // namespace weft
