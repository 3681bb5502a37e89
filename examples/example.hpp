#pragma once

#include <iostream>
#include <string_view>
#include <vector>
#include <weftfft/weftfft.hpp>

// What the distributed examples share.
namespace example {

using weft::Index;

/// Of MPI_COMM_WORLD, on which a failure of MPI ends the program.
inline int rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

inline int ranks() {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  return ranks;
}

/// A rank's part of a function of the global coordinates, on the device.
template <class Function>
weft::Array<float> sample(const weft::Device& gpu, const weft::Box& box, Function function) {
  std::vector<float> values;
  for (Index z = box.start[0]; z < box.start[0] + box.shape[0]; ++z) {
    for (Index y = box.start[1]; y < box.start[1] + box.shape[1]; ++y) {
      for (Index x = box.start[2]; x < box.start[2] + box.shape[2]; ++x)
        values.push_back(static_cast<float>(function(z, y, x)));
    }
  }
  weft::Array<float> array(gpu, box);
  array.upload(values);
  return array;
}

/// The exit status of a program whose `solve` takes a device, and returns its relative error on every rank.
template <class Solve>
int run(std::string_view what, double tolerance, Solve solve) {
  int threading = 0;
  if (MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threading) != MPI_SUCCESS) return 1;
  bool is_right = false;
  try {
    const double error = solve(weft::device_for_rank(MPI_COMM_WORLD));
    is_right = error <= tolerance;
    if (rank() == 0) std::cout << what << " is off by " << error << ", and may be by " << tolerance << ".\n";
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  return MPI_Finalize() == MPI_SUCCESS && is_right ? 0 : 1;
}

}  // namespace example
