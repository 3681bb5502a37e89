#pragma once

#include <tuple>

#include "c/status.hpp"
#include "c/values.hpp"
#include "dist/call_order.hpp"
#include "graph/space.hpp"
#include "transpose/agreement.hpp"

namespace weft::c {

/// As create(). `read` turns the arguments into a tuple of C++ values for `make`, and fails on all ranks if
/// it does on one.
template <class Handle, class Read, class Make>
weftfft_status create_together(MPI_Comm comm, Handle** handle, Read&& read, Make&& make) noexcept {
  return create(handle, [&] {
    return std::apply(make, together(begin_making(comm), [&] {
                        given(handle, kNewHandle);
                        return read();
                      }));
  });
}

/// The same on the ranks of a space. `read` gets that space, and `make` gets it before the tuple's values.
template <class Handle, class Read, class Make>
weftfft_status create_on(const weftfft_space* on, Handle** handle, Read&& read, Make&& make) noexcept {
  return create(handle, [&] {
    const Space& space = given(on, "space").space;
    std::optional<std::invoke_result_t<Read, const Space&>> values;
    detail::SpaceState::of(space).ranks->join()->together([&] {
      given(handle, kNewHandle);
      values.emplace(read(space));
    });
    return std::apply(make, std::tuple_cat(std::tie(space), std::move(values).value()));
  });
}

/// Calls `twin` with the C handle of a Fortran communicator.
template <class Handle, class Twin>
weftfft_status from_fortran(MPI_Fint fortran, Handle** handle, Twin&& twin) noexcept {
  if (handle != nullptr) *handle = nullptr;
  MPI_Comm comm = MPI_COMM_NULL;
  const weftfft_status status = guarded([&] { comm = comm_from(fortran); });
  return status == WEFTFFT_OK ? twin(comm) : status;
}

}  // namespace weft::c
