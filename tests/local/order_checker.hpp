#pragma once

#include <map>
#include <unordered_map>

#include "tests/support/forwarding_driver.hpp"

namespace weft {

/// Runs no copy and no kernel, and counts the pairs of them that touch the same memory, one at least writing,
/// with no event or wait that orders them. A CPU mostly runs such pairs in order by chance, and a GPU does
/// not. A kernel counts as touching the first word of its source and of its target, unless it starts at
/// a later line.
class OrderChecker final : public ForwardingDriver {
 public:
  using ForwardingDriver::ForwardingDriver;

  void upload(Stream stream, Address to, const void* from, Bytes bytes) override;
  void download(Stream stream, void* to, Address from, Bytes bytes) override;
  void copy(Stream stream, Address to, Address from, Bytes bytes) override;
  void upload_rows(Stream stream, Address to, const std::byte* from, const Rows& rows) override;
  void download_rows(Stream stream, std::byte* to, Address from, const Rows& rows) override;
  void finish(Stream stream) override;
  std::unique_ptr<Event> make_event(Timing timing) override;
  [[nodiscard]] std::string compiler_identity() const override { return "none"; }
  Binary compile(std::span<const KernelSource>) override { return {}; }
  std::vector<std::unique_ptr<Kernel>> load(const Binary&, std::span<const KernelSource> kernels) override;

  /// What the host does to its own memory.
  void host_writes(std::span<const std::byte> memory);

  [[nodiscard]] Index races() const { return races_; }
  /// From now on, events hold no stream, nor a host that polls them.
  void ignore_holds() { ignores_holds_ = true; }

 private:
  /// For each stream, how many of its steps are known to be over.
  using Clock = std::map<const void*, Index>;

  struct Word {
    Clock written;
    Clock read;
  };

  class Point;
  class Launcher;

  /// Of a stream, which knows all that the host does when it is given work.
  Clock& clock_of(Stream stream);
  const Clock& step(Stream stream);
  void touch(const Clock& now, Address start, Bytes bytes, bool writes);
  void move_rows(Stream stream, const std::byte* host, Address device, const Rows& rows, bool is_upload);

  Clock host_;
  std::map<const void*, Clock> streams_;
  std::map<const void*, std::unordered_map<Bytes, Word>> words_;
  Index races_ = 0;
  bool ignores_holds_ = false;
};

}  // namespace weft
