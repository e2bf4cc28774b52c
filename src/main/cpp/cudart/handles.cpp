// Making and destroying streams and events.
#include "cudart/call.hpp"
#include "cudart/capture.hpp"
#include "cudart/context.hpp"

namespace cleat::cudart {
namespace {

using Verdict = Quarantine::Verdict;

template <typename Handle>
Status keep_track(Status created, Quarantine Context::* family, Handle* handle) {
  if (!created) (current_context().*family).add(*handle);
  return created;
}

template <typename Handle>
Status destroy_later(Quarantine Context::* family, Handle handle, CUresult (*destroy)(Handle)) {
  if (this_thread.callback_of != nullptr) return cudaErrorNotPermitted;
  void* evicted = nullptr;
  Verdict verdict = (current_context().*family).retire(handle, evicted);
  if (verdict == Verdict::unknown) {
    for (Context* other : known_contexts()) {
      if (verdict == Verdict::unknown && is_live_primary(*other)) {
        verdict = (other->*family).retire(handle, evicted);
      }
    }
  }
  if (verdict == Verdict::unknown) return destroy(handle);
  if (verdict == Verdict::retired_before) return cudaErrorInvalidResourceHandle;
  return evicted == nullptr ? CUDA_SUCCESS : destroy(static_cast<Handle>(evicted));
}

/// Keeps the summary true to what static destructors release after the gate has shut.
cudaError_t note_late_destroy(cudaError_t status, Quarantine Context::* family, void* handle) {
  if (driver::gate_state() == driver::GateState::exiting) {
    for (Context* context : known_contexts()) (context->*family).remove(handle);
  }
  return status;
}

}  // namespace

CLEAT_EXPORT cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags,
                                                      int priority) {
  return in_context([&] {
    return keep_track(cu.cuStreamCreateWithPriority(stream, flags, priority), &Context::streams,
                      stream);
  });
}

CLEAT_EXPORT cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return in_context(
      [&] { return keep_track(cu.cuStreamCreate(stream, flags), &Context::streams, stream); });
}

CLEAT_EXPORT cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

CLEAT_EXPORT cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const cudaError_t status = serve(Need::context, Late::succeed, [&]() -> Status {
    if (is_capturing(stream)) {
      // Only destroying the stream for real takes it out of its capture.
      CLEAT_TRY(cu.cuStreamDestroy(stream));
      for (Context* context : known_contexts()) context->streams.remove(stream);
      end_of_capture(stream);
      return {};
    }
    CLEAT_TRY(destroy_later(&Context::streams, stream, cu.cuStreamDestroy));
    // A capture that was ended through the driver is still listed.
    if (any_capture()) end_of_capture(stream);
    return {};
  });
  return note_late_destroy(status, &Context::streams, stream);
}

CLEAT_EXPORT cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return in_context(
      [&] { return keep_track(cu.cuEventCreate(event, flags), &Context::events, event); });
}

CLEAT_EXPORT cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return cudaEventCreateWithFlags(event, cudaEventDefault);
}

CLEAT_EXPORT cudaError_t cudaEventDestroy(cudaEvent_t event) {
  const cudaError_t status = serve(Need::context, Late::succeed, [&] {
    return destroy_later(&Context::events, event, cu.cuEventDestroy);
  });
  return note_late_destroy(status, &Context::events, event);
}

}  // namespace cleat::cudart
