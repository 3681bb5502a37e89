#pragma once

#include <CL/cl.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "core/fork_guard.hpp"

// Ownership, status checks and queries for OpenCL's C API.
namespace weft::opencl {

template <auto release>
struct Release {
  void operator()(auto* handle) const {
    if (!is_forked_child()) release(handle);
  }
};

template <class Handle, auto release>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release<release>>;

using OwnedContext = Owned<cl_context, clReleaseContext>;
using OwnedQueue = Owned<cl_command_queue, clReleaseCommandQueue>;
using OwnedMemory = Owned<cl_mem, clReleaseMemObject>;
using OwnedEvent = Owned<cl_event, clReleaseEvent>;
using OwnedProgram = Owned<cl_program, clReleaseProgram>;
using OwnedKernel = Owned<cl_kernel, clReleaseKernel>;

/// Throws MemoryError or DeviceError unless the status is success. `action` completes "OpenCL could not ...".
void check(cl_int status, std::string_view action);

/// Calls one of the functions that return their result and take a pointer to the status last.
template <class Function, class... Arguments>
auto create(std::string_view action, Function function, Arguments... arguments) {
  refuse_forked_child();
  cl_int status = CL_SUCCESS;
  const auto result = function(arguments..., &status);
  check(status, action);
  return result;
}

/// A value from one of the clGet...Info functions. `subject` is the object and the name of its property.
template <class Value, class Function, class... Subject>
Value query(Function get_info, Subject... subject) {
  refuse_forked_child();
  constexpr std::string_view kAction = "answer a query";
  Value value{};
  if constexpr (requires { value.resize(0); }) {
    std::size_t bytes = 0;
    check(get_info(subject..., 0, nullptr, &bytes), kAction);
    value.resize(bytes / sizeof(typename Value::value_type));
    if (bytes > 0) check(get_info(subject..., bytes, value.data(), nullptr), kAction);
  } else {
    check(get_info(subject..., sizeof(Value), static_cast<void*>(&value), nullptr), kAction);
  }
  if constexpr (std::is_same_v<Value, std::string>) {
    value.erase(value.find_last_not_of(std::string_view(" \n\0", 3)) + 1);
  }
  return value;
}

}  // namespace weft::opencl
