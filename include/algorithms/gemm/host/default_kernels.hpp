// The kernels that `launch_gemm` chooses from unless it is told otherwise.
#pragma once

#include "../../parts/stream_k_schedule.hpp"
#include "../mma_sync/policies.hpp"

// Only a build for sm_90 reads Hopper's headers. nvcc lists the targets in rising order, and a comma gives the last.
#if defined(__CUDA_ARCH_LIST__)
#if (__CUDA_ARCH_LIST__) >= 900
#define TILEWORK_DETAIL_WITH_HOPPER
#include "../fitted/launcher.hpp"
#include "../wgmma/launcher.hpp"
#endif
#endif

namespace tilework {
namespace detail {

/// Whether the program is built for an architecture in this range. Without the compiler's list it is sm_80.
constexpr bool has_target(int first, int last) {
#if defined(__CUDA_ARCH_LIST__)
  for (int const target : {__CUDA_ARCH_LIST__}) {
    if (first <= target / 10 && target / 10 <= last) return true;
  }
  return false;
#else
  return first <= 80 && 80 <= last;
#endif
}

template <int First, int Last, class List>
using OnTargets = std::conditional_t<has_target(First, Last), List, Kernels<>>;

template <class P>
struct WithStreamK : P {
  using Schedule = StreamKSchedule;
};

/// Depths are in rows of 128 bytes, so that one table serves each type.
template <class Input, Order A, Order B>
auto sm80_kernels() {
  using Base = Sm80Policy<Input, A, B>;
  constexpr int row = Base::block_k;
  if constexpr (Base::order_a != A || Base::order_b != B) {
    return Kernels<>{};
  } else if constexpr (sizeof(Input) == 8) {
    return Kernels<Base>{};
  } else {
    using Common = Kernels<Base, Retiled<Base, 128, 128, row, 64, 64, 3, 2>, Retiled<Base, 64, 128, row, 32, 64, 6, 1>,
                           Retiled<Base, 64, 16, 2 * row, 16, 16, 4, 1>, Retiled<Base, 16, 64, 2 * row, 16, 16, 4, 1>>;
    // A linear layer is `tn`, and its M is anything. Two blocks of the last tile fit in 99 KB.
    using ForLayers =
        Kernels<WithStreamK<Base>, Retiled<Base, 160, 128, row, 80, 32, 4, 1>,
                Retiled<Base, 128, 128, row, 64, 32, 5, 1>, Retiled<Base, 96, 128, row, 48, 64, 3, 2>,
                Retiled<Base, 32, 128, row, 32, 32, 5, 2>, Retiled<Base, 32, 64, 2 * row, 32, 16, 4, 2>,
                Retiled<Base, 16, 32, 4 * row, 16, 16, 4, 2>, Retiled<Base, 128, 128, row / 2, 64, 64, 3, 2>>;
    return joined(Common{}, std::conditional_t < sizeof(Input) == 2 && A == Order::t && B == Order::n, ForLayers,
                  Kernels < >> {});
  }
}

template <class Input, Order A, Order B>
auto kernels_before_hopper() {
  using Simt = Kernels<SimtPolicy<Input, A, B>>;
  constexpr int newest = 10000;
  if constexpr (std::is_same_v<Input, float>) {
    return Simt{};
  } else if constexpr (!Sm80Input<Input>) {
    return Kernels<>{};
  } else if constexpr (std::is_same_v<Input, half_t>) {
    return joined(OnTargets<80, newest, decltype(sm80_kernels<Input, A, B>())>{},
                  OnTargets<75, 79, Kernels<Sm75Policy<A, B>>>{}, OnTargets<70, 74, Kernels<Sm70Policy<A, B>>>{},
                  OnTargets<0, 69, Simt>{});
  } else if constexpr (Sm80Policy<Input, A, B>::Operation::architecture == 89) {
    return OnTargets<89, newest, decltype(sm80_kernels<Input, A, B>())>{};
  } else {
    using Older = std::conditional_t<std::is_same_v<Input, tfloat32_t>, Kernels<>, Simt>;
    return joined(OnTargets<80, newest, decltype(sm80_kernels<Input, A, B>())>{}, OnTargets<0, 79, Older>{});
  }
}

#if defined(TILEWORK_DETAIL_WITH_HOPPER)
/// Under `nvcc -G` nothing is inlined or folded, and ptxas runs out of memory on a fitted kernel.
#if defined(__CUDACC_DEBUG__)
template <class Input>
constexpr bool fitted_by_default = false;
#else
template <class Input>
constexpr bool fitted_by_default = FittedInput<Input> && has_target(90, 90);
#endif
#endif

template <class... P>
Kernels<Superseded<P>...> superseded(Kernels<P...>);

/// The host cannot tell sm_90 from sm_90a as it compiles, so it lists the kernels of both. Each target compiles one
/// kind.
template <class Input, Order A, Order B>
auto kernels_for() {
  auto const older = kernels_before_hopper<Input, A, B>();
#if defined(TILEWORK_DETAIL_WITH_HOPPER)
  if constexpr (fitted_by_default<Input>) {
    return joined(decltype(fitted_kernels<Input, A, B>()){}, decltype(superseded(older)){});
  } else if constexpr (Sm90Input<Input> && has_target(90, 90)) {
    return joined(Sm90Kernels<Input, A, B>{}, decltype(superseded(older)){});
  } else
#endif
  {
    return older;
  }
}

template <class Input, Order A, Order B>
using NativeKernels = decltype(kernels_for<Input, A, B>());

/// The `tn` kernels stand in on a target whose family reads no other layout.
template <class Input, Order A, Order B>
constexpr bool needs_tn =
    (A != Order::t || B != Order::n) &&
    (sizeof(Input) == 1 ? has_target(80, 10000) : std::is_same_v<Input, tfloat32_t> && has_target(90, 90));

/// To swap the operands of `nn`, a fitted kernel must read `tt`, and the other way round.
template <class Input, Order A, Order B>
auto mirror_kernels() {
#if defined(TILEWORK_DETAIL_WITH_HOPPER)
  if constexpr (fitted_by_default<Input> && A == B) {
    return FittedInEveryLayout<Input, transposed(B), transposed(A)>{};
  } else
#endif
  {
    return Kernels<>{};
  }
}

template <class Input, Order A, Order B>
using ReadingKernels =
    decltype(joined(NativeKernels<Input, A, B>{}, decltype(mirror_kernels<Input, A, B>()){},
                    std::conditional_t<needs_tn<Input, A, B>, NativeKernels<Input, Order::t, Order::n>, Kernels<>>{}));

}  // namespace detail

/// The tuned SM80 kernels that read A and B in these orders.
template <Sm80Input Input, Order A, Order B>
using Sm80Kernels = decltype(detail::sm80_kernels<Input, A, B>());

/// The kernels for one layout, which compile in a quarter of the time of `DefaultKernels`. They take other layouts too,
/// by repacking. The kernels all write row-major, so for a column-major C they compute the transpose.
template <class Input, Order A, Order B, Order C = Order::t>
using KernelsFor = detail::ReadingKernels<Input, C == Order::t ? A : transposed(B), C == Order::t ? B : transposed(A)>;

/// The kernels for every layout, of the newest family that each of the program's targets has.
template <class Input>
using DefaultKernels = decltype(detail::joined(
    detail::NativeKernels<Input, Order::t, Order::n>{}, detail::NativeKernels<Input, Order::n, Order::n>{},
    detail::NativeKernels<Input, Order::t, Order::t>{}, detail::NativeKernels<Input, Order::n, Order::t>{}));

}  // namespace tilework
