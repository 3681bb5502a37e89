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
  std::unique_ptr<PinnedBuffer> allocate_pinned(Bytes bytes) override {
    return std::make_unique<CountedPinned>(ForwardingDriver::allocate_pinned(bytes), pinned, bytes);
  }
  std::unique_ptr<Buffer> allocate_on_host(Bytes bytes) override {
    return std::make_unique<CountedBuffer>(ForwardingDriver::allocate_on_host(bytes), pinned, bytes);
  }

  Count device;
  Count pinned;

 private:
  template <class Base>
  struct Counted : Base {
    Counted(std::unique_ptr<Base> buffer, Count& tally, Bytes size)
        : real(std::move(buffer)), count(tally), bytes(size) {
      count.now += bytes;
      count.peak = std::max(count.peak, count.now);
    }
    ~Counted() override { count.now -= bytes; }

    std::unique_ptr<Base> real;
    Count& count;
    Bytes bytes;
  };
  struct CountedBuffer final : Counted<Buffer> {
    using Counted::Counted;
    [[nodiscard]] Address address() const override { return real->address(); }
  };
  struct CountedPinned final : Counted<PinnedBuffer> {
    using Counted::Counted;
    [[nodiscard]] std::byte* data() const override { return real->data(); }
  };
};

}  // namespace weft
