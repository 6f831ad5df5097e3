// Ampere's mma.m16n8k16 on 16-bit floats, with f32 accumulation.
#pragma once

#include "traits.hpp"

namespace tilework {

template <class Input>
requires std::is_same_v<Input, half_t> || std::is_same_v<Input, bfloat16_t>
struct SM80_16x8x16_F32 {
  using DRegisters = float[4];
  using ARegisters = std::uint32_t[4];
  using BRegisters = std::uint32_t[2];
  using CRegisters = float[4];
  static constexpr int architecture = 80;

  TILEWORK_HOST_DEVICE static void fma(DRegisters& d, ARegisters const& a, BRegisters const& b, CRegisters const& c) {
#if defined(__CUDA_ARCH__)
#define TILEWORK_MMA(TYPE)                                                                                          \
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." TYPE "." TYPE                                               \
               ".f32 "                                                                                              \
               "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%10,%11,%12,%13};"                                          \
               : "=f"(d[0]), "=f"(d[1]), "=f"(d[2]), "=f"(d[3])                                                     \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]), "f"(c[0]), "f"(c[1]), "f"(c[2]), \
                 "f"(c[3]))
    if constexpr (std::is_same_v<Input, half_t>) TILEWORK_MMA("f16");
    if constexpr (std::is_same_v<Input, bfloat16_t>) TILEWORK_MMA("bf16");
#undef TILEWORK_MMA
#else
    MmaLane lane{d, a, b, c};
    Machine::current().converge(&model, &lane);
#endif
  }

  /// From the PTX ISA's formulas for the fragments of mma.m16n8k16 with floating-point operands.
  static void model(void* const* lanes) {
    float a[16][16];  // row, k
    float b[8][16];   // column, k
    for (int lane = 0; lane < warp_size; ++lane) {
      MmaLane const& mine = MmaLane::of(lanes, lane);
      int const group = lane / 4;
      int const first = lane % 4 * 2;
      for (int i = 0; i < 8; ++i) {
        a[group + (i % 4 < 2 ? 0 : 8)][first + i % 2 + (i < 4 ? 0 : 8)] = float(MmaLane::element<Input>(mine.a, i));
      }
      for (int i = 0; i < 4; ++i) b[group][first + i % 2 + (i < 2 ? 0 : 8)] = float(MmaLane::element<Input>(mine.b, i));
    }
    for (int lane = 0; lane < warp_size; ++lane) {
      MmaLane const& mine = MmaLane::of(lanes, lane);
      for (int i = 0; i < 4; ++i) {
        int const row = lane / 4 + (i < 2 ? 0 : 8);
        int const column = lane % 4 * 2 + i % 2;
        auto sum = MmaLane::element<float>(mine.c, i);
        for (int k = 0; k < 16; ++k) sum += a[row][k] * b[column][k];
        static_cast<float*>(mine.d)[i] = sum;
      }
    }
  }
};

using SM80_16x8x16_F32F16F16F32_TN = SM80_16x8x16_F32<half_t>;
using SM80_16x8x16_F32BF16BF16F32_TN = SM80_16x8x16_F32<bfloat16_t>;

template <class Input>
struct MMA_Traits<SM80_16x8x16_F32<Input>> {
  using ValTypeD = float;
  using ValTypeA = Input;
  using ValTypeB = Input;
  using ValTypeC = float;
  using Shape_MNK = Shape<_16, _8, _16>;
  using ThrID = Layout<_32, _1>;
  using ALayout = Layout<Shape<Shape<_4, _8>, Shape<_2, _2, _2>>, Stride<Stride<_32, _1>, Stride<_16, _8, _128>>>;
  using BLayout = Layout<Shape<Shape<_4, _8>, Shape<_2, _2>>, Stride<Stride<_16, _1>, Stride<_8, _64>>>;
  using CLayout = Layout<Shape<Shape<_4, _8>, Shape<_2, _2>>, Stride<Stride<_32, _1>, Stride<_16, _8>>>;
};

}  // namespace tilework
