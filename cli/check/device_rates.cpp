#include "cli/check/device_rates.hpp"

#include <algorithm>
#include <weftfft/local_plan.hpp>

#include "cli/check/timed_calls.hpp"
#include "core/element.hpp"
#include "device/device_state.hpp"
#include "dist/pass_cost.hpp"
#include "transpose/agreement.hpp"

namespace weft::cli {
namespace {

// So many in a row hide the time to start one and to wait for it.
constexpr int kRepeats = 8;
// Lines of a prime length are convolutions, which wait for arithmetic and not for memory.
constexpr Index kPrimeLength = 1009;

class Meter {
 public:
  Meter(const Communicator& comm, bool takes_part) : comm_(comm), takes_part_(takes_part) {}

  void prepare(const std::function<void()>& work) const {
    together(comm_, [&] {
      if (takes_part_) work();
    });
  }

  /// The median over the devices of `amount` for each second that `queue` takes.
  double rate(double amount, const std::function<void()>& queue, const std::function<void()>& wait) const {
    const double seconds = median_seconds(comm_, [&] {
      if (!takes_part_) return;
      for (int i = 0; i < kRepeats; ++i) queue();
      wait();
    });
    return speed_of(comm_.gather(takes_part_ ? kRepeats * amount / seconds : 0)).median;
  }

 private:
  const Communicator& comm_;
  bool takes_part_;
};

void measure_bytes(const Meter& meter, Driver& driver, Bytes bytes, DeviceRates& rates) {
  std::array<std::unique_ptr<Buffer>, 2> on_device;
  std::array<std::unique_ptr<Buffer>, 2> on_host;
  std::array<std::unique_ptr<SideStream>, 2> streams;
  meter.prepare([&] {
    for (const std::size_t i : {0, 1}) {
      on_device.at(i) = driver.allocate(bytes);
      on_host.at(i) = driver.allocate_pinned(bytes);
      streams.at(i) = driver.make_side_stream();
      std::fill_n(on_host.at(i)->data(), bytes, std::byte{1});
    }
  });
  rates.host_link = meter.rate(
      static_cast<double>(bytes),
      [&] {
        driver.upload(streams[0]->stream(), on_device[0]->address(), on_host[0]->data(), bytes);
        driver.download(streams[1]->stream(), on_host[1]->data(), on_device[1]->address(), bytes);
      },
      [&] {
        for (const auto& stream : streams) driver.finish(stream->stream());
      });
  rates.memory = meter.rate(
      2 * static_cast<double>(bytes),
      [&] { driver.copy({}, on_device[1]->address(), on_device[0]->address(), bytes); },
      [&] { driver.finish({}); });
}

double measure_flops(const Meter& meter, const Device& device, Element precision, Bytes bytes) {
  const Element element = complex_of(precision);
  const Index lines = std::max<Index>(1, bytes / bytes_of(element) / kPrimeLength);
  std::optional<LocalPlan> plan;
  std::optional<AnyArray> array;
  meter.prepare([&] {
    plan.emplace(device, Transform{{lines, kPrimeLength}, {Kind::none, Kind::c2c}, element},
                 LocalOptions{.placement = Placement::in_place});
    array.emplace(device, element, lines * kPrimeLength);
    // Zeros stay finite, however often they are transformed.
    array->upload_bytes(std::vector<std::byte>(lines * kPrimeLength * bytes_of(element)));
  });
  const double flops = line_cost(Kind::c2c, kPrimeLength, precision, limits_of(device)).flops;
  return meter.rate(
      static_cast<double>(lines) * flops, [&] { plan.value().forward(array.value().view()); },
      [&] { plan.value().synchronize(kCallTimeout); });
}

}  // namespace

DeviceRates measure_device_rates(const Communicator& comm, const Locality& locality, const Device& device,
                                 Bytes bytes) {
  const Meter meter(comm, locality.device_mates.rank() == 0);
  DeviceRates rates;
  measure_bytes(meter, driver_of(device), bytes, rates);
  rates.flops_f32 = measure_flops(meter, device, f32, bytes);
  if (comm.all(limits_of(device).has_f64)) rates.flops_f64 = measure_flops(meter, device, f64, bytes);
  return rates;
}

}  // namespace weft::cli
