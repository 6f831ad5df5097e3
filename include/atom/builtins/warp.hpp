// CUDA's shuffles, votes, matches and reductions across a warp, for a host compiler.
#pragma once

#include "../machine.hpp"

inline constexpr int warpSize = tilework::warp_size;

namespace tilework::detail {

template <class T>
concept FitsInRegisterPair = sizeof(T) <= sizeof(std::uint64_t) && !std::is_array_v<T>;

template <FitsInRegisterPair T>
std::uint64_t to_bits(T const& value) {
  std::uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof(T));
  return bits;
}

/// The value of the lane that `source(lane)` names, counted from the start of this lane's group of `width`. A lane
/// whose source lies after its group keeps its own.
template <FitsInRegisterPair T, std::invocable<int> Source>
T shuffle(char const* instruction, unsigned mask, T value, int width, Source source) {
  if (width < 1 || width > warp_size || (width & (width - 1)) != 0) {
    throw std::invalid_argument("a shuffle's width must be 1, 2, 4, 8, 16 or 32");
  }
  Machine& machine = Machine::current();
  int const lane = machine.thread_number() % warp_size;
  int const first = lane / width * width;
  int const from = first + source(lane);
  auto const all = machine.exchange(instruction, mask, to_bits(value));
  __builtin_memcpy(static_cast<void*>(&value), &all.values[from < first + width ? from : lane], sizeof(T));
  return value;
}

/// The lanes that met, and those of them that gave `wanted`.
struct Match {
  unsigned lanes;
  unsigned equal;
};

inline Match match(char const* instruction, unsigned mask, std::uint64_t value, std::uint64_t wanted) {
  auto const all = Machine::current().exchange(instruction, mask, value);
  unsigned equal = 0;
  for (int lane = 0; lane < warp_size; ++lane) equal |= unsigned(all.values[lane] == wanted) << lane;
  return {all.lanes, equal & all.lanes};
}

template <class T, std::invocable<T, T> Combine>
T reduce_lanes(char const* instruction, unsigned mask, T value, Combine combine) {
  auto const all = Machine::current().exchange(instruction, mask, to_bits(value));
  auto result = T(all.values[__builtin_ctz(all.lanes)]);
  for (unsigned rest = all.lanes & (all.lanes - 1); rest != 0; rest &= rest - 1) {
    result = combine(result, T(all.values[__builtin_ctz(rest)]));
  }
  return result;
}

}  // namespace tilework::detail

// NOLINTBEGIN(bugprone-reserved-identifier): these are CUDA's names

inline void __syncwarp(unsigned mask = ~0U) { tilework::Machine::current().exchange("__syncwarp", mask, 0); }
inline unsigned __activemask(int line = __builtin_LINE()) { return tilework::Machine::current().active_lanes(line); }

// As in the PTX ISA's shfl.sync, only the low five bits of the operand count.
#define TILEWORK_SHUFFLE(name, Operand, source)                                                         \
  template <tilework::detail::FitsInRegisterPair T>                                                     \
  T name(unsigned mask, T value, Operand operand, int width = warpSize) {                               \
    return tilework::detail::shuffle(#name, mask, value, width, [=, by = int(operand & 31)](int lane) { \
      [[maybe_unused]] int const place = lane % width;                                                  \
      return source;                                                                                    \
    });                                                                                                 \
  }
TILEWORK_SHUFFLE(__shfl_sync, int, by % width)
TILEWORK_SHUFFLE(__shfl_up_sync, unsigned, place >= by ? place - by : place)
TILEWORK_SHUFFLE(__shfl_down_sync, unsigned, place + by)
TILEWORK_SHUFFLE(__shfl_xor_sync, int, (lane ^ by) - (lane - place))
#undef TILEWORK_SHUFFLE

#define TILEWORK_VOTE(Result, name, result)                                               \
  inline Result name(unsigned mask, int vote) {                                           \
    auto const [lanes, yes] = tilework::detail::match(#name, mask, vote != 0 ? 1 : 0, 1); \
    return Result(result);                                                                \
  }
TILEWORK_VOTE(unsigned, __ballot_sync, yes)
TILEWORK_VOTE(int, __any_sync, yes != 0)
TILEWORK_VOTE(int, __all_sync, yes == lanes)
TILEWORK_VOTE(int, __uni_sync, yes == 0 || yes == lanes)
#undef TILEWORK_VOTE

template <tilework::detail::FitsInRegisterPair T>
unsigned __match_any_sync(unsigned mask, T value) {
  std::uint64_t const bits = tilework::detail::to_bits(value);
  return tilework::detail::match("__match_any_sync", mask, bits, bits).equal;
}

template <tilework::detail::FitsInRegisterPair T>
unsigned __match_all_sync(unsigned mask, T value, int* same) {
  std::uint64_t const bits = tilework::detail::to_bits(value);
  auto const [lanes, equal] = tilework::detail::match("__match_all_sync", mask, bits, bits);
  *same = int(equal == lanes);
  return equal == lanes ? lanes : 0;
}

#define TILEWORK_REDUCE(T, name, result)                                                           \
  inline T name(unsigned mask, T value) {                                                          \
    return tilework::detail::reduce_lanes(#name, mask, value, [](T a, T b) { return T(result); }); \
  }
TILEWORK_REDUCE(int, __reduce_add_sync, unsigned(a) + unsigned(b))
TILEWORK_REDUCE(int, __reduce_min_sync, b < a ? b : a)
TILEWORK_REDUCE(int, __reduce_max_sync, b > a ? b : a)
TILEWORK_REDUCE(unsigned, __reduce_add_sync, a + b)
TILEWORK_REDUCE(unsigned, __reduce_min_sync, b < a ? b : a)
TILEWORK_REDUCE(unsigned, __reduce_max_sync, b > a ? b : a)
TILEWORK_REDUCE(unsigned, __reduce_and_sync, (a & b))
TILEWORK_REDUCE(unsigned, __reduce_or_sync, a | b)
TILEWORK_REDUCE(unsigned, __reduce_xor_sync, a ^ b)
#undef TILEWORK_REDUCE

// NOLINTEND(bugprone-reserved-identifier)
