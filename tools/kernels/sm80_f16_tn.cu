#include "register.hpp"

namespace tools {

Registered<Sm80Kernels<half_t, t, n>, half_t> const sm80_f16_tn;

}  // namespace tools
