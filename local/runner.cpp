#include "local/runner.hpp"

#include <algorithm>

#include "core/element.hpp"
#include "core/failure.hpp"
#include "device/device_state.hpp"
#include "device/watch.hpp"
#include "device/workspace_state.hpp"
#include "local/codegen/kernel.hpp"
#include "local/codegen/pointwise_kernel.hpp"
#include "local/filter/response.hpp"
#include "local/formula/end_formulas.hpp"
#include "local/formula/values.hpp"

namespace weft {
namespace {

// Its position among a kernel's parameters.
constexpr std::size_t kFirstBlock = 4;

}  // namespace

KernelTexts generate_kernels(const Device& device, const Resources& resources,
                             std::span<const KernelSource> others) {
  std::vector<KernelSource> sources;
  const auto add = [&](const KernelSource& source) {
    if (std::ranges::find(sources, source.name, &KernelSource::name) == sources.end())
      sources.push_back(source);
    return source.name;
  };
  KernelTexts texts;
  const std::vector<PassStep>& passes = resources.passes;
  for (std::size_t i = 0; i < passes.size(); ++i) {
    if (const auto& fusion = passes[std::min(i + 1, passes.size() - 1)].fusion) {
      const std::string name = add(codegen::generate(passes[i].plan, passes[i + 1].plan, *fusion));
      texts.of_pass.resize(++i + 1, {name});
      continue;
    }
    std::vector<std::string>& names = texts.of_pass.emplace_back();
    for (const KernelPlan& kernel : passes[i].plan.kernels)
      names.push_back(add(codegen::generate(passes[i].plan, kernel)));
  }
  if (resources.pointwise) texts.pointwise = add(codegen::generate(*resources.pointwise));
  std::ranges::for_each(others, add);
  // Plans with the same kernels in another order then share a program in the cache.
  std::ranges::sort(sources, {}, &KernelSource::name);
  texts.programs = bundle(driver_of(device), std::move(sources));
  return texts;
}

Runner::Runner(const Device& device, const Resources& resources, const KernelTexts& texts,
               std::span<const Binary> binaries, std::optional<Workspace> workspace, Sharing sharing)
    : device_(device), resources_(resources), shared_(std::move(workspace)) {
  Driver& driver = driver_of(device);
  std::vector<std::unique_ptr<Kernel>> loaded = load_kernels(driver, texts.programs, binaries);
  auto next = loaded.begin();
  for (const Program& program : texts.programs) {
    for (const KernelSource& source : program.kernels) kernels_[source.name] = std::move(*next++);
  }
  if (resources.pointwise) pointwise_ = kernels_.at(texts.pointwise).get();
  allocate_buffers(sharing);
  if (const Bytes bytes = resources.counter_bytes(); bytes > 0)
    counters_ = allocate_holding(driver, std::vector<std::byte>(bytes));
  last_call_ = driver.make_event(Timing::off);
  for (const Table& table : resources.tables) {
    tables_.push_back(allocate_holding(driver, table_values(table, resources.precision)));
  }

  for (std::size_t pass = 0; pass < resources.passes.size(); ++pass) {
    std::vector<Launcher>& launchers = launchers_.emplace_back();
    for (const KernelPlan& kernel : resources.passes[pass].plan.kernels) {
      Launcher launcher{kernels_.at(texts.of_pass[pass][launchers.size()]).get(), {}};
      for (const Table& table : kernel.tables) {
        launcher.tables.push_back(
            tables_[std::ranges::find(resources.tables, table) - resources.tables.begin()]->address());
      }
      launchers.push_back(std::move(launcher));
    }
  }
}

void Runner::allocate_buffers(Sharing sharing) {
  const auto place = [&](std::size_t buffer) {
    if (shared_)
      return detail::WorkspaceState::of(*shared_, device_).buffer->address() +
             resources_.buffer_offsets().at(buffer);
    Driver& driver = driver_of(device_);
    const Bytes bytes = resources_.buffers().at(buffer);
    const bool is_file =
        sharing == Sharing::as_files && buffer < workspace_.size() && bytes >= kLeastSharedBuffer;
    return own_
        .emplace_back(is_file ? driver.peer_access()->allocate_as_file(bytes) : driver.allocate(bytes))
        ->address();
  };
  workspace_ = {place(0), place(1)};
  scratch_ = place(2);
  host_workspace_.resize(resources_.host_workspace);
  if (resources_.residence == Residence::host) {
    pageable_overflow_.resize(resources_.host_overflow_bytes());
    host_overflow_ = {pageable_overflow_.data()};
  } else {
    host_overflow_ =
        own_.emplace_back(driver_of(device_).allocate_on_host(resources_.host_overflow_bytes()))->address();
  }
}

void Runner::settle() const noexcept {
  wait_quietly([&] { return is_idle(); }, Pace::sleep);
}

Address Runner::address(BufferId buffer_id, const Call& call) const {
  if (buffer_id == BufferId::source) return call.source;
  if (buffer_id == BufferId::target) return call.target;
  if (buffer_id == BufferId::host_workspace) return {host_workspace_.data()};
  return workspace_.at(workspace_number(buffer_id));
}

Store Runner::store(BufferId buffer_id, const Call& call) const {
  const Overflow& overflow = resources_.overflows.at(index_of(call.direction));
  if (buffer_id != BufferId::target || overflow.bytes == 0) return address(buffer_id, call);
  return {call.target, overflow.room,
          (overflow.is_on_host ? host_overflow_ : workspace_[0]) + overflow.start()};
}

BoxCopy Runner::box_copy(const CopyKind& kind, const std::vector<BoxPiece>& pieces) const {
  const Limits& limits = limits_of(device_);
  return {driver_of(device_), limits, *kernels_.at(box_copy_kernel(kind, limits).name), kind, pieces};
}

void Runner::call(Stream stream, const std::function<void()>& queue_work) const {
  detail::WorkspaceState* const shared = shared_ ? &detail::WorkspaceState::of(*shared_, device_) : nullptr;
  const std::scoped_lock lock(shared != nullptr ? shared->queueing : queueing_);
  if (driver_of(device_).is_capturing(stream)) return queue_work();
  Event& turn = shared != nullptr ? *shared->last_call : *last_call_;
  const auto end = [&] {
    last_call_->record(stream);
    if (shared_) turn.record(stream);
  };
  turn.hold(stream);
  // What was queued before a failure may still be running.
  run_each(queue_work, end);
}

void Runner::run(const Launch& launch, const Operands& operands, const Call& call) const {
  const std::size_t pass = launch.pass;
  const PassStep& step = resources_.passes[pass];
  const auto [first, count] = launch.lines.value_or(Interval{0, step.plan.lines.count()});
  const auto launch_blocks = [&](Kernel& kernel, Index blocks, Index cluster) {
    const Index at_once = std::max(cluster, limits_of(device_).blocks_per_launch / cluster * cluster);
    kernel.launch_all(call.stream, blocks, at_once, arguments_, arguments_[kFirstBlock]);
  };
  arguments_.clear();
  if (step.fusion) {
    add_arguments(pass - 1, 0, {operands.from, address(resources_.passes[pass - 1].placed.to, call)}, {},
                  call);
    add_arguments(pass, 0, {address(step.placed.from, call), operands.to, operands.offsets}, {}, call);
    arguments_.emplace_back(counters_->address());
    return launch_blocks(*launchers_[pass].front().kernel, step.fusion->blocks(), step.fusion->cluster);
  }
  for (Index done = 0; done < count; done += step.plan.lines_per_round) {
    const Interval round{first + done, std::min(step.plan.lines_per_round, count - done)};
    for (std::size_t i = 0; i < step.plan.kernels.size(); ++i) {
      const KernelPlan& plan = step.plan.kernels[i];
      arguments_.clear();
      add_arguments(pass, i, operands, round, call, launch.origin);
      launch_blocks(*launchers_[pass][i].kernel, plan.blocks_for(round.count), plan.tile.cluster);
    }
  }
}

void Runner::evaluate(const Call& call) const {
  const PointwisePlan& plan = resources_.pointwise.value();
  const Index blocks = plan.blocks_for(call.formulas->count);
  arguments_ = {Index{0}, blocks, call.formulas->count, workspace_[0]};
  append_arguments(arguments_, plan.statements, plan.domain, *call.formulas);
  pointwise_->launch_all(call.stream, blocks, limits_of(device_).blocks_per_launch, arguments_,
                         arguments_.front());
}

void Runner::add_arguments(std::size_t pass, std::size_t kernel, const Operands& operands, Interval lines,
                           const Call& call, const Shape& origin) const {
  const PassStep& step = resources_.passes[pass];
  const KernelPlan& plan = step.plan.kernels[kernel];
  const auto at = [&](End end, Address array) {
    if (end == End::array) return array;
    return scratch_ + (end == End::second_scratch ? step.plan.second_scratch_offset : 0);
  };
  const Pass& what = step.placed.pass;
  const auto real = [&](long double value) { return real_argument(value, resources_.precision); };
  const long double weight = what.end_weight(call.is_adjoint);
  arguments_.insert(arguments_.end(),
                    {at(plan.from, operands.from), at(plan.to, operands.to), lines.first, lines.count,
                     Index{0}, real(call.is_adjoint ? what.adjoint_scale : what.scale),
                     real(what.direction == Direction::forward ? 1 : -1), real(weight), real(1 / weight),
                     operands.offsets});
  const std::vector<Address>& tables = launchers_[pass][kernel].tables;
  arguments_.insert(arguments_.end(), tables.begin(), tables.end());
  if (step.plan.lines.overflows()) arguments_.emplace_back(store(BufferId::target, call).in_overflow(0));
  if (step.plan.multiplies(plan)) add_response_arguments(*what.response, origin, call);
  for (const EndFormula* formula : {step.plan.load_formula(plan), step.plan.store_formula(plan)}) {
    if (formula != nullptr)
      append_arguments(arguments_, formula->statements, formula->domain, *call.formulas,
                       {1, formula->first_value, origin});
  }
}

void Runner::add_response_arguments(const Response& response, const Shape& origin, const Call& call) const {
  const auto first = arguments_.insert(arguments_.end(), call.response.begin(), call.response.end());
  const std::span<KernelArgument> arguments(first, arguments_.end());
  const Bytes element_bytes = bytes_of(resources_.precision) * (response.is_complex ? 2 : 1);
  for (std::size_t axis = 0; axis < origin.size(); ++axis) {
    if (response.transform.kinds[axis] == Kind::none) continue;
    std::get<Index>(arguments[kFirstStart + axis]) += origin[axis];
    if (response.formula.empty())
      std::get<Address>(arguments[kMultiplierArray]).offset +=
          origin[axis] * response.strides[axis] * element_bytes;
  }
}

void Runner::synchronize(Timeout timeout) const { wait_for(*last_call_, timeout); }

bool Runner::is_idle() const noexcept {
  try {
    return is_done();
  } catch (const Error&) {
    return true;
  }
}

}  // namespace weft
