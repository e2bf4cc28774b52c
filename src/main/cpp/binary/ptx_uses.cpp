#include "binary/ptx_uses.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "binary/image_use.hpp"
#include "binary/text.hpp"

namespace cleat::binary {
namespace {

using Tokens = std::span<const std::string_view>;

/// These put a result in their first operand, and touch no memory.
constexpr std::array<std::string_view, 9> kComputations{"mov", "cvta", "cvt", "add", "sub",
                                                        "mad", "and",  "or",  "selp"};

constexpr std::array<std::string_view, 3> kWords{".b64", ".u64", ".s64"};

constexpr std::array<std::string_view, 5> kAccesses{"ld", "ldu", "st", "atom", "red"};

constexpr std::array<std::string_view, 5> kImageAccesses{"tex", "tld4", "suld", "sust", "sured"};

/// `modifiers` starts with an instruction's name, and ends at its first "[".
std::uint16_t image_use_of(Tokens modifiers) {
  const auto has = [&](std::string_view word) { return std::ranges::count(modifiers, word) > 0; };
  const std::uint16_t coordinates = has(".1d")    ? image_use::k1d
                                    : has(".2d")  ? image_use::k2d
                                    : has(".3d")  ? image_use::k3d
                                    : has(".a1d") ? image_use::kLayered1d
                                    : has(".a2d") ? image_use::kLayered2d
                                                  : image_use::kOther;
  if (modifiers.front() == "suld") return coordinates | image_use::kSurfaceLoad;
  if (modifiers.front().starts_with("su")) return coordinates | image_use::kSurfaceStore;
  // The last two modifiers are the types of the result and of the coordinates.
  const auto end = std::find_if(modifiers.begin() + 1, modifiers.end(),
                                [](std::string_view word) { return !word.starts_with('.'); });
  return (coordinates == image_use::k1d && end[-1] == ".s32" ? image_use::kFetch : coordinates) |
         (end[-2].starts_with(".f") ? image_use::kReadsFloats : image_use::kReadsIntegers);
}

class AddressFlow {
 public:
  void add_statement(Tokens tokens) {
    const auto opcode = std::ranges::adjacent_find(tokens, [](auto word, auto next) {
      return next.starts_with('.') &&
             (word == "setp" || std::ranges::count(kAccesses, word) ||
              std::ranges::count(kComputations, word) || std::ranges::count(kImageAccesses, word));
    });
    if (opcode == tokens.end()) return add_use(tokens, VariableUse::kWrite);
    const Tokens operands(opcode + 1, tokens.end());
    if (*opcode == "setp") return;
    if (std::ranges::count(kImageAccesses, *opcode))
      return add_image_access({opcode, tokens.end()});
    if (std::ranges::count(kAccesses, *opcode)) {
      return opcode->starts_with("ld") ? add_load(operands) : add_store(operands);
    }
    const auto result = std::ranges::find_if(operands, is_ptx_name);
    // A move may split an address among the registers of a vector.
    if (result == operands.end() || std::find(operands.begin(), result, "{") != result) {
      return add_use(operands, VariableUse::kWrite);
    }
    add_sources(*result, {result + 1, operands.end()}, kEveryUse);
  }

  /// Passes each name's use back to the names that it is computed from.
  std::unordered_map<std::string_view, VariableUse> finish() && {
    std::vector<std::string_view> changed;
    changed.reserve(uses_.size());
    for (const auto& [name, use] : uses_) changed.push_back(name);
    while (!changed.empty()) {
      const std::string_view name = changed.back();
      changed.pop_back();
      const VariableUse use = uses_[name];
      for (const auto& [source, passed] : sources_[name]) {
        if (uses_[source].add({std::uint16_t(use.bits & passed)})) changed.push_back(source);
      }
    }
    return std::move(uses_);
  }

 private:
  static constexpr std::uint16_t kEveryUse = 0xFFFF;

  struct Source {
    std::string_view name;
    /// The bits of a use that pass back to it.
    std::uint16_t passed;
  };

  void add_image_access(Tokens instruction) {
    const auto open = std::ranges::find(instruction, "[");
    if (instruction.end() - open < 2) return add_use(instruction, VariableUse::kWrite);
    add_use({open + 1, open + 2}, image_use_of({instruction.begin(), open}));
    // What a surface is given to store may be an address.
    add_use({std::find(open, instruction.end(), "]"), instruction.end()}, VariableUse::kWrite);
  }

  void add_store(Tokens operands) {
    const auto open = std::ranges::find(operands, "[");
    const auto close = std::find(open, operands.end(), "]");
    add_use({open, close}, VariableUse::kWrite | VariableUse::kSeenStore);
    add_use({close, operands.end()}, VariableUse::kWrite);
  }

  void add_load(Tokens operands) {
    const auto open = std::ranges::find(operands, "[");
    const Tokens before(operands.begin(), open);
    const Tokens address(open, std::find(open, operands.end(), "]"));
    const bool is_parameter = std::ranges::count(before, ".param") > 0;
    add_use(address, VariableUse::kRead | (is_parameter ? 0 : VariableUse::kSeenLoad));
    if (std::ranges::find_first_of(before, kWords) == before.end()) return;
    // A word that is loaded is a parameter's value, or may be an address in the same memory.
    const std::uint16_t passed =
        is_parameter ? kEveryUse : VariableUse::kRead | VariableUse::kWrite;
    for (const std::string_view result : before) {
      if (is_ptx_name(result)) add_sources(result, address, passed);
    }
  }

  void add_sources(std::string_view result, Tokens tokens, std::uint16_t passed) {
    for (const std::string_view token : tokens) {
      if (is_ptx_name(token)) sources_[result].push_back({token, passed});
    }
  }

  void add_use(Tokens tokens, std::uint16_t bits) {
    for (const std::string_view token : tokens) {
      if (is_ptx_name(token)) uses_[token].add({bits});
    }
  }

  std::unordered_map<std::string_view, VariableUse> uses_;
  std::unordered_map<std::string_view, std::vector<Source>> sources_;
};

}  // namespace

std::unordered_map<std::string_view, VariableUse> uses_of_addresses(std::string_view body) {
  AddressFlow flow;
  std::vector<std::string_view> statement;
  for (std::string_view token; !(token = take_ptx_token(body)).empty();) {
    if (token != ";") {
      statement.push_back(token);
      continue;
    }
    // A declaration of registers uses none of them.
    if (std::ranges::count(statement, ".reg") == 0) flow.add_statement(statement);
    statement.clear();
  }
  return std::move(flow).finish();
}

}  // namespace cleat::binary
