// In the simulator the host can read a grouped call's lists, and so can say which entry is wrong.
#pragma once

#include <string>
#include <vector>

#include "groups.hpp"

namespace tilework::detail {

inline void require_valid_lists(RowGroups const& groups, int m) {
  using std::to_string;
  auto const refuse = [](std::string const& cause) { throw LayoutError(std::string("gemm: ").append(cause)); };
  auto const entry = [](char const* name, int const* list, int i) {
    return std::string(name) + "[" + to_string(i) + "] is " + to_string(list[i]);
  };
  bool const cumulative = groups.ends != nullptr;
  int64_t total = 0;
  for (int i = 0; i < groups.groups; ++i) {
    int64_t const rows = cumulative ? groups.ends[i] - total : groups.counts[i];
    std::string const given = cumulative ? entry("ends", groups.ends, i) : entry("counts", groups.counts, i);
    if (rows < 0)
      refuse(given + ", so a group has a negative number of rows" + (cumulative ? "; ends are running totals" : ""));
    total += rows;
    if (total > m) refuse(given + ", so the groups have more rows than M, which is " + to_string(m));
  }
  auto const require_rows = [&](char const* name, RowMap const& map, char const* matrix) {
    for (int i = 0; map.indices != nullptr && i < total; ++i) {
      if (map.indices[i] >= 0 && map.indices[i] < map.rows) continue;
      refuse(entry(name, map.indices, i) + ", so an index of the " + name + " is no row of " + matrix + ", which has " +
             to_string(map.rows));
    }
  };
  require_rows("gather", groups.gather, "A");
  require_rows("scatter", groups.scatter, "C");
  std::vector<bool> written(groups.scatter.indices != nullptr && total > 0 ? groups.scatter.rows : 0);
  for (int i = 0; groups.scatter.indices != nullptr && i < total; ++i) {
    if (written[groups.scatter.indices[i]])
      refuse(entry("scatter", groups.scatter.indices, i) + ", as an earlier index is; no row of C may come twice");
    written[groups.scatter.indices[i]] = true;
  }
}

}  // namespace tilework::detail
