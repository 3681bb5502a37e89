#include "tomo/kernel_set.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
#include <weftfft/error.hpp>

#include "core/failure.hpp"
#include "device/device_state.hpp"
#include "device/programs.hpp"

namespace weft::tomo {

int block_threads(const Limits& limits) {
  const Bytes with_a_double_each = limits.shared_bytes / Bytes{sizeof(double)};
  return static_cast<int>(std::bit_floor(
      static_cast<unsigned>(std::min<Index>({256, limits.threads_per_block, with_a_double_each}))));
}

KernelSource kernel_source(std::string_view name, std::string_view text, const Limits& limits,
                           Macros macros) {
  const int threads = block_threads(limits);
  KernelSource source{fmt::format("tomo_{}_{}", name, threads), "", threads};
  macros.emplace_back("NAME", source.name);
  macros.emplace_back("THREADS", std::to_string(threads));
  macros.emplace_back("ITEM", "((first_block + BLOCK) * THREADS + THREAD)");
  source.text = with_macros(macros, text);
  return source;
}

std::vector<KernelSource> kernel_sources(const std::vector<std::string>& files, const Limits& limits,
                                         const Macros& macros, const std::string& variant) {
  static const std::map<std::string_view, std::string_view> texts{
#include "kernel_texts.inc"
  };
  std::vector<KernelSource> sources;
  for (const std::string& file : files)
    sources.push_back(kernel_source(file + variant, texts.at(file), limits, macros));
  return sources;
}

KernelSet::KernelSet(const Device& device, std::vector<KernelSource> sources) : device_(device) {
  Driver& driver = driver_of(device);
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

}  // namespace weft::tomo
