// What differs between compilers.
#pragma once

#include "standard.hpp"

#if defined(__GNUC__) && !defined(__clang__)
#define TILEWORK_DETAIL_GCC
#endif

#if defined(__CUDACC__)
#define TILEWORK_HOST_DEVICE __forceinline__ __host__ __device__
#define TILEWORK_DEVICE __forceinline__ __device__
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define TILEWORK_COLD inline __host__ __device__
#else
#define TILEWORK_COLD inline __host__ __device__ __attribute__((noinline, cold))
#endif
#else
/// Marks an inlined function for both the host and kernels.
#define TILEWORK_HOST_DEVICE inline
/// Marks an inlined function for kernels, on a GPU or in the simulator.
#define TILEWORK_DEVICE inline
/// Marks a function for both the host and kernels that is not worth inlining.
#define TILEWORK_COLD inline __attribute__((noinline, cold))
#endif

#if defined(__CUDACC_RTC__)
#define TILEWORK_CONSTEXPR __device__ constexpr
#else
/// `constexpr`, for a function that kernels use only through constants. NVRTC takes no function without `__device__`.
#define TILEWORK_CONSTEXPR constexpr
#endif

#if defined(__CUDA_ARCH__)
#define TILEWORK_UNROLL _Pragma("unroll")
#define TILEWORK_NO_UNROLL _Pragma("unroll 1")
#define TILEWORK_CONSTANT static constexpr __device__
#else
/// Unrolls the next loop on a GPU.
#define TILEWORK_UNROLL
/// Keeps the next loop rolled on a GPU.
#define TILEWORK_NO_UNROLL
/// Declares a namespace-scope constant that kernels may pass by reference.
#define TILEWORK_CONSTANT inline constexpr
#endif

// Goes before a function that calls the CUDA runtime. Each shared library may have its own copy of the runtime, which
// knows only that library's kernels and errors, so the loader must not put another library's function in its place.
#define TILEWORK_DETAIL_OWN_RUNTIME __attribute__((visibility("hidden")))

// Targets before sm_70 refuse `__grid_constant__` even on a kernel that has no body for them.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#define TILEWORK_DETAIL_GRID_CONSTANT
#else
#define TILEWORK_DETAIL_GRID_CONSTANT __grid_constant__
#endif

// Goes before a host-and-device template that calls a function which it was given. nvcc's host pass also instantiates
// what a kernel calls, if that is constexpr or deduces its result, and would then refuse the call of a device lambda.
// The device pass keeps its check: without it, a kernel's call of a host function would be dropped in silence.
#if defined(__NVCC__) && !defined(__CUDA_ARCH__)
#define TILEWORK_DETAIL_MAY_CALL_DEVICE _Pragma("nv_exec_check_disable")
#else
#define TILEWORK_DETAIL_MAY_CALL_DEVICE
#endif

/// `static_assert` on an expression whose type holds the answer, even if its operands are run-time objects.
#define TILEWORK_STATIC_ASSERT_V(condition, ...) static_assert(decltype(condition)::value __VA_OPT__(, ) __VA_ARGS__)

/// For a lambda whose fragments would otherwise go to local memory, or that uses an `AnyWidthAccumulator`, whose names
/// exist only in the kernel's own body.
#define TILEWORK_DETAIL_INLINED __attribute__((always_inline))

namespace tilework {

using std::int64_t;

#if !defined(__CUDACC_RTC__)
/// Thrown on the host when an operation on run-time values has no lawful answer.
class LayoutError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};
#endif

namespace detail {

/// Whether conditions on run-time values are tested: always on the host, and on a GPU with TILEWORK_CHECKED.
#if defined(__CUDA_ARCH__) && !defined(TILEWORK_CHECKED)
constexpr bool checked = false;
#else
constexpr bool checked = true;
#endif

/// Ends an operation that run-time values made unlawful.
TILEWORK_COLD void fail(char const* sentence) {
#if defined(__CUDA_ARCH__)
  printf("tilework: %s\n", sentence);
  __trap();
#else
  throw LayoutError(sentence);
#endif
}

template <class T>
using Bare = std::remove_cvref_t<T>;

/// clang takes the standard one for a host function, even where it is not evaluated.
template <class T>
TILEWORK_HOST_DEVICE T&& declval();

/// `function(arguments...)`, where the function is the user's and may be for the device alone.
TILEWORK_DETAIL_MAY_CALL_DEVICE
template <class Function, class... Arguments>
TILEWORK_HOST_DEVICE constexpr decltype(auto) call_given(Function&& function, Arguments&&... arguments) {
  return function(static_cast<Arguments&&>(arguments)...);
}

template <int64_t... Word>
using Words = std::integer_sequence<int64_t, Word...>;

template <int... I>
using Indices = std::integer_sequence<int, I...>;

template <int N>
using IndicesTo = std::make_integer_sequence<int, N>;

}  // namespace detail
}  // namespace tilework
