// nvcc must take the public headers, and their templates, beside a kernel.

#include <weftfft/tomo.h>
#include <weftfft/weftfft.h>

#include <weftfft/tomo.hpp>
#include <weftfft/weftfft.hpp>

using namespace weft::literals;

__global__ void fill(float* values) { values[threadIdx.x] = 1; }

std::vector<std::complex<float>> spectrum_of_ones(float* values, cudaStream_t stream) {
  const weft::Device gpu(weft::Backend::cuda);
  weft::Plan plan(gpu, MPI_COMM_SELF, {.shape = {8, 8}, .kinds = {weft::Kind::r2c}},
                  {.memory_budget = 1_GiB});
  weft::Array<std::complex<float>> spectrum(gpu, plan.output_box());
  fill<<<1, 64, 0, stream>>>(values);
  plan.forward(weft::View::cuda(values, 64), spectrum, weft::Stream::cuda(stream));
  return spectrum.download(weft::Stream::cuda(stream));
}
