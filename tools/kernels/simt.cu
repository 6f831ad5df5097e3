// Outer products by each thread.
#include "register.hpp"

namespace tools {

struct Dp4aAnyAlignment : SimtPolicy<std::int8_t, n, n> {
  static constexpr int alignment = 1;
};

Registered<KernelsFor<float, t, n>, float> const simt_f32_tn;
Registered<KernelsFor<float, n, t>, float> const simt_f32_nt;
Registered<SimtPolicy<double, n, n>, double> const simt_f64;
Registered<SimtPolicy<half_t, t, t>, half_t> const simt_f16;
Registered<PackedHalfPolicy<t, n>, half_t> const simt_packed_half;
Registered<Kernels<SimtPolicy<std::int8_t, t, n>, SimtPolicy<std::int8_t, n, t>>, std::int8_t, int> const simt_s8;
Registered<Dp4aAnyAlignment, std::int8_t, int> const simt_s8_any_alignment(Use::by_name);

}  // namespace tools
