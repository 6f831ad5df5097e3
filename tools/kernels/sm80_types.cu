// The SM80 kernels for tf32, s8 and f64.
#include "register.hpp"

namespace tools {

Registered<KernelsFor<tfloat32_t, t, n>, tfloat32_t, float> const sm80_tf32;
Registered<KernelsFor<std::int8_t, t, n>, std::int8_t, int> const sm80_s8;
Registered<KernelsFor<double, t, n>, double> const sm80_f64;

}  // namespace tools
