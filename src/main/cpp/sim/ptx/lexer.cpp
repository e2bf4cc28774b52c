#include "sim/ptx/lexer.hpp"

#include <cuda.h>

#include <algorithm>
#include <charconv>

#include "sim/ptx/numbers.hpp"

namespace cleat::sim::ptx {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool starts_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' || c == '%';
}

bool parse_digits(std::string_view digits, int base, u64& value) {
  const char* end = digits.data() + digits.size();
  const auto result = std::from_chars(digits.data(), end, value, base);
  return result.ec == std::errc() && result.ptr == end;
}

std::optional<Literal> parse_number(std::string_view text) {
  Literal number;
  const int prefix = text.size() > 2 && text[0] == '0' ? text[1] | ' ' : 0;
  if (prefix == 'f' || prefix == 'd') {
    number.kind = prefix == 'f' ? Literal::kSingle : Literal::kDouble;
    if (text.size() != (prefix == 'f' ? 10 : 18)) return std::nullopt;
    return parse_digits(text.substr(2), 16, number.bits) ? std::optional(number) : std::nullopt;
  }
  if (prefix != 'x' && text.find_first_of(".eE") != std::string_view::npos) {
    double value = 0;
    const char* end = text.data() + text.size();
    const auto result = std::from_chars(text.data(), end, value);
    if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
    return Literal{Literal::kDouble, std::bit_cast<u64>(value)};
  }
  if (text.ends_with('U')) text.remove_suffix(1);
  int base = text[0] == '0' ? 8 : 10;
  if (prefix == 'x' || prefix == 'b') {
    base = prefix == 'x' ? 16 : 2;
    text.remove_prefix(2);
  }
  return parse_digits(text, base, number.bits) ? std::optional(number) : std::nullopt;
}

}  // namespace

void invalid_ptx(u32 line, const std::string& why) {
  throw Failure(CUDA_ERROR_INVALID_PTX,
                "ptx input, line " + std::to_string(line) + "; error: " + why);
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t kLongest = 200;
  std::string shown(text.substr(0, kLongest));
  std::replace_if(shown.begin(), shown.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
  return "'" + shown + (text.size() > kLongest ? "...'" : "'");
}

u64 Literal::as(Type type) const {
  if (type.kind == Type::kPredicate) return bits != 0 ? 1 : 0;
  const Type own = kind == kSingle ? kF32 : kF64;
  if (!type.is_float() || type.is_half() || (kind != kInteger && own == type)) return bits;
  return from_real(kind == kInteger ? static_cast<s64>(bits) : to_real(bits, own), type);
}

bool Lexer::at_number() const { return token_ == "-" || (!at_end() && is_digit(token_[0])); }
bool Lexer::at_word() const { return !at_end() && starts_word(token_[0]); }

std::string_view Lexer::take() {
  if (at_end()) unexpected();
  const std::string_view token = token_;
  advance();
  return token;
}

bool Lexer::accept(std::string_view token) {
  if (token_ != token) return false;
  advance();
  return true;
}

void Lexer::expect(std::string_view token) {
  if (!accept(token)) unexpected();
}

std::string_view Lexer::word() {
  if (!at_word()) unexpected();
  return take();
}

Literal Lexer::literal() {
  const bool negative = accept("-");
  if (at_end() || !is_digit(token_[0])) unexpected();
  std::optional<Literal> number = parse_number(token_);
  if (!number) invalid_ptx(line_, in_quotes(token_) + " is not a number");
  advance();
  if (negative && number->kind == Literal::kInteger) {
    number->bits = 0 - number->bits;
  } else if (negative) {
    number->bits ^= u64{1} << (number->kind == Literal::kSingle ? 31 : 63);
  }
  return *number;
}

u64 Lexer::integer() {
  const u32 line = line_;
  const Literal number = literal();
  if (number.kind != Literal::kInteger) invalid_ptx(line, "an integer is needed");
  return number.bits;
}

u64 Lexer::displacement() {
  u64 sum = 0;
  while (accept("+") || token_ == "-") sum += integer();
  return sum;
}

void Lexer::skip_line() {
  for (const u32 line = line_; !at_end() && line_ == line;) advance();
}

void Lexer::skip_past(std::string_view token) {
  while (take() != token) {
  }
}

void Lexer::unexpected() const {
  invalid_ptx(line_, at_end() ? "syntax error: the text ends too soon"
                              : "syntax error near " + in_quotes(token_));
}

void Lexer::advance() {
  skip_blanks();
  token_ = consume(token_length());
}

std::string_view Lexer::consume(std::size_t length) {
  const std::string_view part = text_.substr(0, length);
  text_.remove_prefix(part.size());
  for (const char c : part) {
    if (c == '\n') ++line_;
    // The driver refuses these even in comments. A lone one is a token that nothing expects.
    if ((c & 0x80) != 0 && part.size() > 1) invalid_ptx(line_, "a character is not ASCII");
  }
  return part;
}

void Lexer::skip_blanks() {
  while (!text_.empty()) {
    std::size_t length = 1;
    if (text_.starts_with("//")) {
      length = std::min(text_.find('\n'), text_.size());
    } else if (text_.starts_with("/*")) {
      length = text_.find("*/", 2);
      if (length == std::string_view::npos) invalid_ptx(line_, "a comment is not closed");
      length += 2;
    } else if (text_[0] != ' ' && (text_[0] < '\t' || text_[0] > '\r')) {
      return;
    }
    consume(length);
  }
}

std::size_t Lexer::token_length() const {
  if (text_.empty()) return 0;
  const char first = text_[0];
  if (first == '"') {
    const std::size_t end = text_.find_first_of("\"\n", 1);
    if (end == std::string_view::npos || text_[end] != '"') {
      invalid_ptx(line_, "a string is not closed");
    }
    return end + 1;
  }
  if (first != '.' && !starts_word(first) && !is_digit(first)) return 1;
  std::size_t length = 1;
  for (; length < text_.size(); ++length) {
    const char c = text_[length];
    if (c == ':' && text_.substr(length).starts_with("::")) {
      ++length;
      continue;
    }
    const bool exponent_sign = (c == '+' || c == '-') && is_digit(first) &&
                               (text_[length - 1] | ' ') == 'e' &&
                               (is_digit(text_[1]) || text_[1] == '.' || length == 2);
    // Directives may be written without a space between them, and so may "call%rd1".
    const bool continues = c == '.' ? first != '.' : c != '%' && (starts_word(c) || is_digit(c));
    if (!continues && !exponent_sign) break;
  }
  return length;
}

}  // namespace cleat::sim::ptx
