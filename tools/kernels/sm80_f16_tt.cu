#include "register.hpp"

namespace tools {

Registered<Sm80Kernels<half_t, t, t>, half_t> const sm80_f16_tt;

}  // namespace tools
