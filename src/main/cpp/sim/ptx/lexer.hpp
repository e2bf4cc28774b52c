#pragma once

#include <string>
#include <string_view>

#include "sim/ptx/code.hpp"

namespace cleat::sim::ptx {

/// Throws the Failure for PTX that no GPU would take.
[[noreturn]] void invalid_ptx(u32 line, const std::string& why);

/// `text` in quotes, cut to a length that suits a message.
std::string in_quotes(std::string_view text);

struct Literal {
  enum Kind : std::uint8_t { kInteger, kSingle, kDouble };

  Kind kind = kInteger;
  u64 bits = 0;

  /// The bit pattern of this value in a register or variable of `type`.
  u64 as(Type type) const;
};

/// Splits PTX into directives (".reg"), words ("ld.global.u32", "%tid.x"), numbers, strings and
/// single marks. It looks one token ahead; at the end of the text that token is empty.
class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) { advance(); }

  std::string_view peek() const { return token_; }
  u32 line() const { return line_; }
  bool at_end() const { return token_.empty(); }
  bool at_directive() const { return token_.starts_with('.'); }
  bool at_number() const;
  bool at_word() const;

  std::string_view take();
  bool accept(std::string_view token);
  void expect(std::string_view token);
  std::string_view word();
  Literal literal();
  u64 integer();
  /// Any number of "+ N" and "- N".
  u64 displacement();

  void skip_line();
  void skip_past(std::string_view token);
  [[noreturn]] void unexpected() const;

 private:
  void advance();
  std::string_view consume(std::size_t length);
  void skip_blanks();
  std::size_t token_length() const;

  std::string_view text_;  ///< What follows the token.
  std::string_view token_;
  u32 line_ = 1;
};

}  // namespace cleat::sim::ptx
