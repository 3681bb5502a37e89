#include "c/device.hpp"
#include "c/status.hpp"
#include "c/values.hpp"

using namespace weft;
using namespace weft::c;

weftfft_status weftfft_workspace_create(const weftfft_device* device, int64_t bytes,
                                        weftfft_workspace** workspace) {
  return create(workspace, [&] { return weftfft_workspace{{given(device, "device").device, bytes}}; });
}

void weftfft_workspace_destroy(weftfft_workspace* workspace) { delete workspace; }
