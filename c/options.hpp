#pragma once

#include <weftfft/weftfft.h>

#include <weftfft/tomo.hpp>
#include <weftfft/weftfft.hpp>

// The C API's one struct of options as each of the C++ ones. They take null, and refuse what does not apply.
namespace weft::c {

Options plan_options(const weftfft_options* options, int axes);
LocalOptions local_options(const weftfft_options* options, int axes);
FilterOptions filter_options(const weftfft_options* options, int axes);
RedistributeOptions redistribute_options(const weftfft_options* options, int axes);
NufftOptions nufft_options(const weftfft_options* options, int axes, std::optional<Index> points);
tomo::ProjectorOptions projector_options(const weftfft_options* options);
HaloOptions halo_options(const weftfft_options* options, int axes, int periodic);

}  // namespace weft::c
