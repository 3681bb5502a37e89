#include <mutex>
#include <weftfft/reconstruct.hpp>

#include "core/fork_guard.hpp"
#include "dist/call_order.hpp"
#include "tomo/checks.hpp"
#include "tomo/pipeline/options.hpp"
#include "transpose/agreement.hpp"

namespace weft::tomo {
namespace {

// A progress report may itself read a scan.
std::unique_lock<std::recursive_mutex> turn_with_hdf5() {
  static auto* const mutex = new std::recursive_mutex;
  return std::unique_lock(*mutex);
}

Reconstruction reconstruct_among(const Communicator& world, const Device& device, const ScanSource& scan,
                                 const ReconstructOptions& options) {
  refuse_forked_child();
  const auto turn = turn_with_hdf5();
  ScanJob job;
  Front front{.progress = options.progress};
  together(world, [&] {
    job = job_for(scan, options);
    front.files = files_for(options);
    if (const auto* arrays = std::get_if<ScanArrays>(&scan)) {
      front.digest = [arrays] { return digest_of(*arrays); };
      front.open = [&world, arrays, frames = frames_of(*arrays)] {
        return Scan(world, frames[0], frames[1], frames[2], arrays->angles, arrays->shifts);
      };
    }
  });
  require_same(world, summary_of(scan, options), "scan and options");
  PipelineResult result = run_pipeline(world, device, job, front);
  return {std::move(result.shape), std::move(result.volume), std::move(result.parameters)};
}

}  // namespace

struct ScanReader::State {
  explicit State(const ScanFile& file) {
    const auto turn = turn_with_hdf5();
    scan.emplace(alone, request_for(file));
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    const auto turn = turn_with_hdf5();
    scan.reset();
  }

  [[nodiscard]] const Frames& frames(FrameKind kind) const {
    if (kind == FrameKind::projection) return scan.value().projections();
    return kind == FrameKind::flat ? scan.value().flats() : scan.value().darks();
  }

  double measure(double (Scan::*quantity)()) {
    const auto turn = turn_with_hdf5();
    return (scan.value().*quantity)();
  }

  Communicator alone;
  std::optional<Scan> scan;
};

ScanReader::ScanReader(const ScanFile& file) : state_(std::make_shared<State>(file)) {}

Shape ScanReader::shape(FrameKind kind) const {
  const Frames& frames = state_of(state_).frames(kind);
  return {frames.count(), frames.height(), frames.width()};
}

const std::vector<double>& ScanReader::angles() const { return state_of(state_).scan.value().angles(); }

void ScanReader::read(FrameKind kind, Range frames, Range rows, std::span<float> values) const {
  const Shape all = shape(kind);
  const auto check_range = [](Range range, Index count, std::string_view what) {
    if (range.first < 0 || range.count < 0 || range.count > count - range.first)
      fail<UsageError>("There are {} {}, so {} cannot be read from {} on.", count, what, range.count,
                       range.first);
  };
  check_range(frames, all[0], "such frames");
  check_range(rows, all[1], "rows");
  if (std::ssize(values) != frames.count * rows.count * all[2])
    fail<UsageError>("Those rows have {} values, and there is room for {}.",
                     frames.count * rows.count * all[2], values.size());
  if (values.empty()) return;
  const auto turn = turn_with_hdf5();
  state_->frames(kind).read({frames.first, frames.count}, {rows.first, rows.count}, values);
}

double ScanReader::energy() const { return state_of(state_).measure(&Scan::energy); }
double ScanReader::distance() const { return state_of(state_).measure(&Scan::distance); }
double ScanReader::pixel_size() const { return state_of(state_).measure(&Scan::pixel_size); }

Reconstruction reconstruct(const Device& device, const ScanSource& scan, const ReconstructOptions& options) {
  if (options.transport) fail<UsageError>("The option transport needs a communicator.");
  return reconstruct_among(Communicator(), device, scan, options);
}

Reconstruction reconstruct(const Device& device, MPI_Comm comm, const ScanSource& scan,
                           const ReconstructOptions& options) {
  return reconstruct_among(begin_making(comm), device, scan, options);
}

}  // namespace weft::tomo
