#include "register.hpp"

namespace tools {

Registered<Sm80Kernels<half_t, n, t>, half_t> const sm80_f16_nt;

}  // namespace tools
