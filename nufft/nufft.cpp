#include <weftfft/nufft.hpp>

#include "core/fail.hpp"
#include "nufft/job.hpp"

namespace weft {

using detail::NufftJob;

NufftJob& NufftJob::of(const Nufft& nufft) {
  if (!nufft.job_) fail<UsageError>("The non-uniform transform has been moved from.");
  return *nufft.job_;
}

Nufft::Nufft(const Device& device, const NonuniformTransform& transform, const NufftOptions& options)
    : job_(std::make_unique<NufftJob>(device, std::nullopt, transform, options)) {}
Nufft::Nufft(const Device& device, MPI_Comm comm, const NonuniformTransform& transform,
             const NufftOptions& options)
    : job_(std::make_unique<NufftJob>(device, comm, transform, options)) {}
Nufft::Nufft(Nufft&& other) noexcept = default;
Nufft& Nufft::operator=(Nufft&& other) noexcept = default;
Nufft::~Nufft() = default;

void Nufft::set_points(const std::vector<View>& coordinates, Stream stream) {
  NufftJob::of(*this).set_points(coordinates, stream);
}
void Nufft::type1(View values, View modes, Stream stream) {
  NufftJob::of(*this).run(Direction::forward, values, modes, stream);
}
void Nufft::type2(View modes, View values, Stream stream) {
  NufftJob::of(*this).run(Direction::inverse, values, modes, stream);
}
void Nufft::synchronize(Timeout timeout) { NufftJob::of(*this).synchronize(timeout); }
void Nufft::close() { NufftJob::of(*this).close(); }

const Box& Nufft::mode_box() const { return NufftJob::of(*this).mode_box(); }
Element Nufft::element() const { return NufftJob::of(*this).element(); }
MemoryUse Nufft::memory() const { return NufftJob::of(*this).memory(); }
std::string Nufft::report() const { return NufftJob::of(*this).report(); }

}  // namespace weft
