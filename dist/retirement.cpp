#include "dist/retirement.hpp"

#include <map>
#include <mutex>
#include <sstream>

#include "core/fork_guard.hpp"
#include "dist/job.hpp"

namespace weft {
namespace {

using Jobs = std::map<std::string, std::unique_ptr<detail::Job>>;

struct Retirees {
  std::mutex mutex;
  Jobs jobs;
};

// Never destroyed: at exit the other ranks may be gone.
Retirees& retirees() {
  static auto* const all = new Retirees;
  return *all;
}

std::string retired_names() {
  const std::scoped_lock lock(retirees().mutex);
  std::string names;
  for (const auto& [name, job] : retirees().jobs) names += name + ' ';
  return names;
}

}  // namespace

void detail::RetireJob::operator()(Job* job) const noexcept {
  if (is_forked_child()) return;  // The job is the parent's.
  std::unique_ptr<Job> owned(job);
  const bool has_shared_part = job->free_own_part();
  job->end_calls();
  if (!has_shared_part) return;
  const std::scoped_lock lock(retirees().mutex);
  retirees().jobs.emplace(job->name(), std::move(owned));
}

void free_retired_jobs(const Communicator& world) {
  const std::string mine = retired_names();
  if (world.all(mine.empty())) return;
  std::map<std::string, int> votes;
  for (const std::string& names : world.gather_text(mine)) {
    std::istringstream words(names);
    for (std::string name; words >> name;) ++votes[name];
  }

  Jobs due;
  {
    const std::scoped_lock lock(retirees().mutex);
    for (const auto& [name, count] : votes) {
      const auto found = retirees().jobs.find(name);
      if (found != retirees().jobs.end() && found->second->ranks() == count)
        due.insert(retirees().jobs.extract(found));
    }
  }
  // NCCL wants all ranks to close in the same order.
  for (auto& [name, job] : due) job.reset();
  world.barrier();
}

}  // namespace weft
