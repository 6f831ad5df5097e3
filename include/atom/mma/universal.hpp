// One thread's multiply-add, on any types and any target.
#pragma once

#include "layouts.hpp"
#include "traits.hpp"

namespace tilework {

/// `d = a * b + c` on single values.
template <class D, class A = D, class B = A, class Addend = D>
struct UniversalFMA {
  using DRegisters = D[1];
  using ARegisters = A[1];
  using BRegisters = B[1];
  using CRegisters = Addend[1];
  static constexpr int architecture = 0;

  /// The arithmetic is in the type of the result, or of the addend if that is wider.
  TILEWORK_HOST_DEVICE static constexpr void fma(DRegisters& d, ARegisters const& a, BRegisters const& b,
                                                 CRegisters const& c) {
    using Wide = std::conditional_t<(sizeof(Addend) > sizeof(D)), Addend, D>;
    d[0] = D(Wide(a[0]) * Wide(b[0]) + Wide(c[0]));
  }
};

template <class D, class A, class B, class Addend>
struct MMA_Traits<UniversalFMA<D, A, B, Addend>> : detail::ThreadMma<D, A, B, 1, 1> {
  using ValTypeC = Addend;
};

}  // namespace tilework
