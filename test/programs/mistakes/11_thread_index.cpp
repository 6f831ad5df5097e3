// Mistake: a thread past the 32 of one warp's MMA.
#include <lib.hpp>
using namespace lib;
#ifndef FIXED
using Thread = _32;
#else
using Thread = Int<31>;
#endif
int main() {
  auto mma = make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{});
  print(mma.get_slice(Thread{}).partition_C(make_identity_tensor(Shape<_16, _8>{})));
}
