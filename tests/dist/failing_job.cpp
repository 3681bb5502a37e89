// Usage: failing_job MISHAP
// A program as a user would write it, whose rank 1 meets a mishap.

#include <csignal>
#include <cstdlib>
#include <iostream>
#include <string>
#include <thread>

#include "device/device_state.hpp"
#include "device/programs.hpp"
#include "tests/dist/team.hpp"

namespace weft {
namespace {

// The kernel runs for a while first, so that the host has queued its next call by the time of the fault.
void queue_illegal_store(const Device& device) {
  const KernelSource source{
      "stray",
      "KERNEL(1, 1) stray(i64 place) { for (i64 i = 0; i < 200000; ++i) PAUSE(); *(GLOBAL i32*)place = 1; }"};
  static Kernel* const kernel = build_kernels(driver_of(device), {source}).front().release();
  const KernelArgument place = Index{8};
  kernel->launch({}, 1, {&place, 1});
}

void run(const std::string& mishap) {
  const Device& device = rank_device();
  const Communicator comm(MPI_COMM_WORLD);
  if (world().rank() == 1 && mishap == "no-plan") return;
  // The others then say that they wait, and must take that back.
  if (world().rank() == 1 && mishap == "none") std::this_thread::sleep_for(std::chrono::milliseconds(1500));
  Plan plan(device, mishap == "finalize" ? MPI_COMM_WORLD : comm.handle(), {{6, 6}},
            {.transport = test_transport()});
  Array<std::complex<float>> input(device, plan.input_box());
  Array<std::complex<float>> output(device, plan.output_box());
  for (int call = 0; call < 4; ++call) {
    if (call == 2 && world().rank() == 1) {
      if (mishap == "finalize") return;
      if (mishap == "exit") std::exit(0);
      if (mishap == "kill" && std::raise(SIGKILL) != 0) throw Error("Cannot raise SIGKILL.");
      if (mishap == "device") queue_illegal_store(device);
    }
    plan.forward(input, output);
    plan.synchronize();
  }
  std::cout << (device.info().backend == Backend::cuda ? "finished with CUDA\n" : "finished\n");
}

}  // namespace
}  // namespace weft

int main(int argc, char** argv) {
  int level = 0;
  if (MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level) != MPI_SUCCESS || argc != 2) return 2;
  int status = 0;
  try {
    weft::run(argv[1]);
  } catch (const weft::Error& error) {
    std::cerr << std::string("caught: ") + error.what() + '\n';
    status = 1;
  }
  return MPI_Finalize() == MPI_SUCCESS ? status : 2;
}
