#include "register.hpp"

namespace tools {

Registered<Sm80Kernels<bfloat16_t, t, n>, bfloat16_t> const sm80_bf16;

}  // namespace tools
