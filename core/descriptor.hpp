#pragma once

#include <unistd.h>

#include <cerrno>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace weft {

/// Owns an open file, pipe or socket.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (is_open()) close(number_);
  }

  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] bool is_open() const { return number_ >= 0; }

 private:
  int number_;
};

/// On false, errno has the cause. A signal handler may call it.
inline bool write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) text.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

/// The same for bytes from a place in a file on. A file that ends before them gives EIO.
inline bool read_all(int descriptor, std::span<std::byte> bytes, off_t place) {
  while (!bytes.empty()) {
    const ssize_t count = pread(descriptor, bytes.data(), bytes.size(), place);
    if (count == 0) errno = EIO;
    if (count <= 0 && errno != EINTR) return false;
    if (count < 0) continue;
    bytes = bytes.subspan(static_cast<std::size_t>(count));
    place += count;
  }
  return true;
}

inline std::string system_message(int error = errno) { return std::generic_category().message(error); }

}  // namespace weft
