#include "memory/pageable_copy.hpp"

#include <map>

#include "memory/shared_states.hpp"
#include "memory/transfer.hpp"

namespace cleat::memory {
namespace {

/// The shared states that raw copies have used, kept so that the next copy finds its staging
/// memory.
struct RawCopyStates {
  std::mutex mutex;
  std::map<CUdevice, SharedStateRef> by_device;
};

RawCopyStates& raw_copy_states() {
  static auto* const instance = new RawCopyStates;
  return *instance;
}

/// The shared state of the current context, if that is a primary one.
SharedStateRef current_state() noexcept {
  try {
    const driver::OpenPass pass;
    CUcontext current = nullptr;
    CUdevice device = 0;
    unsigned flags = 0;
    int active = 0;
    driver::check(driver::cu.cuCtxGetCurrent(&current), "cuCtxGetCurrent");
    driver::check(driver::cu.cuCtxGetDevice(&device), "cuCtxGetDevice");
    driver::check(driver::cu.cuDevicePrimaryCtxGetState(device, &flags, &active),
                  "cuDevicePrimaryCtxGetState");
    if (active == 0) return nullptr;
    SharedStateRef shared = open_shared_state(device, false);
    if (shared->context().raw() != current) return nullptr;
    const std::lock_guard lock(raw_copy_states().mutex);
    return raw_copy_states().by_device[device] = shared;
  } catch (const std::exception&) {
    return nullptr;
  }
}

/// Earlier work may still be writing an upload's source: a host function, or on some systems a
/// kernel. The driver's own large copy reads the source only after it.
void await_earlier_work(lifetime::Timeline& timeline) {
  lifetime::Ticket earlier = 0;
  {
    lifetime::Timeline::StreamLock stream_lock(timeline);
    earlier = stream_lock.commit();
    stream_lock.mark();
  }
  util::poll_until([&] { return timeline.poll(earlier); });
}

CUresult copy_pageable(Transfer::Direction direction, CUdeviceptr device, void* host,
                       std::size_t bytes, CUstream stream) noexcept {
  const SharedStateRef shared = current_state();
  if (!shared) return CUDA_ERROR_NOT_SUPPORTED;
  const auto status_of = [](auto&& step) {
    try {
      step();
      return CUDA_SUCCESS;
    } catch (const Error& error) {
      return static_cast<CUresult>(error.code());
    } catch (const std::exception&) {
      return CUDA_ERROR_OUT_OF_MEMORY;
    }
  };
  std::shared_ptr<lifetime::Timeline> timeline;
  lifetime::Ticket before_pieces = 0;
  const CUresult copied = status_of([&] {
    timeline = shared->borrow(stream);
    if (direction == Transfer::Direction::upload) await_earlier_work(*timeline);
    before_pieces = timeline->submitted();
    Transfer(shared->staging(), *timeline, direction, {{device, bytes}})
        .run({reinterpret_cast<CUdeviceptr>(host), bytes});
  });
  if (!timeline || (copied != CUDA_SUCCESS && timeline->submitted() == before_pieces)) {
    return CUDA_ERROR_NOT_SUPPORTED;
  }
  timeline->detach();
  const CUresult drained =
      status_of([&] { util::poll_until([&] { return timeline->poll(timeline->submitted()); }); });
  timeline->end();
  return copied != CUDA_SUCCESS ? copied : drained;
}

}  // namespace

CUresult upload_pageable(CUdeviceptr device, const void* host, std::size_t bytes,
                         CUstream stream) noexcept {
  return copy_pageable(Transfer::Direction::upload, device, const_cast<void*>(host), bytes, stream);
}

CUresult download_pageable(void* host, CUdeviceptr device, std::size_t bytes,
                           CUstream stream) noexcept {
  return copy_pageable(Transfer::Direction::download, device, host, bytes, stream);
}

void release_pageable_staging(CUdevice device) noexcept {
  {
    const std::lock_guard lock(raw_copy_states().mutex);
    if (raw_copy_states().by_device.erase(device) == 0) return;
  }
  util::poll_until(end_unused_states, std::chrono::seconds(2));
}

}  // namespace cleat::memory
