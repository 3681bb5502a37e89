context:
  version: 0.1.0

package:
  name: weftfft
  version: ${{ version }}

source:
  path: ../..

build:
  number: 0
  string: mpi_openmpi_py${{ python | version_to_buildstring }}h${{ hash }}_0
  skip: not linux
  script:
    file: build.sh
    env:
      # The build sees only these of the caller's variables.
      CMAKE_BUILD_PARALLEL_LEVEL: ${{ env.get("CMAKE_BUILD_PARALLEL_LEVEL", default="") }}
      CMAKE_CXX_COMPILER_LAUNCHER: ${{ env.get("CMAKE_CXX_COMPILER_LAUNCHER", default="") }}
      CCACHE_DIR: ${{ env.get("CCACHE_DIR", default="") }}

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake >=3.25
    - ninja
    - pkg-config
  host:
    - openmpi
    - hdf5 ${{ hdf5 }}.* mpi_openmpi_*
    - fmt
    - ocl-icd
    - opencl-headers
    - libdeflate
    - libpng
    - libtiff
    - zlib
    - cli11 >=2.1
    - nlohmann_json >=3.11
    # Only their headers are used. Those of CUDA 12 serve every later driver too.
    - cuda-version 12.*
    - cuda-crt-dev_linux-64
    - cuda-cudart-dev
    - cuda-nvrtc-dev
    - nccl
    - python
    - pip
    - nanobind >=2.12,<4
    - scikit-build-core >=1.0
  run:
    - python
    - numpy >=1.26
    - mpi4py >=3.1
    # The driver does not bring NVRTC, without which there is no CUDA back end.
    - cuda-nvrtc >=12,<14
  ignore_run_exports:
    from_package:
      - cuda-cudart-dev
      - cuda-nvrtc-dev
      - nccl
      - zlib
  run_exports:
    # The libraries' names carry the minor version.
    - ${{ pin_subpackage("weftfft", upper_bound="x.x") }}

tests:
  - package_contents:
      bin: [weftfft, weftfft-phantom, weftfft-scan]
      lib: [weftfft, weftfft_local, weftfft_reconstruct]
      include: [weftfft/weftfft.h, weftfft/weftfft.hpp]
      files: [lib/cmake/weftfft/weftfftConfig.cmake, lib/pkgconfig/weftfft.pc]
  - python:
      imports: [weftfft]
  - script:
      - weftfft --version | grep -F ${{ version }}

about:
  summary: Distributed FFTs, DCTs and DSTs on GPUs, with CUDA or OpenCL and MPI
  license: MIT
  license_file: LICENSE
