#include "memory/host_registrations.hpp"

#include <map>

#include "lifetime/reaper.hpp"

namespace cleat::memory {

/// The driver has it from before this is made until some time after this is destroyed.
struct RegisteredRange::Registration {
  ~Registration();

  const SharedStateRef shared;
  const AddressRange range;
  const std::shared_ptr<void> validity;
  bool read_only = false;
  bool made = false;
  std::atomic<int> open_ranges{0};
};

namespace {

using Registration = RegisteredRange::Registration;

/// All that the driver has registered for us, by where each begins.
struct RegistrationTable {
  struct Entry {
    CUdeviceptr end;
    std::weak_ptr<SharedContextState> shared;
    std::weak_ptr<Registration> registration;
  };

  std::mutex mutex;
  std::map<CUdeviceptr, Entry> entries;
};

RegistrationTable& registration_table() {
  static auto* const instance = new RegistrationTable;
  return *instance;
}

[[noreturn]] void refuse_to_pin(const std::string& reason) {
  throw std::invalid_argument("The memory cannot be pinned: " + reason + ".");
}

bool has_ended(lifetime::DriverContext& context) {
  const driver::OpenPass pass;
  return context.lost() || context.was_reset();
}

void register_with_driver(Registration& wanted, bool may_be_read_only) {
  lifetime::DriverContext& context = wanted.shared->context();
  const auto attempt = [&](unsigned flags) {
    return driver::cu.cuMemHostRegister(
        reinterpret_cast<void*>(wanted.range.begin), wanted.range.end - wanted.range.begin,
        CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP | flags);
  };
  const lifetime::DriverCallScope enter(context);
  // Writable if it can be, since a later range may share it.
  CUresult status = attempt(0);
  wanted.read_only = status == CUDA_ERROR_INVALID_VALUE && may_be_read_only;
  if (wanted.read_only) status = attempt(CU_MEMHOSTREGISTER_READ_ONLY);
  if (status == CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED) {
    refuse_to_pin("other code has registered some of it with the driver");
  }
  if (status == CUDA_ERROR_INVALID_VALUE) {
    refuse_to_pin(
        "it is CUDA's own memory already, or is not all mapped, or is a file that is mapped for "
        "writing, or cannot be written and was not given as read-only");
  }
  context.check(status, "cuMemHostRegister");
  wanted.made = true;
}

std::atomic<bool> ever_pinned{false};

}  // namespace

const std::shared_ptr<AccessHistory>& history_of_pinned_ranges() {
  static const auto* const history = new std::shared_ptr(std::make_shared<AccessHistory>());
  return *history;
}

bool has_ever_pinned() noexcept { return ever_pinned; }

Registration::~Registration() {
  if (!made) return;
  const auto unregister = [begin = range.begin, kept = validity,
                           own = std::weak_ptr(shared)](const lifetime::ReleaseScope& scope) {
    if (scope.intact()) CLEAT_GIVE_BACK(cuMemHostUnregister, reinterpret_cast<void*>(begin));
    RegistrationTable& table = registration_table();
    const std::lock_guard lock(table.mutex);
    // If the context was lost, a later one may have the place by now.
    const auto entry = table.entries.find(begin);
    if (entry != table.entries.end() && !own.owner_before(entry->second.shared) &&
        !entry->second.shared.owner_before(own)) {
      table.entries.erase(entry);
    }
  };
  shared->blocking_frees().add(range.end - range.begin, unregister);
  lifetime::wake_reaper();
}

RegisteredRange::RegisteredRange(const SharedStateRef& shared, const AddressRange& range,
                                 bool read_only, std::shared_ptr<void> validity)
    : validity_(std::move(validity)) {
  if (range.begin == range.end) return;
  ever_pinned = true;
  util::poll_until([&] {
    SharedStateRef in_the_way;
    if (try_register(shared, range, read_only, in_the_way)) return true;
    if (in_the_way) {
      in_the_way->collect();
      in_the_way->carry_out_blocking_frees();
    } else {
      end_unused_states();
    }
    return false;
  });
}

bool RegisteredRange::try_register(const SharedStateRef& shared, const AddressRange& range,
                                   bool read_only, SharedStateRef& in_the_way) {
  std::vector<std::shared_ptr<Registration>> parts;
  RegistrationTable& table = registration_table();
  const std::lock_guard lock(table.mutex);
  CUdeviceptr covered = range.begin;
  const auto cover_up_to = [&](CUdeviceptr end) {
    if (covered >= end) return;
    parts.emplace_back(new Registration{shared, {covered, end}, validity_});
  };

  auto entry = table.entries.upper_bound(range.begin);
  if (entry != table.entries.begin() && std::prev(entry)->second.end > range.begin) --entry;
  while (entry != table.entries.end() && entry->first < range.end) {
    in_the_way = entry->second.shared.lock();
    if (in_the_way && has_ended(in_the_way->context())) {
      entry = table.entries.erase(entry);
      continue;
    }
    const auto known = entry->second.registration.lock();
    if (!known || known->open_ranges == 0) return false;
    if (known->shared != shared) refuse_to_pin("some of it is pinned in another driver context");
    if (known->read_only && !read_only) refuse_to_pin("some of it cannot be written");
    cover_up_to(entry->first);
    parts.push_back(known);
    covered = entry++->second.end;
  }
  cover_up_to(range.end);

  for (const auto& part : parts) {
    if (part != parts.front()) seams_.push_back(part->range.begin);
    if (part->made) continue;
    register_with_driver(*part, read_only);
    table.entries[part->range.begin] = {part->range.end, shared, part};
  }
  for (const auto& part : parts) ++part->open_ranges;
  registrations_ = std::move(parts);
  return true;
}

void RegisteredRange::close() noexcept {
  for (const auto& registration : registrations_) --registration->open_ranges;
}

}  // namespace cleat::memory
