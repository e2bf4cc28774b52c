#include "sim/driver/graph.hpp"

#include <algorithm>

#include "sim/driver/capture.hpp"
#include "sim/driver/stream.hpp"

namespace cleat::sim {
namespace {

struct Executable : Object {
  using Handle = CUgraphExec;
  static constexpr Kind kKind = Kind::kExecutable;

  std::vector<GraphNode> nodes;
  cuuint64_t flags = 0;
  /// Launches of one executable never overlap, whatever their streams.
  OperationPtr last_launch;
};

std::shared_ptr<Graph> finished_graph(CUgraph handle) {
  auto graph = find<Graph>(handle, CUDA_ERROR_INVALID_VALUE);
  require(!graph->capturing, CUDA_ERROR_ILLEGAL_STATE);
  return graph;
}

std::shared_ptr<Executable> find_executable(CUgraphExec handle) {
  auto executable = find<Executable>(handle, CUDA_ERROR_INVALID_VALUE);
  require_usable(*executable->context);
  return executable;
}

void instantiate(CUgraphExec* handle, CUgraph graph, cuuint64_t flags) {
  const auto executable = std::make_shared<Executable>();
  executable->context = current_context();
  refuse_if_unsafe_for_captures();
  executable->nodes = finished_graph(graph)->nodes;
  executable->flags = flags;
  require(handle != nullptr && flags < 2 * CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY);
  *handle = add(executable);
}

}  // namespace

extern "C" {

CUresult cuGraphCreate(CUgraph* handle, unsigned flags) {
  return call([&] {
    require(handle != nullptr && flags == 0);
    *handle = add(std::make_shared<Graph>());
  });
}

CUresult cuGraphClone(CUgraph* handle, CUgraph original) {
  return call([&] {
    require(handle != nullptr);
    const auto clone = std::make_shared<Graph>();
    clone->nodes = finished_graph(original)->nodes;
    *handle = add(clone);
  });
}

CUresult cuGraphDestroy(CUgraph handle) {
  return call([&] { remove_object(*finished_graph(handle)); });
}

CUresult cuGraphGetNodes(CUgraph handle, CUgraphNode* nodes, size_t* count) {
  return call([&] {
    const auto graph = find<Graph>(handle, CUDA_ERROR_INVALID_VALUE);
    require(nodes == nullptr, CUDA_ERROR_NOT_SUPPORTED);
    out(count) = graph->nodes.size();
  });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* handle, CUgraph graph, unsigned long long flags) {
  return call([&] { instantiate(handle, graph, flags); });
}

CUresult cuGraphInstantiateWithParams(CUgraphExec* handle, CUgraph graph,
                                      CUDA_GRAPH_INSTANTIATE_PARAMS* parameters) {
  return call([&] {
    out(parameters).result_out = CUDA_GRAPH_INSTANTIATE_ERROR;
    parameters->hErrNode_out = nullptr;
    instantiate(handle, graph, parameters->flags);
    parameters->result_out = CUDA_GRAPH_INSTANTIATE_SUCCESS;
  });
}

CUresult cuGraphExecGetFlags(CUgraphExec handle, cuuint64_t* flags) {
  return call([&] { out(flags) = find_executable(handle)->flags; });
}

CUresult cuGraphExecDestroy(CUgraphExec handle) {
  return call([&] {
    const auto executable = find<Executable>(handle, CUDA_ERROR_INVALID_VALUE);
    refuse_if_unsafe_for_captures();
    remove_object(*executable);
  });
}

CUresult cuGraphUpload(CUgraphExec handle, CUstream stream) {
  return call([&] {
    find_executable(handle);
    refuse_if_capturing(*stream_for_work(stream));
  });
}

CUresult cuGraphLaunch(CUgraphExec handle, CUstream stream_handle) {
  return tolerant_call([&] {
    const auto executable = find_executable(handle);
    const StreamPtr stream = stream_for_work(stream_handle);
    wait_for_room(*stream);
    require_usable(*executable->context);
    refuse_if_capturing(*stream);
    const OperationPtr start = append(*stream, nullptr, {executable->last_launch});
    std::vector<OperationPtr> operations;
    operations.reserve(executable->nodes.size());
    for (const GraphNode& node : executable->nodes) {
      std::vector<OperationPtr> after = {start};
      for (const std::size_t earlier : node.after) after.push_back(operations[earlier]);
      operations.push_back(submit(executable->context, node.work, after));
    }
    executable->last_launch = append(*stream, nullptr, std::move(operations));
    std::size_t room = 0;
    for (const GraphNode& node : executable->nodes) {
      if (node.work && node.work->type == Work::Type::kTransfer) room += node.work->queue_bytes;
    }
    stream->take_room(executable->last_launch, std::max(room, kPlaceBytes));
  });
}

}  // extern "C"
}  // namespace cleat::sim
