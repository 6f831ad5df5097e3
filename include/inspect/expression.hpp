// From text to a Term: layouts as they are printed or declared, and nested calls of the algebra.
#pragma once

#include <charconv>

#include "explain.hpp"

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

/// expression = layout ["o" [integer "o"] expression]
/// layout     = primary [":" primary]
/// primary    = (integer | "(" list ")" | "<" list ">" | name ["<" list ">"] ["{}" | "(" list ")"]) {"@" integer}
class Parser {
 public:
  Parser(std::string_view text, std::vector<std::string>* steps) : text_(text), steps_(steps) {}

  /// The call that gave the whole value, if one did. `A o B` counts as a call of `composition`.
  std::optional<Invocation> outermost;

  Term whole() {
    if (std::ssize(text_) > ExpressionLimits::length) {
      at_ = ExpressionLimits::length;
      fail("the expression is longer than " + std::to_string(ExpressionLimits::length) + " bytes");
    }
    Term result = expression();
    accept(';');
    if (skip_spaces(); at_ < text_.size()) expected("the end");
    return result;
  }

 private:
  Term expression() {
    if (++depth_ > ExpressionLimits::nesting)
      fail("nested deeper than " + std::to_string(ExpressionLimits::nesting) + " levels");
    Term result = layout();
    if (accept_after()) {
      std::size_t const start = at_;
      if (std::optional<int64_t> const offset = integer(); offset && accept_after()) {
        result = Term::composed(result, *offset, expression());
        note_call({});
      } else {
        at_ = start;
        Term const inner = expression();
        note_call(Invocation{"composition", {}, {result, inner}});
        result = composition(result, inner);
      }
    }
    --depth_;
    if (result.weight() > ExpressionLimits::modes) too_many_modes();
    return result;
  }

  Term layout() {
    Term shape = primary();
    if (!accept(':')) return shape;
    Term const stride = primary();
    note_call({});
    return make_layout(shape, stride);
  }

  void note_call(std::optional<Invocation> const& call) {
    if (depth_ == 1) outermost = call;
  }

  Term primary() {
    Term result = unscaled();
    while (accept('@')) {
      std::optional<int64_t> const axis = integer();
      if (!axis) expected("an axis");
      result = result.along(*axis);
    }
    return result;
  }

  Term unscaled() {
    if (std::optional<int64_t> const value = integer()) return *value;
    if (accept('(')) return Term::tuple(list(')'));
    if (accept('<')) return Term::tuple(list('>'));
    return named();
  }

  Term named() {
    std::size_t const start = at_;
    Invocation call{name(), {}, {}};
    if (call.name.empty()) expected("a number, a bracket or a name");
    if (is_one_of(call.name, {"_", "X", "Underscore"})) return accept_braces(), Term(_);
    if (accept('<')) call.parameters = list('>', &call);
    bool const called = !accept_braces() && accept('(');
    if (called) call.operands = list(')', &call);

    bool const explained = steps_ != nullptr && called && operations().contains(call.name);
    if (explained) Explainer(*steps_).begin(call);
    std::optional<Term> const result = invoke(call);
    if (!result) {
      at_ = start;
      fail(call.name == "int" ? "`int` has no value here; write the number" : "unknown name `" + call.name + "`");
    }
    if (explained) Explainer(*steps_).end(*result);
    note_call(call);
    return *result;
  }

  /// Up to `close`. The last operand of a `call` that makes strides may be an order.
  Terms list(char close, Invocation* call = nullptr) {
    Terms items;
    int weight = 0;
    while (!accept(close)) {
      if (call != nullptr && !items.empty() && is_one_of(call->name, {"make_layout", "tile_to_shape"}) &&
          order(*call)) {
        if (!accept(close)) expected(std::string("`") + close + "`");
        break;
      }
      items.push_back(expression());
      if (weight += items.back().weight(); weight > 4 * ExpressionLimits::modes) too_many_modes();
      if (!accept(',') && peek() != close) expected(std::string("`,` or `") + close + "`");
    }
    return items;
  }

  bool order(Invocation& call) {
    std::size_t const start = at_;
    std::string const word = name();
    if (!is_one_of(word, {"LayoutLeft", "GenColMajor", "LayoutRight", "GenRowMajor"})) return at_ = start, false;
    call.row_major = is_one_of(word, {"LayoutRight", "GenRowMajor"});
    accept_braces();
    return true;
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
    for (std::string_view const prefix : {"cute::", "tilework::"}) accept_text(prefix);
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
  /// Pasted text also brings no-break spaces and byte order marks.
  void skip_spaces() {
    while (follows(" ") || follows("\t") || follows("\r") || follows("\n") || follows("\u00a0") || follows("\ufeff"))
      continue;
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

  [[noreturn]] void too_many_modes() const {
    fail("a value has more than " + std::to_string(ExpressionLimits::modes) + " modes");
  }
  [[noreturn]] void expected(std::string const& what) {
    char const found = peek();
    fail("expected " + what + ", but found " +
         (at_ == text_.size()           ? "the end"
          : ' ' < found && found <= '~' ? std::string("`") + found + "`"
                                        : "a character that has no meaning here"));
  }
  [[noreturn]] void fail(std::string const& cause) const {
    int column = 1;
    for (char const c : text_.substr(0, at_)) column += int((c & 0xc0) != 0x80);  // not the later bytes of UTF-8
    throw SyntaxError(column, cause);
  }

  std::string_view text_;
  std::vector<std::string>* steps_;
  std::size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace detail

/// The value of an expression such as `logical_divide((4,6):(1,8), <2:1,3:1>)`. If `steps` is given, it receives a line
/// for each step, also when a later one fails. Throws `SyntaxError` or `LayoutError`.
inline Term evaluate(std::string_view expression, std::vector<std::string>* steps = nullptr) {
  return detail::Parser(expression, steps).whole();
}

}  // namespace tilework
