c_compiler: [gcc]
c_compiler_version: ["14"]
cxx_compiler: [gxx]
cxx_compiler_version: ["14"]
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
# With HDF5 2.2, h5py and hdf5plugin cannot both be in the environment.
hdf5: ["1.14"]
# The package runs with every later 5.x. Building with 5.0.11 would rule out PoCL 7.1, which needs an older hwloc.
openmpi: ["5.0.10"]
python: ["3.12"]
