#include <algorithm>

#include "cli/budgets.hpp"
#include "cli/commands.hpp"
#include "cli/lap_timer.hpp"
#include "cli/outputs.hpp"
#include "cli/program.hpp"
#include "cli/reconstruct/reconstructor.hpp"
#include "cli/reconstruct/record.hpp"
#include "cli/reconstruct/tilted_volume.hpp"
#include "device/device_state.hpp"
#include "tomo/detector.hpp"
#include "transpose/agreement.hpp"
#include "transpose/network.hpp"

namespace weft::cli {
namespace {

// Collective. The least that any rank has.
Room room_of(const Communicator& comm, const Device& device, const BudgetFlags& flags) {
  const auto least = [&](Bytes mine) { return std::ranges::min(comm.gather(mine)); };
  const Budgets budgets = budgets_of(comm, device, flags);
  const Bytes share = together(comm, [&] { return device.free_memory(); }) / budgets.ranks_on_device;
  // A CPU's memory is the host's.
  const Bytes half_of_host = budgets_of(comm, device, {}).host / 2;
  const Bytes most = device.info().is_gpu || budgets.device ? share : half_of_host;
  return {.budget = {least(std::min(most, device_room(share, budgets.device))), budgets.host},
          .largest_allocation = least(limits_of(device).largest_allocation)};
}

// Collective. What the exchange will travel by.
Topology topology_of(const Communicator& comm, const Device& device, std::optional<Transport> wish) {
  const Network network(comm, device, wish, {});
  // No rank may free its memory while another has it mapped.
  if (network.peer_group) network.peer_group->unmap();
  comm.barrier();
  return network.topology;
}

// What is taken whatever the chunks are: by the driver, the transport, HDF5 and the preview.
Footprint reserve_of(const Device& device, const Topology& topology, const Scan& scan, Index preview_width) {
  constexpr Bytes kPerPreviewPixel = 48;
  const Index side = std::min(preview_width, Preview::kLongestSide);
  // Peers need their flags, and a workspace so large that it can be shared.
  const Bytes peers =
      topology.has_peer_groups() ? PeerGroup::flag_bytes(topology.ranks()) + kLeastSharedBuffer : 0;
  const Bytes message_transport = topology.has_messages() ? topology.reserve() : 0;
  return {.device = driver_room(device.info()) + peers + message_transport,
          .host = scan.reading_bytes() + kPerPreviewPixel * side * side};
}

Footprint larger_of(const Footprint& a, const Footprint& b) {
  return {std::max(a.device, b.device), std::max(a.host, b.host)};
}

struct Layout {
  Transport transport;
  Footprint reserve;
  Footprint budget;
  Chunking chunking;
  Footprint footprint;
  std::optional<TiltedLayout> tilted;
};

// Fits a reconstruction into what the ranks have. Its calls are collective, and throw MemoryError for what
// cannot fit.
class Fitter {
 public:
  Fitter(const Communicator& comm, const Device& device, const ReconstructRequest& request, const Scan& scan,
         const Settings& settings)
      : comm_(comm),
        device_(device),
        scan_(scan),
        settings_(settings),
        has_preview_(request.output.preview.has_value()),
        topology_(topology_of(comm, device, request.transport)),
        room_(room_of(comm, device, request.budgets)) {}

  /// Before any frame is read. The refusal states enough for any centre, if the slices are as wide as the
  /// detector.
  void require_room_for_survey() const {
    const Frames& projections = scan_.projections();
    const Survey worst{.geometry = {tomo::Sweep().angles(projections.count()), 1, projections.width(), 0,
                                    projections.width()},
                       .repair_margin = tomo::kZingerReach};
    together(comm_, [&] {
      const Footprint need = survey_footprint(scan_, settings_) + reserve(worst);
      if (need.device <= room_.budget.device && need.host <= room_.budget.host) return;
      require_room(footprint(worst, {extents(worst)}), room_.budget, extents(worst),
                   "That is for a few rows of every frame, and for one projection and one slice at a time.");
    });
  }

  [[nodiscard]] Layout lay_out(const Survey& survey) const {
    std::optional<TiltedLayout> tilted;
    const Chunking mine = together(comm_, [&] {
      if (settings_.is_tilted()) {
        tilted.emplace(whole_geometry(survey), comm_.size(), room_.budget,
                       reserve_of(device_, Topology{{0}, {0}}, scan_, preview_width(survey)),
                       limits_of(device_));
      }
      return plan_chunks(extents(survey), room_, overhead(survey));
    });
    // Devices of different kinds may have come to different answers.
    const Chunking chunking = std::ranges::min(comm_.gather(mine), {}, &Chunking::band_size);
    return {topology_.transport(),
            reserve(survey),
            room_.budget,
            chunking,
            together(comm_, [&] { return footprint(survey, chunking); }),
            tilted};
  }

  [[nodiscard]] tomo::Geometry whole_geometry(const Survey& survey) const {
    tomo::Geometry geometry = survey.geometry_of(scan_.projections().height());
    geometry.height = settings_.height;
    return geometry;
  }

 private:
  [[nodiscard]] Extents extents(const Survey& survey) const {
    return {.projections = std::ssize(survey.geometry.angles),
            .height = scan_.projections().height(),
            .width = survey.geometry.columns,
            .slices = settings_.rows,
            .margin = std::max(settings_.retrieval().margin(), survey.repair_margin),
            .ranks = comm_.size(),
            .slice_width = survey.geometry.slice_width.value(),
            .is_tilted = settings_.is_tilted()};
  }

  [[nodiscard]] Index preview_width(const Survey& survey) const {
    return has_preview_ ? survey.geometry.slice_width.value() : 0;
  }

  [[nodiscard]] Footprint reserve(const Survey& survey) const {
    return reserve_of(device_, topology_, scan_, preview_width(survey));
  }

  [[nodiscard]] Overhead overhead(const Survey& survey) const {
    return [this, &survey](const Chunking& chunking) {
      const Extents& all = chunking.extents;
      const Bytes kept = all.is_tilted ? all.most_projections() * all.height * all.width * kValueBytes : 0;
      return reserve(survey) +
             Footprint{Reconstructor::device_bytes(device_, survey, settings_, chunking), kept};
    };
  }

  // The survey is over before the chunks are allocated.
  [[nodiscard]] Footprint footprint(const Survey& survey, const Chunking& chunking) const {
    return larger_of(survey_footprint(scan_, settings_) + reserve(survey),
                     footprint_of(chunking, overhead(survey)));
  }

  const Communicator& comm_;
  const Device& device_;
  const Scan& scan_;
  const Settings& settings_;
  bool has_preview_;
  Topology topology_;
  Room room_;
};

StageSeconds slowest(const Communicator& comm, const StageSeconds& mine) {
  StageSeconds most;
  for (const StageSeconds& theirs : comm.gather(mine))
    std::ranges::transform(most.all, theirs.all, most.all.begin(), std::ranges::max);
  return most;
}

}  // namespace

ReconstructResult reconstruct(const Communicator& comm, const Device& device,
                              const ReconstructRequest& request) {
  LapTimer whole_run(comm);
  LapTimer timer(comm);
  Progress progress(comm.rank());
  progress.start("planning");
  Scan scan(comm, request.scan);
  const Settings settings = complete(request.settings, scan);
  // The survey decides the slices' width, but a bad name should not wait for it.
  const Outputs names_alone(comm, request.output, {}, scan.files());
  const Fitter fitter(comm, device, request, scan, settings);
  fitter.require_room_for_survey();
  double plan_seconds = timer.lap();

  progress.start("surveying the frames");
  const Survey survey = survey_scan(comm, device, scan, settings);
  const double center_seconds = timer.lap();

  const Layout layout = fitter.lay_out(survey);
  const Index width = layout.chunking.extents.slice_width;
  const Shape shape{settings.slices.count, width, width};
  Outputs outputs(comm, request.output, {.shape = shape}, scan.files());
  outputs.create();

  progress.start("compiling");
  const FaultGuard guard(comm);
  std::optional<TiltedVolume> tilted;
  if (layout.tilted)
    together(comm, [&] { tilted.emplace(comm, device, fitter.whole_geometry(survey), *layout.tilted); });
  const Footprint spare = layout.budget - layout.footprint + Footprint{layout.reserve.device};
  std::optional<Reconstructor> reconstructor(std::in_place, comm, device, survey, settings, layout.chunking,
                                             request.transport, spare);
  const Transport transport = reconstructor->transport().value_or(layout.transport);
  plan_seconds += timer.lap();

  StageSeconds seconds;
  Attributes parameters;
  const auto fill = [&](DatasetWriter& writer, Preview* preview) {
    const auto write = [&](const Box& box, std::span<const float> values) {
      writer.write_alone(box, values);
      if (preview != nullptr) preview->add(box, f32, std::as_bytes(values));
    };
    const auto take = [&](const Interval& rows, std::span<const float> values) {
      if (tilted) return tilted->take(rows, layout.chunking.round_rows(), values);
      write({{rows.first - settings.slices.first, 0, 0}, {rows.count, width, width}}, values);
    };
    guard.run([&] { seconds = reconstructor->run(take, progress); });
    if (!reconstructor->repairs().refusal.empty()) throw UsageError(reconstructor->repairs().refusal);
    parameters = attributes_of(scan, settings, survey, reconstructor->repairs());
    if (tilted) {
      reconstructor.reset();
      progress.start("back-projecting");
      guard.run([&] { tilted->back_project(settings.slices, request.transport, write, seconds); });
    }
    outputs.set_attributes(parameters);
    progress.start("flushing");
    timer.restart();
  };
  outputs.write([&] { return Preview::of_volume(shape, f32); }, fill);
  seconds[Stage::write] += timer.lap();
  seconds[Stage::plan] += plan_seconds;
  seconds[Stage::center] = center_seconds;
  seconds[Stage::total] = whole_run.lap();
  return {
      .input = *scan.parts().data,
      .output = outputs.location(),
      .shape = shape,
      .preview = request.output.preview,
      .parameters = parameters,
      .device = device.info(),
      .transport = transport,
      .chunking = layout.chunking,
      .footprint = layout.tilted ? larger_of(layout.footprint, layout.tilted->footprint) : layout.footprint,
      .seconds = slowest(comm, seconds)};
}

ReconstructResult run(const Communicator& comm, const ReconstructRequest& request) {
  return reconstruct(comm, device_for_rank(comm.handle(), request.backend), request);
}

}  // namespace weft::cli
