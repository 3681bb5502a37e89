#pragma once

#include <weftfft/device.hpp>
#include <weftfft/workspace.hpp>

struct weftfft_device {
  weft::Device device;
};

struct weftfft_workspace {
  weft::Workspace workspace;
};
