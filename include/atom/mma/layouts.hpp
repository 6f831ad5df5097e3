// Which thread holds which element, for each family of MMA instructions. Needs no CUDA header.
#pragma once

#include "../../layout/layout.hpp"
#include "../number_names.hpp"

namespace tilework::detail {

/// The modes (extent, step, extent, step...) less those of extent 1. A single mode is no tuple.
template <class Kept, class KeptSteps, int... Modes>
struct WithoutOnes {
  using Extents = Kept;
  using Steps = KeptSteps;
};
template <class... Kept, class... KeptSteps, int Extent, int Step, int... Rest>
struct WithoutOnes<tuple<Kept...>, tuple<KeptSteps...>, Extent, Step, Rest...>
    : std::conditional_t<Extent == 1, WithoutOnes<tuple<Kept...>, tuple<KeptSteps...>, Rest...>,
                         WithoutOnes<tuple<Kept..., Int<Extent>>, tuple<KeptSteps..., Int<Step>>, Rest...>> {};
template <class Extent, class Step>
struct WithoutOnes<tuple<Extent>, tuple<Step>> : WithoutOnes<Extent, Step> {};
template <>
struct WithoutOnes<tuple<>, tuple<>> : WithoutOnes<_1, _0> {};

/// A warp holds a matrix in blocks of 8 rows. Four lanes share a row of a block, each with `Run` adjacent columns.
/// A lane's values go along its run, then down the blocks, then across them.
template <int Rows, int Columns, int Run,
          class Values = WithoutOnes<tuple<>, tuple<>, Run, Rows, Rows / 8, 8, Columns / (4 * Run), 4 * Run * Rows>>
using WarpFragment =
    Layout<Shape<Shape<_4, _8>, typename Values::Extents>, Stride<Stride<Int<Run * Rows>, _1>, typename Values::Steps>>;

/// What an instruction does with the products.
enum class Summation { plain, saturating, xor_popc, and_popc };

template <class Sum, class A, class B, int M, int N, int K>
struct MmaTypes {
  using ValTypeD = Sum;
  using ValTypeA = A;
  using ValTypeB = B;
  using ValTypeC = Sum;
  using Shape_MNK = Shape<Int<M>, Int<N>, Int<K>>;
};

/// mma.sync by a whole warp. A run of A or B is one register.
template <class Sum, class A, class B, int M, int K, Summation>
struct WarpMma : MmaTypes<Sum, A, B, M, 8, K> {
  static constexpr int run = TypeName<A>::bits >= 32 ? 1 : 32 / TypeName<A>::bits;
  using ThrID = Layout<_32, _1>;
  using ALayout = WarpFragment<M, K, run>;
  using BLayout = WarpFragment<8, K, run>;
  using CLayout = WarpFragment<M, 8, 2>;
};

/// Volta's mma.m8n8k4. A warp is four quadpairs, such as lanes 0-3 with 16-19, and each computes its own product.
/// The flags say whether a thread holds A's and B's values along K. They say nothing about memory.
template <class Sum, bool AAlongK, bool BAlongK>
struct QuadpairMma : MmaTypes<Sum, half_t, half_t, 8, 8, 4> {
  template <bool AlongK>
  using Fragment = std::conditional_t<AlongK, Layout<Shape<_8, _4>, Stride<_1, _8>>,
                                      Layout<Shape<Shape<_4, _2>, _4>, Stride<Stride<_8, _4>, _1>>>;
  using ThrID = Layout<Shape<_4, _2>, Stride<_1, _16>>;
  using ALayout = Fragment<AAlongK>;
  using BLayout = Fragment<BAlongK>;
  using CLayout = std::conditional_t<
      std::is_same_v<Sum, half_t>, Layout<Shape<_8, _8>, Stride<_1, _8>>,
      Layout<Shape<Shape<_2, _2, _2>, Shape<_2, _2, _2>>, Stride<Stride<_1, _16, _4>, Stride<_8, _2, _32>>>>;
};

/// An instruction of one thread, which holds every value.
template <class Sum, class A, class B, int M, int K>
struct ThreadMma : MmaTypes<Sum, A, B, M, 1, K> {
  template <int Values>
  using Fragment = Layout<Shape<_1, Int<Values>>, Stride<_0, Int<Values == 1 ? 0 : 1>>>;
  using ThrID = Layout<_1, _0>;
  using ALayout = Fragment<M * K>;
  using BLayout = Fragment<K>;
  using CLayout = Fragment<M>;
};

}  // namespace tilework::detail
