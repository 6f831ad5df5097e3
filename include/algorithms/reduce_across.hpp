// Reductions across the threads of a warp or a block.
//
// Each thread gives a value, or a tensor of static shape whose elements are reduced separately. Values are combined in
// one fixed order, lower threads on the left, and every thread gets the same bits.
#pragma once

#include "reduce.hpp"

namespace tilework {
namespace detail {

template <class T>
struct ElementType {
  using type = T;
};
template <TensorLike T>
struct ElementType<T> {
  using type = typename T::value_type;
};

/// A value as the words that shuffles and shared memory take.
template <class T>
struct InWords {
  static constexpr int count = (sizeof(T) + 3) / 4;
  std::uint32_t words[count];

  TILEWORK_DEVICE static InWords of(T const& value) {
    InWords result{};
    memcpy(result.words, &value, sizeof(T));
    return result;
  }
  TILEWORK_DEVICE T value() const {
    T result;
    memcpy(static_cast<void*>(&result), words, sizeof(T));
    return result;
  }
};

/// The `value` of the lane `lane` in this thread's group of `Lanes`; or with `Flip`, of the lane whose number differs
/// from this one's in those bits.
template <int Lanes, bool Flip, class T>
TILEWORK_DEVICE T value_of_lane(T const& value, int lane, unsigned mask = ~0U) {
  auto moved = InWords<T>::of(value);
  TILEWORK_UNROLL
  for (std::uint32_t& word : moved.words)
    word = Flip ? __shfl_xor_sync(mask, word, lane) : __shfl_sync(mask, word, lane, Lanes);
  return moved.value();
}

/// The reduction of each group of `Lanes`. Only the group's first lane has combined the values in their order.
template <int Lanes, class T, class Combine>
TILEWORK_DEVICE T reduce_to_first_lane(T value, Combine const& combine) {
  TILEWORK_UNROLL
  for (int bit = 1; bit < Lanes; bit *= 2) value = combine(value, value_of_lane<Lanes, true>(value, bit));
  return value;
}

/// A value, or a tensor's values, in new registers.
template <class Values>
TILEWORK_DEVICE auto own_values(Values const& values) {
  if constexpr (TensorLike<Values>) {
    auto result = make_tensor<typename Values::value_type>(shape(values));
    repeat(size(result), [&](int i) { result(i) = values(i); });
    return result;
  } else {
    auto result = make_tensor<Values>(_1{});
    result(0) = values;
    return result;
  }
}

/// The reverse of `own_values`.
template <class Values, TensorLike Owned>
TILEWORK_DEVICE auto as_given(Owned const& owned) {
  if constexpr (TensorLike<Values>) {
    return own_values(owned);
  } else {
    return Values(owned(0));
  }
}

TILEWORK_DEVICE unsigned thread_in_block() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

/// Reduces `values` in place across each `Group` of threads. A barrier of the block must come before the next call, or
/// a fast warp would overwrite what a slow one still reads.
template <int Group, TensorLike Values, class Stored, int Count, int Warps, class Combine>
TILEWORK_DEVICE void reduce_warps(Values& values, InWords<Stored> (&partials)[Count][Warps], Combine const& combine) {
  using T = typename Values::value_type;
  constexpr int threads = Warps * warp_size;
  static_assert(Group > 0 && Group % warp_size == 0 && threads % Group == 0,
                "a reduction across a block needs groups of whole warps that divide the block's threads");
  static_assert(std::is_same_v<T, Stored> && size_v<typename Values::layout_type> <= Count,
                "the ReductionStorage must have the values' type, and room for as many as each thread gives");
  if (checked && blockDim.x * blockDim.y * blockDim.z != threads)
    fail("the ReductionStorage is for another number of threads than the block has");
  constexpr int warps = Group / warp_size;
  if constexpr (warps <= 1) {
    repeat(size(values), [&](int i) {
      values(i) = value_of_lane<warp_size, false>(reduce_to_first_lane<warp_size>(T(values(i)), combine), 0);
    });
  } else {
    unsigned const thread = thread_in_block();
    repeat(size(values), [&](int i) {
      T const partial = reduce_to_first_lane<warp_size>(T(values(i)), combine);
      if (thread % warp_size == 0) partials[i][thread / warp_size] = InWords<T>::of(partial);
    });
    __syncthreads();
    unsigned const first = Group == threads ? 0 : thread / Group * warps;
    repeat(size(values), [&](int i) {
      T total = partials[i][first].value();
      TILEWORK_UNROLL
      for (int warp = 1; warp < warps; ++warp) total = combine(total, partials[i][first + warp].value());
      values(i) = total;
    });
  }
}

}  // namespace detail

/// A value that can be copied as bytes, or a tensor of such values, which `Combine` reduces.
template <class Values, class Combine, class T = typename detail::ElementType<Values>::type>
concept ReducibleBy = Reducer<Combine, T> && std::is_trivially_copyable_v<T> && !Subbyte<T>;

/// The shared memory in which a block of `Threads` reduces up to `Count` values of type `T` for each thread. It needs
/// no initial contents, and one serves any number of reductions.
template <class T, int Threads, int Count = 1>
  requires(Threads > 0 && Threads % warp_size == 0 && Count > 0)
struct alignas(16) ReductionStorage {
  /// @cond
  detail::InWords<T> of_warps[Count][Threads / warp_size];
  detail::InWords<T> of_groups[Count][Threads / warp_size];
  /// @endcond
};

/// The reduction across each group of `Lanes` neighbouring lanes. All 32 lanes of the warp call this together.
/// @code
/// float total = reduce_across_warp(reduce(mine, 0.F));
/// @endcode
template <int Lanes = warp_size, class Values, class Combine = Plus>
  requires ReducibleBy<Values, Combine>
TILEWORK_DEVICE auto reduce_across_warp(Values const& values, Combine const& combine = {}) {
  static_assert(Lanes > 0 && warp_size % Lanes == 0, "reduce_across_warp: a group has 1, 2, 4, 8, 16 or 32 lanes");
  if (detail::checked && (detail::thread_in_block() | (warp_size - 1)) >= blockDim.x * blockDim.y * blockDim.z)
    detail::fail("reduce_across_warp: the block's last warp has fewer than 32 threads");
  auto result = detail::own_values(values);
  detail::repeat(size(result), [&](int i) {
    result(i) = detail::value_of_lane<Lanes, false>(detail::reduce_to_first_lane<Lanes>(result(i), combine), 0);
  });
  return detail::as_given<Values>(result);
}

/// The reduction across the block, or across each `Group` of neighbouring threads. All the block's threads call this
/// together. It has its own barriers, so calls may follow one another.
/// @code
/// __shared__ ReductionStorage<float, 256> storage;
/// float greatest = reduce_across_block(mine, storage, Maximum{});
/// @endcode
template <int Group = 0, class Values, class T, int Threads, int Count, class Combine = Plus>
  requires ReducibleBy<Values, Combine>
TILEWORK_DEVICE auto reduce_across_block(Values const& values, ReductionStorage<T, Threads, Count>& storage,
                                         Combine const& combine = {}) {
  constexpr int group = Group == 0 ? Threads : Group;
  auto result = detail::own_values(values);
  detail::reduce_warps<group>(result, storage.of_warps, combine);
  if constexpr (group > warp_size) __syncthreads();
  return detail::as_given<Values>(result);
}

}  // namespace tilework
