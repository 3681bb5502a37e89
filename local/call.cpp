#include "local/call.hpp"

#include <cstdint>

#include "core/element.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"

namespace weft {
namespace {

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

void refuse_capture(const Driver& driver, Stream stream, std::string_view why) {
  if (driver.is_capturing(stream))
    fail<UsageError>("This call cannot be captured in a CUDA graph, since {}.", why);
}

Region check_array(const Driver& driver, const View& view, const ArrayUse& use) {
  const std::string_view name = use.name;
  if (view.element() != use.element)
    fail<UsageError>("The {} holds {}, and the call needs {}.", name, name_of(view.element()),
                     name_of(use.element));
  if (view.size() < use.size)
    fail<UsageError>("The {} has {} elements, and the call needs {}.", name, view.size(), use.size);
  if (use.bytes == 0) return {};
  const bool on_host = use.residence == Residence::host;
  if (on_host && view.backend())
    fail<UsageError>("The {} is {} memory, and the plan is for host arrays.", name, name_of(*view.backend()));
  if (!on_host && view.backend() != driver.info().backend) {
    fail<UsageError>("The {} is {} memory, and the call runs on {}.{}", name,
                     view.backend() ? name_of(*view.backend()) : "host", name_of(driver.info().backend),
                     view.backend() || !use.residence ? "" : " For host arrays, plan with Residence::host.");
  }
  if (use.is_written && !view.writable())
    fail<UsageError>("The {} is read-only, and this call writes to it.", name);

  if (on_host) {
    if (view.handle() == nullptr) fail<UsageError>("The {}'s pointer is null.", name);
    return {nullptr, reinterpret_cast<std::intptr_t>(view.handle()) + view.offset_bytes()};
  }
  const Region region = driver.locate(address_of(view), use.bytes);
  if (region.start % bytes_of(use.alignment) != 0)
    fail<UsageError>("The {} must start at a multiple of {} bytes.", name, bytes_of(use.alignment));
  return region;
}

Call check_call(const Driver& driver, const Signature& signature, Direction direction, const View& source,
                const View& target, Stream stream) {
  driver.check_stream(stream);
  if (signature.residence == Residence::host) refuse_capture(driver, stream, "it waits for its host arrays");
  const bool forward = direction == Direction::forward;
  const bool in_place = signature.placement == Placement::in_place;
  const Operand& from = signature.source(direction);
  const Operand& to = signature.target(direction);
  if (in_place) check_capacity(signature, std::max(bytes_in(source), bytes_in(target)));
  const Bytes source_bytes = in_place ? signature.capacity() : from.bytes();
  const Bytes target_bytes = in_place ? signature.capacity() : to.bytes();
  const auto check = [&](const View& view, const Operand& operand, bool is_input, Bytes bytes,
                         bool is_written) {
    const Element element = operand.form.element;
    return check_array(
        driver, view,
        {is_input ? "input array" : "output array", element, operand.end, bytes, is_written,
         signature.needs_complex_alignment ? complex_of(element) : element, signature.residence});
  };
  const Region a =
      check(source, from, forward, source_bytes, signature.placement == Placement::overwrite_input);
  const Region b = check(target, to, !forward, target_bytes, true);

  if (in_place && (a.allocation != b.allocation || a.start != b.start)) {
    fail<UsageError>("The plan works in place, and the input and output arrays start at different places.");
  }
  const Bytes a_unused = first_byte(from);
  const Bytes b_unused = first_byte(to);
  if (!in_place && overlap({a.allocation, a.start + a_unused}, from.bytes() - a_unused,
                           {b.allocation, b.start + b_unused}, to.bytes() - b_unused)) {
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
    fail<UsageError>("The array holds {}, and the call needs {}.", name_of(data.element()),
                     name_of(signature.source(direction).form.element));
  }
  check_capacity(signature, bytes_in(data));
  const View used = data.part(0, signature.capacity() / bytes_of(data.element()));
  return check_call(driver, signature, direction, used.as(signature.source(direction).form.element),
                    used.as(signature.target(direction).form.element), stream);
}

}  // namespace weft
