#include <vkFFT.h>

#include "bench/rivals/libraries.hpp"
#include "core/element.hpp"
#include "core/fail.hpp"

namespace weft::bench {
namespace {

struct Settings {
  /// Zero leaves either to VkFFT.
  pfUINT coalesced_bytes = 0;
  pfINT use_tables = 0;
};

// What pyvkfft tunes on NVIDIA's GPUs, and twiddles from tables in place of sincos.
constexpr auto kSettings = std::to_array<Settings>({{}, {64, 0}, {128, 0}, {0, 1}});

void check(VkFFTResult status, std::string_view call) {
  if (status != VKFFT_SUCCESS) fail<DeviceError>("{} failed: {}", call, getVkFFTErrorString(status));
}

VkFFTConfiguration configuration_of(const Transform& transform, const Settings& settings) {
  VkFFTConfiguration configuration{};
  configuration.FFTdim = transform.shape.size() - 1;
  std::copy(transform.shape.rbegin(), transform.shape.rend() - 1, std::begin(configuration.size));
  configuration.numberBatches = transform.shape.front();
  configuration.doublePrecision = is_double(transform.element) ? 1 : 0;
  const Kind kind = transform.kinds.back();
  const auto type_after = [&](Kind first) {
    return static_cast<pfUINT>(kind) - static_cast<pfUINT>(first) + 1;
  };
  if (kind >= Kind::dst1) {
    configuration.performDST = type_after(Kind::dst1);
  } else if (kind >= Kind::dct1) {
    configuration.performDCT = type_after(Kind::dct1);
  }
  configuration.performR2C = kind == Kind::r2c ? 1 : 0;
  configuration.coalescedMemory = settings.coalesced_bytes;
  configuration.useLUT = settings.use_tables;
  return configuration;
}

// VkFFT keeps pointers to the members here, so it stays where it is.
class Vkfft {
 public:
  Vkfft(const Device& device, const Transform& transform, const View& data, const Settings& settings)
      : stream_(static_cast<cudaStream_t>(device.stream().handle())),
        buffer_(data.handle()),
        bytes_(data.size() * bytes_of(data.element())) {
    VkFFTConfiguration configuration = configuration_of(transform, settings);
    configuration.device = &gpu_;
    configuration.stream = &stream_;
    configuration.num_streams = 1;
    configuration.buffer = &buffer_;
    configuration.bufferSize = &bytes_;
    if (cuCtxGetDevice(&gpu_) != CUDA_SUCCESS) fail<DeviceError>("cuCtxGetDevice failed.");
    check(initializeVkFFT(&application_, configuration), "initializeVkFFT");
  }
  Vkfft(const Vkfft&) = delete;
  Vkfft& operator=(const Vkfft&) = delete;
  ~Vkfft() { deleteVkFFT(&application_); }

  void run(Direction direction) {
    VkFFTLaunchParams launch{};
    check(VkFFTAppend(&application_, direction == Direction::forward ? -1 : 1, &launch), "VkFFTAppend");
  }

 private:
  CUdevice gpu_ = 0;
  cudaStream_t stream_;
  void* buffer_;
  pfUINT bytes_;
  VkFFTApplication application_{};
};

}  // namespace

std::vector<Variant> vkfft_variants(const Device& device, const Transform& transform, const View& data) {
  std::vector<Variant> variants;
  if (device.info().backend != Backend::cuda || transform.shape.size() > 1 + VKFFT_MAX_FFT_DIMENSIONS)
    return variants;
  for (const Settings& settings : kSettings) {
    variants.emplace_back([=](Direction direction) -> Fft {
      return [direction, plan = std::make_shared<Vkfft>(device, transform, data, settings)] {
        plan->run(direction);
      };
    });
  }
  return variants;
}

}  // namespace weft::bench
