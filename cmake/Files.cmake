# Builds the parts that read and write files, if their packages are there.

find_package(PNG 1.6)
find_package(TIFF 4.5)
set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 1.10.5 COMPONENTS C)
if(HDF5_FOUND AND HDF5_IS_PARALLEL)
  set(parallel_HDF5_FOUND ON)
elseif(HDF5_FOUND)
  message(STATUS "The HDF5 in ${HDF5_INCLUDE_DIRS} is serial. HDF5_ROOT can point at a parallel one.")
endif()

weft_missing(missing parallel_HDF5 PNG TIFF)
if(missing)
  message(STATUS "The reconstruction of scans: off, for want of ${missing}")
else()
  add_subdirectory(io)
  add_subdirectory(tomo/pipeline)
endif()
