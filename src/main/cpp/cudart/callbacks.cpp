// Host callbacks, queued directly or as nodes of a graph, and counted while they are pending.
#include "cudart/callbacks.hpp"

#include <algorithm>
#include <memory>
#include <mutex>
#include <unordered_set>
#include <utility>
#include <vector>

#include "cudart/call.hpp"
#include "cudart/capture.hpp"
#include "cudart/context.hpp"
#include "cudart/free_window.hpp"

namespace cleat::cudart {
namespace {

/// Covers all contexts, ended ones too, so that the usual answer needs no search.
constinit std::atomic<int> callbacks_anywhere{0};
constinit std::atomic<bool> host_nodes_expected{false};

/// Counts as a pending callback for as long as it exists.
struct Callback {
  Context& context = current_context();
  cudaHostFn_t function = nullptr;
  cudaStreamCallback_t with_status = nullptr;
  cudaStream_t stream = nullptr;
  void* data = nullptr;

  Callback() {
    ++callbacks_anywhere;
    ++context.pending_callbacks;
    wait_for_free_windows();
  }
  ~Callback() {
    --context.pending_callbacks;
    --callbacks_anywhere;
  }
  Callback(const Callback&) = delete;
  Callback& operator=(const Callback&) = delete;
};

void run_callback(CUstream, CUresult status, void* queued) {
  const std::unique_ptr<Callback> callback(static_cast<Callback*>(queued));
  Context* const outer = std::exchange(this_thread.callback_of, &callback->context);
  if (callback->function != nullptr) callback->function(callback->data);
  if (callback->with_status != nullptr) {
    callback->with_status(callback->stream, Status(status).code, callback->data);
  }
  this_thread.callback_of = outer;
}

void run_host_function(void* queued) { run_callback(nullptr, CUDA_SUCCESS, queued); }

Status queue_callback(CUstream stream, std::unique_ptr<Callback> callback, unsigned flags = 0) {
  Callback* const queued = callback.release();
  const Status status = queued->with_status != nullptr
                            ? cu.cuStreamAddCallback(stream, run_callback, queued, flags)
                            : cu.cuLaunchHostFunc(stream, run_host_function, queued);
  if (status) delete queued;
  return status;
}

/// Yes is the safe answer where the driver gives none.
bool has_host_node(CUgraph graph) {
  size_t count = 0;
  if (cu.cuGraphGetNodes(graph, nullptr, &count) || count == 0) return false;
  std::vector<CUgraphNode> nodes(count);
  if (cu.cuGraphGetNodes(graph, nodes.data(), &count)) return true;
  return std::ranges::any_of(nodes, [](CUgraphNode node) {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_HOST;

    CUgraph child = nullptr;
    cu.cuGraphNodeGetType(node, &type);
    return type == CU_GRAPH_NODE_TYPE_HOST ||
           (type == CU_GRAPH_NODE_TYPE_GRAPH && !cu.cuGraphChildGraphNodeGetGraph(node, &child) &&
            has_host_node(child));
  });
}

/// The executable graphs that have host nodes.
class CallingGraphs {
 public:
  void set(CUgraphExec graph, bool calls_host) {
    const std::lock_guard lock(mutex_);
    if (calls_host) {
      graphs_.insert(graph);
    } else {
      graphs_.erase(graph);
    }
  }
  bool contains(CUgraphExec graph) {
    const std::lock_guard lock(mutex_);
    return graphs_.contains(graph);
  }

 private:
  std::mutex mutex_;
  std::unordered_set<CUgraphExec> graphs_;
};

Status note_instance(Status instantiated, const CUgraphExec* instance, CUgraph graph) {
  if (!instantiated && host_nodes_expected) {
    immortal<CallingGraphs>().set(*instance, has_host_node(graph));
  }
  return instantiated;
}

}  // namespace

bool callback_in_the_way() {
  if (callbacks_anywhere == 0) return false;
  return std::ranges::any_of(known_contexts(),
                             [](const Context* context) { return context->pending_callbacks > 0; });
}

void expect_host_nodes() { host_nodes_expected = true; }

CLEAT_EXPORT cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function,
                                            void* data) {
  return in_context([&]() -> Status {
    if (function == nullptr || is_capturing(stream)) {
      expect_host_nodes();
      return cu.cuLaunchHostFunc(stream, function, data);
    }
    auto callback = std::make_unique<Callback>();
    callback->function = function;
    callback->data = data;
    return queue_callback(stream, std::move(callback));
  });
}

CLEAT_EXPORT cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function,
                                               void* data, unsigned flags) {
  return in_context([&]() -> Status {
    if (function == nullptr) return cudaErrorInvalidValue;
    auto callback = std::make_unique<Callback>();
    callback->with_status = function;
    callback->stream = stream;
    callback->data = data;
    return queue_callback(or_default(stream), std::move(callback), flags);
  });
}

// The callback is told the stream as the program named it, so this twin leaves null alone.
CLEAT_EXPORT cudaError_t cudaStreamAddCallback_ptsz(cudaStream_t stream,
                                                    cudaStreamCallback_t function, void* data,
                                                    unsigned flags) {
  const PerThreadStream scope;
  return cudaStreamAddCallback(stream, function, data, flags);
}

CLEAT_EXPORT cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                              const cudaGraphNode_t* dependencies, size_t count,
                                              const cudaHostNodeParams* parameters) {
  return in_context([&] {
    expect_host_nodes();
    return cu.cuGraphAddHostNode(node, graph, dependencies, count,
                                 reinterpret_cast<const CUDA_HOST_NODE_PARAMS*>(parameters));
  });
}

CLEAT_EXPORT cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* instance, cudaGraph_t graph,
                                                       unsigned long long flags) {
  return in_context([&] {
    return note_instance(cu.cuGraphInstantiateWithFlags(instance, graph, flags), instance, graph);
  });
}

CLEAT_EXPORT cudaError_t cudaGraphInstantiate(cudaGraphExec_t* instance, cudaGraph_t graph,
                                              unsigned long long flags) {
  return cudaGraphInstantiateWithFlags(instance, graph, flags);
}

CLEAT_EXPORT cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* instance,
                                                        cudaGraph_t graph,
                                                        cudaGraphInstantiateParams* parameters) {
  return in_context([&]() -> Status {
    if (parameters == nullptr) return cudaErrorInvalidValue;
    CUDA_GRAPH_INSTANTIATE_PARAMS request{parameters->flags, parameters->uploadStream};
    if ((request.flags & cudaGraphInstantiateFlagUpload) != 0) {
      request.hUploadStream = or_default(request.hUploadStream);
    }
    const Status status = cu.cuGraphInstantiateWithParams(instance, graph, &request);
    parameters->errNode_out = request.hErrNode_out;
    parameters->result_out = cudaGraphInstantiateResult(request.result_out);
    return note_instance(status, instance, graph);
  });
}

CLEAT_EXPORT cudaError_t cudaGraphLaunch(cudaGraphExec_t instance, cudaStream_t stream) {
  return in_context([&]() -> Status {
    if (!host_nodes_expected || !immortal<CallingGraphs>().contains(instance) ||
        is_capturing(stream)) {
      return cu.cuGraphLaunch(instance, stream);
    }
    // The graph's own callbacks are out of sight, so an empty one behind it stands in for them.
    auto marker = std::make_unique<Callback>();
    CLEAT_TRY(cu.cuGraphLaunch(instance, stream));
    return queue_callback(stream, std::move(marker));
  });
}

CLEAT_EXPORT cudaError_t cudaGraphExecDestroy(cudaGraphExec_t instance) {
  return serve(Need::context, Late::succeed, [&] {
    if (host_nodes_expected) immortal<CallingGraphs>().set(instance, false);
    return cu.cuGraphExecDestroy(instance);
  });
}

}  // namespace cleat::cudart
