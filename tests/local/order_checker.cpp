#include "tests/local/order_checker.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace weft {
namespace {

constexpr Bytes kWord = 4;

void merge(auto& clock, const auto& other) {
  for (const auto& [stream, steps] : other) clock[stream] = std::max(clock[stream], steps);
}

bool follows(const auto& now, const auto& earlier) {
  return std::ranges::all_of(earlier, [&](const auto& entry) {
    const auto found = now.find(entry.first);
    return found != now.end() && found->second >= entry.second;
  });
}

Address on_host(const std::byte* place) { return {nullptr, reinterpret_cast<std::intptr_t>(place)}; }

}  // namespace

class OrderChecker::Point final : public Event {
 public:
  explicit Point(OrderChecker& checker) : checker_(checker) {}

  void record(Stream stream) override { clock_ = checker_.clock_of(stream); }
  void hold(Stream stream) override {
    if (!checker_.ignores_holds_) merge(checker_.clock_of(stream), clock_);
  }
  bool reached() override {
    if (!checker_.ignores_holds_) wait();
    return true;
  }
  void wait() override { merge(checker_.host_, clock_); }
  [[nodiscard]] double seconds_since(const Event&) const override { return 0; }

 private:
  OrderChecker& checker_;
  Clock clock_;
};

class OrderChecker::Launcher final : public Kernel {
 public:
  explicit Launcher(OrderChecker& checker) : checker_(checker) {}

  void launch(Stream stream, Index, std::span<const KernelArgument> arguments) override {
    const Clock& now = checker_.step(stream);
    // A pass's third argument is its first line.
    if (const auto* line = std::get_if<Index>(&arguments[2]); line != nullptr && *line > 0) return;
    bool writes = false;
    for (const KernelArgument& argument : arguments) {
      if (!std::holds_alternative<Address>(argument)) continue;
      checker_.touch(now, std::get<Address>(argument), kWord, writes);
      if (std::exchange(writes, true)) return;
    }
  }

 private:
  OrderChecker& checker_;
};

OrderChecker::Clock& OrderChecker::clock_of(Stream stream) {
  Clock& clock = streams_[stream.handle()];
  merge(clock, host_);
  return clock;
}

const OrderChecker::Clock& OrderChecker::step(Stream stream) {
  Clock& clock = clock_of(stream);
  ++clock[stream.handle()];
  return clock;
}

void OrderChecker::touch(const Clock& now, Address start, Bytes bytes, bool writes) {
  auto& words = words_[start.handle];
  for (Bytes offset = start.offset; offset < start.offset + bytes; offset += kWord) {
    Word& word = words[offset];
    if (!follows(now, word.written) || (writes && !follows(now, word.read))) ++races_;
    merge(writes ? word.written : word.read, now);
  }
}

void OrderChecker::move_rows(Stream stream, const std::byte* host, Address device, const Rows& rows,
                             bool is_upload) {
  // CUDA and OpenCL both refuse rows that overlap.
  EXPECT_TRUE(rows.count <= 1 || std::min(rows.host_pitch, rows.device_pitch) >= rows.bytes);
  const Clock& now = step(stream);
  for (Index row = 0; row < rows.count; ++row) {
    touch(now, on_host(host + row * rows.host_pitch), rows.bytes, !is_upload);
    touch(now, device + row * rows.device_pitch, rows.bytes, is_upload);
  }
}

void OrderChecker::upload(Stream stream, Address to, const void* from, Bytes bytes) {
  move_rows(stream, static_cast<const std::byte*>(from), to, {1, bytes}, true);
}

void OrderChecker::download(Stream stream, void* to, Address from, Bytes bytes) {
  move_rows(stream, static_cast<const std::byte*>(to), from, {1, bytes}, false);
}

void OrderChecker::copy(Stream stream, Address to, Address from, Bytes bytes) {
  const Clock& now = step(stream);
  touch(now, from, bytes, false);
  touch(now, to, bytes, true);
}

void OrderChecker::upload_rows(Stream stream, Address to, const std::byte* from, const Rows& rows) {
  move_rows(stream, from, to, rows, true);
}

void OrderChecker::download_rows(Stream stream, std::byte* to, Address from, const Rows& rows) {
  move_rows(stream, to, from, rows, false);
}

void OrderChecker::finish(Stream stream) {
  ForwardingDriver::finish(stream);
  merge(host_, clock_of(stream));
}

std::unique_ptr<Event> OrderChecker::make_event(Timing) { return std::make_unique<Point>(*this); }

std::vector<std::unique_ptr<Kernel>> OrderChecker::load(const Binary&,
                                                        std::span<const KernelSource> kernels) {
  std::vector<std::unique_ptr<Kernel>> loaded(kernels.size());
  for (std::unique_ptr<Kernel>& kernel : loaded) kernel = std::make_unique<Launcher>(*this);
  return loaded;
}

void OrderChecker::host_writes(std::span<const std::byte> memory) {
  touch(host_, on_host(memory.data()), std::ssize(memory), true);
}

}  // namespace weft
