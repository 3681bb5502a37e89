#include "device/kernel_set.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <weftfft/error.hpp>

#include "core/failure.hpp"
#include "device/device_state.hpp"
#include "device/programs.hpp"

namespace weft {

int block_threads(const Limits& limits) {
  const Bytes with_a_double_each = limits.shared_bytes / Bytes{sizeof(double)};
  return static_cast<int>(std::bit_floor(
      static_cast<unsigned>(std::min<Index>({256, limits.threads_per_block, with_a_double_each}))));
}

KernelSource kernel_source(std::string_view stem, std::string_view text, int threads, Macros macros) {
  macros.emplace_back("THREADS", std::to_string(threads));
  macros.emplace_back("ITEM", "((first_block + BLOCK) * THREADS + THREAD)");
  const std::string name =
      fmt::format("{}_{:016x}", stem, std::hash<std::string>()(with_macros(macros, text)));
  macros.emplace_back("NAME", name);
  return {name, with_macros(macros, text), threads};
}

KernelSet::KernelSet(const Device& device, std::vector<KernelSource> sources) : device_(device) {
  Driver& driver = driver_of(device);
  for (const KernelSource& source : sources) threads_.push_back(source.threads);
  kernels_ = build_kernels(driver, std::move(sources));
  last_call_ = driver.make_event(Timing::off);
}

// A device that has failed runs nothing more.
KernelSet::~KernelSet() {
  failure_of([&] { last_call_->wait(); });
}

void KernelSet::begin(Stream stream) const {
  driver_of(device_).check_stream(stream);
  if (!driver_of(device_).is_capturing(stream)) last_call_->hold(stream);
}

void KernelSet::end(Stream stream) const {
  if (!driver_of(device_).is_capturing(stream)) last_call_->record(stream);
}

}  // namespace weft
