// A kernel's choices, and the tuned ones for each family of instructions.
#pragma once

#include "../../../atom/mma/operations.hpp"
#include "main_loops.hpp"

namespace tilework {

/// The choices of a kernel on the MMA operation `Op`, for A and B in the given orders. To change some, derive from this
/// or from a family's policy and name them again.
template <MmaOperation Op, Order A, Order B>
struct GemmPolicy {
  using Operation = Op;
  static constexpr Order order_a = A;
  static constexpr Order order_b = B;
  static constexpr Order order_c = Order::t;

  static constexpr int block_m = 128, block_n = 128, block_k = 32;
  static constexpr int warp_m = 64, warp_n = 64;
  static constexpr int thread_m = 8, thread_n = 8;  ///< used if one thread runs the instruction alone
  static constexpr int stages = 2;                  ///< tiles of A and B in shared memory
  /// A's and B's pointers, strides and contiguous extents are multiples of this many elements.
  static constexpr int alignment = 16 / int(sizeof(typename MMA_Traits<Op>::ValTypeA));
  static constexpr int blocks_per_multiprocessor = 2;  ///< limits the registers so that this many fit

  using Schedule = SplitKSchedule;
  using TileOrder = GroupedTiles<8>;
  using MainLoop = PagedLoop;
  using Epilogue = AutomaticEpilogue;
  using Mma = Derived;    ///< or a `TiledMMA`, which replaces the operation and the warp tile
  using LoadA = Derived;  ///< or a `TiledCopy` out of global memory, over (M,K)
  using LoadB = Derived;  ///< the same over (N,K)
};

namespace detail {

template <class Input>
using SimtOperation = std::conditional_t<std::is_same_v<Input, std::int8_t>, SM61_DP4A,
                                         UniversalFMA<std::conditional_t<sizeof(Input) == 8, Input, float>, Input>>;

template <Order A, Order B>
using QuadpairOperation =
    std::conditional_t<A == Order::t,
                       std::conditional_t<B == Order::n, SM70_8x8x4_F32F16F16F32_TN, SM70_8x8x4_F32F16F16F32_TT>,
                       std::conditional_t<B == Order::n, SM70_8x8x4_F32F16F16F32_NN, SM70_8x8x4_F32F16F16F32_NT>>;

template <class Input>
struct Sm80Operation {};
template <>
struct Sm80Operation<half_t> : std::type_identity<SM80_16x8x16_F32F16F16F32_TN> {};
template <>
struct Sm80Operation<bfloat16_t> : std::type_identity<SM80_16x8x16_F32BF16BF16F32_TN> {};
template <>
struct Sm80Operation<tfloat32_t> : std::type_identity<SM80_16x8x8_F32TF32TF32F32_TN> {};
template <>
struct Sm80Operation<std::int8_t> : std::type_identity<SM80_16x8x32_S32S8S8S32_TN> {};
template <>
struct Sm80Operation<float_e4m3_t> : std::type_identity<SM89_16x8x32_F32E4M3E4M3F32_TN> {};
template <>
struct Sm80Operation<float_e5m2_t> : std::type_identity<SM89_16x8x32_F32E5M2E5M2F32_TN> {};
template <>
struct Sm80Operation<double> : std::type_identity<SM80_8x8x4_F64F64F64F64_TN> {};

}  // namespace detail

/// An input type for which `Sm80Policy` has an instruction.
template <class Input>
concept Sm80Input = requires { typename detail::Sm80Operation<Input>::type; };

/// Outer products by each thread: `float`, `double`, the 16-bit floats summed in `float`, or `int8_t` by dp4a.
template <class Input, Order A, Order B>
struct SimtPolicy : GemmPolicy<detail::SimtOperation<Input>, A, B> {
  static constexpr int block_k = sizeof(Input) == 1 ? 32 : 8;
  static constexpr int warp_m = sizeof(Input) == 4 ? 64 : 32, warp_n = 64;
  static constexpr int thread_n = sizeof(Input) == 4 ? 16 : 8;
  static constexpr int alignment = sizeof(Input) == 2 ? 4 : 16 / int(sizeof(Input));
  /// Doubles, converting halves and transposing bytes take more registers than two blocks leave.
  static constexpr int blocks_per_multiprocessor =
      sizeof(Input) == 4 || (sizeof(Input) == 1 && A == Order::t && B == Order::n) ? 2 : 1;
};

/// Outer products on pairs of halves, summed in half: twice as fast as `SimtPolicy`, and much less exact.
template <Order A, Order B>
struct PackedHalfPolicy : GemmPolicy<SM53_2x1x1_F16F16F16F16, A, B> {
  static constexpr int block_k = 16;
  static constexpr int warp_m = 32, warp_n = 64;
};

/// Volta's quadpairs on `half_t`. The atom is the one whose threads hold their values along the contiguous modes.
template <Order A, Order B>
struct Sm70Policy : GemmPolicy<detail::QuadpairOperation<A, B>, A, B> {
  using Epilogue = DirectEpilogue;  // the staged one would take two registers more than Volta has
};

/// Turing's m16n8k8 on `half_t`.
template <Order A, Order B>
struct Sm75Policy : GemmPolicy<SM75_16x8x8_F32F16F16F32_TN, A, B> {};

/// Ampere's tensor cores behind cp.async. Neither that nor ldmatrix transposes bytes, so `int8_t` and fp8 are always
/// read as `tn`. fp8 needs sm_89.
template <Sm80Input Input, Order A, Order B>
struct Sm80Policy : GemmPolicy<typename detail::Sm80Operation<Input>::type, sizeof(Input) == 1 ? Order::t : A,
                               sizeof(Input) == 1 ? Order::n : B> {
  static constexpr bool wide = sizeof(Input) == 8;
  static constexpr int block_m = wide ? 64 : 128, block_n = wide ? 64 : 256, block_k = 128 / int(sizeof(Input));
  static constexpr int warp_m = wide ? 32 : 64, warp_n = warp_m;
  static constexpr int stages = wide ? 4 : 3;
  static constexpr int blocks_per_multiprocessor = wide ? 3 : 1;
  using MainLoop = MultistageLoop;
};

}  // namespace tilework
