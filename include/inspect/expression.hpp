// From text to a Term: layouts as they are printed or declared, and nested calls of the algebra.
#pragma once

#include "parser.hpp"

namespace tilework {

/// The value of an expression such as `logical_divide((4,6):(1,8), <2:1,3:1>)`. If `steps` is given, it receives a line
/// for each step, also when a later one fails. Throws `SyntaxError` or `LayoutError`.
inline Term evaluate(std::string_view expression, std::vector<std::string>* steps = nullptr) {
  return detail::calculator::term_of(detail::calculator::value_of(expression, steps));
}

}  // namespace tilework
