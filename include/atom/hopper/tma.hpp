// TMA: one thread moves a whole tile between global and shared memory. Loads give zeros past the tensor's edge, and
// stores leave out what lies there.
#pragma once

#include "descriptor.hpp"
#include "tma_box.hpp"
#include "tma_instructions.hpp"
#include "tma_slice.hpp"

namespace tilework {

/// A load with its mbarrier, ready for `copy`.
template <class Tma, bool Hinted = false>
struct TmaLoad {
  Tma const& tma;
  std::uint64_t& barrier;
  std::uint16_t ranks;
  TMA::CacheHintSm90 hint = TMA::CacheHintSm90::EVICT_NORMAL;
  typename Tma::Descriptor const* map = &tma.map;
};

/// A store with a cache hint or another map, ready for `copy`.
template <class Tma, bool Hinted = false>
struct TmaStore {
  typename Tma::Descriptor const* map;
  TMA::CacheHintSm90 hint = TMA::CacheHintSm90::EVICT_NORMAL;
};

namespace detail {

/// Element `i` of a tuple of static integers, or `otherwise` past the tuple's end.
template <class... Entries>
TILEWORK_HOST_DEVICE constexpr int64_t entry_or(tuple<Entries...> /*of*/, int i, int64_t otherwise) {
  int64_t const entries[] = {Entries::value...};
  return i < int(sizeof...(Entries)) ? entries[i] : otherwise;
}

template <class T>
constexpr int leaves_in = 1;
template <class... T>
constexpr int leaves_in<tuple<T...>> = (0 + ... + leaves_in<T>);

/// Whether the PTX ISA has this reduction for elements of `T`.
template <TmaReduction Reduction, class T>
constexpr bool tma_reduces =
    std::is_same_v<T, half_t> || std::is_same_v<T, bfloat16_t> || (std::is_integral_v<T> && sizeof(T) >= 4) ||
    (std::is_same_v<T, float> && Reduction == TmaReduction::add);

template <class Op, class T>
TILEWORK_CONSTEXPR TmaNumber tma_number() {
  if constexpr (TmaReducing<Op>) {
    static_assert(tma_reduces<Op::reduction, T>,
                  "make_tma_copy: a reducing store takes half_t, bfloat16_t or integers of 32 or 64 bits; a sum also "
                  "takes float");
    if (std::is_same_v<T, half_t>) return TmaNumber::f16;
    if (std::is_same_v<T, bfloat16_t>) return TmaNumber::bf16;
    if (std::is_same_v<T, float>) return TmaNumber::f32;
    // The hardware has no signed sum of 64 bits, and the unsigned one gives the same bits.
    if (std::is_signed_v<T> && Op::reduction != TmaReduction::add) return TmaNumber::signed_integer;
  }
  return TmaNumber::unsigned_integer;
}

}  // namespace detail

inline namespace TILEWORK_TARGET {

/// A TMA operation with its tensor map. It reaches a kernel as a `__grid_constant__` parameter, and is not copied
/// there. `Rank` counts each part of a nested mode, and `Box` is what `make_tma_copy` derived from the layouts.
template <TmaOperation Op, class T, int Rank, TupleLike Box>
struct TmaCopy {
  using Operation = Op;
  using ValType = T;
  using Descriptor = TmaDescriptor;
  /// What one instruction moves, along each leaf of the tensor's tiled modes.
  using BoxShape = tuple_element_t<0, Box>;
  /// The sizes of the tile's modes.
  using TileShape = tuple_element_t<4, Box>;
  using Description = tuple<Int<sizeof_bits_v<T>>, Box>;
  static constexpr int dimensions = Rank;
  /// How many blocks of a cluster each load a share of the tile for all.
  static constexpr int sharers = tuple_element_t<5, Box>::value;
  TmaDescriptor map;

  /// The tensor's leaf that is TMA's dimension `i`.
  TILEWORK_HOST_DEVICE static constexpr int mode_of(int i) {
    return int(detail::entry_or(tuple_element_t<1, Box>{}, i, i));
  }

  /// What stands for the global tensor in a kernel: its coordinates, to be tiled as the data would be.
  template <IntTuple S>
  TILEWORK_HOST_DEVICE static constexpr auto get_tma_tensor(S const& shape) {
    static_assert(detail::leaves_in<S> == Rank, "get_tma_tensor: the shape must have the global tensor's modes");
    if constexpr (TupleLike<S>) {
      return make_identity_tensor(shape);
    } else {
      return make_identity_tensor(make_shape(shape));
    }
  }

  TILEWORK_HOST_DEVICE TmaDescriptor const* get_tma_descriptor() const { return &map; }

  /// The view of the block that is number `sharer` among the `sharers`.
  template <Integral Index>
  TILEWORK_HOST_DEVICE constexpr TmaSlice<TmaCopy> get_slice(Index sharer) const {
    if (detail::checked && (int(sharer) < 0 || int(sharer) >= sharers))
      detail::fail("get_slice: this is not the number of one of the blocks for which make_tma_copy cut the tile");
    return {int(sharer)};
  }

  TILEWORK_HOST_DEVICE TmaLoad<TmaCopy> with(std::uint64_t& barrier) const
    requires std::is_same_v<Op, SM90_TMA_LOAD>
  {
    return {*this, barrier, 0};
  }
  TILEWORK_HOST_DEVICE TmaLoad<TmaCopy, true> with(std::uint64_t& barrier, TMA::CacheHintSm90 hint) const
    requires std::is_same_v<Op, SM90_TMA_LOAD>
  {
    return {*this, barrier, 0, hint};
  }
  /// `ranks` has a bit for each block of the cluster that gets the tile. A load without multicast takes at most one.
  TILEWORK_HOST_DEVICE TmaLoad<TmaCopy> with(std::uint64_t& barrier, std::uint16_t ranks) const
    requires detail::TmaLoading<Op>
  {
    return {*this, barrier, receivers(ranks)};
  }
  TILEWORK_HOST_DEVICE TmaLoad<TmaCopy, true> with(std::uint64_t& barrier, std::uint16_t ranks,
                                                   TMA::CacheHintSm90 hint) const
    requires detail::TmaLoading<Op>
  {
    return {*this, barrier, receivers(ranks), hint};
  }
  /// The same through a map that `change_tma_descriptor` made from this one.
  template <class... More>
  TILEWORK_HOST_DEVICE auto with(TmaDescriptor const* changed, std::uint64_t& barrier, More... more) const
    requires detail::TmaLoading<Op>
  {
    auto load = with(barrier, more...);
    load.map = changed;
    return load;
  }

  TILEWORK_HOST_DEVICE TmaStore<TmaCopy, true> with(TMA::CacheHintSm90 hint) const
    requires detail::TmaStoring<Op>
  {
    return {&map, hint};
  }
  TILEWORK_HOST_DEVICE TmaStore<TmaCopy> with(TmaDescriptor const* changed) const
    requires detail::TmaStoring<Op>
  {
    return {changed};
  }
  TILEWORK_HOST_DEVICE TmaStore<TmaCopy, true> with(TmaDescriptor const* changed, TMA::CacheHintSm90 hint) const
    requires detail::TmaStoring<Op>
  {
    return {changed, hint};
  }

 private:
  TILEWORK_HOST_DEVICE static std::uint16_t receivers(std::uint16_t ranks) {
    if constexpr (std::is_same_v<Op, SM90_TMA_LOAD>) {
      if (detail::checked && (ranks & (ranks - 1)) != 0)
        detail::fail("with: the mask names several blocks, which needs SM90_TMA_LOAD_MULTICAST");
      return 0;
    } else {
      if (detail::checked && ranks == 0) detail::fail("with: the mask of a multicast names no block");
      return ranks;
    }
  }
};

}  // namespace TILEWORK_TARGET

namespace detail {

/// The bytes of a swizzled row or 16; 0 if `make_tma_copy` has refused the layouts.
template <class Tma>
constexpr int tma_row_bytes = tuple_element_t<2, tuple_element_t<1, typename Tma::Description>>::value;

/// How many elements share the unit that TMA counts in.
template <class T>
constexpr int packed_in_a_unit = Subbyte<T> ? 8 / sizeof_bits_v<T> : 1;

/// `Operation` is `tma_source` under the caller's name.
template <class Operation, class Tma, TensorLike Global, int... I>
TILEWORK_HOST_DEVICE TmaTensor tma_tensor(Global const& global, Indices<I...>) {
  using Axes = tuple_element_t<3, tuple_element_t<1, typename Tma::Description>>;
  auto const dimensions = perform<Operation>(global.layout(), typename Tma::Description{});
  return {raw_pointer_cast(global.data()),          Tma::dimensions,
          sizeof_bits_v<typename Tma::ValType>,     TmaStoring<typename Tma::Operation>,
          {int64_t(get<I>(dimensions.shape()))...}, {int64_t(get<I>(dimensions.stride()))...},
          {entry_or(Axes{}, Tma::mode_of(I), 0)...}};
}

/// The coordinates of a box, in TMA's order.
template <class Tma, class = IndicesTo<Tma::dimensions>>
struct Corner;
template <class Tma, int... J>
struct Corner<Tma, Indices<J...>> {
  int at[sizeof...(J)];

  template <TupleLike Coordinate>
  TILEWORK_DEVICE explicit Corner(Coordinate const& coord) : at{leaf<Tma::mode_of(J)>(coord)...} {
    static_assert(leaves_in<Coordinate> == Tma::dimensions,
                  "copy: TMA's coordinates must come from its get_tma_tensor");
    if constexpr (constexpr int packed = packed_in_a_unit<typename Tma::ValType>; packed > 1) {
      if (checked && at[0] % packed != 0) fail("copy: a tile of packed elements starts in the middle of a byte");
      at[0] >>= whole_log2<packed>;
    }
  }

 private:
  template <int I, int Mode = 0, class Coordinate>
  TILEWORK_DEVICE static int leaf(Coordinate const& coord) {
    if constexpr (!TupleLike<Coordinate>) {
      return int(coord);
    } else if constexpr (constexpr int first = leaves_in<tuple_element_t<Mode, Coordinate>>; I < first) {
      return leaf<I>(get<Mode>(coord));
    } else {
      return leaf<I - first, Mode + 1>(coord);
    }
  }
};

/// Issues `Op` for each of this block's boxes, as `deal_boxes` gave them. `first` is an offset from `data`, in
/// elements.
template <class Op, bool Hinted, class Tma, TensorLike Coordinates, class Boxes, class Unit>
TILEWORK_DEVICE void issue_boxes(TmaOperands const& with, Coordinates const& coordinates, Boxes const& boxes,
                                 Unit* data, int first) {
  static_assert(RequireArchitecture<90 + 0 * sizeof(Tma)>::value);
  if constexpr (tuple_element_t<0, Boxes>::value != 0) {
    auto const sharer = sharer_of<Tma>(coordinates.data());
    auto const origin = coordinates.data() + get<4>(boxes)(sharer);
    first += get<3>(boxes)(sharer);
    TILEWORK_UNROLL
    for (int i = 0; i < size(get<1>(boxes)); ++i) {
      Corner<Tma> const corner(*(origin + get<2>(boxes)(i)));
      constexpr int packed = packed_in_a_unit<typename Tma::ValType>;
      issue_tma<Op, Hinted>(with, corner.at, data + first / packed + get<1>(boxes)(i) / packed);
    }
  }
}

template <bool Hinted, class Tma, TensorLike Coordinates, TensorLike Shared>
TILEWORK_DEVICE void copy_boxes(TmaOperands const& with, Coordinates const& coordinates, Shared const& shared) {
  static_assert(Shared::space == Space::shared, "copy: TMA's other side is shared memory; tag it with make_smem_ptr");
  static_assert(std::is_same_v<typename Shared::value_type, typename Tma::ValType>,
                "copy: the map is for another element type");
  if constexpr (tma_row_bytes<Tma> != 0) {
    auto const boxes = perform<op::tma_boxes>(coordinates.layout(), shared.layout(), typename Tma::Description{});
    constexpr int packed = packed_in_a_unit<typename Tma::ValType>;
    auto* const data = raw_pointer_cast(shared.data());
    int const first = offset_under_swizzle(shared.layout());
    require_swizzle_aligned(data, first / packed, tma_row_bytes<Tma>,
                            "copy: for TMA, a swizzled tile must be aligned to 8 of its rows");
    require_aligned(data + first / packed, 128);
    issue_boxes<typename Tma::Operation, Hinted, Tma>(with, coordinates, boxes, data, first);
  }
}

}  // namespace detail

#if !defined(__CUDACC_RTC__)
inline namespace TILEWORK_TARGET {

/// The copy between tiles of `global` and shared tiles laid out as `shared`. `tile` has the tile's extent in each of
/// the tensor's first modes, nested like them where that is needed. With multicast, it is cut among `sharers` blocks,
/// each of which passes its `get_slice` of whole tiles.
///
/// What TMA cannot address is refused with the reason: at compile time for the shared layout, and with
/// `std::invalid_argument` for the tensor's address, extents and strides.
template <TmaOperation Op, TensorLike Global, LayoutLike Shared, Tiler TileExtents, Integral Sharers = _1>
auto make_tma_copy(Op, Global const& global, Shared const& shared, TileExtents const& tile, Sharers /*sharers*/ = {},
                   L2Promotion promotion = L2Promotion::bytes128) {
  using T = typename Global::value_type;
  static_assert(sizeof(T) <= 8, "make_tma_copy: an element has at most 8 bytes; recast the tensor");
  static_assert(is_static_v<Sharers>, "make_tma_copy: the number of blocks that share a tile must be static");
  using Blocks = std::conditional_t<is_static_v<Sharers>, Sharers, _1>;
  static_assert(Blocks::value == 1 || (Blocks::value > 1 && std::is_same_v<Op, SM90_TMA_LOAD_MULTICAST>),
                "make_tma_copy: only SM90_TMA_LOAD_MULTICAST shares a tile among several blocks");
  auto const box =
      detail::perform<detail::op::tma_box>(shared, make_tuple(global.shape(), tile, Int<sizeof_bits_v<T>>{}, Blocks{}));
  using Copy = TmaCopy<Op, T, detail::leaves_in<detail::Bare<decltype(global.shape())>>, detail::Bare<decltype(box)>>;
  constexpr int row_bytes = detail::tma_row_bytes<Copy>;
  constexpr TmaNumber number = detail::tma_number<Op, T>();
  TensorMapFields fields{nullptr, Copy::dimensions, sizeof(T), row_bytes == 16 ? 0 : row_bytes, {}, {}, {}, number};
  if constexpr (row_bytes != 0) {
    auto const tensor = detail::tma_tensor<detail::op::tma_source, Copy>(global, detail::IndicesTo<Copy::dimensions>{});
    detail::require_addressable(tensor, "make_tma_copy");
    detail::place(fields, tensor);
    for (int i = 0; i < Copy::dimensions; ++i) fields.box[i] = int(detail::entry_or(get<0>(box), Copy::mode_of(i), 1));
    fields.box[0] /= detail::packed_in_a_unit<T>;
  }
  return Copy{detail::encode(fields, promotion)};
}

/// The same for a tile whose modes have the sizes of the shared layout's.
template <TmaOperation Op, TensorLike Global, LayoutLike Shared>
auto make_tma_copy(Op op, Global const& global, Shared const& shared, L2Promotion promotion = L2Promotion::bytes128) {
  return make_tma_copy(op, global, shared, _, _1{}, promotion);
}

}  // namespace TILEWORK_TARGET
#endif

/// Starts the load of a tile of `get_tma_tensor` into a shared tile. One thread calls it.
template <class Tma, bool Hinted, TensorLike From, TensorLike To>
TILEWORK_DEVICE void copy(TmaLoad<Tma, Hinted> const& load, From const& from, To&& to) {
  detail::copy_boxes<Hinted, Tma>({load.map, &load.barrier, load.ranks, load.hint}, from, to);
}

/// Starts the store of a shared tile to a tile of `get_tma_tensor`. One thread calls it.
template <detail::TmaStoring Op, class T, int Rank, class Box, TensorLike From, TensorLike To>
TILEWORK_DEVICE void copy(TmaCopy<Op, T, Rank, Box> const& store, From const& from, To&& to) {
  detail::copy_boxes<false, TmaCopy<Op, T, Rank, Box>>({&store.map}, to, from);
}
template <class Tma, bool Hinted, TensorLike From, TensorLike To>
TILEWORK_DEVICE void copy(TmaStore<Tma, Hinted> const& store, From const& from, To&& to) {
  detail::copy_boxes<Hinted, Tma>({store.map, nullptr, 0, store.hint}, to, from);
}

/// Asks L2 to fetch tiles of `get_tma_tensor`, for a load that comes later. One thread calls it, and nothing waits for
/// it.
template <class Op, class T, int Rank, class Box, TensorLike Coordinates>
TILEWORK_DEVICE void prefetch(TmaCopy<Op, T, Rank, Box> const& tma, Coordinates const& tile) {
  using Tma = TmaCopy<Op, T, Rank, Box>;
  if constexpr (detail::tma_row_bytes<Tma> != 0) {
    auto const boxes = detail::perform<detail::op::tma_prefetch>(tile.layout(), typename Tma::Description{});
    detail::issue_boxes<detail::TmaPrefetch, false, Tma>({&tma.map}, tile, boxes, static_cast<char*>(nullptr), 0);
  }
}

/// Fetches a copy's tensor map, so that the first copy need not wait for it.
template <class Op, class T, int Rank, class Box>
TILEWORK_DEVICE void prefetch_tma_descriptor(TmaCopy<Op, T, Rank, Box> const& tma) {
  prefetch_tma_descriptor(&tma.map);
}

}  // namespace tilework
