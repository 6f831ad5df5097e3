// Bank conflicts and their cure, for layouts and widths that are known only at run time. Host only.
#pragma once

#include <algorithm>

#include "term.hpp"

namespace tilework {

/// A layout from (thread, value) to an offset, where each instruction of a thread moves `vector` adjacent values.
struct VectorAccess {
  Term layout;
  int vector = 1;
};

/// The passes that bank conflicts add to an access of elements of `bits`, over all its warps and instructions.
inline int64_t bank_conflicts(VectorAccess const& access, int bits) {
  return Term::apply(detail::op::bank_conflicts::definition(), {access.layout, bits, access.vector}).integer();
}

/// `tile` swizzled or padded so that none of the `accesses` to its offsets meets a conflict; or a `LayoutError`.
inline Term conflict_free(Term const& tile, std::vector<VectorAccess> const& accesses, int bits,
                          bool prefer_padding = false) {
  std::vector<Term> pairs;
  pairs.reserve(accesses.size());
  for (VectorAccess const& access : accesses) pairs.push_back(Term::tuple({access.layout, access.vector}));
  return Term::apply(detail::op::conflict_free::definition(), {tile, bits, int(prefer_padding), Term::tuple(pairs)});
}

/// The consecutive offsets that hold all the `accesses`, in whole rows of the banks: a `tile` where none is given.
inline Term storage_of(std::vector<VectorAccess> const& accesses, int bits) {
  int64_t count = 0;
  for (VectorAccess const& access : accesses) count = std::max(count, cosize(access.layout).integer());
  return make_layout(round_up(Term(count), std::max(8 * detail::engine::bank_row_bytes / std::max(bits, 1), 1)));
}

}  // namespace tilework
