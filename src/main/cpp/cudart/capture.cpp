#include "cudart/capture.hpp"

#include <mutex>
#include <thread>
#include <vector>

#include "cudart/call.hpp"
#include "cudart/free_window.hpp"

namespace cleat::cudart {
namespace {

struct Capture {
  CUstream stream;
  /// Tells apart the per-thread streams, which share one handle.
  std::thread::id thread;
  const Context* context;
};

struct CaptureList {
  std::mutex mutex;
  std::vector<Capture> captures;
};

constinit std::atomic<std::size_t> capture_count{0};

template <typename Change>
void change_captures(Change change) {
  auto& list = immortal<CaptureList>();
  const std::lock_guard lock(list.mutex);
  change(list.captures);
  capture_count = list.captures.size();
}

template <typename Begin>
Status begin_capture(CUstream stream, Begin begin) {
  change_captures([&](auto& captures) {
    captures.push_back({stream, std::this_thread::get_id(), &current_context()});
  });
  wait_for_free_windows();
  const Status status = begin();
  if (status && !is_capturing(stream)) end_of_capture(stream);
  return status;
}

}  // namespace

bool any_capture() { return capture_count != 0; }

bool is_capturing(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return !cu.cuStreamIsCapturing(stream, &status) && status != CU_STREAM_CAPTURE_STATUS_NONE;
}

void end_of_capture(CUstream stream) {
  change_captures([&](auto& captures) {
    std::erase_if(captures, [&](const Capture& capture) {
      return capture.stream == stream &&
             (stream != CU_STREAM_PER_THREAD || capture.thread == std::this_thread::get_id());
    });
  });
}

void forget_captures(const Context& context) {
  change_captures([&](auto& captures) {
    std::erase_if(captures, [&](const Capture& capture) { return capture.context == &context; });
  });
}

RelaxedCapture::RelaxedCapture() { cu.cuThreadExchangeStreamCaptureMode(&mode_); }

RelaxedCapture::~RelaxedCapture() { cu.cuThreadExchangeStreamCaptureMode(&mode_); }

CLEAT_EXPORT cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return in_context([&] {
    return begin_capture(
        stream, [&] { return cu.cuStreamBeginCapture(stream, CUstreamCaptureMode(mode)); });
  });
}

CLEAT_EXPORT cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph,
                                                       const cudaGraphNode_t* dependencies,
                                                       const cudaGraphEdgeData* edges, size_t count,
                                                       cudaStreamCaptureMode mode) {
  return in_context([&] {
    return begin_capture(stream, [&] {
      return cu.cuStreamBeginCaptureToGraph(stream, graph, dependencies,
                                            reinterpret_cast<const CUgraphEdgeData*>(edges), count,
                                            CUstreamCaptureMode(mode));
    });
  });
}

CLEAT_EXPORT cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return in_context([&] {
    const Status status = cu.cuStreamEndCapture(stream, graph);
    if (!status || !is_capturing(stream)) end_of_capture(stream);
    return status;
  });
}

}  // namespace cleat::cudart
