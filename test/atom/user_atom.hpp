// An atom that the library does not have. docs/atoms.md shows this file.
#pragma once

#include "tilework.hpp"

/// A 32x32 outer product by shuffles. Lane `i` has `a[i]`, `b[i]` and row `i` of C.
struct WarpOuterProduct {
  using DRegisters = float[32];
  using ARegisters = float[1];
  using BRegisters = float[1];
  using CRegisters = float[32];
  static constexpr int architecture = 50;

  TILEWORK_HOST_DEVICE static void fma(DRegisters& d, ARegisters const& a, BRegisters const& b, CRegisters const& c) {
#if defined(__CUDA_ARCH__)
    TILEWORK_UNROLL
    for (int n = 0; n < 32; ++n) d[n] = a[0] * __shfl_sync(~0U, b[0], n) + c[n];
#else
    tilework::MmaLane lane{d, a, b, c};
    tilework::Machine::current().converge(&model, &lane);
#endif
  }

  static void model(void* const* lanes) {
    using Lane = tilework::MmaLane;
    for (int m = 0; m < 32; ++m) {
      Lane const& row = Lane::of(lanes, m);
      for (int n = 0; n < 32; ++n) {
        float const product = Lane::element<float>(row.a, 0) * Lane::element<float>(Lane::of(lanes, n).b, 0);
        Lane::set_element(row.d, n, product + Lane::element<float>(row.c, n));
      }
    }
  }
};

template <>
struct tilework::MMA_Traits<WarpOuterProduct> {
  using ValTypeD = float;
  using ValTypeA = float;
  using ValTypeB = float;
  using ValTypeC = float;
  using Shape_MNK = Shape<_32, _32, _1>;
  using ThrID = Layout<_32, _1>;
  using ALayout = Layout<Shape<_32, _1>, Stride<_1, _0>>;
  using BLayout = ALayout;
  using CLayout = Layout<Shape<_32, _32>, Stride<_1, _32>>;
};
