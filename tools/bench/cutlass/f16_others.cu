#include "candidate.hpp"

namespace tools {
namespace {

template <class A, class B>
Candidates large_tiles(Product const& p) {
  using F16 = CutlassF16<A, B>;
  return {F16::template tiled<128, 256, 64, 64, 64, 3>(p), F16::template tiled<128, 256, 32, 64, 64, 3>(p),
          F16::template tiled<128, 128, 64, 64, 64, 3>(p)};
}

}  // namespace

Candidates cutlass_f16_other_candidates(Product const& p) {
  if (p.a.order == Order::t) return large_tiles<Rows, Rows>(p);
  return p.b.order == Order::n ? large_tiles<Columns, Columns>(p) : large_tiles<Columns, Rows>(p);
}

}  // namespace tools
