#include <weftfft/plan.hpp>

#include "c/collective.hpp"
#include "c/values.hpp"

using namespace weft;
using namespace weft::c;

namespace {

std::optional<Backend> backend_from(weftfft_backend backend) {
  return choice_from(backend, Backend::opencl, "weftfft_backend");
}

}  // namespace

weftfft_status weftfft_device_create(weftfft_backend backend, int index, weftfft_device** device) {
  return create(device, [&] { return weftfft_device{Device(backend_from(backend), index)}; });
}

weftfft_status weftfft_device_for_rank(MPI_Comm comm, weftfft_backend backend, weftfft_device** device) {
  return create_together(
      comm, device, [&] { return std::tuple(backend_from(backend)); },
      [&](std::optional<Backend> choice) { return weftfft_device{device_for_rank(comm, choice)}; });
}

weftfft_status weftfft_device_for_rank_f(MPI_Fint comm, weftfft_backend backend, weftfft_device** device) {
  return from_fortran(comm, device,
                      [&](MPI_Comm plain) { return weftfft_device_for_rank(plain, backend, device); });
}

weftfft_status weftfft_device_from_opencl_queue(void* queue, weftfft_device** device) {
  return create(device, [&] { return weftfft_device{Device::from_opencl_queue(queue)}; });
}

weftfft_status weftfft_device_describe(const weftfft_device* device, weftfft_device_info* info) {
  return guarded([&] {
    const Device& open = device_from(device);
    const DeviceInfo& facts = open.info();
    given(info, "info") = {choice_of(facts.backend), facts.index, facts.name.c_str(), facts.memory,
                           open.free_memory(),       {}};
  });
}

void weftfft_device_destroy(weftfft_device* device) { delete device; }

weftfft_status weftfft_workspace_create(const weftfft_device* device, int64_t bytes,
                                        weftfft_workspace** workspace) {
  return create(workspace, [&] { return weftfft_workspace{{device_from(device), bytes}}; });
}

void weftfft_workspace_destroy(weftfft_workspace* workspace) { delete workspace; }
