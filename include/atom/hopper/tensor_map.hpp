// Tensor maps: the driver's limits, and its encoding.
#pragma once

#include "machine.hpp"

#if defined(__CUDACC_RTC__)

namespace tilework::detail {
inline namespace TILEWORK_TARGET {

/// The bytes of the `CUtensorMap` that the host passes, whose header NVRTC cannot read.
struct alignas(128) TensorMap {
  std::uint64_t opaque[16];
};

}  // namespace TILEWORK_TARGET
}  // namespace tilework::detail

#else

#include <string>

#if defined(__CUDACC__)
#include <cuda.h>
#include <cuda_runtime_api.h>
#endif

namespace tilework::detail {

/// Tests what the driver would refuse without saying why. `modes` gives the tensor's mode for each dimension.
inline void require_addressable(TensorMapFields const& map, int64_t const* extents, int const* modes) {
  auto const refuse = [](std::string const& cause) { throw std::invalid_argument("make_tma_copy: " + cause); };
  if (map.data == nullptr) refuse("the tensor is a null pointer");
  if (!is_aligned(map.data, 16)) refuse("the tensor does not start at a multiple of 16 bytes");
  for (int i = 0; i < map.dimensions; ++i) {
    auto const mode = [&] { return "mode " + std::to_string(modes[i]); };
    if (extents[i] < 1 || extents[i] > INT32_MAX)
      refuse(mode() + " has the extent " + std::to_string(extents[i]) + ", but TMA takes from 1 to 2^31 - 1");
    if (i > 0 && (map.strides[i] < 0 || map.strides[i] % 16 != 0 || map.strides[i] >= int64_t(1) << 40))
      refuse(mode() + " has a stride of " + std::to_string(map.strides[i]) +
             " bytes, but TMA needs a multiple of 16 from 0 up to 2^40");
  }
}

inline namespace TILEWORK_TARGET {

#if defined(__CUDACC__)

using TensorMap = CUtensorMap;

/// The driver's function is looked up now, so that a program starts on a machine without a driver.
inline TensorMap encode(TensorMapFields const& fields) {
  static auto* const encode_tiled = [] {
    void* function = nullptr;
    cudaError_t const status =
        cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000, cudaEnableDefault);
    if (status != cudaSuccess || function == nullptr)
      throw std::runtime_error("make_tma_copy: there is no CUDA driver of version 12 or later");
    return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(function);
  }();
  constexpr int most = TensorMapFields::most_dimensions;
  cuuint64_t extents[most];
  cuuint64_t strides[most];
  cuuint32_t box[most];
  cuuint32_t const steps[most] = {1, 1, 1, 1, 1};
  for (int i = 0; i < most; ++i) extents[i] = fields.extents[i], strides[i] = fields.strides[i], box[i] = fields.box[i];
  int const bytes = fields.element_bytes;
  int const swizzle = fields.swizzle_bytes;
  TensorMap map{};
  CUresult const status = encode_tiled(&map,
                                       bytes == 1   ? CU_TENSOR_MAP_DATA_TYPE_UINT8
                                       : bytes == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16
                                       : bytes == 4 ? CU_TENSOR_MAP_DATA_TYPE_UINT32
                                                    : CU_TENSOR_MAP_DATA_TYPE_UINT64,
                                       fields.dimensions, const_cast<void*>(fields.data), extents, strides + 1, box,
                                       steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                                       swizzle == 0    ? CU_TENSOR_MAP_SWIZZLE_NONE
                                       : swizzle == 32 ? CU_TENSOR_MAP_SWIZZLE_32B
                                       : swizzle == 64 ? CU_TENSOR_MAP_SWIZZLE_64B
                                                       : CU_TENSOR_MAP_SWIZZLE_128B,
                                       CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (status != CUDA_SUCCESS)
    throw std::runtime_error("make_tma_copy: the driver refuses the tensor map, with the error " +
                             std::to_string(int(status)));
  return map;
}

#else

using TensorMap = TensorMapFields;
inline TensorMap encode(TensorMapFields const& fields) { return fields; }

#endif

}  // namespace TILEWORK_TARGET
}  // namespace tilework::detail

#endif
