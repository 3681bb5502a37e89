// The manual's C++ that is no part of an example. Its sizes need a GPU, so it is compiled and not run.

#include <weftfft/tomo.hpp>
#include <weftfft/weftfft.hpp>

namespace excerpts {

using namespace weft::literals;
using weft::Box;
using weft::Device;
using weft::Index;
using weft::View;

weft::Transform mixed_kinds() {
  using enum weft::Kind;
  const weft::Transform transform{.shape = {96, 512, 640}, .kinds = {dct2, c2c, r2c}, .element = weft::f64};
  return transform;
}

void own_memory(weft::Plan& plan, const float* my_input, Index input_size, float* my_output,
                Index output_size, void* my_stream) {
  plan.forward(weft::View::cuda(my_input, input_size), weft::View::cuda(my_output, output_size),
               weft::Stream::cuda(my_stream));
}

void own_boxes(const Device& gpu, MPI_Comm comm, const weft::Transform& transform, const Box& my_brick) {
  weft::Plan plan(gpu, comm, transform, {.input_box = my_brick, .output_like_input = true});
}

void redistribute(const Device& gpu, MPI_Comm comm, const weft::Shape& shape, const Box& my_projections,
                  const Box& my_rows, View projections, View sinograms) {
  weft::Redistribute to_sinograms(
      gpu, comm, {.shape = shape, .element = weft::f32, .source_box = my_projections, .target_box = my_rows});
  to_sinograms.run(projections, sinograms);
  to_sinograms.synchronize();
}

void streamed(const Device& gpu, std::vector<std::complex<float>>& volume) {
  weft::LocalPlan plan(gpu, {.shape = {4096, 4096, 4096}},
                       {.placement = weft::Placement::in_place, .residence = weft::Residence::host});
  plan.forward(weft::View::host(volume.data(), std::ssize(volume)));  // Returns when it is done.
}

void shared_workspace(const Device& gpu, MPI_Comm comm, const weft::Transform& one_transform,
                      const weft::Transform& another) {
  const weft::Workspace workspace(gpu, 4_GiB);
  weft::Plan first(gpu, comm, one_transform, {.workspace = workspace});
  weft::Plan second(gpu, comm, another, {.workspace = workspace});
}

void filter_by_formula(const Device& gpu, View images, View smoothed, View smoother) {
  using enum weft::Kind;

  // Smooths each of 100 images, with 64 pixels or more of edge padding on each side.
  weft::Filter smooth(gpu,
                      {.shape = {100, 2048, 2448},
                       .kinds = {none, c2c, r2c},
                       .multiplier = weft::Formula{"1 / (1 + alpha * f^2)", {{"alpha", 400}}},
                       .padded_shape = {100, weft::next_fast_length(2176), weft::next_fast_length(2576, r2c)},
                       .padding = weft::Padding::edge});
  smooth.apply(images, smoothed);
  smooth.set("alpha", 900);
  smooth.apply(images, smoother);
}

void filter_by_array(const Device& gpu, const std::vector<float>& values) {
  using enum weft::Kind;
  weft::Filter ramp(gpu, {.shape = {1800, 2048},
                          .kinds = {none, r2c},
                          .multiplier = weft::MultiplierArray::real,
                          .padded_shape = {1800, 4096}});
  weft::Array<float> weights(gpu, ramp.spectrum_box());  // 1 x 2049
  weights.upload(values);
  ramp.set_multiplier(weights);
}

void formulas(const Device& gpu, MPI_Comm comm, const weft::Transform& transform, const weft::Plan& plan,
              View u, View target, View ux, View uy, View uz, View wx, View wy, View wz) {
  weft::Map curl(gpu, plan.spectrum(),
                 "wx = i*(k1*uz - k2*uy); wy = i*(k2*ux - k0*uz); wz = i*(k0*uy - k1*ux)",
                 {.arrays = {"ux", "uy", "uz", "wx", "wy", "wz"}});
  curl.apply({ux, uy, uz, wx, wy, wz});

  weft::Map relax(gpu, plan.space(), "change = rate * (target - u); u = u + change",
                  {.arrays = {"u", "target"}, .parameters = {{"rate", 0.1}}});
  relax.set("rate", 0.5);
  relax.apply({u, target});

  weft::Reduce extremes(gpu, plan.space(), "sum(u^2); min(u); max(u)", {.arrays = {"u"}});
  const std::vector<double> three_values = extremes.run({u});

  weft::Reduce energy_spectrum(gpu, plan.spectrum(), "sum((abs(ux)^2 + abs(uy)^2 + abs(uz)^2) / 2)",
                               {.arrays = {"ux", "uy", "uz"}, .shells = 32});
  const std::vector<double> by_shell = energy_spectrum.run({ux, uy, uz});

  weft::Plan flux(gpu, comm, transform,
                  {.formulas = {.forward_load = "x = x * velocity",
                                .forward_store = "x = -i * scale * k0 * x",
                                .input_arrays = {"velocity"},
                                .parameters = {{"scale", 1}}}});
  flux.set_array("velocity", target);
  flux.forward(u, ux);
}

void fields_and_halos(const Device& gpu, MPI_Comm comm, const weft::Transform& transform, weft::Plan& plan,
                      View u, View v, View w, View ux, View uy, View uz) {
  plan.inverse_fields({ux, uy, uz}, {u, v, w});

  const weft::Shape ghosts{1, 1, 1};
  weft::Halo halo(gpu, plan.space(), ghosts, {.periodic = {false, true, true}});
  weft::Array<float> padded(gpu, halo.padded_box());

  weft::Plan into_padded(gpu, comm, transform,
                         {.input_box = plan.input_box(), .output_box = plan.output_box(), .ghosts = ghosts});
  into_padded.inverse(ux, padded);
  halo.update(padded);

  weft::Map slope(gpu, plan.space(), "v = (p[0,1,0] - p[0,-1,0]) / 2",
                  {.arrays = {"v", {"p", weft::f32, ghosts}}});
  slope.apply({v, padded});
}

void pencils(const Device& gpu, MPI_Comm comm, const weft::Shape& shape, weft::Grid grid, int rank, View u,
             View lines) {
  weft::Redistribute to_lines(gpu, comm,
                              {.shape = shape,
                               .source_box = weft::pencil_box(shape, grid, rank, 2),
                               .target_box = weft::pencil_box(shape, grid, rank, 0),
                               .target_order = {1, 2, 0}});
  to_lines.run(u, lines);
  to_lines.adjoint(lines, u);
}

void nonuniform(const Device& gpu, MPI_Comm comm, View x, View y, View z, View values) {
  weft::Nufft nufft(gpu, comm, {.modes = {256, 256, 256}, .element = weft::cf32, .tolerance = 1e-4});
  nufft.set_points({x, y, z});  // This rank's points, once for all the calls that follow.

  weft::Array<std::complex<float>> modes(gpu, nufft.mode_box());
  nufft.type1(values, modes);
  nufft.type2(modes, values);
}

void reconstruct(const Device& gpu, const std::vector<double>& angles, Index n_angles, Index rows,
                 Index columns, View counts, View flats, View darks, View flat, View dark, View data) {
  using namespace weft::tomo;
  const BadFrames bad = find_bad_frames(gpu, {rows, columns}, counts, flats, darks);
  average_frames(gpu, {rows, columns}, flats, bad.flats, flat);
  average_frames(gpu, {rows, columns}, darks, bad.darks, dark);
  Correction correction(gpu);
  correction.normalize(counts, flat, dark, columns, data);
  ImageFilter(gpu, {n_angles, rows, columns}, {Paganin{250, 20, 0.1, 1e-6}, Unsharp{1, 3}}).apply(data);
  correction.minus_log(data);

  Geometry geometry{.angles = angles, .rows = rows, .columns = columns, .left_out = bad.projections};
  geometry.center = find_center(gpu, geometry, data);
  geometry.slice_width = field_width(geometry);
  weft::Array<float> slices(gpu, rows * *geometry.slice_width * *geometry.slice_width);
  RampFilter(gpu, geometry).apply(data);
  Projector(gpu, geometry).back_project(data, slices);
}

}  // namespace excerpts
