// Element types: the toolkit's half, bfloat16 and fp8, and plain words of each width.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "../layout/subbyte.hpp"

namespace tilework {

using half_t = __half;
using bfloat16_t = __nv_bfloat16;
using float_e4m3_t = __nv_fp8_e4m3;
using float_e5m2_t = __nv_fp8_e5m2;

/// The widest word that one thread moves in one instruction.
struct alignas(16) uint128_t {
  std::uint32_t x, y, z, w;
};

/// An unsigned word of `Bytes` bytes: 1, 2, 4, 8 or 16.
template <int Bytes>
requires(Bytes == 1 || Bytes == 2 || Bytes == 4 || Bytes == 8 || Bytes == 16) using uint_byte_t = std::conditional_t<
    Bytes == 1, std::uint8_t,
    std::conditional_t<
        Bytes == 2, std::uint16_t,
        std::conditional_t<Bytes == 4, std::uint32_t, std::conditional_t<Bytes == 8, std::uint64_t, uint128_t>>>>;

namespace detail {

/// An element type's name in a refusal.
template <class T>
struct TypeName {
  static constexpr char const* text = std::is_same_v<T, half_t>       ? "half_t"
                                      : std::is_same_v<T, bfloat16_t> ? "bfloat16_t"
                                      : std::is_same_v<T, float>      ? "float"
                                      : std::is_same_v<T, double>     ? "double"
                                      : std::is_same_v<T, int>        ? "int"
                                                                      : "another type";
};

}  // namespace detail
}  // namespace tilework
