#include "memory/domains.hpp"

#include <list>
#include <map>

#include "core/reaper.hpp"
#include "memory/parallel_copy.hpp"

namespace cleat::memory {
namespace {

/// What each pool keeps beyond its use once the program has rested.
constexpr std::size_t kRestingSpare = std::size_t{256} << 20;

struct DomainEntry {
  std::unique_ptr<Domain> domain;
  std::weak_ptr<Domain> users;

  /// Some thread is tending or ending it, without the list's lock.
  bool claimed = false;
};

struct DomainList {
  std::mutex opening;
  std::mutex mutex;
  std::list<DomainEntry> entries;

  /// Modules left in a primary context that others kept alive, by that context's id. Unloading them
  /// would have waited for those others' work, so the next domain there inherits them.
  std::map<unsigned long long, core::Graveyard> orphans;
};

DomainList& domain_list() {
  static auto* const instance = new DomainList;
  return *instance;
}

std::vector<DomainRef> domains_in_use() {
  DomainList& list = domain_list();
  std::vector<DomainRef> found;
  const std::lock_guard lock(list.mutex);
  for (const DomainEntry& entry : list.entries) {
    if (DomainRef domain = entry.users.lock()) found.push_back(std::move(domain));
  }
  return found;
}

/// Runs upkeep that has no caller to fail, and that a later round repeats.
template <typename Chore>
bool attempt(Chore&& chore) noexcept {
  try {
    chore();
    return true;
  } catch (const Error& error) {
    core::log_failed_release(error);
    return false;
  } catch (const std::exception&) {
    return false;
  }
}

bool tend(Domain& domain, bool rested) noexcept {
  attempt([&] {
    domain.collect();
    if (domain.graveyard().memory_bytes() > 0 && domain.streams_idle()) {
      domain.free_retired_memory();
    }
    if (rested && !domain.context().lost()) domain.trim(kRestingSpare);
  });
  return domain.retirement().pending() || domain.graveyard().memory_bytes() > 0;
}

/// Returns whether none is left.
bool end_unused() noexcept {
  DomainList& list = domain_list();
  bool all_ended = true;
  std::unique_lock lock(list.mutex);
  for (auto entry = list.entries.begin(); entry != list.entries.end();) {
    bool ended = false;
    bool kept_alive = false;
    const bool unused = entry->users.expired();
    if (unused && !std::exchange(entry->claimed, true)) {
      lock.unlock();
      ended = attempt([&] { kept_alive = entry->domain->end(); });
      lock.lock();
      entry->claimed = false;
    }
    if (!ended) {
      all_ended = all_ended && !unused;
      ++entry;
      continue;
    }
    Domain& domain = *entry->domain;
    if (kept_alive) list.orphans[domain.context().id()].adopt_modules(domain.graveyard());
    entry = list.entries.erase(entry);
    if (list.entries.empty()) stop_copy_threads(core::kForever);
    core::release_reaper();
  }
  return all_ended;
}

/// The reaper takes no reference, so a closing thread can tell that it held the last one.
bool reaper_round(bool rested) noexcept {
  DomainList& list = domain_list();
  bool busy = false;
  std::unique_lock lock(list.mutex);
  for (DomainEntry& entry : list.entries) {
    if (entry.users.expired()) continue;
    entry.claimed = true;
    lock.unlock();
    busy = tend(*entry.domain, rested) || busy;
    lock.lock();
    entry.claimed = false;
  }
  lock.unlock();
  return !end_unused() || busy;
}

void wind_down(bool drained, std::chrono::steady_clock::time_point deadline) noexcept {
  core::await_reaper_end(deadline - std::chrono::steady_clock::now());
  stop_copy_threads(deadline - std::chrono::steady_clock::now());
  // Collecting neither blocks nor unmaps anything. What is still open may be in use by other code.
  if (!drained) return;
  attempt([] {
    for (const DomainRef& domain : domains_in_use()) domain->collect();
  });
}

DomainRef shared_domain(CUdevice device) {
  for (DomainRef& domain : domains_in_use()) {
    core::DriverContext& context = domain->context();
    if (context.isolated() || context.device() != device || context.lost()) continue;
    const core::OpenPass pass;
    if (!context.was_reset()) return std::move(domain);
  }
  return nullptr;
}

DomainRef add_domain(CUdevice device, bool isolated) {
  static std::once_flag registered;
  std::call_once(registered, [] { driver::on_exit(wind_down); });
  std::list<DomainEntry> added(1);
  core::retain_reaper(reaper_round);
  try {
    added.front().domain = std::make_unique<Domain>(device, isolated);
  } catch (...) {
    core::release_reaper();
    throw;
  }
  DomainRef domain(added.front().domain.get(), [](Domain*) { core::wake_reaper(); });
  added.front().users = domain;

  // From here on, dropping `domain` gives back whatever has been made.
  std::exception_ptr failure;
  try {
    domain->begin();
  } catch (...) {
    failure = std::current_exception();
    domain.reset();
  }
  DomainList& list = domain_list();
  {
    const std::lock_guard lock(list.mutex);
    if (domain) {
      auto inherited = list.orphans.extract(domain->context().id());
      if (inherited) domain->graveyard().adopt_modules(inherited.mapped());
    }
    list.entries.splice(list.entries.end(), added);
  }
  if (!failure) return domain;
  core::wake_reaper();
  end_unused_domains();
  std::rethrow_exception(failure);
}

}  // namespace

DomainRef open_domain(CUdevice device, bool isolated) {
  if (isolated) return add_domain(device, true);
  const std::lock_guard lock(domain_list().opening);
  DomainRef domain = shared_domain(device);
  return domain ? domain : add_domain(device, false);
}

bool end_unused_domains() noexcept {
  if (!end_unused()) return false;
  core::await_reaper_end(std::chrono::seconds(1));
  return true;
}

}  // namespace cleat::memory
