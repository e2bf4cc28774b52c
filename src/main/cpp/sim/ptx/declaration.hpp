#pragma once

#include "sim/ptx/scopes.hpp"

namespace cleat::sim::ptx {

/// What stands between a space and a name, such as ".align 8 .b8".
struct Specifiers {
  Type type;  ///< Without a kind if the simulator has no such type.
  u64 element_bytes = 0;
  u64 alignment = 0;
  bool vector = false;
  bool managed = false;
};

/// A name with its dimensions.
struct Declarator {
  std::string_view name;
  u64 bytes;
  bool unsized;  ///< Written "name[]".
};

Specifiers read_specifiers(Lexer& lexer);
Declarator read_declarator(Lexer& lexer, const Specifiers& specifiers);

/// Reads what follows the "=" of a variable.
InitialValue read_initial_value(Lexer& lexer, Type type, Scopes& scopes, Builder& builder);

}  // namespace cleat::sim::ptx
