// What the GEMM asks of the CUDA runtime, and the simulator's stand-ins: the device's limits, and scratch memory.
#pragma once

#include <vector>

#include "../launch.hpp"
#include "description.hpp"

// NOLINTNEXTLINE(modernize-concat-nested-namespaces)
namespace tilework::detail {
inline namespace TILEWORK_TARGET {

#if defined(__CUDACC__)

// Never launched: the runtime says which of the file's targets it would use. It reports sm_90a as sm_90, so there the
// kernel also takes fewer threads.
#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
constexpr int probe_threads = 64;
#else
constexpr int probe_threads = 128;
#endif
template <class Tag>
__global__ void __launch_bounds__(probe_threads) probe_kernel() {}

/// The current GPU. Throws `CudaError` if there is none, or if no target of the file runs on it. `Tag` is the list of
/// kernels, so that the probe is compiled with them.
template <class Tag>
GemmDevice current_device() {
  thread_local int known = -1;
  thread_local GemmDevice device{};
  int ordinal = 0;
  check_cuda(cudaGetDevice(&ordinal));
  if (ordinal == known) return device;
  known = -1;
  cudaFuncAttributes probe{};
  check_cuda(cudaFuncGetAttributes(&probe, probe_kernel<Tag>));
  device.architecture = probe.ptxVersion;
  device.has_wgmma = probe.maxThreadsPerBlock < probe_threads;
  check_cuda(cudaDeviceGetAttribute(&device.multiprocessors, cudaDevAttrMultiProcessorCount, ordinal));
  check_cuda(cudaDeviceGetAttribute(&device.shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, ordinal));
  known = ordinal;
  return device;
}

/// Memory that is allocated and freed in the order of a stream, which neither waits nor ends a graph's capture.
class StreamMemory {
 public:
  StreamMemory(std::size_t bytes, cudaStream_t stream) : stream_(stream) {
    if (bytes > 0) check_cuda(cudaMallocAsync(&data_, bytes, stream));
  }
  StreamMemory(StreamMemory const&) = delete;
  StreamMemory& operator=(StreamMemory const&) = delete;
  ~StreamMemory() {
    if (data_ != nullptr) cudaFreeAsync(data_, stream_);
  }
  void* get() { return data_; }

 private:
  void* data_ = nullptr;
  cudaStream_t stream_;
};

#else

/// The simulator has every instruction, and so few multiprocessors that small problems meet each kind of plan.
template <class Tag>
GemmDevice current_device() {
  return {90, 4, 227 << 10, true};
}

/// All bits start set, which is a NaN, so that a read before a write shows.
class StreamMemory {
 public:
  StreamMemory(std::size_t bytes, cudaStream_t /*stream*/)
      : words_(ceil_div(bytes, sizeof(uint128_t)), {~0U, ~0U, ~0U, ~0U}) {}
  void* get() { return words_.data(); }

 private:
  std::vector<uint128_t> words_;
};

#endif

}  // namespace TILEWORK_TARGET
}  // namespace tilework::detail
