// From text to a picture, for the command line and Python.
#pragma once

#include "../atoms.hpp"
#include "../expression.hpp"
#include "../pictures.hpp"

namespace tilework {

/// The picture of an atom's name, or of an expression. If that ends in a composition or a divide of a layout, it is
/// shown before and after.
inline Picture subject_picture(std::string const& subject) {
  std::string_view const stem = std::string_view(subject).substr(0, subject.find('<'));
  bool const is_a_name = !stem.empty() && std::isalpha(static_cast<unsigned char>(stem[0])) != 0 &&
                         stem.find_first_of("(:{ ") == std::string_view::npos;
  if (is_a_name && !detail::is_one_of(stem, {"Sw", "Swizzle", "Layout", "ComposedLayout", "Shape"}) &&
      subject.find('(') == std::string::npos)
    return picture(find_atom(subject));

  detail::Parser parser(subject, nullptr);
  Term const value = parser.whole();
  auto const& call = parser.outermost;
  bool const is_a_step = call && (call->name == "composition" || call->name.ends_with("_divide")) &&
                         call->operands.size() == 2 && call->operands[0].is_layout() &&
                         !call->operands[1].is_composed() && !call->operands[1].is_swizzle();
  return is_a_step ? step_picture(call->name, call->operands[0], call->operands[1]) : picture(value);
}

}  // namespace tilework
