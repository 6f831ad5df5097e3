// What an expression can stand for: a Term, an atom or a tiling.
#pragma once

#include <variant>

#include "copy.hpp"

namespace tilework::detail::calculator {

/// An operation of the catalogue, such as `SM80_CP_ASYNC_CACHEGLOBAL<uint128_t>`.
struct NamedOperation {
  SpelledType spelled;

  AtomDescription described() const {
    AtomDescription atom = find_atom(spelled.to_string());
    if (spelled.name != "UniversalFMA" || spelled.arguments.empty() ||
        spelled.to_string() == atom.name + atom.parameters)
      return atom;
    std::vector<SpelledType> const& types = spelled.arguments;  // D, A = D, B = A, C = D
    if (types.size() > 4)
      throw std::invalid_argument("UniversalFMA takes <D,A,B,C>, of which the later may be left out");
    element_type(types[0]);
    std::size_t const last = types.size() - 1;
    std::size_t const places[] = {std::min<std::size_t>(1, last), std::min<std::size_t>(2, last), last == 3 ? last : 0};
    for (int i = 0; i < 3; ++i) {
      ElementType const type = element_type(types[places[i]]);
      atom.operands[i].type = type.name;
      atom.operands[i].bits = type.bits;
    }
    atom.parameters = spelled.to_string().substr(atom.name.size());
    atom.remark.clear();
    return atom;
  }
};

using Value = std::variant<Term, NamedOperation, CopyAtom, MmaTiling, CopyTiling>;

/// A value on one line.
inline std::string text_of(Value const& value) {
  auto const seen_by = [](std::optional<int64_t> thread) {
    return thread ? "thread " + std::to_string(*thread) + " of a " : "";
  };
  if (auto const* term = std::get_if<Term>(&value)) return term->to_string();
  if (auto const* operation = std::get_if<NamedOperation>(&value)) return operation->spelled.to_string();
  if (auto const* atom = std::get_if<CopyAtom>(&value)) return atom->name();
  if (auto const* mma = std::get_if<MmaTiling>(&value)) {
    return seen_by(mma->thread) + "TiledMMA " + mma->tile_shape().to_string() + " of " + mma->atom.name +
           mma->atom.parameters + " on the threads " + mma->threads.to_string();
  }
  auto const& copy = std::get<CopyTiling>(value);
  return seen_by(copy.thread) + "TiledCopy " + copy.tiler.to_string() + " of " + copy.atom.name() +
         " with the thread-value layout " + copy.layout.to_string();
}

/// The value as a `T`; or a `LayoutError` which says that it is not what is `wanted`.
template <class T>
T const& as(Value const& value, std::string const& wanted) {
  if (auto const* held = std::get_if<T>(&value)) return *held;
  throw LayoutError(text_of(value) + " is not " + wanted);
}

inline Term term_of(Value const& value) { return as<Term>(value, "an integer, a tuple or a layout"); }

/// An atom or a tiling as data; nothing for a Term.
inline std::optional<AtomDescription> description_of(Value const& value) {
  return std::visit(
      []<class T>(T const& held) -> std::optional<AtomDescription> {
        if constexpr (std::same_as<T, Term>) {
          return {};
        } else {
          return held.described();
        }
      },
      value);
}

}  // namespace tilework::detail::calculator
