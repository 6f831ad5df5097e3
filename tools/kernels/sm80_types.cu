// The SM80 kernels for tf32, s8 and f64.
#include "register.hpp"

namespace tools {

Registered<Sm80Kernels<tfloat32_t, t, n>, tfloat32_t, float> const sm80_tf32;
Registered<Sm80Kernels<std::int8_t, t, n>, std::int8_t, int> const sm80_s8;
Registered<Sm80Kernels<double, t, n>, double> const sm80_f64;

}  // namespace tools
