#include <algorithm>
#include <numeric>

#include "sim/ptx/parser.hpp"

namespace cleat::sim::ptx {
namespace {

/// Loops nested deeper keep the order in which they were found, which only delays reconvergence.
constexpr unsigned kMaxLoopDepth = 24;

/// Sorts a graph's strongly connected components topologically, and then the inside of each with
/// its head taken out. The nodes are the basic blocks, followed by the branch tables.
class Ranker {
 public:
  explicit Ranker(Function& function) : code_(function.code) {
    std::vector<u32> block_of(code_.size());
    for (u32 at = 0; at < code_.size(); ++at) {
      if (at == 0 || code_[at - 1].flow != Flow::kNext) nodes_.push_back({.first = at});
      block_of[at] = nodes_.size() - 1;
      nodes_.back().end = at + 1;
    }
    const auto blocks = static_cast<u32>(nodes_.size());
    for (Node& node : nodes_) {
      const Instruction& last = code_[node.end - 1];
      if (last.flow == Flow::kBranch) node.successors.push_back(block_of[last.target]);
      if (last.flow == Flow::kBranchTable) node.successors.push_back(blocks + last.target);
      const bool leaves = last.flow == Flow::kBranch || last.flow == Flow::kBranchTable ||
                          last.flow == Flow::kReturn || last.flow == Flow::kExit;
      if (!leaves || last.guard) node.successors.push_back(block_of[node.end]);
    }
    for (const std::vector<u32>& table : function.branch_tables) {
      Node& node = nodes_.emplace_back();
      for (const u32 target : table) node.successors.push_back(block_of[target]);
    }
  }

  void run() {
    std::vector<u32> all(nodes_.size());
    std::iota(all.begin(), all.end(), 0);
    order(all, 0);
  }

 private:
  static constexpr u32 kUnvisited = 0;
  static constexpr u32 kAssigned = ~u32{0};

  struct Node {
    u32 first = 0;
    u32 end = 0;
    std::vector<u32> successors;
    u32 number = kAssigned;
    u32 lowest = 0;
    u32 next_successor = 0;
  };

  void order(std::span<const u32> members, unsigned depth) {
    const std::vector<std::vector<u32>> found = components(members);
    for (auto component = found.rbegin(); component != found.rend(); ++component) {
      const std::span<const u32> inside(*component);
      const bool nested = inside.size() > 1 && depth < kMaxLoopDepth;
      for (const u32 node : nested ? inside.first(1) : inside) {
        for (u32 at = nodes_[node].first; at < nodes_[node].end; ++at) code_[at].rank = rank_++;
      }
      if (nested) order(inside.subspan(1), depth + 1);
    }
  }

  /// Tarjan's algorithm, without recursion. Components come last first, each with its head first.
  /// Nodes that are not members count as assigned already, so edges to them are ignored.
  std::vector<std::vector<u32>> components(std::span<const u32> members) {
    for (const u32 member : members) nodes_[member].number = kUnvisited;
    std::vector<std::vector<u32>> found;
    std::vector<u32> open;
    std::vector<u32> path;
    const auto enter = [&](u32 index) {
      open.push_back(index);
      path.push_back(index);
      nodes_[index].number = nodes_[index].lowest = open.size();
      nodes_[index].next_successor = 0;
    };
    for (const u32 root : members) {
      if (nodes_[root].number == kUnvisited) enter(root);
      while (!path.empty()) {
        Node& node = nodes_[path.back()];
        if (node.next_successor < node.successors.size()) {
          const u32 successor = node.successors[node.next_successor++];
          if (nodes_[successor].number == kUnvisited) enter(successor);
          node.lowest = std::min(node.lowest, nodes_[successor].number);
          continue;
        }
        path.pop_back();
        if (node.lowest < node.number) {
          nodes_[path.back()].lowest = std::min(nodes_[path.back()].lowest, node.lowest);
          continue;
        }
        found.emplace_back(open.begin() + node.number - 1, open.end());
        open.resize(node.number - 1);
        for (const u32 member : found.back()) nodes_[member].number = kAssigned;
      }
    }
    return found;
  }

  std::vector<Instruction>& code_;
  std::vector<Node> nodes_;
  u32 rank_ = 0;
};

}  // namespace

void rank_instructions(Function& function) { Ranker(function).run(); }

}  // namespace cleat::sim::ptx
