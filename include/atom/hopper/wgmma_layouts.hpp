// Which thread of a warpgroup holds which element in wgmma. Needs no CUDA header.
#pragma once

#include "../mma/layouts.hpp"

namespace tilework::detail {

/// Each of four warps holds 16 rows as in mma.sync: four lanes share a row, each with runs of `Run` columns.
template <int Columns, int Run,
          class Values = WithoutOnes<tuple<>, tuple<>, Run, 64, 2, 8, Columns / (4 * Run), 4 * Run * 64>>
using WarpgroupFragment = Layout<Shape<Shape<_4, _8, _4>, typename Values::Extents>,
                                 Stride<Stride<Int<Run * 64>, _1, _16>, typename Values::Steps>>;

/// Every thread sees the whole of an operand in shared memory.
template <int Rows, int Columns>
using SharedByWarpgroup = Layout<Shape<_128, Shape<Int<Rows>, Int<Columns>>>, Stride<_0, Stride<_1, Int<Rows>>>>;

/// K is always 32 bytes.
template <class Sum, class A, class B, int N, bool AInRegisters, int K = 256 / TypeName<A>::bits>
struct WarpgroupMma : MmaTypes<Sum, A, B, 64, N, K> {
  using ThrID = Layout<_128, _1>;
  using ALayout =
      std::conditional_t<AInRegisters, WarpgroupFragment<K, 32 / TypeName<A>::bits>, SharedByWarpgroup<64, K>>;
  using BLayout = SharedByWarpgroup<N, K>;
  using CLayout = WarpgroupFragment<N, 2>;
};

}  // namespace tilework::detail
