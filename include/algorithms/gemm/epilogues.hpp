// Epilogues: each takes a block's sums to its tile of C.
//
// `run` gets the sums, the (m, n) tile, a `GemmOutput`, and `shared_bytes` of shared memory.
#pragma once

#include "../../atom/builtins.hpp"
#include "functors.hpp"
#include "tiling.hpp"

namespace tilework {

/// How sums become the elements of one tile of C.
template <class Output, class Scalar, GemmFunctor<Scalar> Functor>
struct GemmOutput {
  using scalar_type = Scalar;
  Scalar alpha, beta;
  Functor const& functor;
  Position corner;       ///< of the tile, in the product that the kernel computes
  Shape<int, int> left;  ///< the rows and columns of C from there on
  bool transposed;       ///< whether that product is the transpose of the caller's
  bool aligned;          ///< whether each row or column of C starts at a multiple of 16 bytes

  /// The element at `coord` of the tile, from its `alpha * sum + beta * c`. Past the edge it is meaningless.
  template <TupleLike Coordinate>
  TILEWORK_DEVICE Output finish(Scalar value, [[maybe_unused]] Coordinate const& coord) const {
    if constexpr (TakesPosition<Functor, Scalar>) {
      if (!elem_less(coord, left)) return Output{};
      int const row = corner.row + get<0>(coord);
      int const column = corner.column + get<1>(coord);
      return convert<Output>(
          functor(value, Position{transposed ? column : row, transposed ? row : column, corner.batch}));
    } else {
      return convert<Output>(functor(value));
    }
  }
};

/// Finishes a thread's sums into its partition `c`, a line of atoms at a time. `move(from, to, where)` copies a line
/// between `c` and registers.
template <class T, TensorLike Sums, TensorLike Mine, class Out, class Move>
TILEWORK_DEVICE void finish_sums(Sums const& sums, Mine&& c, Out const& out, Move const& move) {
  using Scalar = typename Out::scalar_type;
  constexpr bool by_rows = T::Policy::order_c == Order::t;
  Tensor where = T::mine(make_identity_tensor(typename T::TileC{}));
  TILEWORK_UNROLL
  for (int i = 0; i < size < by_rows ? 1 : 2 > (sums); ++i) {
    auto const line = [i] {
      if constexpr (by_rows) {
        return make_coord(_, i, _);
      } else {
        return make_coord(_, _, i);
      }
    }();
    Tensor held = make_tensor_like(c(line));
    Tensor values = make_tensor<Scalar>(shape(held));
    axpby(out.alpha, sums(line), _0{}, values);
    if (out.beta != 0) {
      clear(held);
      move(c(line), held, where(line));
      axpby(out.beta, held, _1{}, values);
    }
    TILEWORK_UNROLL
    for (int j = 0; j < size(held); ++j) held(j) = out.finish(values(j), where(line)(j));
    move(held, c(line), where(line));
  }
}

/// Each thread writes its own elements. That fills whole sectors if they have 4 bytes or more, or come in long runs.
struct DirectEpilogue {
  template <class T, class Output>
  static constexpr int shared_bytes = 0;

  template <class T, TensorLike Sums, TensorLike Tile, class Out>
  TILEWORK_DEVICE static void run(Sums const& sums, Tile const& c, Out const& out, void* /*shared*/) {
    bool const whole = out.aligned && T::Policy::block_m <= get<0>(out.left) && T::Policy::block_n <= get<1>(out.left);
    finish_sums<T>(sums, T::mine(c), out, [&](auto const& from, auto&& to, auto const& where) {
      if (whole) return copy(AutoVectorizingCopy{}, from, to);
      copy_within(Copy_Atom<DefaultCopy, typename Tile::value_type>{}, from, to, where, out.left);
    });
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
    /// A vector of padding gives the 8 lines that a warp writes at once different banks.
    using Shared =
        Layout<typename T::TileC, decltype(select<contiguous, 1 - contiguous>(Stride<_1, Int<run + vector>>{}))>;

    /// Between C and shared memory, in either direction.
    template <TensorLike From, TensorLike To, class Out>
    TILEWORK_DEVICE static void move(From const& from, To const& to, Out const& out) {
      int const along = detail::least(get<contiguous>(out.left), run);
      if (out.aligned && along % vector == 0) {
        copy_within(Move{}.get_slice(threadIdx.x), from, to, replace<contiguous>(out.left, multiple_of<vector>(along)));
        return;
      }
      for (int i = int(threadIdx.x); i < size(from); i += T::threads) {
        auto const coord = contiguous == 1 ? make_coord(i / run, i % run) : make_coord(i % run, i / run);
        if (elem_less(coord, out.left)) to(coord) = from(coord);
      }
    }
  };

  template <class T, class Output>
  static constexpr int shared_bytes = int(sizeof(Output)) * cosize_v<typename Staging<T, Output>::Shared>;

  template <class T, TensorLike Sums, TensorLike Tile, class Out>
  TILEWORK_DEVICE static void run(Sums const& sums, Tile const& c, Out const& out, void* shared) {
    using Output = typename Tile::value_type;
    using S = Staging<T, Output>;
    Tensor staged = make_tensor(make_smem_ptr(static_cast<Output*>(shared)), typename S::Shared{});
    if (out.beta != 0) {
      S::move(c, staged, out);
      T::synchronize();
    }
    finish_sums<T>(sums, T::mine(staged), out,
                   [](auto const& from, auto&& to, auto const& /*where*/) { copy(AutoVectorizingCopy{}, from, to); });
    T::synchronize();
    S::move(staged, c, out);
  }
};

/// Staged where a tensor core's threads would write less than a sector between them and the tile has a vector for
/// each thread; otherwise direct.
struct AutomaticEpilogue {
  template <class T, class Output>
  static constexpr bool stages = sizeof(Output) < 4 && size_v<typename T::Mma::ThrID> != 1 &&
                                 size_v<typename T::TileC> * sizeof(Output) % (16 * T::threads) == 0;
  template <class T, class Output>
  using Chosen = std::conditional_t<stages<T, Output>, StagedEpilogue, DirectEpilogue>;

  template <class T, class Output>
  static constexpr int shared_bytes = Chosen<T, Output>::template shared_bytes<T, Output>;

  template <class T, TensorLike Sums, TensorLike Tile, class Out>
  TILEWORK_DEVICE static void run(Sums const& sums, Tile const& c, Out const& out, void* shared) {
    Chosen<T, typename Tile::value_type>::template run<T>(sums, c, out, shared);
  }
};

}  // namespace tilework
