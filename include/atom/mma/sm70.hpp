// Volta's mma.m8n8k4. A warp is four quadpairs, such as lanes 0-3 with 16-19, and each computes its own product.
#pragma once

#include "traits.hpp"

namespace tilework {

/// The flags say whether a thread holds A's and B's values along K. They say nothing about memory.
template <bool AAlongK, bool BAlongK>
struct SM70_8x8x4_F32F16F16F32 {
  using DRegisters = float[8];
  using ARegisters = std::uint32_t[2];
  using BRegisters = std::uint32_t[2];
  using CRegisters = float[8];
  static constexpr int architecture = 70;

  TILEWORK_HOST_DEVICE static void fma(DRegisters& d, ARegisters const& a, BRegisters const& b, CRegisters const& c) {
#if defined(__CUDA_ARCH__)
#define TILEWORK_MMA(ORDERS)                                                                                        \
  asm volatile("mma.sync.aligned.m8n8k4." ORDERS                                                                    \
               ".f32.f16.f16.f32 "                                                                                  \
               "{%0,%1,%2,%3,%4,%5,%6,%7}, {%8,%9}, {%10,%11}, {%12,%13,%14,%15,%16,%17,%18,%19};"                  \
               : "=f"(d[0]), "=f"(d[1]), "=f"(d[2]), "=f"(d[3]), "=f"(d[4]), "=f"(d[5]), "=f"(d[6]), "=f"(d[7])     \
               : "r"(a[0]), "r"(a[1]), "r"(b[0]), "r"(b[1]), "f"(c[0]), "f"(c[1]), "f"(c[2]), "f"(c[3]), "f"(c[4]), \
                 "f"(c[5]), "f"(c[6]), "f"(c[7]))
    if constexpr (AAlongK && BAlongK) TILEWORK_MMA("row.col");
    if constexpr (AAlongK && !BAlongK) TILEWORK_MMA("row.row");
    if constexpr (!AAlongK && BAlongK) TILEWORK_MMA("col.col");
    if constexpr (!AAlongK && !BAlongK) TILEWORK_MMA("col.row");
#undef TILEWORK_MMA
#else
    MmaLane lane{d, a, b, c};
    Machine::current().converge(&model, &lane);
#endif
  }

  /// From the PTX ISA's formulas for the fragments of mma.m8n8k4 with .f16 operands.
  static void model(void* const* lanes) {
    float a[4][8][4];  // quadpair, row, k
    float b[4][8][4];  // quadpair, column, k
    for (int lane = 0; lane < warp_size; ++lane) {
      int const upper = lane < 16 ? 0 : 4;
      auto const gather = [&](float(&matrix)[8][4], void const* registers, bool along_k) {
        for (int i = 0; i < 4; ++i) {
          (along_k ? matrix[lane % 4 + upper][i] : matrix[i + upper][lane % 4]) =
              float(MmaLane::element<half_t>(registers, i));
        }
      };
      gather(a[lane / 4 % 4], MmaLane::of(lanes, lane).a, AAlongK);
      gather(b[lane / 4 % 4], MmaLane::of(lanes, lane).b, BAlongK);
    }
    for (int lane = 0; lane < warp_size; ++lane) {
      for (int i = 0; i < 8; ++i) {
        int const row = (lane & 1) + (i & 2) + (lane < 16 ? 0 : 4);
        int const column = (i & 4) + (lane & 2) + (i & 1);
        auto sum = MmaLane::element<float>(MmaLane::of(lanes, lane).c, i);
        for (int k = 0; k < 4; ++k) sum += a[lane / 4 % 4][row][k] * b[lane / 4 % 4][column][k];
        static_cast<float*>(MmaLane::of(lanes, lane).d)[i] = sum;
      }
    }
  }
};

using SM70_8x8x4_F32F16F16F32_TN = SM70_8x8x4_F32F16F16F32<true, true>;
using SM70_8x8x4_F32F16F16F32_NT = SM70_8x8x4_F32F16F16F32<false, false>;
using SM70_8x8x4_F32F16F16F32_NN = SM70_8x8x4_F32F16F16F32<false, true>;
using SM70_8x8x4_F32F16F16F32_TT = SM70_8x8x4_F32F16F16F32<true, false>;

template <bool AAlongK, bool BAlongK>
struct MMA_Traits<SM70_8x8x4_F32F16F16F32<AAlongK, BAlongK>> {
  template <bool AlongK>
  using Operand = std::conditional_t<AlongK, Layout<Shape<_8, _4>, Stride<_1, _8>>,
                                     Layout<Shape<Shape<_4, _2>, _4>, Stride<Stride<_8, _4>, _1>>>;

  using ValTypeD = float;
  using ValTypeA = half_t;
  using ValTypeB = half_t;
  using ValTypeC = float;
  using Shape_MNK = Shape<_8, _8, _4>;
  using ThrID = Layout<Shape<_4, _2>, Stride<_1, _16>>;
  using ALayout = Operand<AAlongK>;
  using BLayout = Operand<BAlongK>;
  using CLayout = Layout<Shape<Shape<_2, _2, _2>, Shape<_2, _2, _2>>, Stride<Stride<_1, _16, _4>, Stride<_8, _2, _32>>>;
};

}  // namespace tilework
