// Mistake: cp.async from a row-major tile to a column-major one.
#include "tilework.hpp"

using namespace tilework;
#ifndef FIXED
using Order = LayoutLeft;
#else
using Order = LayoutRight;
#endif

void stage(int thread, half_t const* from, half_t* to) {
  cooperative_copy<32>(thread, make_tensor(make_gmem_ptr(from), Shape<_16, _16>{}, LayoutRight{}),
                       make_tensor(make_smem_ptr(to), Shape<_16, _16>{}, Order{}),
                       SM80_CP_ASYNC_CACHEGLOBAL<uint128_t>{});
}
