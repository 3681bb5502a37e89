#include <cstdint>
#include <utility>
#include <weftfft/array.hpp>

#include "core/element.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"
#include "device/watch.hpp"

namespace weft {
namespace {

Bytes bytes_for_array(const Device& device, Element element, Index size) {
  if (size < 0) fail<UsageError>("An array cannot have {} elements.", size);
  const Bytes largest = limits_of(device).largest_allocation;
  if (size > largest / bytes_of(element)) {
    fail<MemoryError>("An array of {} {} elements exceeds the largest allocation of {}, which is {}.", size,
                      name_of(element), device.info().name, format_bytes(largest));
  }
  return size * bytes_of(element);
}

// The part of an array that a host copy of so many bytes covers.
View part_for_copy(const View& array, Index first, Bytes bytes) {
  if (bytes % bytes_of(array.element()) != 0) {
    fail<UsageError>("{} bytes are no whole number of {} elements.", bytes, name_of(array.element()));
  }
  return array.part(first, bytes / bytes_of(array.element()));
}

// A copy of pageable memory blocks until its turn, where no fault of another rank would be noticed.
void prepare_copy(Driver& driver, Stream stream) {
  driver.check_stream(stream);
  if (is_watched()) driver.finish(stream);
}

}  // namespace

View View::part(Index first, Index size) const {
  if (first < 0 || size < 0 || first > size_ || size > size_ - first) {
    fail<UsageError>("{} elements from element {} on do not lie within an array of {}.", size, first, size_);
  }
  return {backend_, handle_, offset_ + first * bytes_of(element_), element_, size, writable_};
}

View View::as(Element element) const {
  // A `cl_mem` starts at an address that suits every element.
  const auto base = backend_ == Backend::opencl ? 0 : reinterpret_cast<std::intptr_t>(handle_);
  if ((base + offset_) % bytes_of(element) != 0) {
    fail<UsageError>("A view of {} elements must start at a multiple of {} bytes.", name_of(element),
                     bytes_of(element));
  }
  return {backend_, handle_, offset_, element, size_ * bytes_of(element_) / bytes_of(element), writable_};
}

struct AnyArray::State {
  Device device;
  Element element;
  Index size;
  std::unique_ptr<Buffer> buffer;

  static const State& of(const AnyArray& array) {
    if (!array.state_) fail<UsageError>("The array has been moved from.");
    return *array.state_;
  }
};

AnyArray::AnyArray(const Device& device, Element element, Index size)
    : state_(std::make_unique<State>(State{
          device, element, size, driver_of(device).allocate(bytes_for_array(device, element, size))})) {}

AnyArray::AnyArray(AnyArray&& other) noexcept = default;
AnyArray& AnyArray::operator=(AnyArray&& other) noexcept = default;
AnyArray::~AnyArray() = default;

Element AnyArray::element() const { return State::of(*this).element; }
Index AnyArray::size() const { return State::of(*this).size; }

View AnyArray::view() {
  View whole = std::as_const(*this).view();
  whole.writable_ = true;
  return whole;
}

View AnyArray::view() const {
  const State& state = State::of(*this);
  const Address start = state.buffer->address();
  return {state.device.info().backend, start.handle, start.offset, state.element, state.size, false};
}

void AnyArray::upload_bytes(std::span<const std::byte> bytes, Index first, Stream stream) {
  const View target = part_for_copy(view(), first, std::ssize(bytes));
  Driver& driver = driver_of(state_->device);
  prepare_copy(driver, stream);
  driver.upload(stream, address_of(target), bytes.data(), std::ssize(bytes));
  driver.finish(stream);
}

void AnyArray::download_bytes(std::span<std::byte> bytes, Index first, Stream stream) const {
  const View source = part_for_copy(view(), first, std::ssize(bytes));
  Driver& driver = driver_of(state_->device);
  prepare_copy(driver, stream);
  driver.download(stream, bytes.data(), address_of(source), std::ssize(bytes));
  driver.finish(stream);
}

}  // namespace weft
