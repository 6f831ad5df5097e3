// The words of an expression: integers, names and punctuation, and the errors that point at a column.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <stdexcept>

#include "characters.hpp"

namespace tilework {

/// The most that `evaluate` accepts.
struct ExpressionLimits {
  static constexpr int length = 16384;  ///< bytes
  static constexpr int nesting = 64;    ///< open brackets
  static constexpr int modes = 512;     ///< leaves and brackets in any one value
};

/// Text that is not an expression, or is past a limit.
class SyntaxError : public std::invalid_argument {
 public:
  SyntaxError(int column, std::string const& cause)
      : std::invalid_argument("column " + std::to_string(column) + ": " + cause), column_(column) {}
  /// Counted in characters, from 1.
  int column() const { return column_; }

 private:
  int column_;
};

namespace detail {

/// A position in a text. What reads a word moves past it, or stays if there is none.
class Scanner {
 protected:
  explicit Scanner(std::string_view text) : text_(text) {
    if (std::ssize(text_) > ExpressionLimits::length) {
      at_ = ExpressionLimits::length;
      fail("the expression is longer than " + std::to_string(ExpressionLimits::length) + " bytes");
    }
    if (std::optional<StrangeCharacter> const strange = find_strange_character(text_)) {
      at_ = strange->position;
      fail(strange->cause);
    }
  }

  /// `8`, `-8`, `8u`, `_8`, `_-8`, `_m8`, `cute::_8{}`
  std::optional<int64_t> integer() {
    skip_spaces();
    std::size_t const start = at_;
    skip_namespace();
    bool const is_static = follows("_");
    bool const negative = follows("-") || (is_static && follows("m"));
    int64_t value = 0;
    if (at_ == text_.size() || !is_digit(text_[at_])) return at_ = start, std::nullopt;
    auto const [end, error] = std::from_chars(text_.data() + at_, text_.data() + text_.size(), value);
    if (error != std::errc()) at_ = start, fail("this number does not fit in 64 bits");
    at_ = end - text_.data();
    while (follows("u") || follows("U") || follows("l") || follows("L")) continue;
    if (is_static) accept_braces();
    return negative ? -value : value;
  }

  std::string name() {
    skip_namespace();
    std::size_t const start = at_;
    while (at_ < text_.size() && is_name_letter(text_[at_])) ++at_;
    return std::string(text_.substr(start, at_ - start));
  }

  void skip_namespace() {
    accept_text("const ");
    for (std::string_view const prefix : {"cute::", "tilework::", "cute.", "tilework."}) accept_text(prefix);
  }

  static bool is_digit(char c) { return '0' <= c && c <= '9'; }
  static bool is_name_letter(char c) {
    return is_digit(c) || c == '_' || ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z');
  }

  bool follows(std::string_view word) {
    if (!text_.substr(at_).starts_with(word)) return false;
    at_ += word.size();
    return true;
  }
  /// Pasted text also brings no-break spaces, byte order marks and comments.
  void skip_spaces() {
    while (follows(" ") || follows("\t") || follows("\r") || follows("\n") || follows("\u00a0") || follows("\ufeff") ||
           skip_comment())
      continue;
  }
  bool skip_comment() {
    if (!follows("//")) return false;
    at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
    return true;
  }
  char peek() {
    skip_spaces();
    return at_ < text_.size() ? text_[at_] : '\0';
  }
  bool accept_text(std::string_view word) {
    skip_spaces();
    return follows(word);
  }
  bool accept(char c) { return accept_text({&c, 1}); }
  /// `o` may touch what follows it, as in `Sw<3,3,3>o_0o8:1`: no name starts with it.
  bool accept_after() { return accept('o') || accept_text("\u2218"); }
  bool accept_braces() {
    if (!accept('{')) return false;
    if (!accept('}')) expected("`}`");
    return true;
  }

  void require(char c) {
    if (!accept(c)) expected(std::string("`") + c + "`");
  }

  [[noreturn]] void expected(std::string const& what) {
    char const found = peek();
    fail("expected " + what + ", but found " +
         (at_ == text_.size()           ? "the end"
          : ' ' < found && found <= '~' ? std::string("`") + found + "`"
                                        : "`\u2218`"));
  }
  [[noreturn]] void too_deep() const {
    fail("nested deeper than " + std::to_string(ExpressionLimits::nesting) + " levels");
  }
  [[noreturn]] void fail(std::string const& cause) const {
    int column = 1;
    for (char const c : text_.substr(0, at_)) column += int((c & 0xc0) != 0x80);  // not the later bytes of UTF-8
    throw SyntaxError(column, cause);
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

}  // namespace detail
}  // namespace tilework
