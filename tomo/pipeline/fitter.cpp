#include "tomo/pipeline/fitter.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "device/device_state.hpp"
#include "io/contact_sheet.hpp"
#include "io/preview.hpp"
#include "tomo/detector.hpp"
#include "tomo/pipeline/reconstructor.hpp"
#include "tomo/pipeline/whole_volume.hpp"
#include "transpose/agreement.hpp"
#include "transpose/network.hpp"

namespace weft::tomo {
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

Topology lone_topology() { return uniform_topology(1, 1, false, Transport::mpi); }

// Collective. What the exchange will travel by.
Topology topology_of(const Communicator& comm, const Device& device, std::optional<Transport> wish) {
  if (comm.handle() == MPI_COMM_NULL) return lone_topology();
  const Network network(comm, device, wish, {});
  // No rank may free its memory while another has it mapped.
  if (network.peer_group) network.peer_group->unmap();
  comm.barrier();
  return network.topology;
}

}  // namespace

Footprint larger_of(const Footprint& a, const Footprint& b) {
  return {std::max(a.device, b.device), std::max(a.host, b.host)};
}

Fitter::Fitter(const Communicator& comm, const Device& device, const Scan& scan, const Settings& settings,
               const BudgetFlags& budgets, std::optional<Transport> transport, Keeping keeping)
    : comm_(comm),
      device_(device),
      scan_(scan),
      settings_(settings),
      keeping_(keeping),
      topology_(topology_of(comm, device, transport)),
      room_(room_of(comm, device, budgets)) {}

void Fitter::make_room_for_survey() {
  const Frames& projections = scan_.projections();
  const Survey worst{
      .frames = all_frames(scan_, settings_.frames),
      .geometry = {Sweep().angles(projections.count()), 1, projections.width(), 0, projections.width()},
      .repair_margin = kZingerReach};
  const Footprint need = survey_footprint(scan_, settings_, false) + reserve(worst, topology_);
  together(comm_, [&] {
    if (need.device <= room_.budget.device && need.host <= room_.budget.host) return;
    const Extents all = extents(worst, {settings_.rows.first, settings_.rows.count});
    require_room(footprint(worst, {all}), room_.budget, all,
                 "That is for a few rows of every frame, and for one projection and one slice at a time.");
  });
  make_room_for(need + WholeFrames::footprint(worst.frames));
}

void Fitter::require_room_for_whole_frames() {
  const Frames& projections = scan_.projections();
  const Survey plain{.geometry = {.slice_width = projections.width()}};
  require_room(survey_footprint(scan_, settings_, true) + reserve(plain, topology_), room_.budget,
               {projections.count(), projections.height(), projections.width()},
               "That is for whole frames, since the images are shifted or the axis seems to lean.");
}

// Half of what is left goes to the system's cache of the files.
Footprint Fitter::make_room_for(const Footprint& peak) {
  const Index margin = std::max(settings_.retrieval().margin(), kZingerReach) + settings_.overlap();
  const Index first = std::max<Index>(0, settings_.rows.first - margin);
  const Interval rows{first, std::min(scan_.projections().height(), settings_.rows.end() + margin) - first};
  ahead_ = scan_.read_ahead(rows, std::max<Bytes>(0, room_.budget.host - peak.host) / 2);
  ahead_.second = comm_.all(ahead_.second);
  return peak + Footprint{0, ahead_.first};
}

Fit Fitter::fit(const Survey& survey, const FrameRows& rows) const {
  const Chunking mine =
      together(comm_, [&] { return plan_chunks(extents(survey, rows), room_, overhead(survey)); });
  // Devices of different kinds may have come to different answers.
  const Chunking chunking = std::ranges::min(comm_.gather(mine), {}, &Chunking::band_size);
  const Footprint used = together(comm_, [&] { return footprint(survey, chunking); });
  return {chunking, used, room_.budget - used + Footprint{reserve(survey, topology_).device}};
}

TiltedLayout Fitter::tilted_layout(const Survey& survey) const {
  return together(comm_, [&] {
    return TiltedLayout(survey.volume_geometry(settings_, settings_.rows.count), comm_.size(), room_.budget,
                        reserve(survey, lone_topology()), limits_of(device_));
  });
}

SolverLayout Fitter::solver_layout(const Survey& survey, Index block_rows) const {
  const Index all = settings_.solved_rows(scan_.projections().height()).count;
  const Index least = settings_.is_tilted() ? all : std::min(all, 2 * settings_.overlap() + 1);
  // The rows between slices that lie far apart are not solved for.
  const Index most = settings_.slices.step > least ? least : all;
  const auto tallest = [&](Index from, Index to) {
    return tallest_solver(device_, survey.volume_geometry(settings_, to), from, comm_.size(),
                          survey.iteration(settings_), room_.budget, reserve(survey, topology_));
  };
  const Index rows =
      block_rows > 0
          ? block_rows
          : std::ranges::min(comm_.gather(together(comm_, [&] { return tallest(least, most).rows; })));
  return together(comm_, [&] {
    const SolverLayout layout = tallest(rows, rows);
    const char* const why =
        settings_.is_tilted()
            ? "With a tilt, an iterative method holds the whole volume several times on the devices. "
              "More ranks, --bin or a lower --height make a rank's share smaller."
            : "More ranks or --bin make a rank's share smaller.";
    require_room(layout.footprint, room_.budget, extents(survey, {0, rows}),
                 fmt::format("That is to solve for {} together{}. {}", counted(rows, "row"),
                             block_rows > 0 ? ", as the unfinished job did" : "", why));
    return layout;
  });
}

Footprint Fitter::sweep_footprint(const Survey& survey) const {
  return together(comm_, [&] {
    const Footprint need =
        reserve(survey, topology_) +
        WholeVolume::sweep_footprint(device_, survey.geometry_of(1), survey.swept_centers(settings_));
    require_room(need, room_.budget, extents(survey, settings_.slices), "That is for one centre at a time.");
    return need;
  });
}

Extents Fitter::extents(const Survey& survey, const FrameRows& rows) const {
  const Index height = scan_.projections().height();
  return {.projections = std::ssize(survey.geometry.angles),
          .height = height,
          .width = survey.geometry.columns,
          .slices = {rows.first, rows.count},
          .margin = std::max(settings_.retrieval().margin(), survey.repair_margin) +
                    survey.alignment.reach(height, survey.geometry.columns),
          .ranks = comm_.size(),
          .slice_width = survey.geometry.slice_width.value(),
          .returns_sinograms = settings_.needs_all_rows(),
          .step = rows.step,
          .flat_series = std::ssize(survey.frames.series),
          .is_packed = !ahead_.second};
}

Footprint Fitter::reserve(const Survey& survey, const Topology& topology) const {
  constexpr Bytes kPerPreviewPixel = 48;
  const Index width = survey.geometry.slice_width.value();
  const Index side = keeping_.has_preview ? std::min(width, Preview::kLongestSide) : 0;
  const Bytes sheet = keeping_.has_preview && settings_.center_sweep
                          ? 3 * width * width * kValueBytes + 2 * kLongestSheetSide * kLongestSheetSide
                          : 0;
  const Bytes result = settings_.kept_box(width, false).size() * kValueBytes;
  const bool changes_values = settings_.uint16 || settings_.per_cm || settings_.region;
  const Bytes volume =
      (keeping_.has_volume ? result : 0) + (changes_values ? std::min(kEncodingBytes, 3 * result) : 0);
  // Peers need their flags, and a workspace so large that it can be shared.
  const Bytes peers =
      topology.has_peer_groups() ? PeerGroup::flag_bytes(topology.ranks()) + kLeastSharedBuffer : 0;
  const Bytes message_transport = topology.has_messages() ? topology.reserve() : 0;
  return {.device = driver_room(device_.info()) + peers + message_transport,
          .host = scan_.reading_bytes() + kPerPreviewPixel * side * side + sheet + volume};
}

Overhead Fitter::overhead(const Survey& survey) const {
  return [this, &survey](const Chunking& chunking) {
    const Extents& all = chunking.extents;
    const Bytes kept =
        all.returns_sinograms ? all.most_projections() * all.slices.count * all.width * kValueBytes : 0;
    return reserve(survey, topology_) +
           Footprint{Reconstructor::device_bytes(device_, survey, settings_, chunking), kept};
  };
}

// The survey is over before the chunks are allocated.
Footprint Fitter::footprint(const Survey& survey, const Chunking& chunking) const {
  return larger_of(survey_footprint(scan_, settings_, survey.orientation.has_read_whole_frames) +
                       reserve(survey, topology_),
                   footprint_of(chunking, overhead(survey)));
}

}  // namespace weft::tomo
