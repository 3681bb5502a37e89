#include "local/call.hpp"

#include <cstdint>

#include "core/element.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"

namespace weft {
namespace {

struct Argument {
  const View& view;
  const Operand& operand;
  std::string_view name;
  bool is_written;
};

// The region of the `bytes` that the call uses.
Region check_argument(const Driver& driver, const Signature& signature, const Argument& argument,
                      Bytes bytes) {
  const auto& [view, operand, name, is_written] = argument;
  if (view.element() != operand.form.element) {
    fail<UsageError>("The {} array holds {}, and the plan needs {}.", name, name_of(view.element()),
                     name_of(operand.form.element));
  }
  if (view.size() < operand.end) {
    fail<UsageError>("The {} array has {} elements, and the plan needs {}.", name, view.size(), operand.end);
  }
  if (bytes == 0) return {};
  const bool on_host = signature.residence == Residence::host;
  if (on_host && view.backend()) {
    fail<UsageError>("The {} array is {} memory, and the plan is for host arrays.", name,
                     name_of(*view.backend()));
  }
  if (!on_host && view.backend() != driver.info().backend) {
    fail<UsageError>("The {} array is {} memory, and the plan runs on {}.{}", name,
                     view.backend() ? name_of(*view.backend()) : "host", name_of(driver.info().backend),
                     view.backend() ? "" : " For host arrays, plan with Residence::host.");
  }
  if (is_written && !view.writable())
    fail<UsageError>("The {} array is read-only, and this call writes to it.", name);

  if (on_host) {
    if (view.handle() == nullptr) fail<UsageError>("The {} array's pointer is null.", name);
    return {nullptr, reinterpret_cast<std::intptr_t>(view.handle()) + view.offset_bytes()};
  }
  const Region region = driver.locate(address_of(view), bytes);
  const Bytes alignment =
      bytes_of(signature.needs_complex_alignment ? complex_of(view.element()) : view.element());
  if (region.start % alignment != 0)
    fail<UsageError>("The {} array must start at a multiple of {} bytes.", name, alignment);
  return region;
}

void check_capacity(const Signature& signature, Bytes there) {
  if (there < signature.capacity()) {
    fail<UsageError>("In place, the array needs the plan's capacity of {} bytes, and it has {}.",
                     signature.capacity(), there);
  }
}

Bytes bytes_in(const View& view) { return view.size() * bytes_of(view.element()); }

Bytes first_byte(const Operand& operand) { return operand.first * bytes_of(operand.form.element); }

// A view of which no byte is used goes unchecked, so its handle may be anything, and must reach no driver.
Address address_used(const View& view, Bytes bytes) { return bytes == 0 ? Address{} : address_of(view); }

}  // namespace

KernelArgument real_argument(long double value, Element element) {
  if (is_double(element)) return static_cast<double>(value);
  return static_cast<float>(value);
}

Call check_call(const Driver& driver, const Signature& signature, Direction direction, const View& source,
                const View& target, Stream stream) {
  driver.check_stream(stream);
  const bool forward = direction == Direction::forward;
  const bool in_place = signature.placement == Placement::in_place;
  const Argument from{source, signature.source(direction), forward ? "input" : "output",
                      signature.placement == Placement::overwrite_input};
  const Argument to{target, signature.target(direction), forward ? "output" : "input", true};
  if (in_place) check_capacity(signature, std::max(bytes_in(source), bytes_in(target)));
  const Bytes source_bytes = in_place ? signature.capacity() : from.operand.bytes();
  const Bytes target_bytes = in_place ? signature.capacity() : to.operand.bytes();
  const Region a = check_argument(driver, signature, from, source_bytes);
  const Region b = check_argument(driver, signature, to, target_bytes);

  if (in_place && (a.allocation != b.allocation || a.start != b.start)) {
    fail<UsageError>("The plan works in place, and the input and output arrays start at different places.");
  }
  const Bytes a_unused = first_byte(from.operand);
  const Bytes b_unused = first_byte(to.operand);
  if (!in_place && overlap({a.allocation, a.start + a_unused}, from.operand.bytes() - a_unused,
                           {b.allocation, b.start + b_unused}, to.operand.bytes() - b_unused)) {
    fail<UsageError>(
        "The input and output arrays overlap. Use separate arrays, or plan with Placement::in_place.");
  }
  return {direction, address_used(source, source_bytes), address_used(target, target_bytes), stream};
}

Call check_call(const Driver& driver, const Signature& signature, Direction direction, const View& data,
                Stream stream) {
  if (signature.placement != Placement::in_place) {
    fail<UsageError>("The plan is {}, so a call takes two arrays.", name_of(signature.placement));
  }
  if (data.element() != signature.input.form.element && data.element() != signature.output.form.element) {
    fail<UsageError>("The array holds {}, and the plan needs {}.", name_of(data.element()),
                     name_of(signature.source(direction).form.element));
  }
  check_capacity(signature, bytes_in(data));
  const View used = data.part(0, signature.capacity() / bytes_of(data.element()));
  return check_call(driver, signature, direction, used.as(signature.source(direction).form.element),
                    used.as(signature.target(direction).form.element), stream);
}

Region check_read_array(const Driver& driver, const View& view, const Form& form, std::string_view name) {
  const Operand operand = operand_of(form, {}, name);
  return check_argument(driver, {}, {view, operand, name, false}, operand.bytes());
}

}  // namespace weft
