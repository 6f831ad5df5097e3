#include "register.hpp"

namespace tools {

Registered<Sm80Kernels<half_t, n, n>, half_t> const sm80_f16_nn;

}  // namespace tools
