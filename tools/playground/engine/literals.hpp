// Values of the calculator as the static types that C++ has for them.
#pragma once

#include "inspect/tilings/value.hpp"

namespace playground {

using tilework::Term;

inline std::string joined(std::vector<std::string> const& parts) {
  std::string text;
  for (std::string const& part : parts) text += (text.empty() ? "" : ", ") + part;
  return text;
}

inline std::string integer_type(int64_t value) {
  std::string const digits = std::to_string(value);
  bool const has_a_name = (0 <= value && value <= 8) || (0 < value && value <= 4096 && (value & (value - 1)) == 0);
  return has_a_name ? "_" + digits : (value == int(value) ? "Int<" : "C<") + digits + ">";
}

/// `2@0@1` is `ScaledBasis<_2, 1, 0>`.
inline std::string basis_type(std::string text) {
  std::string axes;
  for (std::size_t at = text.rfind('@'); at != std::string::npos; at = text.rfind('@')) {
    axes += ", " + text.substr(at + 1);
    text.resize(at);
  }
  return "ScaledBasis<" + integer_type(std::stoll(text)) + axes + ">";
}

/// Tuples get the name `tuple`, such as `Shape`.
inline std::string type_of(Term const& term, std::string const& tuple) {
  if (term.is_integer()) return integer_type(term.integer());
  if (term == tilework::_) return "X";
  if (term.is_plain_layout())
    return "Layout<" + type_of(shape(term), "Shape") + ", " + type_of(stride(term), "Stride") + ">";
  std::vector<std::string> parts;
  if (term.is_tuple()) {
    for (Term const& mode : term.modes()) parts.push_back(type_of(mode, tuple));
    return tuple + "<" + joined(parts) + ">";
  }
  if (!term.is_swizzle() && !term.is_composed()) return basis_type(term.to_string());
  for (Term const& part : term.parts()) parts.push_back(term.is_swizzle() ? part.to_string() : type_of(part, tuple));
  return (term.is_swizzle() ? "Swizzle<" : "ComposedLayout<") + joined(parts) + ">";
}

inline std::string literal(Term const& term) {
  if (term == tilework::_) return "_";
  if (term.is_composed() && term.parts()[0].is_swizzle() && term.parts()[1] == 0)
    return "composition(" + literal(term.parts()[0]) + ", " + literal(term.parts()[2]) + ")";
  bool const is_a_shape = term.to_string().find_first_of(":_") == std::string::npos;
  return type_of(term, is_a_shape ? "Shape" : "Tile") + "{}";
}

/// An operation's type. A template that came without its arguments gets those that the catalogue shows it with.
inline std::string operation_type(std::string const& spelled) {
  tilework::AtomDescription const& entry = tilework::find_atom(spelled.substr(0, spelled.find('<')));
  std::map<std::string, std::string> const usual = {{"", ""},
                                                    {"<Word>", "<uint128_t>"},
                                                    {"<S,D>", "<uint128_t>"},
                                                    {"<Bits>", "<128>"},
                                                    {"<D,A,B,C>", "<float>"},
                                                    {"<N,Sum,A,B>", "<16,float,half_t>"}};
  bool const is_bare = spelled == entry.name || spelled == entry.name + entry.parameters;
  std::string type;
  for (char const c : is_bare ? entry.name + usual.at(entry.parameters) : spelled)
    type += c == ',' ? ", " : std::string(1, c);
  return type;
}

inline std::string literal(tilework::detail::calculator::CopyAtom const& atom) {
  return "Copy_Atom<" + operation_type(atom.operation) + ", " + atom.element.name + ">{}";
}

/// A tensor whose elements are the layout's own values. It stands where a kernel has data.
inline std::string tensor_over(Term const& layout, std::string const& source) {
  bool const gives_coordinates = layout.to_string().find('@') != std::string::npos;
  return (gives_coordinates ? "make_coord_tensor(" : "make_tensor(counting_iterator<int>(), ") + source + ")";
}

}  // namespace playground
