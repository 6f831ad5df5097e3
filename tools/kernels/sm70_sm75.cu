// Volta's and Turing's tensor cores.
#include "register.hpp"

namespace tools {

/// After Volta, m8n8k4 is a call to software, around which a 64×64 warp tile would be spilled.
template <Order A, Order B>
using Sm70Emulated = Retiled<Sm70Policy<A, B>, 128, 128, 32, 32, 32, 2, 1>;

struct Sm75Wide : Retiled<Sm75Policy<t, n>, 64, 256, 32, 64, 64, 2, 1> {
  static constexpr int alignment = 4;
};

Registered<Kernels<Sm70Emulated<t, n>, Sm70Emulated<n, t>>, half_t> const sm70;
Registered<Kernels<Sm75Policy<t, n>, Sm75Policy<n, t>>, half_t> const sm75;
Registered<Sm75Wide, half_t> const sm75_wide(Use::by_name);

}  // namespace tools
