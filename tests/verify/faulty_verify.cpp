// weftfft-verify on a driver that goes wrong. PLANTED_FAULTS is a list such as "crash=in-place
// ortho;hang=f64": each fault strikes the cases whose title holds those words. In a team it strikes the last
// rank.

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <sstream>
#include <weftfft/error.hpp>

#include "device/device_state.hpp"
#include "tests/support/forwarding_driver.hpp"
#include "verify/program.hpp"

namespace weft::verify {
namespace {

/// The arrays of the call that is being made, as the plan's argument checks reveal them.
struct CallArrays {
  Address source;
  Address target;
  Bytes target_bytes = 0;
};

class FaultyKernel : public Kernel {
 public:
  FaultyKernel(std::unique_ptr<Kernel> real, Driver& driver, const std::string& fault,
               const CallArrays& arrays)
      : real_(std::move(real)), driver_(driver), fault_(fault), arrays_(arrays) {}

  void launch(Stream stream, Index blocks, std::span<const KernelArgument> arguments) override {
    if (fault_ == "crash") std::abort();
    if (fault_ == "kill") std::raise(SIGKILL);
    if (fault_ == "ruin") throw DeviceError("An illegal memory access was encountered.");
    while (fault_ == "hang") pause();
    if (fault_ != "idle") real_->launch(stream, blocks, arguments);
    if (fault_ == "overrun") scribble(stream, arrays_.target + arrays_.target_bytes);
    if (fault_ == "underrun") scribble(stream, arrays_.target + -8);
    if (fault_ == "spoil-source") scribble(stream, arrays_.source);
  }

 private:
  void scribble(Stream stream, Address place) {
    static constexpr float kStray = 0.75;
    driver_.upload(stream, place, &kStray, sizeof kStray);
  }

  std::unique_ptr<Kernel> real_;
  Driver& driver_;
  const std::string& fault_;
  const CallArrays& arrays_;
};

class FaultyDriver : public ForwardingDriver {
 public:
  FaultyDriver(Driver& real, std::string fault)
      : ForwardingDriver(real), real_(real), fault_(std::move(fault)) {}

  [[nodiscard]] Region locate(Address address, Bytes bytes) const override {
    arrays_ = {arrays_.target, address, bytes};
    return real_.locate(address, bytes);
  }

  [[nodiscard]] Bytes free_memory() const override {
    const bool is_full =
        fault_ == "full" || (fault_ == "full-once" && std::filesystem::create_directory("was-full"));
    return is_full ? 0 : real_.free_memory();
  }

  // A local plan uploads nothing but its tables. This moves one f32 twiddle by a thousandth.
  void upload(Stream stream, Address to, const void* from, Bytes bytes) override {
    if (fault_ != "twiddle") return real_.upload(stream, to, from, bytes);
    std::vector<float> table(bytes / sizeof(float));
    std::memcpy(table.data(), from, bytes);
    table.back() += 1e-3F;
    real_.upload(stream, to, table.data(), bytes);
    real_.finish(stream);
  }

  [[nodiscard]] std::vector<std::unique_ptr<Kernel>> load(const Binary& binary,
                                                          std::span<const KernelSource> sources) override {
    std::vector<std::unique_ptr<Kernel>> kernels = real_.load(binary, sources);
    for (auto& kernel : kernels)
      kernel = std::make_unique<FaultyKernel>(std::move(kernel), real_, fault_, arrays_);
    return kernels;
  }

 private:
  Driver& real_;
  std::string fault_;
  mutable CallArrays arrays_;
};

Device with_planted_fault(const Device& device, const Case& what) {
  const char* planted = std::getenv("PLANTED_FAULTS");
  if (planted == nullptr || (what.spread && Communicator(MPI_COMM_WORLD).rank() != what.spread->ranks - 1))
    return device;
  std::istringstream list(planted);
  for (std::string fault, words; std::getline(list, fault, '=') && std::getline(list, words, ';');) {
    if (title_of(what).find(words) != std::string::npos) {
      return detail::DeviceState{std::make_shared<FaultyDriver>(driver_of(device), fault), limits_of(device)}
          .wrap();
    }
  }
  return device;
}

}  // namespace
}  // namespace weft::verify

int main(int argc, char** argv) {
  return weft::verify::run_program({argv, static_cast<std::size_t>(argc)}, weft::verify::with_planted_fault);
}
