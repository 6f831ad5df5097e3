// How the notebooks check their results.
#pragma once

#include <iostream>
#include <stdexcept>
#include <string>

/// Says that `claim` is true, or stops the cell.
inline void expect(bool holds, std::string const& claim) {
  if (!holds) throw std::runtime_error("not true: " + claim);
  std::cout << "checked: " << claim << '\n';
}
