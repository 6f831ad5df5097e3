// Mistake: an atom that needs sm_90, compiled for sm_80.
#include <lib.hpp>
using namespace lib;
struct Fma : UniversalFMA<float> {
#ifndef FIXED
  static constexpr int architecture = 90;
#endif
};
template <>
struct lib::MMA_Traits<Fma> : MMA_Traits<UniversalFMA<float>> {};
__global__ void k(float* data) {
  Tensor one = make_tensor(data, Shape<_1, _1>{});
  gemm(MMA_Atom<Fma>{}, one, one, one);
}
