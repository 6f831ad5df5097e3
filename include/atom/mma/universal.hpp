// One thread's multiply-add, on any types and any target.
#pragma once

#include "traits.hpp"

namespace tilework {

template <class D, class A = D, class B = A, class Addend = D>
struct UniversalFMA {
  using DRegisters = D[1];
  using ARegisters = A[1];
  using BRegisters = B[1];
  using CRegisters = Addend[1];
  static constexpr int architecture = 0;

  /// The product is taken in the type of the result.
  TILEWORK_HOST_DEVICE static constexpr void fma(DRegisters& d, ARegisters const& a, BRegisters const& b,
                                                 CRegisters const& c) {
    d[0] = D(D(a[0]) * D(b[0]) + D(c[0]));
  }
};

template <class D, class A, class B, class Addend>
struct MMA_Traits<UniversalFMA<D, A, B, Addend>> {
  using ValTypeD = D;
  using ValTypeA = A;
  using ValTypeB = B;
  using ValTypeC = Addend;
  using Shape_MNK = Shape<_1, _1, _1>;
  using ThrID = Layout<_1, _0>;
  using ALayout = Layout<Shape<_1, _1>, Stride<_0, _0>>;
  using BLayout = ALayout;
  using CLayout = ALayout;
};

}  // namespace tilework
