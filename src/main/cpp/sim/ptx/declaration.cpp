#include "sim/ptx/declaration.hpp"

#include <cstring>

#include "sim/ptx/numbers.hpp"

namespace cleat::sim::ptx {
namespace {

constexpr u64 kMaxVariableBytes = u64{1} << 40;
constexpr u64 kMaxAlignment = u64{1} << 24;

u64 read_alignment(Lexer& lexer) {
  const u64 alignment = lexer.integer();
  if (!std::has_single_bit(alignment) || alignment > kMaxAlignment) {
    invalid_ptx(lexer.line(), "an alignment must be a power of two, and at most 16 MiB");
  }
  return alignment;
}

/// Reads "name", "generic(name)" or either with a displacement.
Term read_symbol(Lexer& lexer, Scopes& scopes) {
  std::string_view name = lexer.word();
  const bool wrapped = name == "generic" && lexer.accept("(");
  if (wrapped) name = lexer.word();
  Term symbol = scopes.find(name, lexer.line());
  if (wrapped) lexer.expect(")");
  symbol.offset = lexer.displacement();
  if (symbol.kind != Term::kFunction &&
      (symbol.kind != Term::kVariable || symbol.space != Space::kGlobal)) {
    invalid_ptx(lexer.line(), in_quotes(name) + " is not a function or a variable of the module");
  }
  return symbol;
}

void read_element(Lexer& lexer, Type type, Scopes& scopes, Builder& builder, InitialValue& value) {
  u64 bits = 0;
  unsigned shift = 0;
  std::optional<Term> symbol;
  if (lexer.at_number()) {
    bits = lexer.literal().as(type);
    // A packed structure takes an address a byte at a time, as in 0xFF00(name).
    if (lexer.accept("(")) {
      shift = std::countr_zero(bits) % 64;
      symbol = read_symbol(lexer, scopes);
      lexer.expect(")");
    }
  } else {
    symbol = read_symbol(lexer, scopes);
  }
  const std::size_t offset = value.bytes.size();
  if (symbol && symbol->kind == Term::kFunction) {
    builder.module().functions[symbol->index].address_taken = true;
    bits = (window(Space::kCode) + symbol->index) >> shift;
  } else if (symbol) {
    builder.count_item(lexer.line());
    value.relocations.push_back({offset, symbol->index, symbol->offset, shift, type.bytes()});
  }
  value.bytes.resize(offset + type.bytes());
  std::memcpy(&value.bytes[offset], &bits, type.bytes());
}

}  // namespace

Specifiers read_specifiers(Lexer& lexer) {
  Specifiers specifiers;
  u64 count = 1;
  bool pointer = false;
  while (lexer.at_directive()) {
    const std::string_view name = lexer.peek().substr(1);
    const std::optional<Type> type = type_named(name);
    if (!type && !listed("align attribute v2 v4 ptr b128 texref samplerref surfref", name) &&
        !(pointer && listed("global shared const local", name))) {
      lexer.unexpected();
    }
    lexer.take();
    if (type) {
      specifiers.type = *type;
      specifiers.element_bytes = std::max(type->bytes(), 1U);
    } else if (name == "align") {
      // After .ptr, it is the alignment of what the parameter points to.
      const u64 alignment = read_alignment(lexer);
      if (!pointer) specifiers.alignment = alignment;
    } else if (name == "attribute") {
      lexer.expect("(");
      specifiers.managed = lexer.accept(".managed");
      lexer.skip_past(")");
    } else if (name == "v2" || name == "v4") {
      count = name[1] - '0';
    } else if (name == "ptr") {
      pointer = true;
    } else if (!pointer) {
      specifiers.element_bytes = name == "b128" ? 16 : 8;
    }
  }
  if (specifiers.element_bytes == 0) lexer.unexpected();
  specifiers.vector = count > 1;
  specifiers.element_bytes *= count;
  specifiers.alignment = std::max(specifiers.alignment, specifiers.element_bytes);
  return specifiers;
}

Declarator read_declarator(Lexer& lexer, const Specifiers& specifiers) {
  Declarator declarator{lexer.word(), specifiers.element_bytes, false};
  while (lexer.accept("[")) {
    if (lexer.peek() == "]") {
      declarator.unsized = true;
    } else if (__builtin_mul_overflow(declarator.bytes, lexer.integer(), &declarator.bytes) ||
               declarator.bytes > kMaxVariableBytes) {
      invalid_ptx(lexer.line(), in_quotes(declarator.name) + " is too large");
    }
    lexer.expect("]");
  }
  return declarator;
}

InitialValue read_initial_value(Lexer& lexer, Type type, Scopes& scopes, Builder& builder) {
  if (type.bytes() == 0) invalid_ptx(lexer.line(), "a variable of this type takes no value");
  InitialValue value;
  const bool braced = lexer.accept("{");
  if (lexer.peek() == "{") {
    invalid_ptx(lexer.line(), "the simulator takes only flat lists of values, as nvcc writes them");
  }
  if (braced && lexer.accept("}")) return value;
  do {
    read_element(lexer, type, scopes, builder, value);
  } while (braced && lexer.accept(","));
  if (braced) lexer.expect("}");
  return value;
}

}  // namespace cleat::sim::ptx
