// Handlers for XLA's foreign function interface. They run on XLA's threads, and never take the GIL.
#include <xla/ffi/api/ffi.h>

#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <weftfft/weftfft.hpp>

#include "core/fail.hpp"
#include "python/bindings/module.hpp"

namespace weft::python {
namespace {

namespace ffi = xla::ffi;

struct Request {
  std::string_view call;
  ffi::AnyBuffer source;
  ffi::AnyBuffer target;
  /// Nothing for arrays on the host.
  std::optional<int> gpu;
  Stream stream;
};

Element element_in(const ffi::AnyBuffer& buffer) {
  switch (buffer.element_type()) {
    case ffi::F32: return f32;
    case ffi::F64: return f64;
    case ffi::C64: return cf32;
    case ffi::C128: return cf64;
    default: fail<UsageError>("The array holds none of float32, float64, complex64 and complex128.");
  }
}

View view_on_gpu(const ffi::AnyBuffer& buffer) {
  const auto floats = static_cast<Index>(buffer.size_bytes() / sizeof(float));
  return View::cuda(static_cast<float*>(buffer.untyped_data()), floats).as(element_in(buffer));
}

std::span<std::byte> bytes_in(const ffi::AnyBuffer& buffer) {
  return {static_cast<std::byte*>(buffer.untyped_data()), buffer.size_bytes()};
}

template <class AnyPlan>
void call(AnyPlan& plan, std::string_view name, const View& source, const View& target, Stream stream) {
  if (name == "forward") return plan.forward(source, target, stream);
  if (name == "inverse") return plan.inverse(source, target, stream);
  if (name == "forward_adjoint") return plan.forward_adjoint(source, target, stream);
  if (name == "inverse_adjoint") return plan.inverse_adjoint(source, target, stream);
  fail<UsageError>("A plan has no call {}.", name);
}

template <class AnyPlan>
void serve(AnyPlan& plan, const Device& device, const Request& request) {
  if (request.gpu) {
    if (device.info().backend != Backend::cuda || device.info().index != *request.gpu)
      fail<UsageError>("JAX has the array on CUDA device {}, and the plan is for another.", *request.gpu);
    return call(plan, request.call, view_on_gpu(request.source), view_on_gpu(request.target), request.stream);
  }
  const auto room_for = [&](const ffi::AnyBuffer& buffer) {
    return AnyArray(device, element_in(buffer), static_cast<Index>(buffer.element_count()));
  };
  AnyArray source = room_for(request.source);
  AnyArray target = room_for(request.target);
  source.upload_bytes(bytes_in(request.source));
  call(plan, request.call, source.view(), target.view(), {});
  plan.synchronize();
  target.download_bytes(bytes_in(request.target));
}

/// What compiled programs call by its number.
struct Callee {
  std::mutex turn;
  std::function<void(const Request&)> serve;
};

class Callees {
 public:
  std::pair<std::int64_t, Callee*> add() {
    const std::scoped_lock lock(mutex_);
    all_.push_back(std::make_unique<Callee>());
    return {std::ssize(all_) - 1, all_.back().get()};
  }
  Callee& at(std::int64_t number) {
    const std::scoped_lock lock(mutex_);
    return *all_.at(static_cast<std::size_t>(number));
  }

 private:
  std::mutex mutex_;
  // None is ever removed, since XLA may still have a call queued when Python drops its program.
  std::vector<std::unique_ptr<Callee>> all_;
};

Callees& callees() {
  // XLA's threads may outlive static objects.
  static auto* const all = new Callees;
  return *all;
}

/// A transform's plans. Only a call tells on which GPU XLA runs a program.
class PlansByDevice {
 public:
  PlansByDevice(Transform transform, std::optional<Device> for_host)
      : transform_(std::move(transform)), for_host_(std::move(for_host)) {}

  void operator()(const Request& request) {
    auto found = plans_.find(request.gpu);
    if (found == plans_.end()) {
      const Device device = request.gpu ? Device(Backend::cuda, *request.gpu) : for_host_.value();
      const auto plan =
          std::make_shared<LocalPlan>(device, transform_, LocalOptions{.arrays_allocated = true});
      found = plans_.emplace(request.gpu, std::pair(device, plan)).first;
    }
    serve(*found->second.second, found->second.first, request);
  }

 private:
  Transform transform_;
  std::optional<Device> for_host_;
  std::map<std::optional<int>, std::pair<Device, std::shared_ptr<LocalPlan>>> plans_;
};

/// Keeps a callee's plans for as long as Python keeps it.
class Target {
 public:
  using Serve = std::function<void(const Request&)>;

  Target(Serve now, Serve afterwards) : afterwards_(std::move(afterwards)) {
    std::tie(number_, callee_) = callees().add();
    callee_->serve = std::move(now);
  }
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;
  ~Target() {
    const nb::gil_scoped_release unlocked;
    const std::scoped_lock lock(callee_->turn);
    callee_->serve = std::move(afterwards_);
  }

  [[nodiscard]] std::int64_t number() const { return number_; }

 private:
  std::int64_t number_ = 0;
  Callee* callee_ = nullptr;
  Serve afterwards_;
};

void refuse(const Request& /*request*/) {
  fail<UsageError>("The plan is gone. Keep it until JAX has computed the results that need it.");
}

// After the arrays come the tokens that keep collective calls in order.
ffi::Error handle(std::optional<int> gpu, Stream stream, ffi::RemainingArgs sources,
                  ffi::RemainingRets targets, std::int64_t number, std::string_view name) {
  try {
    Callee& callee = callees().at(number);
    const std::scoped_lock lock(callee.turn);
    callee.serve(
        {name, sources.get<ffi::AnyBuffer>(0).value(), *targets.get<ffi::AnyBuffer>(0).value(), gpu, stream});
    return ffi::Error::Success();
  } catch (const UsageError& error) {
    return ffi::Error::InvalidArgument(error.what());
  } catch (const MemoryError& error) {
    return {ffi::ErrorCode::kResourceExhausted, error.what()};
  } catch (const std::exception& error) {
    return ffi::Error::Internal(error.what());
  }
}

ffi::Error on_host(ffi::RemainingArgs sources, ffi::RemainingRets targets, std::int64_t number,
                   std::string_view name) {
  return handle({}, {}, sources, targets, number, name);
}

ffi::Error on_gpu(void* stream, std::int32_t gpu, ffi::RemainingArgs sources, ffi::RemainingRets targets,
                  std::int64_t number, std::string_view name) {
  return handle(gpu, Stream::cuda(stream), sources, targets, number, name);
}

template <class Binding>
auto with_arguments(Binding binding) {
  return std::move(binding)
      .RemainingArgs()
      .RemainingRets()
      .template Attr<std::int64_t>("callee")
      .template Attr<std::string_view>("call");
}

XLA_FFI_DEFINE_HANDLER(kOnHost, on_host, with_arguments(ffi::Ffi::Bind()));
XLA_FFI_DEFINE_HANDLER(
    kOnGpu, on_gpu,
    with_arguments(ffi::Ffi::Bind().Ctx<ffi::PlatformStream<void*>>().Ctx<ffi::DeviceOrdinal>()));

}  // namespace

void bind_xla(nb::module_& module) {
  module.def("xla_handler",
             [](bool for_gpu) { return nb::capsule(reinterpret_cast<void*>(for_gpu ? kOnGpu : kOnHost)); });

  nb::class_<Target>(module, "XlaTarget")
      .def(
          "__init__",
          [](Target* self, const Transform& transform, const std::optional<Device>& for_host) {
            const PlansByDevice none_yet(transform, for_host);
            new (self)
                Target(none_yet, [none_yet](const Request& request) { PlansByDevice{none_yet}(request); });
          },
          nb::arg("transform"), nb::arg("for_host").none())
      .def(
          "__init__",
          [](Target* self, Held<LocalPlan>& plan, const Device& device) {
            new (self)
                Target([&plan, device](const Request& request) { serve(*plan, device, request); }, refuse);
          },
          nb::keep_alive<1, 2>())
      .def(
          "__init__",
          [](Target* self, Held<Plan>& plan, const Device& device) {
            // A plan refuses the threads of a pool, but takes a worker that starts after the last has called.
            const auto on_new_thread = [&plan, device](const Request& request) {
              std::async(std::launch::async, [&] { serve(*plan, device, request); }).get();
            };
            new (self) Target(on_new_thread, refuse);
          },
          nb::keep_alive<1, 2>())
      .def_prop_ro("number", &Target::number);
}

}  // namespace weft::python
