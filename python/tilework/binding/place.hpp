// Where a call runs: on the device that holds its arrays, and on the caller's stream there.
#pragma once

#include <tvm/ffi/extra/c_env_api.h>

#include <algorithms/launch.hpp>

#include "argument.hpp"

namespace tilework::detail::python {

#if defined(__CUDACC__)
constexpr DLDeviceType own_device_type = kDLCUDA;
#else
constexpr DLDeviceType own_device_type = kDLCPU;
#endif

/// Managed memory counts as its GPU's, and pinned memory as the CPU's.
inline DLDevice device_of(DLTensor const& array) {
  DLDevice const device = array.device;
  if (device.device_type == kDLCUDAManaged) return {kDLCUDA, device.device_id};
  return device.device_type == kDLCUDAHost || device.device_type == kDLCPU ? DLDevice{kDLCPU, 0} : device;
}

/// The device of all the arrays. Its number is -1 if there are none.
__attribute__((noinline)) inline DLDevice common_device(Argument const* arguments, int count) {
  auto const write = [](Sentence& out, DLDevice device) -> Sentence& {
    return device.device_type == kDLCPU ? out.add("the CPU") : out.add("GPU %d", device.device_id);
  };
  DLDevice common{own_device_type, -1};
  for (Argument const* argument = arguments; argument != arguments + count; ++argument) {
    if (argument->array() == nullptr) continue;
    DLDevice const device = device_of(*argument->array());
    if (device.device_type != kDLCPU && device.device_type != kDLCUDA)
      throw Misfit("ValueError", argument->subject().add(" is neither on the CPU nor on a CUDA GPU"));
    if (common.device_id >= 0 && (device.device_type != common.device_type || device.device_id != common.device_id)) {
      Sentence out = argument->subject();
      write(out.add(" is on "), device);
      throw Misfit("ValueError", write(out.add(", but the arrays before it are on "), common));
    }
    common = device;
  }
  return common;
}

#if defined(__CUDACC__)

/// Makes a device current, and the caller's stream there the default, while it lives.
class Place {
 public:
  /// `given` is null if the arrays' library has told apache-tvm-ffi its stream. Otherwise it has the stream's
  /// address as an integer, and then whether to wait for it.
  Place(DLDevice device, TVMFFIAny const* given) : waits_(given != nullptr && given[1].v_int64 != 0) {
    check_cuda(cudaGetDevice(&before_));
    device_ = device.device_id < 0 ? before_ : device.device_id;
    if (device_ != before_) check_cuda(cudaSetDevice(device_));
    default_stream =
        static_cast<cudaStream_t>(given != nullptr ? given[0].v_ptr : TVMFFIEnvGetStream(kDLCUDA, device_));
  }
  Place(Place const&) = delete;
  Place& operator=(Place const&) = delete;
  ~Place() {
    if (device_ != before_) cudaSetDevice(before_);
  }

  /// A launch with `<<<...>>>` leaves its error behind.
  void finish() const {
    check_cuda(cudaGetLastError());
    if (waits_) check_cuda(cudaStreamSynchronize(default_stream));
  }

 private:
  int before_ = 0;
  int device_ = 0;
  bool waits_;
};

}  // namespace tilework::detail::python

// The linker's --wrap sends each `<<<...>>>` here, so that it takes the caller's stream as `launch` does.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" unsigned __real___cudaPushCallConfiguration(dim3, dim3, std::size_t, cudaStream_t);
extern "C" inline __attribute__((used)) unsigned __wrap___cudaPushCallConfiguration(dim3 grid, dim3 block,
                                                                                    std::size_t shared_bytes,
                                                                                    cudaStream_t stream) {
  return __real___cudaPushCallConfiguration(grid, block, shared_bytes, tilework::detail::or_default(stream));
}
// NOLINTEND(bugprone-reserved-identifier)

#else

/// The simulator has no streams, and a launch there returns when it is done.
struct Place {
  Place(DLDevice /*device*/, TVMFFIAny const* /*given*/) {}
  void finish() const {}
};

}  // namespace tilework::detail::python

#endif
