#pragma once

#include <unordered_map>

#include "sim/ptx/builder.hpp"

namespace cleat::sim::ptx {

/// The names in force at a point of the text: the module's, and those of each open brace.
class Scopes {
 public:
  explicit Scopes(Builder& builder) : builder_(builder), scopes_(1) {}

  bool at_module_level() const { return scopes_.size() == 1; }
  void open(u32 line);
  /// Resolves the branches to this scope's labels, and hands the others to the enclosing scope.
  void close();

  void declare(const Term& term, u32 line);
  /// A module's name that may be declared more than once.
  void redeclare(const Term& term) { scopes_.back().names[term.name] = term; }
  /// Declares `count` registers whose names are that of `first` and a number.
  void declare_range(const Term& first, u64 count, u32 line);
  void declare_label(std::string_view name, u32 line);
  void declare_branch_table(std::string_view name, const std::vector<std::string_view>& labels,
                            u32 line);
  /// Takes over the builder's uses of labels.
  void collect_label_uses();

  Term find(std::string_view name, u32 line);

 private:
  struct Range {
    Term first;
    u64 count;
  };
  struct Label {
    u32 target;
    bool is_table;
  };
  struct Use {
    Builder::LabelUse use;
    std::optional<u32> table;  ///< If set, `use.instruction` is a position in this branch table.
  };
  struct Scope {
    std::unordered_map<std::string_view, Term> names;
    std::unordered_map<std::string_view, Range> ranges;
    std::unordered_map<std::string_view, Label> labels;
    std::vector<Use> uses;
  };

  void add_label(std::string_view name, Label label, u32 line);
  Term* find_in(Scope& scope, std::string_view name, u32 line);

  Builder& builder_;
  std::vector<Scope> scopes_;
};

}  // namespace cleat::sim::ptx
