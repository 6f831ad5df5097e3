// What becomes of a sum on its way into C: the contract of a functor, and the activations.
//
// A functor takes `alpha * sum + beta * c`, and optionally that element's `Position`. It is called once for each
// element of C, and its result is converted to C's type. A step does the same for a thread's whole fragment at once.
#pragma once

#if !defined(__CUDACC_RTC__)
#include <cmath>
#endif

#include "../../../atom/fast_math.hpp"
#include "../../../layout/computed.hpp"
#include "../../convert.hpp"
#include "place.hpp"

namespace tilework {

/// Whether a functor on values of type `T` wants to know where it is.
template <class Functor, class T>
concept TakesPosition = detail::Callable<Functor, T, Position>;

/// A functor on whole fragments. `apply(values, place)` takes a tensor of registers and its `FragmentPlace`, and
/// returns the new values. An optional `prefetch(tile)` gets a `TilePlace` before the sums are ready.
///
/// A step names itself as `Step`. A class that derives from one and has a call operator of its own is thus no step.
template <class Functor>
concept FragmentStep = std::is_same_v<typename Functor::Step, Functor>;

/// What is applied to each result before it is stored: `functor(value)`, `functor(value, position)` or a step.
template <class Functor, class T>
concept GemmFunctor = FragmentStep<Functor> || TakesPosition<Functor, T> || detail::Callable<Functor, T>;

namespace detail {

template <class Functor, class T>
TILEWORK_HOST_DEVICE constexpr void require_functor() {
  static_assert(GemmFunctor<Functor, T>,
                "gemm: a functor has a const call operator for (value) or (value, Position); a step has apply, and "
                "names itself with using Step = ...");
}

/// Whether a functor may be given the meaningless values past the edge of C, which saves the bounds tests.
template <class Functor>
constexpr bool takes_any_value = false;

/// In the device's pass this is for the device alone, so that a functor without `__device__` is an error. Otherwise
/// nvcc would only warn, and drop the call.
#if defined(__CUDA_ARCH__)
template <class Functor, class... Arguments>
TILEWORK_DEVICE auto call_functor(Functor const& functor, Arguments const&... arguments) {
#else
TILEWORK_DETAIL_MAY_CALL_DEVICE
template <class Functor, class... Arguments>
TILEWORK_HOST_DEVICE auto call_functor(Functor const& functor, Arguments const&... arguments) {
#endif
  return functor(Arguments(arguments)...);
}

}  // namespace detail

/// Applies a functor of any form to a fragment, and returns the new one.
TILEWORK_DETAIL_MAY_CALL_DEVICE
template <TensorLike Values, class Functor, class Place>
TILEWORK_HOST_DEVICE auto apply_to_fragment(Functor const& functor, Values const& values, Place const& place) {
  using T = typename Values::value_type;
  if constexpr (!GemmFunctor<Functor, T>) {
    detail::require_functor<Functor, T>();
    return values;
  } else if constexpr (FragmentStep<Functor>) {
    static_assert(TensorLike<decltype(functor.apply(values, place))>,
                  "gemm: a step's apply must return the new values");
    return functor.apply(values, place);
  } else if constexpr (TakesPosition<Functor, T>) {
    Tensor results = make_tensor<detail::Bare<decltype(functor(T(values(0)), Position{}))>>(Int<Place::count>{});
    clear(results);
    place.for_each_position([&](int i, Position at) { results(i) = detail::call_functor(functor, T(values(i)), at); });
    return results;
  } else {
    Tensor results = make_tensor<detail::Bare<decltype(functor(T(values(0))))>>(Int<Place::count>{});
    if constexpr (detail::takes_any_value<Functor>) {
      TILEWORK_UNROLL
      for (int i = 0; i < Place::count; ++i) results(i) = functor(T(values(i)));
    } else {
      clear(results);
      place.for_each_position([&](int i, Position) { results(i) = detail::call_functor(functor, T(values(i))); });
    }
    return results;
  }
}

/// Applies a functor of any form to one value.
TILEWORK_DETAIL_MAY_CALL_DEVICE
template <class T, GemmFunctor<T> Functor>
TILEWORK_HOST_DEVICE auto apply_functor(Functor const& functor, T value, [[maybe_unused]] Position at) {
  if constexpr (FragmentStep<Functor>) {
    Tensor one = make_tensor<T>(_1{});
    one(0) = value;
    Tensor corner = make_identity_tensor(Shape<_1, _1>{});
    return functor.apply(one, FragmentPlace<decltype(corner)>(corner, at, {1, 1}, false))(0);
  } else if constexpr (TakesPosition<Functor, T>) {
    return detail::call_functor(functor, value, at);
  } else {
    return detail::call_functor(functor, value);
  }
}

namespace detail {

template <class Functor>
concept Prefetches = FragmentStep<Functor> && requires(Functor const& step, TilePlace tile) { step.prefetch(tile); };

template <class Functor>
TILEWORK_DEVICE void prefetch_for([[maybe_unused]] Functor const& functor, [[maybe_unused]] TilePlace const& tile) {
  if constexpr (Prefetches<Functor>) functor.prefetch(tile);
}

}  // namespace detail

/// Leaves the value as it is.
struct Identity {
  template <class T>
  TILEWORK_HOST_DEVICE T operator()(T value) const {
    return value;
  }
};

/// Sets negative values to 0.
struct Relu {
  template <class T>
  TILEWORK_HOST_DEVICE T operator()(T value) const {
    return value < T(0) ? T(0) : value;
  }
};

/// The value times the normal distribution's integral up to it: the exact form, with `erf`.
struct Gelu {
  TILEWORK_HOST_DEVICE float operator()(float value) const { return 0.5F * value * (1 + erff(0.70710678F * value)); }
  TILEWORK_HOST_DEVICE double operator()(double value) const {
    return 0.5 * value * (1 + erf(0.7071067811865476 * value));
  }
  TILEWORK_HOST_DEVICE float operator()(int value) const { return (*this)(float(value)); }
};

/// What can be fused into a GEMM, besides `Bias`, `Relu` and `Gelu`.
namespace fuse {

/// GELU's approximation by `tanh`, in a fifth of the instructions. It uses `fast_tanh`, which suits results of 16 bits.
struct GeluTanh {
  TILEWORK_HOST_DEVICE float operator()(float value) const {
    float const half = 0.5F * value;
    return half + half * fast_tanh(value * (0.79788456F + 0.035677408F * value * value));
  }
};

/// The value times its logistic function, in `float`.
struct Silu {
  TILEWORK_HOST_DEVICE float operator()(float value) const {
    // NOLINTNEXTLINE(modernize-use-std-numbers): NVRTC has no <numbers>
    return value * fast_reciprocal(1 + fast_exp2(-1.44269504F * value));
  }
};

}  // namespace fuse

namespace detail {

template <>
inline constexpr bool takes_any_value<Identity> = true;
template <>
inline constexpr bool takes_any_value<Relu> = true;
template <>
inline constexpr bool takes_any_value<Gelu> = true;
template <>
inline constexpr bool takes_any_value<fuse::GeluTanh> = true;
template <>
inline constexpr bool takes_any_value<fuse::Silu> = true;

}  // namespace detail
}  // namespace tilework
