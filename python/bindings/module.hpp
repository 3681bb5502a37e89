#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <optional>
#include <weftfft/device.hpp>

// The private module weftfft._native. The package checks and converts arguments, and keeps arrays alive.
namespace weft::python {

namespace nb = nanobind;

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

/// An object that is made and destroyed without the GIL, since both may wait for the device.
template <class T>
class Held {
 public:
  template <class... Arguments>
  explicit Held(const Arguments&... arguments) {
    const nb::gil_scoped_release unlocked;
    value_.emplace(arguments...);
  }
  Held(const Held&) = delete;
  Held& operator=(const Held&) = delete;
  ~Held() {
    const nb::gil_scoped_release unlocked;
    value_.reset();
  }

  T& operator*() { return *value_; }
  T* operator->() { return &*value_; }

 private:
  std::optional<T> value_;
};

/// A method of T, as a function of Held<T> for `def`.
template <class T, class Result, class... Arguments>
auto held(Result (T::*method)(Arguments...)) {
  return [method](Held<T>& self, Arguments... arguments) { return ((*self).*method)(arguments...); };
}

inline Timeout timeout_of(std::optional<double> seconds) { return seconds ? Timeout(*seconds) : Timeout(); }

/// A box's start and shape.
using Corners = std::pair<Shape, Shape>;
inline Corners corners_of(const Box& box) { return {box.start, box.shape}; }

inline std::vector<Bytes> figures_of(const MemoryUse& use) {
  return {use.arrays,      use.workspace,      use.tables,     use.reserve,
          use.host_arrays, use.host_workspace, use.pinned_host};
}

template <class T>
nb::class_<Held<T>> bind_queued(nb::module_& module, const char* name) {
  return nb::class_<Held<T>>(module, name)
      .def(
          "synchronize",
          [](Held<T>& job, std::optional<double> seconds) { job->synchronize(timeout_of(seconds)); },
          nb::arg("timeout").none(), WithoutGil());
}

/// For a class that has been planned within a budget.
template <class T>
nb::class_<Held<T>> bind_planned(nb::module_& module, const char* name) {
  return bind_queued<T>(module, name)
      .def("close", held(&T::close), WithoutGil())
      .def("report", [](Held<T>& job) { return job->report(); })
      .def("memory", [](Held<T>& job) { return figures_of(job->memory()); });
}

void bind_memory(nb::module_& module);
void bind_spaces(nb::module_& module);
void bind_plans(nb::module_& module);
void bind_nufft(nb::module_& module);
void bind_tomo(nb::module_& module);
/// Only in a build with HDF5.
void bind_reconstruct(nb::module_& module);
/// Only in a build with jaxlib's headers.
void bind_xla(nb::module_& module);

}  // namespace weft::python
