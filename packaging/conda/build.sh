#!/usr/bin/env bash
set -euo pipefail

# CMake leaves out a part whose headers it does not find, so a change in conda's layout must stop the build here.
cuda_headers=$(dirname "$PREFIX"/targets/*/include/nvrtc.h)
ls "$cuda_headers/cuda.h" "$PREFIX/include/nccl.h"

read -ra conda_settings <<<"$CMAKE_ARGS"
settings=(-DWEFTFFT_TESTS=OFF -DWEFTFFT_FORTRAN=OFF -DCMAKE_DISABLE_FIND_PACKAGE_FFTW=ON -DHDF5_ROOT="$PREFIX"
  -DWEFTFFT_CUDA_INCLUDE_DIR="$cuda_headers" -DWEFTFFT_NCCL_INCLUDE_DIR="$PREFIX/include"
  -DCMAKE_CXX_SCAN_FOR_MODULES=OFF)
export CMAKE_GENERATOR=Ninja CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$CPU_COUNT}

cmake -B build "${conda_settings[@]}" "${settings[@]}"
cmake --build build --target weftfft weftfft-{phantom,scan} weftfft_{local,whole,reconstruct}
cmake --install build
install build/bin/weftfft-{phantom,scan} "$PREFIX/bin"

# In the same folder, pip compiles only the bindings.
"$PYTHON" -m pip install . --verbose --no-deps --no-build-isolation -C build-dir=build \
  -C cmake.define.WEFTFFT_PROGRAMS=OFF "${settings[@]/#-D/-Ccmake.define.}"
