// Note [Workers]: two workers serve all streams. When ready work has seen none of them come back
// for a moment, they are taken to be stalled and the supervisor adds one. A worker that finds two
// others idle ends. So stalls hold up nothing, and an idle process has three sleeping threads.
#include "sim/driver/scheduler.hpp"

#include <thread>
#include <utility>

#include "os/platform.hpp"
#include "sim/driver/access.hpp"
#include "sim/driver/controls.hpp"
#include "sim/driver/shuffle.hpp"
#include "sim/driver/watchdog.hpp"

namespace cleat::sim {
namespace {

constexpr int kIdleWorkers = 2;
constexpr int kMaxWorkers = 1024;
constexpr std::size_t kLargestBatch = 32;
constexpr auto kStallTime = std::chrono::milliseconds(2);
constexpr auto kExitWait = std::chrono::seconds(1);

bool runs_on_host(const Work& work) {
  return work.type == Work::Type::kHostFunction || work.type == Work::Type::kCallback;
}

class Scheduler {
 public:
  void start() {
    while (workers_ < kIdleWorkers) require(add_worker(), CUDA_ERROR_OPERATING_SYSTEM);
    require(spawn(&Scheduler::supervise), CUDA_ERROR_OPERATING_SYSTEM);
  }

  void stop(std::unique_lock<std::mutex>& lock) {
    halt_devices();
    work_ready_.notify_all();
    backlog_.notify_all();
    device_idle_.wait_for(lock, kExitWait, [&] { return on_device_ == 0; });
  }

  std::uint64_t next_sequence() {
    if (Shuffle::is_on()) shuffle_.note_submission();
    return ++sequence_;
  }

  /// Starts an operation that has nothing before it.
  void release(const OperationPtr& operation) {
    if (operation->work) {
      make_ready(operation);
    } else {
      finish(operation);
    }
    wake();
  }

  /// See Note [Batches].
  void hold_back(const OperationPtr& operation) {
    if (batch_.size() == kLargestBatch) send_batch();
    ++operation->blockers;
    batch_.push_back(operation);
  }

  void send_batch() {
    for (const OperationPtr& operation : std::exchange(batch_, {})) {
      if (--operation->blockers == 0) release(operation);
    }
  }

 private:
  bool spawn(void (Scheduler::*loop)()) {
    try {
      std::thread(loop, this).detach();
      return true;
    } catch (const std::system_error&) {
      return false;
    }
  }

  bool add_worker() {
    if (!spawn(&Scheduler::serve)) return false;
    ++workers_;
    ++idle_;
    return true;
  }

  void wake() {
    if (ready_.empty()) return;
    if (idle_ > 0) {
      work_ready_.notify_one();
    } else {
      backlog_.notify_one();
    }
  }

  void make_ready(const OperationPtr& operation) {
    if (runs_on_host(*operation->work)) {
      auto& queue = operation->context->host_functions;
      queue.push_back(operation);
      if (queue.size() > 1) return;
    }
    ready_.push_back(operation);
  }

  /// A loop, since a chain of markers may be longer than the stack is deep.
  void finish(OperationPtr operation) {
    std::deque<OperationPtr>& markers = finishing_;
    markers.push_back(std::move(operation));
    for (; !markers.empty(); markers.pop_front()) {
      Operation& finished = *markers.front();
      finished.done = true;
      finished.finished_at = std::chrono::steady_clock::now();
      finished.context->pending.erase(finished.sequence);
      if (finished.on_done) std::exchange(finished.on_done, nullptr)();
      for (OperationPtr& next : std::exchange(finished.dependents, {})) {
        if (--next->blockers > 0) continue;
        if (next->work) {
          make_ready(next);
        } else {
          markers.push_back(std::move(next));
        }
      }
      finished.work = nullptr;
      finished.context = nullptr;
      finished.finished.notify_all();
    }
  }

  void execute(const Operation& operation, std::unique_lock<std::mutex>& lock) {
    const Work& work = *operation.work;
    Context& context = *operation.context;
    const int on_device = runs_on_host(work) ? 0 : 1;
    if (context.device->fault == CUDA_SUCCESS || work.type == Work::Type::kCallback) {
      on_device_ += on_device;
      Access access(context, work);
      std::optional<WatchedKernel> watched;
      if (work.type == Work::Type::kKernel && settings().watchdog != 0) watched.emplace(access);
      access.run(lock);
      on_device_ -= on_device;
      if (exited()) device_idle_.notify_all();
    }
    if (on_device == 0) {
      context.host_functions.pop_front();
      if (!context.host_functions.empty()) ready_.push_back(context.host_functions.front());
    }
  }

  void serve() {
    std::unique_lock lock(machine_mutex());
    while (!exited()) {
      if (ready_.empty()) {
        if (idle_ > kIdleWorkers) break;
        work_ready_.wait(lock);
        continue;
      }
      if (Shuffle::is_on()) {
        if (Shuffle::Clock::now() < shuffle_.held_until()) {
          work_ready_.wait_until(lock, shuffle_.held_until());
          continue;
        }
        shuffle_.choose(ready_);
      }
      OperationPtr operation = std::move(ready_.front());
      ready_.pop_front();
      --idle_;
      ++started_;
      wake();
      execute(*operation, lock);
      if (!exited()) finish(std::move(operation));
      ++idle_;
    }
    --idle_;
    --workers_;
  }

  void supervise() {
    std::unique_lock lock(machine_mutex());
    while (!exited()) {
      if (ready_.empty() || idle_ > 0) {
        backlog_.wait(lock);
        continue;
      }
      const std::uint64_t started = started_;
      lock.unlock();
      std::this_thread::sleep_for(kStallTime);
      lock.lock();
      const bool stalled = started == started_ && !ready_.empty() && idle_ == 0;
      if (stalled && !exited() && workers_ < kMaxWorkers) add_worker();
    }
  }

  Shuffle shuffle_;
  std::vector<OperationPtr> batch_;
  std::deque<OperationPtr> ready_;
  std::deque<OperationPtr> finishing_;
  os::ConditionVariable work_ready_;
  os::ConditionVariable backlog_;
  os::ConditionVariable device_idle_;
  std::uint64_t sequence_ = 0;
  std::uint64_t started_ = 0;
  int workers_ = 0;
  int idle_ = 0;
  int on_device_ = 0;
};

}  // namespace

OperationPtr submit(const std::shared_ptr<Context>& context, WorkPtr work,
                    std::span<const OperationPtr> after, std::function<void()> on_done) {
  Scheduler& scheduler = lasting<Scheduler>();
  auto operation = std::make_shared<Operation>();
  operation->sequence = scheduler.next_sequence();
  operation->context = context;
  operation->work = std::move(work);
  operation->on_done = std::move(on_done);
  if (operation->work && settings().wddm != 0) scheduler.hold_back(operation);
  const auto follow = [&](const OperationPtr& earlier) {
    if (is_done(earlier)) return;
    earlier->dependents.push_back(operation);
    ++operation->blockers;
  };
  for (const OperationPtr& earlier : after) follow(earlier);
  if (operation->work && operation->work->type == Work::Type::kKernel) follow(context->code_load);
  if (operation->blockers == 0) scheduler.release(operation);
  if (!operation->done) {
    context->pending.emplace_hint(context->pending.end(), operation->sequence, operation);
  }
  return operation;
}

OperationPtr submit_behind_all(const std::shared_ptr<Context>& context) {
  std::vector<OperationPtr> all;
  all.reserve(context->pending.size());
  for (const auto& [sequence, operation] : context->pending) all.push_back(operation);
  return submit(context, nullptr, all);
}

void wait_for(const OperationPtr& operation) {
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): see Note [One lock].
  const OperationPtr held = operation;
  send_batch();
  while (!is_done(held)) sleep_on(held->finished);
}

void send_batch() { lasting<Scheduler>().send_batch(); }

void start_scheduler() { lasting<Scheduler>().start(); }

void stop_scheduler(std::unique_lock<std::mutex>& lock) { lasting<Scheduler>().stop(lock); }

}  // namespace cleat::sim
