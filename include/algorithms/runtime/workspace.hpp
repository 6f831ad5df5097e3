// Scratch memory on the device, and the partial sums of a split in it. Under a host compiler, include the simulator
// first.
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "../../atom/numbers.hpp"
#include "../../atom/overlap.hpp"
#include "../launch.hpp"
#include "../parts/partial_sums.hpp"
#include "device.hpp"

namespace tilework {

/// Device memory that a call may use until its work is done. Calls that may overlap need one each.
struct DeviceWorkspace {
  void* data = nullptr;  ///< aligned to 16 bytes
  std::size_t bytes = 0;
};

namespace detail {

template <class File>
__global__ void clear_turns(int* turns, unsigned count) {
  wait_for_previous_kernel();
  release_next_kernel();
  if (unsigned const i = blockIdx.x * blockDim.x + threadIdx.x; i < count) turns[i] = 0;
}

#if defined(__CUDACC__)
/// The library's own memory pool on the current device. The default pool gives its memory back at every
/// synchronisation, after which the next allocation takes a tenth of a millisecond. This one keeps up to 256 MB.
TILEWORK_DETAIL_OWN_RUNTIME inline cudaMemPool_t workspace_pool() {
  static std::mutex lock;
  static std::map<int, cudaMemPool_t> pools;
  int device = 0;
  check_cuda(cudaGetDevice(&device));
  std::lock_guard const locked(lock);
  cudaMemPool_t& pool = pools[device];
  if (pool == nullptr) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, device};
    check_cuda(cudaMemPoolCreate(&pool, &properties));
    std::uint64_t kept = 256 << 20;
    check_cuda(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept));
  }
  return pool;
}
#endif

}  // namespace detail

inline namespace TILEWORK_TARGET {

/// Memory that is allocated and freed in the order of a stream, which neither waits nor ends a graph's capture. In the
/// simulator all its bits start set, which is a NaN, so that a read before a write shows.
class StreamMemory {
 public:
  StreamMemory(StreamMemory const&) = delete;
  StreamMemory& operator=(StreamMemory const&) = delete;
#if defined(__CUDACC__)
  TILEWORK_DETAIL_OWN_RUNTIME StreamMemory(std::size_t bytes, cudaStream_t stream)
      : stream_(detail::or_default(stream)) {
    if (bytes == 0) return;
    cudaStreamCaptureStatus capture{};
    check_cuda(cudaStreamIsCapturing(stream_, &capture));
    // A graph owns its memory, and no pool may be made during a capture.
    check_cuda(capture == cudaStreamCaptureStatusNone
                   ? cudaMallocFromPoolAsync(&data_, bytes, detail::workspace_pool(), stream_)
                   : cudaMallocAsync(&data_, bytes, stream_));
  }
  TILEWORK_DETAIL_OWN_RUNTIME ~StreamMemory() {
    if (data_ != nullptr) cudaFreeAsync(data_, stream_);
  }
  void* get() { return data_; }

 private:
  void* data_ = nullptr;
  cudaStream_t stream_;
#else
  StreamMemory(std::size_t bytes, cudaStream_t /*stream*/)
      : words_(ceil_div(bytes, sizeof(uint128_t)), {~0U, ~0U, ~0U, ~0U}) {
    if (detail::MemoryWatcher::current != nullptr && bytes > 0) detail::MemoryWatcher::current->allocated(get(), bytes);
  }
  ~StreamMemory() {
    if (detail::MemoryWatcher::current != nullptr) detail::MemoryWatcher::current->freed(get());
  }
  void* get() { return words_.data(); }

 private:
  std::vector<uint128_t> words_;
#endif
};

}  // namespace TILEWORK_TARGET

/// The workspace that a `WorkList` with this summary needs, if one block's accumulators take `tile_bytes`.
inline std::size_t partial_sums_bytes(ScheduleSummary const& summary, std::size_t tile_bytes) {
  return summary.slots * (tile_bytes + (summary.reduction == Reduction::serial ? sizeof(int) : 0));
}

/// Lays out the partial sums in `workspace`, which has `partial_sums_bytes` and is aligned to 16, and readies them on
/// the stream. Call it before each launch.
template <class File = detail::ThisFile>
PartialSums prepare_partial_sums(ScheduleSummary const& summary, std::size_t tile_bytes, void* workspace,
                                 cudaStream_t stream) {
  if (summary.slots == 0 || summary.reduction == Reduction::parallel) return {workspace};
  auto* const turns = reinterpret_cast<int*>(static_cast<char*>(workspace) + summary.slots * tile_bytes);
  constexpr int threads = 256;
  launch(detail::clear_turns<File>, ceil_div(summary.slots, threads), threads,
         LaunchOptions{.stream = stream, .overlap = describe_device<File>().architecture >= 90}, turns,
         unsigned(summary.slots));
  return {workspace, turns};
}

}  // namespace tilework
