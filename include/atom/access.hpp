// The memory that a TiledCopy touches: its accesses, their cost, and layouts that suit them.
#pragma once

#include "../layout/banks.hpp"
#include "tiled_copy.hpp"
#include "tiling/access.hpp"

namespace tilework {
namespace detail {

/// The side of a copy that lies in `Memory`: the source, unless the instruction writes there.
template <class Copy, Space Memory, class Op = typename Copy::Operation>
constexpr bool writes_to = false;
template <class Copy, Space Memory, class Op>
  requires(Op::destination == Memory)
constexpr bool writes_to<Copy, Memory, Op> = true;

template <class Copy, Space Memory>
using CopySide =
    tuple<typename Copy::TiledLayout_TV, typename Copy::Tiler_MN, typename Copy::ValLayoutRef,
          std::conditional_t<writes_to<Copy, Memory>, typename Copy::ValLayoutDst, typename Copy::ValLayoutSrc>,
          Int<sizeof_bits_v<typename Copy::ValType>>, Int<int(ChoosesItsWidth<typename Copy::Operation>)>>;

template <class Copy, Space Memory, class L>
using AccessOf = decltype(perform<op::copy_access>(L{}, CopySide<Copy, Memory>{}));

}  // namespace detail

/// The passes that bank conflicts add when `copy` reads or writes a whole shared-memory tile of this static layout.
template <TiledCopyLike Copy, LayoutLike L>
TILEWORK_HOST_DEVICE constexpr auto bank_conflicts(Copy const&, L const&) {
  using Access = detail::AccessOf<Copy, Space::shared, L>;
  return bank_conflicts<typename Copy::ValType>(get<0>(Access{}), get<1>(Access{}));
}

/// The sectors that `copy` asks for when it reads or writes a whole global-memory tile of this static layout.
template <TiledCopyLike Copy, LayoutLike L>
TILEWORK_HOST_DEVICE constexpr auto sectors_touched(Copy const&, L const&) {
  using Access = detail::AccessOf<Copy, Space::global, L>;
  return sectors_touched<typename Copy::ValType>(get<0>(Access{}), get<1>(Access{}));
}

/// What `conflict_free` tries first. A swizzle takes no memory; padding takes fewer address registers.
enum class Prefer { swizzle, padding };

/// The static `layout` of a shared-memory tile, swizzled or padded so that none of the copies that write and read it
/// meets a bank conflict; or a refusal.
template <Prefer First = Prefer::swizzle, LayoutLike L, TiledCopyLike Copy, TiledCopyLike... More>
TILEWORK_HOST_DEVICE constexpr auto conflict_free(L const& layout, Copy const&, More const&...) {
  static_assert(((sizeof_bits_v<typename More::ValType> == sizeof_bits_v<typename Copy::ValType>) && ...),
                "conflict_free: the copies' elements differ in width");
  using Accesses = tuple<detail::AccessOf<Copy, Space::shared, L>, detail::AccessOf<More, Space::shared, L>...>;
  return detail::perform<detail::op::conflict_free>(layout, Int<sizeof_bits_v<typename Copy::ValType>>{},
                                                    Int<int(First == Prefer::padding)>{}, Accesses{});
}

}  // namespace tilework
