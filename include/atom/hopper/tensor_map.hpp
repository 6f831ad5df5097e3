// Tensor maps, and the driver's encoding of them.
#pragma once

#include "machine.hpp"
#include "tma_tensor.hpp"

#if !defined(__CUDACC_RTC__)
#include <cstdio>
#if defined(__CUDACC__)
#include <cuda.h>
#include <cuda_runtime_api.h>
#endif
#endif

namespace tilework {

/// How many adjacent bytes L2 fetches from memory when a TMA load misses it.
enum class L2Promotion { none, bytes64, bytes128, bytes256 };

inline namespace TILEWORK_TARGET {

#if defined(__CUDACC_RTC__)
/// The bytes of the `CUtensorMap` that the host passes, whose header NVRTC cannot read.
struct alignas(128) TmaDescriptor {
  std::uint64_t opaque[16];
};
#elif defined(__CUDACC__)
using TmaDescriptor = CUtensorMap;
#else
/// A tensor map: the driver's `CUtensorMap`, or in the simulator its fields.
using TmaDescriptor = TensorMapFields;
#endif

}  // namespace TILEWORK_TARGET

namespace detail {

#if !defined(__CUDACC_RTC__)

/// Points a map at a tensor that TMA can address.
inline void place(TensorMapFields& map, TmaTensor const& tensor) {
  map.data = tensor.data;
  for (int i = 0; i < tensor.dimensions; ++i) {
    map.extents[i] = std::uint32_t(tensor.extent(i));
    map.strides[i] = i == 0 ? map.element_bytes : tensor.stride_bytes(i);
  }
}

/// Whether the tensor could lie in an allocation of less than 128 KB.
inline bool spans_less_than_128_kb(TensorMapFields const& map) {
  double bytes = map.element_bytes;
  for (int i = 0; i < map.dimensions; ++i) bytes += double(map.extents[i] - 1) * double(map.strides[i]);
  return bytes < 128 << 10;
}

inline namespace TILEWORK_TARGET {

#if defined(__CUDACC__)

inline CUtensorMapDataType driver_type(TensorMapFields const& fields) {
  int const bytes = fields.element_bytes;
  switch (fields.number) {
    case TmaNumber::f16: return CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
    case TmaNumber::bf16: return CU_TENSOR_MAP_DATA_TYPE_BFLOAT16;
    case TmaNumber::f32: return CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
    case TmaNumber::signed_integer: return bytes == 4 ? CU_TENSOR_MAP_DATA_TYPE_INT32 : CU_TENSOR_MAP_DATA_TYPE_INT64;
    default:
      return bytes == 1   ? CU_TENSOR_MAP_DATA_TYPE_UINT8
             : bytes == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16
             : bytes == 4 ? CU_TENSOR_MAP_DATA_TYPE_UINT32
                          : CU_TENSOR_MAP_DATA_TYPE_UINT64;
  }
}

/// On Blackwell, drivers may choose a way of addressing that faults if the tensor's allocation has less than 128 KB.
/// The release notes of NVIDIA's driver 595.71.05 say to clear bit 85 of such a map.
TILEWORK_DETAIL_OWN_RUNTIME inline void avoid_small_allocation_fault(TmaDescriptor& map,
                                                                     TensorMapFields const& fields) {
  constexpr std::uint64_t bit_85 = std::uint64_t(1) << 21;
  if ((map.opaque[1] & bit_85) == 0 || !spans_less_than_128_kb(fields)) return;
  int device = 0;
  int major = 0;
  if (cudaGetDevice(&device) == cudaSuccess) cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device);
  if (10 <= major && major <= 12) map.opaque[1] &= ~bit_85;
}

/// The driver's function is looked up now, so that a program starts on a machine without a driver.
TILEWORK_DETAIL_OWN_RUNTIME inline TmaDescriptor encode(TensorMapFields const& fields, L2Promotion promotion) {
  static auto* const encode_tiled = [] {
    void* function = nullptr;
    cudaError_t const status =
        cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000, cudaEnableDefault);
    if (status != cudaSuccess) cudaGetLastError();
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
  constexpr CUtensorMapL2promotion promotions[] = {CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_L2_PROMOTION_L2_64B,
                                                   CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                                                   CU_TENSOR_MAP_L2_PROMOTION_L2_256B};
  int const swizzle = fields.swizzle_bytes;
  TmaDescriptor map{};
  auto const ask_driver = [&] {
    return encode_tiled(&map, driver_type(fields), fields.dimensions, const_cast<void*>(fields.data), extents,
                        strides + 1, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                        swizzle == 0    ? CU_TENSOR_MAP_SWIZZLE_NONE
                        : swizzle == 32 ? CU_TENSOR_MAP_SWIZZLE_32B
                        : swizzle == 64 ? CU_TENSOR_MAP_SWIZZLE_64B
                                        : CU_TENSOR_MAP_SWIZZLE_128B,
                        promotions[int(promotion)], CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  };
  CUresult status = ask_driver();
  // A thread that has not called the runtime yet has no current context. Setting its own device gives it one.
  if (int device = 0; status == CUDA_ERROR_INVALID_CONTEXT && cudaGetDevice(&device) == cudaSuccess &&
                      cudaSetDevice(device) == cudaSuccess)
    status = ask_driver();
  if (status != CUDA_SUCCESS) {
    char text[96];
    std::snprintf(text, sizeof(text), "make_tma_copy: the driver refuses the tensor map, with the error %d",
                  int(status));
    throw std::runtime_error(text);
  }
  avoid_small_allocation_fault(map, fields);
  return map;
}

#else

inline TmaDescriptor encode(TensorMapFields const& fields, L2Promotion /*promotion*/) { return fields; }

#endif

}  // namespace TILEWORK_TARGET

#endif

}  // namespace detail
}  // namespace tilework
