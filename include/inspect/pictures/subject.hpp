// From text to a picture, for the command line, Python and the playground.
#pragma once

#include "../atoms.hpp"
#include "../expression.hpp"
#include "../pictures.hpp"
#include "shares.hpp"

namespace tilework {
namespace detail::calculator {

/// Whether it is one thread's share of a tile, from `partition_A` or its like.
inline bool is_a_partition(Parsed const& parsed) {
  return parsed.form == Parsed::Form::member && parsed.name.starts_with("partition_") && parsed.term().is_tuple();
}

/// A divide or a composition is shown before and after, and a partition on its tile.
inline Picture picture_of(Parsed const& parsed) {
  if (std::optional<AtomDescription> const atom = description_of(parsed.value)) return picture(*atom);
  std::vector<Parsed> const& operands = parsed.operands;
  if (is_a_partition(parsed)) return share_picture(operands[0].value, parsed.name, operands[1].term());
  bool const is_a_step = parsed.form == Parsed::Form::call &&
                         (parsed.name == "composition" || parsed.name.ends_with("_divide")) && operands.size() == 2 &&
                         operands[0].term().is_layout() && !operands[1].term().is_composed() &&
                         !operands[1].term().is_swizzle();
  return is_a_step ? step_picture(parsed.name, operands[0].term(), operands[1].term()) : picture(parsed.term());
}

/// Reads an expression. A word alone is looked up in the catalogue, which offers near matches for any word.
inline Parsed read_subject(std::string const& subject) {
  bool const is_a_word =
      !subject.empty() && std::isalpha(static_cast<unsigned char>(subject[0])) != 0 &&
      std::all_of(subject.begin(), subject.end(), [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
  if (is_a_word) find_atom(subject);
  return Parser(subject, nullptr).whole();
}

}  // namespace detail::calculator

/// The picture of an atom's name, or of an expression. If that ends in a composition or a divide of a layout, it is
/// shown before and after; a thread's partition is shown on its tile.
inline Picture subject_picture(std::string const& subject) {
  return detail::calculator::picture_of(detail::calculator::read_subject(subject));
}

}  // namespace tilework
