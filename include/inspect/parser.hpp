// The calculator's grammar. It evaluates as it reads, and keeps the calls that gave each value.
#pragma once

#include "explain.hpp"
#include "tilings/functions.hpp"
#include "tilings/type_scanner.hpp"

namespace tilework::detail::calculator {

/// A value, and how it was written. `A o B` counts as a call of `composition`.
struct Parsed {
  enum class Form { literal, variable, call, member };
  Value value;
  Form form = Form::literal;
  std::string name{};              ///< of the variable, function or member
  Terms parameters{};              ///< in `<...>`
  std::vector<Parsed> operands{};  ///< a member's object comes first
  bool row_major = false;          ///< a last operand of `LayoutRight`
  bool has_offset = false;         ///< whether it is a layout and its offset, which would otherwise pass for a tiler

  Term term() const { return term_of(value); }
};

/// `name = value`
struct Definition {
  std::string name;
  Parsed value;
};

/// whole      = {definition ";"} (definition | expression) [";"]
/// definition = {word} name "=" expression
/// expression = data "o" expression | layout ["o" [(integer | data) "o"] expression]
/// layout     = primary [":" primary]
/// primary    = (integer | "(" list ")" | "<" list ">" | named {"." name "(" list ")"}) {"@" integer}
/// named      = atom | name ["<" list ">"] ["{}" | "(" list ")"]
class Parser : TypeScanner {
 public:
  Parser(std::string_view text, std::vector<std::string>* steps) : TypeScanner(text), steps_(steps) {}

  /// In their order. A later one hides an earlier one of its name.
  std::vector<Definition> definitions;

  /// If the text ends in a definition, that is the result, and is not among the `definitions`.
  Parsed whole() {
    while (true) {
      std::string const defined = name_before_equals();
      Parsed result = expression();
      bool const ended = accept(';');
      if (skip_spaces(); at_ == text_.size()) return result;
      if (defined.empty() || !ended) expected(defined.empty() ? "the end" : "`;`");
      definitions.push_back({defined, std::move(result)});
    }
  }

 private:
  using Form = Parsed::Form;

  /// Words before the name, such as `auto`, `using` or `constexpr int`, say nothing here.
  std::string name_before_equals() {
    std::size_t const start = at_;
    std::string last;
    for (std::string word = name(); !word.empty(); word = name()) last = word;
    if (last.empty() || !accept('=')) return at_ = start, "";
    if (last[0] == '_' || is_digit(last[0]) || last == "X" || last == "o")
      at_ = text_.rfind(last, at_), fail("`" + last + "` has another meaning, so choose another name");
    return last;
  }

  /// `beside_o` says that an `o` stands before it.
  Parsed expression(bool beside_o = false) {
    if (++depth_ > ExpressionLimits::nesting) too_deep();
    std::optional<Term> const viewed = tensor();
    Parsed result = viewed ? Parsed{*viewed} : composed(beside_o);
    --depth_;
    if (weight(result) > ExpressionLimits::modes) too_many_modes();
    return result;
  }

  static int weight(Parsed const& parsed) {
    auto const* term = std::get_if<Term>(&parsed.value);
    return term != nullptr ? term->weight() : 1;
  }

  Parsed composed(bool beside_o) {
    bool const in_round_brackets = peek() == '(';
    Parsed outer = layout();
    bool const composes = accept_after();
    // Beside an `o`, round brackets around one function only group it. Elsewhere they make a tiler of one mode.
    while (in_round_brackets && (beside_o || composes) && is_one_function(outer.term()))
      outer = outer.form == Form::literal && !outer.operands.empty() ? Parsed(outer.operands[0])
                                                                     : Parsed{outer.term().at(0)};
    if (!composes) return outer;

    std::size_t const start = at_;
    if (std::optional<int64_t> const offset = integer(); offset && accept_after())
      return {Term::composed(outer.term(), *offset, expression(true).term())};
    at_ = start;
    if (std::optional<PrintedData> data = outer.term().is_swizzle() ? printed_data() : std::nullopt) {
      data->swizzle = outer.term();
      return {layout_after(*data)};
    }
    Parsed inner = expression(true);
    return evaluated({Term(0), Form::call, "composition", {}, {std::move(outer), std::move(inner)}}, false);
  }

  static bool is_one_function(Term const& term) {
    if (!term.is_tuple() || term.modes().size() != 1) return false;
    Term const only = term.at(0);
    return only.is_layout() || only.is_swizzle() || is_one_function(only);
  }

  /// The layout of a printed tensor, if one starts here. The Python DSL wraps it in `tensor<...>` or `tensor(...)`, and
  /// gives a tensor of coordinates its bare origin as data.
  std::optional<Term> tensor() {
    char const close = accept_text("tensor<") ? '>' : accept_text("tensor(") ? ')' : '\0';
    std::optional<PrintedData> const data = printed_data();
    if (!data && close == '\0') return {};
    if (!data) primary();
    Term result = layout_after(data.value_or(PrintedData{}));
    if (close == ')' && accept(',') && accept_text("data=")) {
      at_ = text_.size();  // the values
    } else if (close != '\0') {
      require(close);
    }
    return result;
  }

  Term layout_after(PrintedData const& data) {
    if (!accept_after()) expected("`o` and the tensor's layout");
    Term const viewed = expression(true).term();
    if (!viewed.is_layout())
      throw LayoutError(viewed.to_string() + " is not a layout, which a tensor has after its data");
    if (std::size_t const end = at_; accept(':') && peek() != '\0') at_ = end;  // `print_tensor` ends the line with one
    return data.swizzle ? swizzle_elements(*data.swizzle, data.bits, viewed) : viewed;
  }

  Parsed layout() {
    Parsed shape = primary();
    if (!accept(':')) return shape;
    return {make_layout(shape.term(), primary().term())};
  }

  Parsed primary() {
    Parsed result = unscaled();
    while (accept('@')) {
      std::optional<int64_t> const axis = integer();
      if (!axis) expected("an axis");
      result = {result.term().along(*axis)};
    }
    return result;
  }

  Parsed unscaled() {
    if (std::optional<int64_t> const value = integer()) return {Term(*value)};
    if (accept('(')) return tuple_until(')');
    if (accept('<')) return tuple_until('>');
    if (peek() == '?') fail("`?` stands for a run-time value, which has none here; write the number");
    if (accept_text("!cute.layout<\"") || accept_text("!cute.composed_layout<\"")) {
      Parsed quoted = expression();
      require('"');
      require('>');
      return quoted;
    }
    Parsed result = named();
    while (!std::holds_alternative<Term>(result.value) && accept('.')) result = member(std::move(result));
    return result;
  }

  Parsed tuple_until(char close) {
    std::vector<Parsed> items = list(close);
    return {Term::tuple(terms_of(items)), Form::literal, "", {}, std::move(items)};
  }

  static Terms terms_of(std::vector<Parsed> const& items) {
    Terms terms;
    for (Parsed const& item : items) terms.push_back(item.term());
    return terms;
  }

  Parsed named() {
    if (std::optional<Parsed> defined = variable()) return *defined;
    if (std::optional<Value> const found = atom()) return {*found};
    std::size_t const start = at_;
    Parsed call{Term(0), Form::call, name()};
    if (call.name.empty()) expected("a number, a bracket or a name");
    if (is_one_of(call.name, {"_", "X", "Underscore"})) return accept_braces(), Parsed{Term(_)};
    if (call.name == "TiledMMA" && accept('<')) {
      call.name = "make_tiled_mma";
      call.operands = list('>');
    } else if (accept('<')) {
      call.parameters = terms_of(list('>', &call));
    }
    bool const called = !accept_braces() && accept('(');
    if (called) {
      for (Parsed& operand : list(')', &call)) call.operands.push_back(std::move(operand));
    }
    if (call.name == "decltype" && call.operands.size() == 1) return call.operands[0];

    if (is_function(call.name)) return evaluated(std::move(call), called);
    at_ = start;
    if (call.name == "int") fail("`int` has no value here; write the number");
    std::vector<std::string> const near = near_matches(call.name, function_names(), 1);
    fail("unknown name `" + call.name + "`" + (near.empty() ? "" : "; the nearest is `" + near[0] + "`"));
  }

  /// A name before `<` or `(` is a function's, whatever else is defined.
  std::optional<Parsed> variable() {
    std::size_t const start = at_;
    std::string const word = name();
    auto const found = std::find_if(definitions.rbegin(), definitions.rend(),
                                    [&](Definition const& each) { return each.name == word; });
    if (found == definitions.rend() || peek() == '<' || peek() == '(') return at_ = start, std::nullopt;
    accept_braces();
    return Parsed{
        .value = found->value.value, .form = Form::variable, .name = word, .has_offset = found->value.has_offset};
  }

  Parsed member(Parsed object) {
    Parsed call{Term(0), Form::member, name()};
    if (call.name.empty()) expected("the name of a member");
    require('(');
    call.operands = list(')');
    TilingCall const given = call_of(call);
    if (steps_ != nullptr) Explainer(*steps_).begin("." + call.name, {}, texts_of(given.operands));
    call.value = MemberCall::invoke(object.value, given);
    call.has_offset = given.matches("partition_?", "ABCSD").has_value();
    if (steps_ != nullptr) Explainer(*steps_).end(text_of(call.value));
    call.operands.insert(call.operands.begin(), std::move(object));
    return call;
  }

  static TilingCall call_of(Parsed const& call) {
    TilingCall result{call.name, call.parameters, {}};
    for (Parsed const& operand : call.operands) {
      if (operand.has_offset && !is_one_of(call.name, {"get", "layout", "select", "take", "make_tuple"})) {
        throw LayoutError(call.name + ": " + text_of(operand.value) +
                          " is a layout and its offset; get<0>(...) gives the layout");
      }
      result.operands.push_back(operand.value);
    }
    return result;
  }

  static std::vector<std::string> texts_of(Values const& values) {
    std::vector<std::string> texts;
    for (Value const& value : values) texts.push_back(text_of(value));
    return texts;
  }

  /// The call of a known function, with its value.
  Parsed evaluated(Parsed call, bool explained) {
    explained = explained && steps_ != nullptr;
    TilingCall const given = call_of(call);
    if (std::optional<Value> const result = invoke_on_tilings(given)) {
      call.value = *result;
      if (explained) Explainer(*steps_).begin(call.name, call.parameters, texts_of(given.operands));
    } else {
      explained = explained && operations().contains(call.name);
      Invocation const invocation{call.name, call.parameters, terms_of(call.operands), call.row_major};
      if (explained) Explainer(*steps_).begin(invocation);
      call.value = invoke(invocation).value();
      call.has_offset = is_one_of(call.name, {"local_tile", "local_partition", "slice_and_offset"});
    }
    if (explained) Explainer(*steps_).end(text_of(call.value));
    return call;
  }

  /// Up to `close`. The last operand of a `call` that makes strides may be an order.
  std::vector<Parsed> list(char close, Parsed* call = nullptr) {
    std::vector<Parsed> items;
    int total = 0;
    while (!accept(close)) {
      if (call != nullptr && !items.empty() && is_one_of(call->name, {"make_layout", "tile_to_shape"}) &&
          order(*call)) {
        if (!accept(close)) expected(std::string("`") + close + "`");
        break;
      }
      if (call != nullptr) skip_keyword(call->name, items.size());
      items.push_back(expression());
      if (total += weight(items.back()); total > 4 * ExpressionLimits::modes) too_many_modes();
      if (!accept(',') && peek() != close) expected(std::string("`,` or `") + close + "`");
    }
    return items;
  }

  /// Python's `stride=`. Operands go by position, so only a keyword that names its own position is taken.
  void skip_keyword(std::string const& function, std::size_t position) {
    skip_spaces();
    std::size_t const start = at_;
    std::string const keyword = name();
    bool const is_keyword = !keyword.empty() && accept('=');
    if (is_keyword && keyword == keyword_of(function, position)) return;
    at_ = start;
    if (is_keyword)
      fail("`" + function + "` takes no keyword `" + keyword + "` here; give the operands in order, without names");
  }

  bool order(Parsed& call) {
    std::size_t const start = at_;
    std::string const word = name();
    if (!is_one_of(word, {"LayoutLeft", "GenColMajor", "LayoutRight", "GenRowMajor"})) return at_ = start, false;
    call.row_major = is_one_of(word, {"LayoutRight", "GenRowMajor"});
    accept_braces();
    return true;
  }

  [[noreturn]] void too_many_modes() const {
    fail("a value has more than " + std::to_string(ExpressionLimits::modes) + " modes");
  }

  std::vector<std::string>* steps_;
  int depth_ = 0;
};

/// The value of an expression, which may be an atom or a tiling.
inline Value value_of(std::string_view expression, std::vector<std::string>* steps = nullptr) {
  return Parser(expression, steps).whole().value;
}

}  // namespace tilework::detail::calculator
