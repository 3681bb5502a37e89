// Captures one step of the heat equation in a CUDA graph, and replays it. The step has a call of each class.

#include <cuda_runtime_api.h>

#include <cmath>
#include <iostream>
#include <memory>
#include <weftfft/weftfft.hpp>

namespace {

constexpr int kSteps = 20;
constexpr int kSkipped = 77;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw weft::DeviceError(cudaGetErrorString(status));
}

// Of a wave that three steps of diffusion damp in turn: in the spectrum, by a filter, and by a stencil.
double error_after_replays() {
  const weft::Device gpu(weft::Backend::cuda, 0);
  const weft::Shape shape{256, 256, 256};
  const weft::Shape ghosts{1, 0, 0};
  weft::LocalPlan plan(gpu, {.shape = shape, .kinds = {weft::Kind::r2c}},
                       {.ghosts = ghosts, .formulas = {.forward_store = "x = x * exp(-f^2)"}});
  weft::Filter filter(gpu,
                      {.shape = shape, .kinds = {weft::Kind::r2c}, .multiplier = weft::Formula{"exp(-f^2)"}});
  weft::Halo halo(gpu, plan.space(), ghosts, {.periodic = {true}});
  weft::Map stencil(gpu, plan.space(), "v = (u[-1,0,0] + 2*u + u[1,0,0]) / 4", {{{"u", {}, ghosts}, "v"}});
  weft::Map pad(gpu, plan.space(), "u = v", {{{"u", {}, ghosts}, "v"}});

  weft::Array<float> u(gpu, halo.padded_box());
  weft::Array<float> v(gpu, plan.input_box());
  weft::Array<float> filtered(gpu, plan.input_box());
  weft::Array<std::complex<float>> spectrum(gpu, plan.output_box());
  weft::Map(gpu, plan.space(), "v = cos(pi * i0 / 8)", {{"v"}}).apply({v});
  gpu.synchronize();

  cudaStream_t handle = nullptr;
  check(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking));
  const std::shared_ptr<CUstream_st> stream_owner(handle, cudaStreamDestroy);
  const weft::Stream stream = weft::Stream::cuda(handle);
  cudaGraph_t graph = nullptr;
  check(cudaStreamBeginCapture(handle, cudaStreamCaptureModeGlobal));
  filter.apply(v, filtered, stream);
  pad.apply({u, filtered}, stream);
  plan.forward(u, spectrum, stream);
  plan.inverse(spectrum, u, stream);
  halo.update(u, stream);
  stencil.apply({u, v}, stream);
  check(cudaStreamEndCapture(handle, &graph));
  const std::shared_ptr<CUgraph_st> graph_owner(graph, cudaGraphDestroy);

  cudaGraphExec_t step = nullptr;
  check(cudaGraphInstantiate(&step, graph, 0));
  const std::shared_ptr<CUgraphExec_st> step_owner(step, cudaGraphExecDestroy);
  for (int i = 0; i < kSteps; ++i) check(cudaGraphLaunch(step, handle));

  weft::Reduce error(gpu, plan.space(),
                     "gain = exp(-2 / 16^2) * cos(pi / 16)^2; max(abs(v - gain^steps * cos(pi * i0 / 8)))",
                     {{"v"}, {{"steps", kSteps}}});
  return error.run({v}, stream).front();
}

}  // namespace

int main() {
  int gpus = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&gpus); status != cudaSuccess || gpus == 0) {
    std::cout << "Skipped: there is no CUDA GPU (" << cudaGetErrorString(status) << ").\n";
    return kSkipped;
  }
  try {
    const double error = error_after_replays();
    std::cout << "The wave is off by " << error << ", and may be by 1e-5.\n";
    return error <= 1e-5 ? 0 : 1;
  } catch (const weft::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
