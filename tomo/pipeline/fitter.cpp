#include "tomo/pipeline/fitter.hpp"

#include <algorithm>

#include "device/device_state.hpp"
#include "io/preview.hpp"
#include "tomo/detector.hpp"
#include "tomo/pipeline/reconstructor.hpp"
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

Footprint larger_of(const Footprint& a, const Footprint& b) {
  return {std::max(a.device, b.device), std::max(a.host, b.host)};
}

}  // namespace

Footprint Fit::peak() const { return tilted ? larger_of(footprint, tilted->footprint) : footprint; }

Fitter::Fitter(const Communicator& comm, const Device& device, const Scan& scan, const Settings& settings,
               const BudgetFlags& budgets, std::optional<Transport> transport, Keeping keeping)
    : comm_(comm),
      device_(device),
      scan_(scan),
      settings_(settings),
      keeping_(keeping),
      topology_(topology_of(comm, device, transport)),
      room_(room_of(comm, device, budgets)) {}

void Fitter::require_room_for_survey() const {
  const Frames& projections = scan_.projections();
  const Survey worst{
      .geometry = {Sweep().angles(projections.count()), 1, projections.width(), 0, projections.width()},
      .repair_margin = kZingerReach};
  together(comm_, [&] {
    const Footprint need = survey_footprint(scan_, settings_) + reserve(worst, topology_);
    if (need.device <= room_.budget.device && need.host <= room_.budget.host) return;
    require_room(footprint(worst, {extents(worst)}), room_.budget, extents(worst),
                 "That is for a few rows of every frame, and for one projection and one slice at a time.");
  });
}

Fit Fitter::fit(const Survey& survey) const {
  std::optional<TiltedLayout> tilted;
  const Chunking mine = together(comm_, [&] {
    if (settings_.is_tilted()) {
      tilted.emplace(whole_geometry(survey), comm_.size(), room_.budget, reserve(survey, lone_topology()),
                     limits_of(device_));
    }
    return plan_chunks(extents(survey), room_, overhead(survey));
  });
  // Devices of different kinds may have come to different answers.
  const Chunking chunking = std::ranges::min(comm_.gather(mine), {}, &Chunking::band_size);
  return {topology_.transport(),
          reserve(survey, topology_),
          room_.budget,
          chunking,
          together(comm_, [&] { return footprint(survey, chunking); }),
          tilted};
}

Geometry Fitter::whole_geometry(const Survey& survey) const {
  Geometry geometry = survey.geometry_of(scan_.projections().height());
  geometry.height = settings_.height;
  return geometry;
}

Extents Fitter::extents(const Survey& survey) const {
  return {.projections = std::ssize(survey.geometry.angles),
          .height = scan_.projections().height(),
          .width = survey.geometry.columns,
          .slices = settings_.rows,
          .margin = std::max(settings_.retrieval().margin(), survey.repair_margin),
          .ranks = comm_.size(),
          .slice_width = survey.geometry.slice_width.value(),
          .is_tilted = settings_.is_tilted()};
}

Footprint Fitter::reserve(const Survey& survey, const Topology& topology) const {
  constexpr Bytes kPerPreviewPixel = 48;
  const Index width = survey.geometry.slice_width.value();
  const Index side = keeping_.has_preview ? std::min(width, Preview::kLongestSide) : 0;
  const Bytes volume = keeping_.has_volume ? settings_.slices.count * width * width * kValueBytes : 0;
  // Peers need their flags, and a workspace so large that it can be shared.
  const Bytes peers =
      topology.has_peer_groups() ? PeerGroup::flag_bytes(topology.ranks()) + kLeastSharedBuffer : 0;
  const Bytes message_transport = topology.has_messages() ? topology.reserve() : 0;
  return {.device = driver_room(device_.info()) + peers + message_transport,
          .host = scan_.reading_bytes() + kPerPreviewPixel * side * side + volume};
}

Overhead Fitter::overhead(const Survey& survey) const {
  return [this, &survey](const Chunking& chunking) {
    const Extents& all = chunking.extents;
    const Bytes kept = all.is_tilted ? all.most_projections() * all.height * all.width * kValueBytes : 0;
    return reserve(survey, topology_) +
           Footprint{Reconstructor::device_bytes(device_, survey, settings_, chunking), kept};
  };
}

// The survey is over before the chunks are allocated.
Footprint Fitter::footprint(const Survey& survey, const Chunking& chunking) const {
  return larger_of(survey_footprint(scan_, settings_) + reserve(survey, topology_),
                   footprint_of(chunking, overhead(survey)));
}

}  // namespace weft::tomo
