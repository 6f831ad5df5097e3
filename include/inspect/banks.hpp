// Bank conflicts and their cure, for layouts and widths that are known only at run time. Host only.
#pragma once

#include <algorithm>
#include <optional>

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

namespace detail {

/// Layouts of one tile in which none of its accesses meets a conflict. At least one of the two is there.
struct Cures {
  Term tile;                     ///< as it was given, or the storage of the accesses
  std::optional<Term> swizzled;  ///< with the swizzle of the fewest bits
  std::optional<Term> padded;    ///< with the least padding; `tile` itself, if only the accesses' swizzle did harm
};

/// A cure takes the place of a swizzle that an access has.
inline Term without_swizzle(Term const& layout) {
  return layout.is_composed() && layout.parts()[0].is_swizzle() && layout.parts()[1] == 0 ? layout.parts()[2] : layout;
}

/// Throws `LayoutError` if there is none.
inline Cures find_cures(std::vector<VectorAccess> accesses, int bits, std::optional<Term> const& tile) {
  for (VectorAccess& access : accesses) access.layout = without_swizzle(access.layout);
  Cures cures{tile ? *tile : storage_of(accesses, bits), {}, {}};
  if (Term first = conflict_free(cures.tile, accesses, bits); first.is_composed()) cures.swizzled = std::move(first);
  if (Term padded = conflict_free(cures.tile, accesses, bits, true); !padded.is_composed())
    cures.padded = std::move(padded);
  return cures;
}

}  // namespace detail
}  // namespace tilework
