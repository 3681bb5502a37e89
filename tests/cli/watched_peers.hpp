#pragma once

#include <gtest/gtest.h>

#include <chrono>
#include <filesystem>
#include <map>
#include <thread>

#include "tests/dist/host_peers.hpp"
#include "tests/io/sample_files.hpp"
#include "tests/support/forwarding_driver.hpp"

namespace weft {

/// A CPU with peer access, which fails the test if a rank frees memory that another still has mapped. Under
/// CUDA that is undefined. Each mapping is a file in a folder that the ranks share, and is slow to end.
class WatchedPeers final : public ForwardingDriver {
 public:
  WatchedPeers(std::shared_ptr<Driver> peers, std::filesystem::path folder, int rank)
      : ForwardingDriver(*peers), peers_(std::move(peers)), folder_(std::move(folder)), rank_(rank) {}

  std::unique_ptr<Buffer> allocate(Bytes bytes) override {
    std::unique_ptr<Buffer> buffer = peers_->allocate(bytes);
    void* handle = buffer->address().handle;
    return std::make_unique<Watched>(std::move(buffer), [this, handle] {
      const auto shared = shared_.extract(handle);
      if (shared && std::filesystem::exists(shared.mapped())) {
        EXPECT_EQ(names_in(shared.mapped()), std::vector<std::string>()) << "These ranks have it mapped.";
      }
    });
  }

  // Memory that is shared as a file may be freed at any time, so there would be nothing to watch.
  std::unique_ptr<Buffer> allocate_as_file(Bytes /*bytes*/) override { throw DeviceError("No files."); }

  MemoryTicket share(Address buffer) override {
    const MemoryTicket ticket = ForwardingDriver::share(buffer);
    std::filesystem::create_directory(shared_[buffer.handle] = folder_for(ticket));
    return ticket;
  }

  std::unique_ptr<Buffer> map(const MemoryTicket& ticket) override {
    const std::filesystem::path mark = folder_for(ticket) / std::to_string(rank_);
    write_text(mark, "");
    return std::make_unique<Watched>(ForwardingDriver::map(ticket), [mark, rank = rank_] {
      std::this_thread::sleep_for(rank * std::chrono::milliseconds(10));
      std::filesystem::remove(mark);
    });
  }

 private:
  struct Watched final : Buffer {
    Watched(std::unique_ptr<Buffer> watched, std::function<void()> work)
        : buffer(std::move(watched)), at_the_end(std::move(work)) {}
    ~Watched() override { at_the_end(); }
    [[nodiscard]] Address address() const override { return buffer->address(); }

    std::unique_ptr<Buffer> buffer;
    std::function<void()> at_the_end;
  };

  [[nodiscard]] std::filesystem::path folder_for(const MemoryTicket& ticket) const {
    const std::string_view bytes(reinterpret_cast<const char*>(ticket.handle.data()), ticket.handle.size());
    return folder_ / std::to_string(std::hash<std::string_view>()(bytes));
  }

  std::shared_ptr<Driver> peers_;
  std::filesystem::path folder_;
  int rank_;
  std::map<void*, std::filesystem::path> shared_;
};

}  // namespace weft
