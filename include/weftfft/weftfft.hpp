#pragma once

// The C++ API, but for <weftfft/tomo.hpp>. A program without MPI includes only
// <weftfft/local_plan.hpp>, <weftfft/map.hpp> and <weftfft/halo.hpp>.
#include <weftfft/filter.hpp>
#include <weftfft/halo.hpp>
#include <weftfft/local_plan.hpp>
#include <weftfft/map.hpp>
#include <weftfft/nufft.hpp>
#include <weftfft/plan.hpp>
#include <weftfft/redistribute.hpp>
