// The names that someone may have meant. Host only.
#pragma once

#include <algorithm>
#include <cctype>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace tilework {
namespace detail {

/// The fewest letters to add, drop or change so that `part` occurs in `name`, whatever their case.
inline int edits_to_occur(std::string_view part, std::string_view name) {
  std::vector<int> ending_at(name.size() + 1, 0);
  for (unsigned char const letter : part) {
    int diagonal = ending_at[0]++;
    for (std::size_t i = 1; i <= name.size(); ++i) {
      int const changed = diagonal + int(std::tolower(letter) != std::tolower(static_cast<unsigned char>(name[i - 1])));
      diagonal = ending_at[i];
      ending_at[i] = std::min({changed, ending_at[i] + 1, ending_at[i - 1] + 1});
    }
  }
  return *std::min_element(ending_at.begin(), ending_at.end());
}

}  // namespace detail

/// The `names` that hold `wanted` with the fewest mistakes, at most `most` of them; none if a third of it is wrong.
inline std::vector<std::string> near_matches(std::string_view wanted, std::vector<std::string> const& names,
                                             std::size_t most = 8) {
  std::map<int, std::vector<std::string>> by_edits;
  for (std::string const& name : names) by_edits[detail::edits_to_occur(wanted, name)].push_back(name);
  if (by_edits.empty() || 3 * by_edits.begin()->first >= std::ssize(wanted)) return {};
  std::vector<std::string> nearest = by_edits.begin()->second;
  nearest.resize(std::min(nearest.size(), most));
  return nearest;
}

}  // namespace tilework
