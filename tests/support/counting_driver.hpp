#pragma once

#include <algorithm>

#include "tests/support/forwarding_driver.hpp"

namespace weft {

/// Keeps the most device memory, and the most pinned memory, that was ever allocated through it at once.
class CountingDriver final : public ForwardingDriver {
 public:
  struct Count {
    Bytes now = 0;
    Bytes peak = 0;
  };

  using ForwardingDriver::ForwardingDriver;

  std::unique_ptr<Buffer> allocate(Bytes bytes) override {
    return std::make_unique<CountedBuffer>(ForwardingDriver::allocate(bytes), device, bytes);
  }
  std::unique_ptr<Buffer> allocate_pinned(Bytes bytes) override {
    return std::make_unique<CountedBuffer>(ForwardingDriver::allocate_pinned(bytes), pinned, bytes);
  }
  std::unique_ptr<Buffer> allocate_on_host(Bytes bytes) override {
    return std::make_unique<CountedBuffer>(ForwardingDriver::allocate_on_host(bytes), pinned, bytes);
  }
  std::unique_ptr<Buffer> allocate_as_file(Bytes bytes) override {
    return std::make_unique<CountedBuffer>(ForwardingDriver::allocate_as_file(bytes), device, bytes);
  }
  std::unique_ptr<Buffer> pin(std::span<std::byte> memory) override {
    pins.push_back(std::ssize(memory));
    return ForwardingDriver::pin(memory);
  }

  Count device;
  Count pinned;
  /// The sizes of the memory from elsewhere that was pinned, in order.
  std::vector<Bytes> pins;

 private:
  struct CountedBuffer final : Buffer {
    CountedBuffer(std::unique_ptr<Buffer> buffer, Count& tally, Bytes size)
        : real(std::move(buffer)), count(tally), bytes(size) {
      count.now += bytes;
      count.peak = std::max(count.peak, count.now);
    }
    ~CountedBuffer() override { count.now -= bytes; }
    [[nodiscard]] Address address() const override { return real->address(); }

    std::unique_ptr<Buffer> real;
    Count& count;
    Bytes bytes;
  };
};

}  // namespace weft
