// What a caller may choose about a call of attention, and the workspace that follows.
#pragma once

#include <optional>

#include "../runtime/kernel_record.hpp"
#include "../runtime/workspace.hpp"
#include "checks.hpp"

namespace tilework {

/// How a call of attention is to run.
struct AttentionOptions {
  cudaStream_t stream = nullptr;
  std::optional<DeviceWorkspace> workspace = {};  ///< without one, a call takes what it needs from a memory pool
  /// Gives dQ the same bits on every run, by a pass of its own. All other results have them anyway.
  bool deterministic = false;
  std::optional<DeviceDescription> device = {};  ///< plan for this one, in place of the current one
};

namespace detail::attention {

/// The device to plan for. It never has more than the current one.
template <class File>
DeviceDescription device_for(AttentionOptions const& options) {
  DeviceDescription const present = describe_device<File>();
  DeviceDescription device = options.device.value_or(present);
  require_between("device.multiprocessors", device.multiprocessors, 1, 1 << 16);
  device.architecture = min(device.architecture, present.architecture);
  device.has_wgmma = device.has_wgmma && present.has_wgmma;
  device.has_memory_pools = present.has_memory_pools;
#if defined(__CUDACC__)
  if (present.has_wgmma && !device.has_wgmma)
    refuse_attention("a build for sm_90a has no kernel on mma.sync, which `device` asks for");
#endif
  return device;
}

/// The options for a launch of `kernel`, which is named if it cannot run.
inline LaunchOptions launch_options(char const* kernel, KernelRecord const& record, DeviceDescription const& device,
                                    AttentionOptions const& options) {
  if (!record.runs_on(device)) refuse_attention(std::string(kernel) + " " + record.needs(device));
  return record.options(device, options.stream);
}

/// Places arrays in a workspace, one after the other.
class WorkspacePlan {
 public:
  template <class T>
  struct Array {
    std::size_t offset;
    bool exists;

    T* in(void* workspace) const {
      return exists ? reinterpret_cast<T*>(static_cast<char*>(workspace) + offset) : nullptr;
    }
  };

  template <class T>
  Array<T> add(int64_t count) {
    return {std::exchange(bytes_, bytes_ + round_up(count * sizeof(T), 256)), count > 0};
  }
  std::size_t bytes() const { return bytes_; }

 private:
  std::size_t bytes_ = 0;
};

inline namespace TILEWORK_TARGET {

/// The caller's workspace, or else memory from the pool.
class CallWorkspace {
 public:
  CallWorkspace(std::size_t bytes, AttentionOptions const& options, DeviceDescription const& device)
      : own_(own_bytes(bytes, options, device), options.stream),
        data_(options.workspace ? options.workspace->data : own_.get()) {}

  void* get() const { return data_; }

 private:
  static std::size_t own_bytes(std::size_t bytes, AttentionOptions const& options, DeviceDescription const& device) {
    if (bytes == 0 || (!options.workspace && device.has_memory_pools)) return bytes;
    std::string const needed = "this call needs " + std::to_string(bytes) + " bytes";
    if (!options.workspace) refuse_attention("the device has no memory pools, so give a workspace; " + needed);
    if (options.workspace->bytes < bytes)
      refuse_attention("the workspace has " + std::to_string(options.workspace->bytes) + " bytes, but " + needed);
    if (options.workspace->data == nullptr || !is_aligned(options.workspace->data, 16))
      refuse_attention("the workspace is a null pointer, or is not aligned to 16 bytes");
    return 0;
  }

  StreamMemory own_;
  void* data_;
};

}  // namespace TILEWORK_TARGET
}  // namespace detail::attention
}  // namespace tilework
