// Starts a kernel on a GPU. Under a host compiler, `tilework/simulator.hpp` has the same function.
#pragma once

#include "../atom/machine.hpp"

#if !defined(__CUDACC_RTC__)

#include <cuda_runtime_api.h>

#include <string>

namespace tilework {

/// A failed call to the CUDA runtime.
class CudaError : public std::runtime_error {
 public:
  TILEWORK_DETAIL_OWN_RUNTIME explicit CudaError(cudaError_t code)
      : std::runtime_error(cudaGetErrorString(code)), code_(code) {}
  CudaError(cudaError_t code, std::string const& cause) : std::runtime_error(cause), code_(code) {}
  cudaError_t code() const { return code_; }

 private:
  cudaError_t code_;
};

/// Throws `CudaError` unless the call succeeded. The exception takes the error's place in `cudaGetLastError`, where it
/// would otherwise be blamed on the next call of whoever catches it.
TILEWORK_DETAIL_OWN_RUNTIME inline void check_cuda(cudaError_t status) {
  if (status == cudaSuccess) return;
  if (cudaPeekAtLastError() == status) cudaGetLastError();
  throw CudaError(status);
}

namespace detail {

/// What a null stream stands for on this host thread. A function that is called from Python gets its caller's.
TILEWORK_DETAIL_OWN_RUNTIME inline thread_local cudaStream_t default_stream = nullptr;

TILEWORK_DETAIL_OWN_RUNTIME inline cudaStream_t or_default(cudaStream_t stream) {
  return stream != nullptr ? stream : default_stream;
}

}  // namespace detail

#if defined(__CUDACC__)
namespace detail {

/// Lets `kernel` have `bytes` of dynamic shared memory on a device, and returns how much it may now have. The limit is
/// shared by all host threads, so it is only ever raised, and to the most that fits beside the static arrays.
TILEWORK_DETAIL_OWN_RUNTIME inline std::size_t raise_shared_limit(void const* kernel, int device, std::size_t bytes) {
  cudaFuncAttributes attributes{};
  check_cuda(cudaFuncGetAttributes(&attributes, kernel));
  if (bytes <= std::size_t(attributes.maxDynamicSharedSizeBytes)) return attributes.maxDynamicSharedSizeBytes;
  int for_a_block = 0;
  check_cuda(cudaDeviceGetAttribute(&for_a_block, cudaDevAttrMaxSharedMemoryPerBlockOptin, device));
  std::size_t const most = for_a_block - attributes.sharedSizeBytes;
  if (bytes > most) {
    throw CudaError(cudaErrorInvalidValue, "launch: the kernel needs " + std::to_string(bytes) +
                                               " bytes of dynamic and " + std::to_string(attributes.sharedSizeBytes) +
                                               " of static shared memory, but this GPU has " +
                                               std::to_string(for_a_block) + " for a block");
  }
  check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, int(most)));
  return most;
}

/// Launches a kernel that has dynamic shared memory. Each host thread remembers the limits of recent kernels, so that
/// a repeated launch does not ask the driver again.
TILEWORK_DETAIL_OWN_RUNTIME inline void launch_with_shared(cudaLaunchConfig_t const& config, void const* kernel,
                                                           void** arguments) {
  struct Limit {
    void const* kernel;
    int device;
    std::size_t bytes;
  };
  constexpr int remembered = 61;
  thread_local Limit limits[remembered] = {};
  int device = 0;
  check_cuda(cudaGetDevice(&device));
  Limit& limit = limits[(reinterpret_cast<std::uintptr_t>(kernel) + device) % remembered];
  if (limit.kernel == kernel && limit.device == device && config.dynamicSmemBytes <= limit.bytes) {
    if (cudaLaunchKernelExC(&config, kernel, arguments) == cudaSuccess) return;
    // The limit may be gone, with its context or by the program's own call. Any other error comes again below.
    cudaGetLastError();
  }
  limit = {kernel, device, raise_shared_limit(kernel, device, config.dynamicSmemBytes)};
  check_cuda(cudaLaunchKernelExC(&config, kernel, arguments));
}

}  // namespace detail

// nvcc warns that these cannot be hidden where a parameter's type is private to its file, which hides them anyway.
#if defined(__NVCC__)
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1407
#endif
inline namespace TILEWORK_TARGET {

/// Launches `kernel` and returns without waiting for it. If its static and dynamic shared memory together pass the
/// default limit of 48 KB, the limit is raised.
template <class... Parameters>
TILEWORK_DETAIL_OWN_RUNTIME void launch(void (*kernel)(Parameters...), dim3 grid, dim3 block,
                                        LaunchOptions const& options, std::type_identity_t<Parameters>... arguments) {
  void* addresses[] = {&arguments..., nullptr};
  cudaLaunchAttribute attributes[2] = {};
  unsigned count = 0;
  if (options.overlap) {
    attributes[count].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes[count++].val.programmaticStreamSerializationAllowed = 1;
  }
  if (options.cluster != 1 || options.cluster_y != 1 || options.cluster_z != 1) {
    attributes[count].id = cudaLaunchAttributeClusterDimension;
    attributes[count++].val.clusterDim = {unsigned(options.cluster), unsigned(options.cluster_y),
                                          unsigned(options.cluster_z)};
  }
  cudaLaunchConfig_t const config{grid,       block, options.shared_bytes, detail::or_default(options.stream),
                                  attributes, count};
  auto const* const address = reinterpret_cast<void const*>(kernel);
  if (options.shared_bytes > 0) return detail::launch_with_shared(config, address, addresses);
  check_cuda(cudaLaunchKernelExC(&config, address, addresses));
}

template <class... Parameters>
TILEWORK_DETAIL_OWN_RUNTIME void launch(void (*kernel)(Parameters...), dim3 grid, dim3 block,
                                        std::type_identity_t<Parameters>... arguments) {
  launch(kernel, grid, block, LaunchOptions{}, arguments...);
}

}  // namespace TILEWORK_TARGET
#if defined(__NVCC__)
#pragma nv_diagnostic pop
#endif
#endif

}  // namespace tilework

#endif
