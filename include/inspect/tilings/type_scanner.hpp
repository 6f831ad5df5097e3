// Atoms as C++ spells their types, such as `Copy_Atom<UniversalCopy<uint128_t>, half_t>{}`.
#pragma once

#include "../printed_tensor.hpp"
#include "value.hpp"

namespace tilework::detail::calculator {

class TypeScanner : protected DataScanner {
 public:
  /// The type that all of `text` spells.
  static SpelledType whole_type(std::string_view text) {
    TypeScanner scanner(text);
    SpelledType type = scanner.spelled_type(0);
    if (scanner.peek() != '\0') scanner.expected("the end");
    return type;
  }

 protected:
  using DataScanner::DataScanner;

  /// The operation or atom that starts here, if one does.
  std::optional<Value> atom() {
    skip_spaces();
    std::size_t const start = at_;
    bool const found = names_an_atom(name());
    at_ = start;
    if (!found) return {};
    SpelledType const type = spelled_type(0);
    if (!accept_braces() && accept('(')) require(')');
    try {
      return atom_of(type);
    } catch (LayoutError const&) {
      throw;
    } catch (std::invalid_argument const& error) {
      at_ = start;
      fail(as_sentence(error.what()));
    }
  }

 private:
  static bool names_an_atom(std::string_view word) {
    if (word.size() > 2 && word.starts_with("SM") && is_digit(word[2])) return true;
    for (std::string_view const start : {"Universal", "AutoVectorizing", "MMA_", "Copy_"}) {
      if (word.starts_with(start)) return true;
    }
    return word == "DefaultCopy" || word == "VectorCopy";
  }

  SpelledType spelled_type(int depth) {
    if (depth > ExpressionLimits::nesting) too_deep();
    SpelledType type{name()};
    while (accept_text("::")) type.name = name();  // a namespace says nothing here
    if (type.name.empty()) expected("a type");
    for (std::string word = name(); !word.empty(); word = name()) type.name += " " + word;
    if (!accept('<')) return type;
    while (!accept('>')) {
      type.arguments.push_back(spelled_type(depth + 1));
      if (!accept(',') && peek() != '>') expected("`,` or `>`");
    }
    return type;
  }

  /// The operation inside any `MMA_Atom`, `MMA_Traits` or `Copy_Traits`.
  static SpelledType const& operation_in(SpelledType const& type) {
    if (type.name != "MMA_Atom" && type.name != "MMA_Traits" && type.name != "Copy_Traits") return type;
    if (type.arguments.size() != 1) throw std::invalid_argument(type.name + " is written " + type.name + "<operation>");
    return operation_in(type.arguments[0]);
  }

  static Value atom_of(SpelledType const& type) {
    if (type.name == "Copy_Atom") {
      if (type.arguments.size() != 2) throw std::invalid_argument("Copy_Atom is written Copy_Atom<operation, element>");
      return CopyAtom(operation_in(type.arguments[0]), type.arguments[1]);
    }
    NamedOperation operation{operation_in(type)};
    operation.described();  // refuses one that the catalogue lacks
    return operation;
  }

  /// `find_atom` gives each near match a line, and an answer of the calculator has only one.
  static std::string as_sentence(std::string text) {
    for (char const* joint = " "; text.find("\n  ") != std::string::npos; joint = ", ")
      text.replace(text.find("\n  "), 3, joint);
    return text;
  }
};

}  // namespace tilework::detail::calculator
