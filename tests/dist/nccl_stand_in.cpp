#include "tests/dist/nccl_stand_in.hpp"

#include <fmt/format.h>

#include <utility>

#pragma GCC visibility push(default)
#include <nccl.h>
#pragma GCC visibility pop

struct ncclComm {
  int number;
};

namespace {

weft::NcclListener hear;
int id_maker = 0;
int opened = 0;

ncclResult_t tell(const std::string& call) { return hear(call) ? ncclSuccess : ncclSystemError; }

ncclResult_t close(const char* how, ncclComm_t comm) {
  const int number = comm->number;
  delete comm;
  return tell(fmt::format("{}: {}", number, how));
}

}  // namespace

void weft::listen_to_nccl(int maker, NcclListener listener) {
  hear = std::move(listener);
  id_maker = maker;
  opened = 0;
}

const char* ncclGetErrorString(ncclResult_t /*result*/) { return "planted"; }
ncclResult_t ncclGroupStart() { return ncclSuccess; }
ncclResult_t ncclGroupEnd() { return tell("launch"); }
ncclResult_t ncclCommDestroy(ncclComm_t comm) { return close("destroy", comm); }
ncclResult_t ncclCommAbort(ncclComm_t comm) { return close("abort", comm); }

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  id->internal[0] = static_cast<char>(id_maker);
  return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t* comm, int nranks, ncclUniqueId id, int rank) {
  const int number = ++opened;
  const ncclResult_t status =
      tell(fmt::format("{}: open as {} of {} with the id of {}", number, rank, nranks, int{id.internal[0]}));
  if (status == ncclSuccess) *comm = new ncclComm{number};
  return status;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t /*comm*/, ncclResult_t* error) {
  *error = ncclSuccess;
  return ncclSuccess;
}

ncclResult_t ncclSend(const void* /*from*/, size_t count, ncclDataType_t /*type*/, int peer, ncclComm_t comm,
                      cudaStream_t /*stream*/) {
  return tell(fmt::format("{}: send {} to {}", comm->number, count, peer));
}

ncclResult_t ncclRecv(void* /*to*/, size_t count, ncclDataType_t /*type*/, int peer, ncclComm_t comm,
                      cudaStream_t /*stream*/) {
  return tell(fmt::format("{}: receive {} from {}", comm->number, count, peer));
}
