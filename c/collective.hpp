#pragma once

#include <tuple>

#include "c/status.hpp"
#include "c/values.hpp"
#include "dist/call_order.hpp"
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

/// Calls `twin` with the C handle of a Fortran communicator.
template <class Handle, class Twin>
weftfft_status from_fortran(MPI_Fint fortran, Handle** handle, Twin&& twin) noexcept {
  if (handle != nullptr) *handle = nullptr;
  MPI_Comm comm = MPI_COMM_NULL;
  const weftfft_status status = guarded([&] { comm = comm_from(fortran); });
  return status == WEFTFFT_OK ? twin(comm) : status;
}

}  // namespace weft::c
