// Every MMA instruction. The operations, the catalogue and the tests each expand this table. Needs no CUDA header.
#pragma once

#include "layouts.hpp"

// clang-format off

/// Calls `ROW(name, architecture, instruction, registers, family...)` for each operation.
/// `registers` names a form in `assembly.hpp`, and `family` is a type from `layouts.hpp`.
#define TILEWORK_DETAIL_MMA_TABLE(ROW)                                                                               \
  /*                          name                      sm  M  K  sum  A    B    registers */                        \
  TILEWORK_DETAIL_THREAD(ROW, SM50_1x1x1_F64F64F64F64,  50, 1, 1, f64, f64, f64, scalar, "fma.rn.f64")               \
  TILEWORK_DETAIL_THREAD(ROW, SM53_2x1x1_F16F16F16F16,  53, 2, 1, f16, f16, f16, half2,  "fma.rn.f16x2")             \
  TILEWORK_DETAIL_THREAD(ROW, SM61_DP4A,                61, 1, 4, s32, s8,  s8,  dot,    "dp4a.s32.s32")             \
  TILEWORK_DETAIL_THREAD(ROW, SM61_DP2A,                61, 1, 2, s32, s16, s8,  dot,    "dp2a.lo.s32.s32")          \
  /* each with _TN, _NT, _NN and _TT */                                                                              \
  TILEWORK_DETAIL_QUADPAIRS(ROW, SM70_8x8x4_F16F16F16F16, f16, r4_r2_r2)                                             \
  TILEWORK_DETAIL_QUADPAIRS(ROW, SM70_8x8x4_F32F16F16F32, f32, f8_r2_r2)                                             \
  /*                        name                            sm  M   K   sum  A     B     registers */                \
  TILEWORK_DETAIL_WARP(ROW, SM75_16x8x8_F32F16F16F32_TN,    75, 16, 8,  f32, f16,  f16,  f4_r2_r1)                   \
  TILEWORK_DETAIL_WARP(ROW, SM75_16x8x8_F16F16F16F16_TN,    75, 16, 8,  f16, f16,  f16,  r2_r2_r1)                   \
  TILEWORK_DETAIL_WARP(ROW, SM75_8x8x16_S32S8S8S32_TN,      75, 8,  16, s32, s8,   s8,   r2_r1_r1)                   \
  TILEWORK_DETAIL_WARP(ROW, SM80_16x8x8_F16F16F16F16_TN,    80, 16, 8,  f16, f16,  f16,  r2_r2_r1)                   \
  TILEWORK_DETAIL_WARP(ROW, SM80_16x8x16_F16F16F16F16_TN,   80, 16, 16, f16, f16,  f16,  r2_r4_r2)                   \
  TILEWORK_DETAIL_WARP(ROW, SM80_16x8x8_F32F16F16F32_TN,    80, 16, 8,  f32, f16,  f16,  f4_r2_r1)                   \
  TILEWORK_DETAIL_WARP(ROW, SM80_16x8x16_F32F16F16F32_TN,   80, 16, 16, f32, f16,  f16,  f4_r4_r2)                   \
  TILEWORK_DETAIL_WARP(ROW, SM80_16x8x8_F32BF16BF16F32_TN,  80, 16, 8,  f32, bf16, bf16, f4_r2_r1)                   \
  TILEWORK_DETAIL_WARP(ROW, SM80_16x8x16_F32BF16BF16F32_TN, 80, 16, 16, f32, bf16, bf16, f4_r4_r2)                   \
  TILEWORK_DETAIL_WARP(ROW, SM80_16x8x4_F32TF32TF32F32_TN,  80, 16, 4,  f32, tf32, tf32, f4_r2_r1)                   \
  TILEWORK_DETAIL_WARP(ROW, SM80_16x8x8_F32TF32TF32F32_TN,  80, 16, 8,  f32, tf32, tf32, f4_r4_r2)                   \
  TILEWORK_DETAIL_WARP(ROW, SM80_8x8x4_F64F64F64F64_TN,     80, 8,  4,  f64, f64,  f64,  d2_d1_d1)                   \
  /* each with _S32{S,U}bits{S,U}bitsS32_TN, and that with _SATURATE; then M, K, bits */                             \
  TILEWORK_DETAIL_INTEGERS(ROW, SM80_8x8x16,  8,  16, 8, r2_r1_r1)                                                   \
  TILEWORK_DETAIL_INTEGERS(ROW, SM80_16x8x16, 16, 16, 8, r4_r2_r1)                                                   \
  TILEWORK_DETAIL_INTEGERS(ROW, SM80_16x8x32, 16, 32, 8, r4_r4_r2)                                                   \
  TILEWORK_DETAIL_INTEGERS(ROW, SM80_8x8x32,  8,  32, 4, r2_r1_r1)                                                   \
  TILEWORK_DETAIL_INTEGERS(ROW, SM80_16x8x32, 16, 32, 4, r4_r2_r1)                                                   \
  TILEWORK_DETAIL_INTEGERS(ROW, SM80_16x8x64, 16, 64, 4, r4_r4_r2)                                                   \
  /* each with _XORPOPC and _ANDPOPC; then M, K */                                                                   \
  TILEWORK_DETAIL_BITS(ROW, SM80_8x8x128_S32U1U1S32_TN,  8,  128, r2_r1_r1)                                          \
  TILEWORK_DETAIL_BITS(ROW, SM80_16x8x128_S32U1U1S32_TN, 16, 128, r4_r2_r1)                                          \
  TILEWORK_DETAIL_BITS(ROW, SM80_16x8x256_S32U1U1S32_TN, 16, 256, r4_r4_r2)                                          \
  /* SM89_16x8x32_sum{E4M3,E5M2}{E4M3,E5M2}sum_TN */                                                                 \
  TILEWORK_DETAIL_FP8(ROW, F32, f32, f4_r4_r2)                                                                       \
  TILEWORK_DETAIL_FP8(ROW, F16, f16, r2_r4_r2)                                                                       \
  TILEWORK_DETAIL_WARP(ROW, SM90_16x8x4_F64F64F64F64_TN,    90, 16, 4,  f64, f64,  f64,  d4_d2_d1)                   \
  TILEWORK_DETAIL_WARP(ROW, SM90_16x8x8_F64F64F64F64_TN,    90, 16, 8,  f64, f64,  f64,  d4_d4_d2)                   \
  TILEWORK_DETAIL_WARP(ROW, SM90_16x8x16_F64F64F64F64_TN,   90, 16, 16, f64, f64,  f64,  d4_d8_d4)

// How each kind of line above becomes rows.

#define TILEWORK_DETAIL_TYPES(SUM, A, B) \
  ::tilework::detail::ptx::SUM, ::tilework::detail::ptx::A, ::tilework::detail::ptx::B

#define TILEWORK_DETAIL_THREAD(ROW, NAME, SM, M, K, SUM, A, B, REGISTERS, INSTRUCTION) \
  ROW(NAME, SM, INSTRUCTION, REGISTERS, ::tilework::detail::ThreadMma<TILEWORK_DETAIL_TYPES(SUM, A, B), M, K>)

#define TILEWORK_DETAIL_QUADPAIR(ROW, NAME, SUM, REGISTERS, ORDERS, A_ALONG_K, B_ALONG_K) \
  ROW(NAME, 70, "mma.sync.aligned.m8n8k4." ORDERS "." #SUM ".f16.f16." #SUM, REGISTERS,   \
      ::tilework::detail::QuadpairMma<::tilework::detail::ptx::SUM, A_ALONG_K, B_ALONG_K>)

#define TILEWORK_DETAIL_QUADPAIRS(ROW, STEM, SUM, REGISTERS)                        \
  TILEWORK_DETAIL_QUADPAIR(ROW, STEM##_TN, SUM, REGISTERS, "row.col", true,  true)  \
  TILEWORK_DETAIL_QUADPAIR(ROW, STEM##_NT, SUM, REGISTERS, "col.row", false, false) \
  TILEWORK_DETAIL_QUADPAIR(ROW, STEM##_NN, SUM, REGISTERS, "col.col", false, true)  \
  TILEWORK_DETAIL_QUADPAIR(ROW, STEM##_TT, SUM, REGISTERS, "row.row", true,  false)

#define TILEWORK_DETAIL_VARIANT(ROW, NAME, SM, M, K, SUM, A, B, REGISTERS, SUMMATION, BEFORE, AFTER)                 \
  ROW(NAME, SM, "mma.sync.aligned.m" #M "n8k" #K ".row.col" BEFORE "." #SUM "." #A "." #B "." #SUM AFTER, REGISTERS, \
      ::tilework::detail::WarpMma<TILEWORK_DETAIL_TYPES(SUM, A, B), M, K, ::tilework::detail::Summation::SUMMATION>)

#define TILEWORK_DETAIL_WARP(ROW, ...) TILEWORK_DETAIL_VARIANT(ROW, __VA_ARGS__, plain, "", "")

#define TILEWORK_DETAIL_SATURABLE(ROW, NAME, M, K, A, B, REGISTERS) \
  TILEWORK_DETAIL_WARP(ROW, NAME, 80, M, K, s32, A, B, REGISTERS)   \
  TILEWORK_DETAIL_VARIANT(ROW, NAME##_SATURATE, 80, M, K, s32, A, B, REGISTERS, saturating, ".satfinite", "")

#define TILEWORK_DETAIL_INTEGERS(ROW, STEM, M, K, BITS, REGISTERS)                                        \
  TILEWORK_DETAIL_SATURABLE(ROW, STEM##_S32S##BITS##S##BITS##S32_TN, M, K, s##BITS, s##BITS, REGISTERS)   \
  TILEWORK_DETAIL_SATURABLE(ROW, STEM##_S32S##BITS##U##BITS##S32_TN, M, K, s##BITS, u##BITS, REGISTERS)   \
  TILEWORK_DETAIL_SATURABLE(ROW, STEM##_S32U##BITS##S##BITS##S32_TN, M, K, u##BITS, s##BITS, REGISTERS)   \
  TILEWORK_DETAIL_SATURABLE(ROW, STEM##_S32U##BITS##U##BITS##S32_TN, M, K, u##BITS, u##BITS, REGISTERS)

#define TILEWORK_DETAIL_BITS(ROW, STEM, M, K, REGISTERS)                                                   \
  TILEWORK_DETAIL_VARIANT(ROW, STEM##_XORPOPC, 80, M, K, s32, b1, b1, REGISTERS, xor_popc, "", ".xor.popc") \
  TILEWORK_DETAIL_VARIANT(ROW, STEM##_ANDPOPC, 80, M, K, s32, b1, b1, REGISTERS, and_popc, "", ".and.popc")

#define TILEWORK_DETAIL_FP8(ROW, NAME, SUM, REGISTERS)                                                     \
  TILEWORK_DETAIL_WARP(ROW, SM89_16x8x32_##NAME##E4M3E4M3##NAME##_TN, 89, 16, 32, SUM, e4m3, e4m3, REGISTERS) \
  TILEWORK_DETAIL_WARP(ROW, SM89_16x8x32_##NAME##E4M3E5M2##NAME##_TN, 89, 16, 32, SUM, e4m3, e5m2, REGISTERS) \
  TILEWORK_DETAIL_WARP(ROW, SM89_16x8x32_##NAME##E5M2E4M3##NAME##_TN, 89, 16, 32, SUM, e5m2, e4m3, REGISTERS) \
  TILEWORK_DETAIL_WARP(ROW, SM89_16x8x32_##NAME##E5M2E5M2##NAME##_TN, 89, 16, 32, SUM, e5m2, e5m2, REGISTERS)

// clang-format on
