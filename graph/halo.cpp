#include "graph/halo.hpp"

#include "core/fail.hpp"
#include "device/device_state.hpp"
#include "graph/space.hpp"

namespace weft {

using detail::HaloState;

HaloState& HaloState::of(const Halo& halo) {
  if (!halo.state_) fail<UsageError>("The halo has been moved from.");
  return *halo.state_;
}

void HaloState::run(Direction direction, const View& padded, Stream stream) const {
  job->call_with(direction, [&] {
    const Driver& driver = driver_of(device);
    driver.check_stream(stream);
    const Operand& array = job->graph().signature.input;
    check_array(
        driver, padded,
        {.name = "padded array", .element = array.form.element, .size = array.end, .is_written = true});
    const Address address = array.end > 0 ? address_of(padded) : Address{};
    return Call{direction, address, address, stream};
  });
}

Halo::Halo(const Device& device, const Space& space, const Shape& widths, const HaloOptions& options) {
  const Domain& domain = detail::SpaceState::of(space).domain;
  const std::unique_ptr<Ranks> ranks = detail::SpaceState::of(space).ranks->join();
  HaloDesign design;
  ranks->together([&] { design = halo_design(domain.shape, domain.element, widths, options.periodic); });
  state_ =
      std::make_unique<HaloState>(HaloState{device, ranks->start_halo(device, design, domain.box, options)});
}

Halo::Halo(Halo&& other) noexcept = default;
Halo& Halo::operator=(Halo&& other) noexcept = default;
Halo::~Halo() = default;

void Halo::update(View padded, Stream stream) {
  HaloState::of(*this).run(Direction::forward, padded, stream);
}
void Halo::accumulate(View padded, Stream stream) {
  HaloState::of(*this).run(Direction::inverse, padded, stream);
}
void Halo::synchronize(Timeout timeout) { HaloState::of(*this).job->synchronize(timeout); }
void Halo::close() { HaloState::of(*this).job->close(); }

const Box& Halo::padded_box() const { return HaloState::of(*this).job->graph().input_box; }
MemoryUse Halo::memory() const { return HaloState::of(*this).job->graph().memory; }
std::string Halo::report() const { return HaloState::of(*this).job->report(); }

}  // namespace weft
