// Copies that stop at the edge of a matrix.
#pragma once

#include "../atom/tiled_copy.hpp"
#include "../layout/computed.hpp"
#include "copy.hpp"

namespace tilework {
namespace detail {

/// Whether the types prove that the edge cuts no vector, given a vector's last coordinate when its first is 0.
template <class Last, class Bound>
constexpr bool edge_between_vectors = false;
template <auto Last, class Bound>
constexpr bool edge_between_vectors<C<Last>, Bound> = is_multiple_of_v<int(Last) + 1, Bound>;
template <class... Last, class... Bound>
constexpr bool edge_between_vectors<tuple<Last...>, tuple<Bound...>> = (edge_between_vectors<Last, Bound> && ...);

template <bool Zeros, TensorLike From, TensorLike To, TensorLike Where, class Bound, Integral Index>
TILEWORK_HOST_DEVICE void copy_element_within(From const& from, To& to, Where const& where, Bound const& bound,
                                              Index i) {
  if (elem_less(where(i), bound)) {
    copy_element(from, to, i);
  } else if constexpr (Zeros) {
    to(i) = typename To::value_type{};
  }
}

template <bool Zeros, CopyLike Atom, TensorLike From, TensorLike To, TensorLike Where, class Bound>
TILEWORK_HOST_DEVICE void copy_bounded(From const& from, To& to, Where const& where, Bound const& bound) {
  using Op = typename Atom::Operation;
  static_assert(size_v<typename Atom::ThrID> == 1,
                "a copy with bounds needs an instruction that one thread runs alone");
  perform<op::copy_size>(where.layout(), from.layout());
  if constexpr (ChoosesItsWidth<Op>) {
    auto const count = perform<op::copy_size>(from.layout(), to.layout());
    repeat(count, [&](IndexBelow<decltype(count)> i) { copy_element_within<Zeros>(from, to, where, bound, i); });
  } else {
    constexpr int width = Atom::NumValSrc;
    using Last = decltype(add_coords(typename detail::Zeros<Bound>::type{}, where.layout()(Int<width - 1>{})));
    using Use = typename AtomUse<Atom, From, To>::type;
    auto const count = perform<op::count_calls>(from.layout(), to.layout(), Use{});
    repeat(count, [&](IndexBelow<decltype(count)> call) {
      bool const whole = elem_less(where(call * width + (width - 1)), bound);
      if constexpr (Zeros && FillsWithZeros<Op> && edge_between_vectors<Last, Bound>) {
        Atom::call_at(from, to, call, whole);
      } else if (whole) {
        Atom::call_at(from, to, call);
      } else if constexpr (!edge_between_vectors<Last, Bound>) {
        repeat(Int<width>{}, [&](int i) { copy_element_within<Zeros>(from, to, where, bound, call * width + i); });
      } else if constexpr (Zeros) {
        using Word = uint_byte_t<sizeof(typename Op::DRegisters)>;
        Word const zero{};
        move_word<Word>(address_of(to, call * width), &zero);
      }
    });
  }
}

}  // namespace detail

/// Copies the values of one thread's partitions whose coordinate in `where` is less than `bound`, and touches no other.
/// A vector that the edge cuts goes element by element; a static or `MultipleOf` bound rules that out, and saves the
/// code.
template <CopyLike Atom, TensorLike From, TensorLike To, TensorLike Where, TypedIntTuple Bound>
TILEWORK_HOST_DEVICE void copy_within(Atom const&, From const& from, To&& to, Where const& where, Bound const& bound) {
  detail::copy_bounded<false, Atom>(from, to, where, bound);
}

/// The same, but the destination's other values become zero.
template <CopyLike Atom, TensorLike From, TensorLike To, TensorLike Where, TypedIntTuple Bound>
TILEWORK_HOST_DEVICE void copy_or_zero(Atom const&, From const& from, To&& to, Where const& where, Bound const& bound) {
  detail::copy_bounded<true, Atom>(from, to, where, bound);
}

/// One thread's part in copying a whole tile, of which only the first `bound` rows and columns exist.
/// @code
/// copy_within(store.get_slice(threadIdx.x), shared_tile, global_tile, make_shape(rows_left, columns_left));
/// @endcode
template <TiledCopyLike Tiled, Integral Index, TensorLike From, TensorLike To, TypedIntTuple Bound>
TILEWORK_HOST_DEVICE void copy_within(ThrCopy<Tiled, Index> const& mine, From const& from, To&& to,
                                      Bound const& bound) {
  copy_within(Tiled{}, mine.partition_S(from), mine.partition_D(to),
              mine.partition_S(make_identity_tensor(product_each(shape(from)))), bound);
}

/// The same, but the rest of the destination tile becomes zero.
template <TiledCopyLike Tiled, Integral Index, TensorLike From, TensorLike To, TypedIntTuple Bound>
TILEWORK_HOST_DEVICE void copy_or_zero(ThrCopy<Tiled, Index> const& mine, From const& from, To&& to,
                                       Bound const& bound) {
  copy_or_zero(Tiled{}, mine.partition_S(from), mine.partition_D(to),
               mine.partition_S(make_identity_tensor(product_each(shape(from)))), bound);
}

}  // namespace tilework
