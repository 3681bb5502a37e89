#include "tomo/pipeline/band.hpp"

#include <algorithm>
#include <vector>

#include "device/device_state.hpp"
#include "device/programs.hpp"
#include "transpose/agreement.hpp"

namespace weft::tomo {
namespace {

Shape batch_shape(const Chunking& chunking) {
  return {chunking.batch, chunking.window_rows(), chunking.extents.width};
}

std::unique_ptr<Kernel> load_copy_kernel(const Device& device) {
  return std::move(build_kernels(driver_of(device), {box_copy_kernel({f32}, limits_of(device))}).front());
}

// From a batch to its place in each round, if it is the first batch.
std::vector<BoxPiece> pieces_of(const Chunking& chunking, const Interval& band) {
  const Extents& extents = chunking.extents;
  const Holder batch{{{0, band.first, 0}, {chunking.batch, band.count, extents.width}},
                     (extents.row_of(band.first) - chunking.window(band).first) * extents.width * kValueBytes,
                     {chunking.window_size(), extents.step * extents.width, 1}};
  std::vector<BoxPiece> pieces;
  for (Index round = 0; round < chunking.rounds_in(band); ++round) {
    const Box rows{{0, band.first + round * chunking.round_rows(), 0},
                   {chunking.batch, chunking.round_rows(), chunking.extents.width}};
    pieces.push_back({batch, {rows, round * chunking.round_size() * kValueBytes}});
  }
  return pieces;
}

}  // namespace

Band::Band(const Communicator& comm, const Device& device, const Survey& survey, const Settings& settings,
           const Chunking& chunking)
    : comm_(comm),
      device_(device),
      frames_(survey.frames),
      flags_(settings.frames),
      chunking_(chunking),
      mine_(chunking.extents.projections_of(comm.rank())),
      sends_16_bits_(frames_.projections.has_counts() && !differ_in_exposure(frames_.projections)),
      scratch_(device, chunking.batch_size()),
      images_(device, chunking.batch_size()),
      rounds_(device, chunking.band_size()),
      corrector_(device, settings.frames, frames_, chunking.window_rows()),
      copy_kernel_(load_copy_kernel(device)) {
  if (settings.has_filter()) filter_.emplace(device, batch_shape(chunking), settings.retrieval());
  if (survey.removes_stripes_first(settings))
    stripes_.emplace(device, survey.geometry_of(chunking.window_rows()), settings.ring_width.value());
  const Extents& extents = chunking.extents;
  if (survey.alignment.moves_images())
    aligner_.emplace(device, survey.alignment, extents.projections, extents.height, extents.width);
}

Bytes Band::device_bytes(const Device& device, const Survey& survey, const Settings& settings,
                         const Chunking& chunking) {
  const Bytes filter = settings.has_filter()
                           ? ImageFilter::device_bytes(device, batch_shape(chunking), settings.retrieval())
                           : 0;
  const Bytes stripes = survey.removes_stripes_first(settings)
                            ? Stripes::device_bytes(survey.geometry_of(chunking.window_rows()))
                            : 0;
  const Bytes shifts =
      survey.alignment.moves_images() ? Aligner::device_bytes(chunking.extents.projections) : 0;
  return filter + stripes + shifts + Corrector::device_bytes(survey.frames, chunking.window_rows()) +
         box_copy_table_bytes(chunking.rounds);
}

void Band::load(const Interval& slices, StagingBuffers& staging, StageClock& clock, WorkMeter& progress,
                RepairLog& repairs) {
  const Interval window = chunking_.window(slices);
  const std::span<float> scratch = together(comm_, [&] {
    device_.synchronize();  // The last band's table may still be in use.
    into_rounds_.emplace(driver_of(device_), limits_of(device_), *copy_kernel_, CopyKind{f32},
                         pieces_of(chunking_, slices));
    if (slices.count % chunking_.round_rows() != 0) clear(round(chunking_.rounds_in(slices) - 1), staging);
    return staging.swap();
  });
  std::optional<References> references;
  clock.on_host(Stage::read, [&] {
    references.emplace(comm_, frames_, flags_, FrameRows{window.first, window.count}, scratch);
  });

  if (stripes_) {
    read_batches(*references, staging, clock, progress, [&](const Interval& batch, const View& images) {
      clock.on_device(Stage::rings, [&] {
        corrector_.take_log(images);
        stripes_->add(images, batch.first);
      });
    });
    stripes_->find(comm_);
    together(comm_, [&] { corrector_.take_repair_counts(); });
  }
  read_batches(*references, staging, clock, progress, [&](const Interval& batch, const View& images) {
    clock.on_device(Stage::filter, [&] {
      if (stripes_) stripes_->subtract(images, batch.first, !flags_.are_attenuation);
      if (filter_) filter_->apply(images_);
      corrector_.take_log(images);
      if (aligner_) aligner_->apply(address_of(images_), batch, window, address_of(scratch_));
      const Bytes place =
          (batch.first - mine_.first) * chunking_.round_rows() * chunking_.extents.width * kValueBytes;
      into_rounds_->run({}, address_of(aligner_ ? scratch_ : images_), address_of(rounds_) + place);
    });
  });

  std::vector<RepairCounts> counts = together(comm_, [&] { return corrector_.take_repair_counts(); });
  counts.resize(window.count);  // A rank may have no projection.
  repairs.add(comm_, frames_.projections, chunking_.extents.rows_of(slices), window.first, counts,
              references->outliers, flags_.keeps_bad_frames);
}

// Collective. Hands `use` each batch of this rank's projections, normalized.
void Band::read_batches(const References& references, StagingBuffers& staging, StageClock& clock,
                        WorkMeter& progress, const std::function<void(const Interval&, const View&)>& use) {
  together(comm_, [&] {
    corrector_.use(references);
    for (Index done = 0; done < mine_.count; done += chunking_.batch) {
      const Interval batch{mine_.first + done, std::min(chunking_.batch, mine_.count - done)};
      const Index size = batch.count * chunking_.window_size();
      const std::span<float> counts = staging.swap();
      clock.on_host(Stage::read, [&] {
        if (sends_16_bits_)
          return frames_.projections.read(batch, references.rows,
                                          std::span(reinterpret_cast<std::uint16_t*>(counts.data()), size));
        frames_.projections.read(batch, references.rows, counts);
        if (!flags_.are_attenuation) references.equalize(frames_.projections, batch, counts);
      });
      const View images = images_.view().part(0, size);
      clock.on_device(Stage::upload,
                      [&] { staging.upload(images.part(0, sends_16_bits_ ? ceil_div(size, 2) : size)); });
      clock.on_device(Stage::filter, [&] {
        corrector_.normalize(images, batch.first, sends_16_bits_, scratch_.view().part(0, size));
      });
      use(batch, images);
      progress.advance(size);
    }
  });
}

View Band::round(Index index) {
  return rounds_.view().part(index * chunking_.round_size(),
                             mine_.count * chunking_.round_rows() * chunking_.extents.width);
}

// A round's rows past the last slice go through the operators with the others, and must not be NaN.
void Band::clear(const View& last, StagingBuffers& staging) const {
  std::ranges::fill(staging.swap(), 0.0F);
  for (Index first = 0; first < last.size(); first += chunking_.staging_size())
    staging.upload(last.part(first, std::min(chunking_.staging_size(), last.size() - first)));
}

}  // namespace weft::tomo
