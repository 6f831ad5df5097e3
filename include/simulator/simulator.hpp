// Runs kernels on the CPU. Include it before a kernel's source, compile with a host compiler, and call `launch`.
#pragma once

#if defined(__CUDACC__)
#error "the simulator is for host compilers; under nvcc, tilework::launch starts the kernel on a GPU"
#endif

#include "block.hpp"
#include "keywords.hpp"

namespace tilework {
inline namespace TILEWORK_TARGET {

/// Runs `kernel` to its end, one block after another. An exception in any thread ends the launch and comes out here.
template <class... Parameters>
void launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, LaunchOptions const& options,
            std::type_identity_t<Parameters>... arguments) {
  simulator::detail::run_grid([&] { kernel(arguments...); }, grid, block, options.shared_bytes);
}

template <class... Parameters>
void launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, std::type_identity_t<Parameters>... arguments) {
  launch(kernel, grid, block, LaunchOptions{}, arguments...);
}

}  // namespace TILEWORK_TARGET
}  // namespace tilework
