// Epilogues: each takes a team's complete accumulator to its tile of C.
#pragma once

#include "../../copy_within.hpp"
#include "../../staging.hpp"
#include "output.hpp"

namespace tilework {

/// An epilogue for the tiling `T` and a C of `Output`s. Besides `shared_bytes` it has the function
/// `run<T>(accumulator, c, out, shared)`, which all threads of a team call once for each tile, however K was split.
///
/// `c` is the (m, n) tile, of which `out.left` exists, and `accumulator` is arranged as `T::mine(c)` is. `out` is a
/// `GemmOutput`. `shared` is the team's own shared memory, of `shared_bytes`.
template <class E, class T, class Output>
concept EpilogueLike = GemmTilingLike<T> && requires {
  { E::template shared_bytes<T, Output> } -> std::convertible_to<int>;
};

namespace detail {

/// Moves a slice that lies wholly within its tile.
struct MoveWhole {
  template <TensorLike From, TensorLike To, TensorLike Where>
  TILEWORK_DEVICE void operator()(From const& from, To&& to, Where const& /*where*/) const {
    copy(AutoVectorizingCopy{}, from, to);
  }
};

/// Moves the part of a slice that lies within C.
struct MoveWithin {
  bool whole;
  Shape<int, int> left;

  template <TensorLike From, TensorLike To, TensorLike Where>
  TILEWORK_DEVICE void operator()(From const& from, To&& to, Where const& where) const {
    if (whole) return copy(AutoVectorizingCopy{}, from, to);
    copy_within(Copy_Atom<DefaultCopy, typename From::value_type>{}, from, to, where, left);
  }
};

}  // namespace detail

/// Each thread writes its own elements. That fills whole sectors if they have 4 bytes or more, or come in long runs.
struct DirectEpilogue {
  template <class T, class Output>
  static constexpr int shared_bytes = 0;

  /// A function that copies a slice between C and registers, in either direction.
  template <class T, class Out>
  TILEWORK_DEVICE static auto mover(Out const& out) {
    bool const whole = out.aligned && T::Policy::block_m <= get<0>(out.left) && T::Policy::block_n <= get<1>(out.left);
    return detail::MoveWithin{whole, out.left};
  }

  template <GemmTilingLike T, TensorLike Accumulator, TensorLike Tile, class Out>
  TILEWORK_DEVICE static void run(Accumulator const& accumulator, Tile const& c, Out const& out, void* /*shared*/) {
    finish_sums<T>(accumulator, T::mine(c), out, mover<T>(out), mover<T>(out));
  }
};

/// The tile passes through shared memory, so that each thread reads and writes 16 adjacent bytes of C.
struct StagedEpilogue {
  template <class T, class Output>
  struct Staging {
    static constexpr int contiguous = T::Policy::order_c == Order::t ? 1 : 0;
    static constexpr int vector = 16 / int(sizeof(Output));
    using Block = std::conditional_t<contiguous == 1, Shape<_1, Int<vector>>, Shape<Int<vector>, _1>>;
    using Move = decltype(make_coalesced_copy<contiguous>(Copy_Atom<UniversalCopy<uint128_t>, Output>{},
                                                          Int<T::threads>{}, typename T::TileC{}, Block{}));
    static constexpr int run = decltype(size<contiguous>(typename T::TileC{}))::value;
    /// A vector of padding gives the 8 rows or columns that a warp writes at once different banks.
    using Shared =
        Layout<typename T::TileC, decltype(select<contiguous, 1 - contiguous>(Stride<_1, Int<run + vector>>{}))>;

    /// Between C and shared memory, in either direction. Shared memory gets zeros past the edge.
    template <TensorLike From, TensorLike To, class Out>
    TILEWORK_DEVICE static void move(From const& from, To const& to, Out const& out) {
      int const along = detail::min(get<contiguous>(out.left), run);
      if (out.aligned && along % vector == 0) {
        auto const bound = replace<contiguous>(out.left, multiple_of<vector>(along));
        if constexpr (is_smem_v<To>) copy_or_zero(Move{}.get_slice(T::Team::index()), from, to, bound);
        if constexpr (is_gmem_v<To>) copy_within(Move{}.get_slice(T::Team::index()), from, to, bound);
        return;
      }
      for (int i = int(T::Team::index()); i < size(from); i += T::threads) {
        auto const coord = contiguous == 1 ? make_coord(i / run, i % run) : make_coord(i % run, i / run);
        bool const inside = elem_less(coord, out.left);
        if (inside || is_smem_v<To>) to(coord) = inside ? from(coord) : Output{};
      }
    }
  };

  /// The size of `Staging::Shared`. The host needs only this, and is spared deriving the copy.
  template <class T, class Output>
  static constexpr int shared_bytes =
      int(sizeof(Output)) * T::Policy::block_m * T::Policy::block_n +
      16 * ((T::Policy::order_c == Order::t ? T::Policy::block_m : T::Policy::block_n) - 1);

  template <GemmTilingLike T, TensorLike Accumulator, TensorLike Tile, class Out>
  TILEWORK_DEVICE static void run(Accumulator const& accumulator, Tile const& c, Out const& out, void* shared) {
    using Output = typename Tile::value_type;
    using S = Staging<T, Output>;
    static_assert(shared_bytes<T, Output> == sizeof(Output) * cosize_v<typename S::Shared>);
    Tensor staged = make_tensor(make_smem_ptr(static_cast<Output*>(shared)), typename S::Shared{});
    if (out.beta != 0) {
      S::move(c, staged, out);
      T::synchronize();
    }
    finish_sums<T>(accumulator, T::mine(staged), out, detail::MoveWhole{}, detail::MoveWhole{});
    T::synchronize();
    S::move(staged, c, out);
  }
};

/// Staged where the threads of mma.sync would write less than a sector between them and the tile has a vector for
/// each thread; otherwise direct.
struct AutomaticEpilogue {
  template <class T, class Output>
  static constexpr bool stages =
      sizeof(Output) < 4 && size_v<typename T::Mma::ThrID> != 1 && size_v<typename T::Mma::ThrID> <= warp_size &&
      size_v<typename T::TileC> * sizeof(Output) % (16 * T::threads) == 0;
  template <class T, class Output>
  using Chosen = std::conditional_t<stages<T, Output>, StagedEpilogue, DirectEpilogue>;

  template <class T, class Output>
  static constexpr int shared_bytes = Chosen<T, Output>::template shared_bytes<T, Output>;

  template <GemmTilingLike T, TensorLike Accumulator, TensorLike Tile, class Out>
  TILEWORK_DEVICE static void run(Accumulator const& accumulator, Tile const& c, Out const& out, void* shared) {
    Chosen<T, typename Tile::value_type>::template run<T>(accumulator, c, out, shared);
  }
};

namespace detail {

/// The library's epilogues differ only in how they reach memory, so another way to C can stand in for them.
template <class Epilogue>
constexpr bool is_elementwise = std::is_same_v<Epilogue, AutomaticEpilogue> ||
                                std::is_same_v<Epilogue, DirectEpilogue> || std::is_same_v<Epilogue, StagedEpilogue>;

}  // namespace detail
}  // namespace tilework
