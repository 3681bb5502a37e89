#pragma once

#include "device/device_state.hpp"

namespace weft {

/// Passes every call on to a real driver. Tests override the few that they want to watch or spoil.
class ForwardingDriver : public Driver, public PeerAccess {
 public:
  explicit ForwardingDriver(Driver& real) : real_(real) {}

  [[nodiscard]] const DeviceInfo& info() const override { return real_.info(); }
  [[nodiscard]] Limits limits() const override { return real_.limits(); }
  [[nodiscard]] std::string identity() const override { return real_.identity(); }
  [[nodiscard]] Bytes free_memory() const override { return real_.free_memory(); }
  [[nodiscard]] Stream own_stream() const override { return real_.own_stream(); }
  void check_stream(Stream stream) const override { real_.check_stream(stream); }
  [[nodiscard]] bool is_capturing(Stream stream) const override { return real_.is_capturing(stream); }
  [[nodiscard]] Region locate(Address address, Bytes bytes) const override {
    return real_.locate(address, bytes);
  }
  [[nodiscard]] bool has_pointers() const override { return real_.has_pointers(); }
  [[nodiscard]] std::byte* pointer(Address address) const override { return real_.pointer(address); }
  void while_current(const std::function<void()>& work) const override { real_.while_current(work); }
  void stay_current() const override { real_.stay_current(); }
  std::unique_ptr<Buffer> allocate(Bytes bytes) override { return real_.allocate(bytes); }
  std::unique_ptr<Buffer> allocate_pinned(Bytes bytes) override { return real_.allocate_pinned(bytes); }
  std::unique_ptr<Buffer> allocate_on_host(Bytes bytes) override { return real_.allocate_on_host(bytes); }
  void upload(Stream stream, Address to, const void* from, Bytes bytes) override {
    real_.upload(stream, to, from, bytes);
  }
  void download(Stream stream, void* to, Address from, Bytes bytes) override {
    real_.download(stream, to, from, bytes);
  }
  std::unique_ptr<Buffer> pin(std::span<std::byte> memory) override { return real_.pin(memory); }
  /// One row is a plain copy, as in the back ends.
  void upload_rows(Stream stream, Address to, const std::byte* from, const Rows& rows) override {
    rows.count == 1 ? upload(stream, to, from, rows.bytes) : real_.upload_rows(stream, to, from, rows);
  }
  void download_rows(Stream stream, std::byte* to, Address from, const Rows& rows) override {
    rows.count == 1 ? download(stream, to, from, rows.bytes) : real_.download_rows(stream, to, from, rows);
  }
  void copy(Stream stream, Address to, Address from, Bytes bytes) override {
    real_.copy(stream, to, from, bytes);
  }
  void copy_rows(Stream stream, Pitched to, Pitched from, Index count, Bytes bytes) override {
    real_.copy_rows(stream, to, from, count, bytes);
  }
  void finish(Stream stream) override { real_.finish(stream); }
  std::unique_ptr<Event> make_event(Timing timing) override { return real_.make_event(timing); }
  std::unique_ptr<SideStream> make_side_stream() override { return real_.make_side_stream(); }
  PeerAccess* peer_access() override { return real_.peer_access() != nullptr ? this : nullptr; }
  [[nodiscard]] std::string compiler_identity() const override { return real_.compiler_identity(); }
  [[nodiscard]] bool prefers_one_program() const override { return real_.prefers_one_program(); }
  Binary compile(std::span<const KernelSource> kernels) override { return real_.compile(kernels); }
  std::vector<std::unique_ptr<Kernel>> load(const Binary& binary,
                                            std::span<const KernelSource> kernels) override {
    return real_.load(binary, kernels);
  }

  std::unique_ptr<Buffer> allocate_as_file(Bytes bytes) override { return peers().allocate_as_file(bytes); }
  MemoryTicket share(Address buffer) override { return peers().share(buffer); }
  std::unique_ptr<Buffer> map(const MemoryTicket& ticket) override { return peers().map(ticket); }
  [[nodiscard]] Bytes distance(Address from, Address to) const override { return peers().distance(from, to); }
  void raise(Stream stream, std::span<const Address> flags, std::uint32_t value) override {
    peers().raise(stream, flags, value);
  }
  void await(Stream stream, std::span<const Address> flags, std::uint32_t value) override {
    peers().await(stream, flags, value);
  }

 private:
  [[nodiscard]] PeerAccess& peers() const { return *real_.peer_access(); }

  Driver& real_;
};

inline Device device_on(const std::shared_ptr<Driver>& driver) {
  return detail::DeviceState{driver, driver->limits()}.wrap();
}

}  // namespace weft
