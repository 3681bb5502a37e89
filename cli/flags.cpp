#include "cli/flags.hpp"

#include "core/text.hpp"
#include "device/device_state.hpp"
#include "transpose/names.hpp"

namespace weft::cli {

void add_backend(Flags& flags, std::optional<Backend>& backend) {
  flags.value("--backend", "NAME", backend, parse_name<Backend>,
              "cuda or opencl (default: a CUDA GPU, else an OpenCL GPU, else any OpenCL device)");
}

void add_transport(Flags& flags, std::optional<Transport>& transport) {
  flags.value("--transport", "NAME", transport, parse_name<Transport>,
              "peer, nccl, mpi-device or mpi, for the transposes (default: the best that works)");
}

void add_budgets(Flags& flags, BudgetFlags& budgets) {
  flags.value(
      "--memory-budget", "SIZE", budgets.device, parse_size,
      "The most that a rank may take on its device, as in 20GiB or 80% (default: its share of what is "
      "free)");
  flags.value("--host-budget", "SIZE", budgets.host, parse_size,
              "The same on its host (default: its share of what the job's limit leaves)");
}

void add_machine_flags(Flags& flags, MachineFlags& machine) {
  add_backend(flags, machine.backend);
  flags.value("--grid", "PxQ", machine.grid, parse_grid,
              "The ranks as P x Q pencils; Px1 gives slabs (default: the planner's choice)");
  flags.value("--whole-axes", "A[,A...]", machine.whole_axes, parse_axes,
              "Axes that are never cut between ranks, counted from 0");
  add_transport(flags, machine.transport);
  flags.value("--tolerance", "ERROR", machine.tolerance,
              number_parser<double>("--tolerance", "a number such as 1e-3"),
              "The relative L2 error to accept, so that ranks send fewer bits (default: they send all)");
  add_budgets(flags, machine.budgets);
  flags.value("--mode", "NAME", machine.mode, parse_name<Mode>,
              "fast, lean or streamed (default: the fastest that fits)");
  // Last, so that it ends a job script's command: Open MPI's mpirun takes the word after it for a file.
  flags.toggle("--tune", machine.tune, true,
               "Time the best grids, transports and tilings, and remember the winner on disk");
}

void add_transform_flags(Flags& flags, TransformFlags& transform) {
  flags.value("--kind", "K[,K...]", transform.kinds, parse_kinds, kKindsHelp);
  flags.value("--modes", "AxBxC", transform.modes, parse_shape, kModesHelp);
  flags.toggle("--inverse", transform.direction, Direction::inverse,
               "Undo a transform, as the attributes of IN describe it unless flags say otherwise");
  flags.value("--length", "N", transform.length, count_parser<Index>("--length"),
              "With --inverse, the length of the r2c axis in the result");
  flags.value("--norm", "NAME", transform.norm, parse_name<Norm>,
              "backward (default), ortho, forward or none");
  flags.value("--precision", "NAME", transform.precision, parse_precision,
              "f32 or f64 (default: follows the input)");
  flags.toggle("--real", transform.real, true,
               "With --inverse, write the real part alone, however large the imaginary part is");
  flags.toggle("--sparse", transform.sparse, true,
               "IN is sparse on purpose: read what was never written as its fill value");
  flags.value("--missing", "VALUE", transform.missing, number_parser<double>("--missing", "a finite number"),
              "Read NaN, and values that IN marks as missing, as this (default: refuse them)");
}

void add_placement(Flags& flags, std::optional<Placement>& placement) {
  flags.value("--placement", "NAME", placement, parse_name<Placement>,
              "out-of-place, overwrite-input or in-place (default: the first of these that fits)");
}

void add_preview(Flags& flags, std::optional<std::filesystem::path>& preview, const std::string& help) {
  flags.value("--preview", "FILE", preview, file_parser("--preview"), help);
}

void add_tilt_flags(Flags& flags, std::optional<double>& tilt, std::optional<Index>& height) {
  const auto parse_tilt = [](const std::string& text) {
    const double degrees = number_in<double>(text).value_or(90);
    if (degrees <= -90 || degrees >= 90)
      fail<UsageError>("Cannot read '{}' for --tilt. Write the degrees as a number between -90 and 90.",
                       text);
    return degrees;
  };
  flags.value("--tilt", "DEGREES", tilt, parse_tilt,
              "Laminography: the angle between the rotation axis and the detector's columns");
  flags.value("--height", "SLICES", height, count_parser<int>("--height"),
              "With --tilt, the slices of the volume (default: the detector's rows)");
}

}  // namespace weft::cli
