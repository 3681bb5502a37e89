#pragma once

#include <functional>
#include <string>

// A library with NCCL's file name. A program that links it finds it in place of NCCL, which needs a GPU.
// Its streams are OpenCL queues, and its messages travel through the host's shared memory.
namespace weft {

/// Hears each call as a line of text, on the caller's thread. It may block, and returns whether the call
/// works.
using NcclListener = std::function<bool(const std::string& call)>;

/// The ids made from now on hold `maker`, and communicators are numbered from 1 again.
[[gnu::visibility("default")]] void listen_to_nccl(int maker, NcclListener listener);

/// The communicators that this process has open move no more data, and report an error when asked.
[[gnu::visibility("default")]] void break_nccl_links();

}  // namespace weft
