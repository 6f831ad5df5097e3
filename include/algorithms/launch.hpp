// Starts a kernel on a GPU. Under a host compiler, `simulator/simulator.hpp` has the same function.
#pragma once

#include "../atom/machine.hpp"

#if !defined(__CUDACC_RTC__)

#include <cuda_runtime_api.h>

namespace tilework {

/// A failed call to the CUDA runtime.
class CudaError : public std::runtime_error {
 public:
  explicit CudaError(cudaError_t code) : std::runtime_error(cudaGetErrorString(code)), code_(code) {}
  cudaError_t code() const { return code_; }

 private:
  cudaError_t code_;
};

/// Throws `CudaError` unless the call succeeded.
inline void check_cuda(cudaError_t status) {
  if (status != cudaSuccess) throw CudaError(status);
}

#if defined(__CUDACC__)
inline namespace TILEWORK_TARGET {

/// Launches `kernel` and returns without waiting for it. More than 48 KB of dynamic shared memory is asked for as
/// needed.
template <class... Parameters>
void launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, LaunchOptions const& options,
            std::type_identity_t<Parameters>... arguments) {
  if (options.shared_bytes > 48 * 1024) {
    check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, int(options.shared_bytes)));
  }
  void* addresses[] = {&arguments..., nullptr};
  cudaLaunchAttribute attributes[2] = {};
  unsigned count = 0;
  if (options.overlap) {
    attributes[count].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes[count++].val.programmaticStreamSerializationAllowed = 1;
  }
  if (options.cluster != 1) {
    attributes[count].id = cudaLaunchAttributeClusterDimension;
    attributes[count++].val.clusterDim = {unsigned(options.cluster), 1, 1};
  }
  cudaLaunchConfig_t const config{grid, block, options.shared_bytes, options.stream, attributes, count};
  check_cuda(cudaLaunchKernelExC(&config, reinterpret_cast<void const*>(kernel), addresses));
}

template <class... Parameters>
void launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, std::type_identity_t<Parameters>... arguments) {
  launch(kernel, grid, block, LaunchOptions{}, arguments...);
}

}  // namespace TILEWORK_TARGET
#endif

}  // namespace tilework

#endif
