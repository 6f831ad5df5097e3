// Where a pass over a row finds its values: in global memory, or held in shared memory.
//
// A source gives a vector in two steps, `fetch` and `vector`, so that several loads are in flight before the first is
// used. `end` gives one of the single elements at the ends of a misaligned row.
#pragma once

#include "../../atom/builtins.hpp"
#include "../convert.hpp"
#include "../vector_run.hpp"

namespace tilework::detail::rows {

/// The elements in a vector of each of a call's arrays. The widest type fills 16 bytes.
template <class... T>
constexpr int width_for = ((sizeof(T) == 4) || ...) ? 4 : 8;

/// A misaligned row has up to 30 single elements, and a team of at least 16 threads.
constexpr int ends_per_thread = 2;
constexpr int least_misaligned_lanes = 16;

/// Calls `visit(which, column)` for each single element that falls to one of a team's threads.
template <bool Aligned, int Width, class Visit>
TILEWORK_DEVICE void each_end(VectorRun<Width> const& run, int thread, int threads, Visit const& visit) {
  TILEWORK_UNROLL
  for (int which = 0; which < (Aligned ? 0 : ends_per_thread); ++which) {
    if (int const end = thread + which * threads; end < run.ends) visit(which, run.place_of_end(end));
  }
}

/// The offset is counted in 32 bits. Otherwise the compiler adds it to the row's, and multiplies that in 64.
template <class T>
TILEWORK_DEVICE T* at_column(T* row, unsigned column) {
  using Byte = std::conditional_t<std::is_const_v<T>, char const, char>;
  return reinterpret_cast<T*>(reinterpret_cast<Byte*>(row) + column * unsigned(sizeof(T)));
}

/// One vector in registers.
template <class T, int Width>
struct Packed {
  static constexpr int bytes = Width * sizeof(T);
  using Word = uint_byte_t<bytes>;
  alignas(bytes) std::uint32_t words[bytes / 4];

  TILEWORK_DEVICE void load(void const* from) { move_word<Word>(words, from); }
  TILEWORK_DEVICE void store(void* to) const { move_word<Word>(to, words); }

  TILEWORK_DEVICE float operator[](int i) const {
    if constexpr (std::is_same_v<T, bfloat16_t>) {
      // One instruction for either half, where the toolkit's conversion takes two for the upper.
      return __builtin_bit_cast(float, i % 2 == 0 ? words[i / 2] << 16 : words[i / 2] & 0xffff0000);
    } else {
      constexpr int per_word = 4 / sizeof(T);
      return float(
          __builtin_bit_cast(T, uint_byte_t<sizeof(T)>(words[i / per_word] >> i % per_word * (32 / per_word))));
    }
  }

  /// `function` of each place in the `vectors`, rounded to the nearest.
  template <class Function, class... Vectors>
  TILEWORK_DEVICE static Packed of(Function const& function, Vectors const&... vectors) {
    auto const at = [&](int i) { return float(function(vectors[i]...)); };
    Packed result;
    TILEWORK_UNROLL
    for (int i = 0; i < bytes / 4; ++i) {
      if constexpr (sizeof(T) == 4) {
        result.words[i] = __builtin_bit_cast(std::uint32_t, at(i));
      } else if constexpr (sizeof(T) == 2) {
        auto const pair = round_pair<T>(at(2 * i), at(2 * i + 1));
        move_word<std::uint32_t>(&result.words[i], &pair);
      } else {
        constexpr auto kind = std::is_same_v<T, float_e4m3_t> ? __NV_E4M3 : __NV_E5M2;
        auto const pair = [&](int j) { return __nv_cvt_float2_to_fp8x2({at(j), at(j + 1)}, __NV_SATFINITE, kind); };
        result.words[i] = pair(4 * i) | std::uint32_t(pair(4 * i + 2)) << 16;
      }
    }
    return result;
  }
};

/// A row in global memory. Unless `Aligned`, its vectors may straddle boundaries.
template <class T, int Width, bool Aligned>
struct GlobalSource {
  using Vector = Packed<T, Width>;
  using Fetched = std::conditional_t<Aligned, Vector, Straddle<Vector::bytes>>;
  T const* data;
  int offset;  ///< of each vector from a boundary, in bytes

  TILEWORK_DEVICE static GlobalSource of(T const* data, VectorRun<Width> const& run) {
    return {data, Aligned ? 0 : int((bytes_past_boundary<Vector::bytes>(data) + run.head * sizeof(T)) % Vector::bytes)};
  }

  TILEWORK_DEVICE void fetch(Fetched& to, unsigned column) const {
    if constexpr (Aligned) {
      to.load(at_column(data, column));
    } else {
      to.load(at_column(data, column), offset);
    }
  }
  TILEWORK_DEVICE Vector vector(Fetched const& fetched, int /*slot*/) const {
    if constexpr (Aligned) {
      return fetched;
    } else {
      Vector result;
      auto const shifted = fetched.shifted(offset);
      result.load(&shifted);
      return result;
    }
  }
  TILEWORK_DEVICE float end(int /*which*/, int column) const { return float(data[column]); }
  TILEWORK_DEVICE GlobalSource const& overflow() const { return *this; }
};

/// A thread's vectors in its own slots of shared memory, which need no barrier. Those for which there is no slot are
/// read again from global memory.
template <class T, int Width, bool Aligned>
struct HeldSource {
  struct Fetched {};  // shared memory is too near to be worth the registers
  uint128_t* slots;
  GlobalSource<T, Width, Aligned> origin;
  T ends[ends_per_thread];

  TILEWORK_DEVICE uint128_t* address(int slot) const { return slots + slot * int(blockDim.x); }

  TILEWORK_DEVICE void fetch(Fetched& /*to*/, unsigned /*column*/) const {}
  TILEWORK_DEVICE Packed<T, Width> vector(Fetched /*fetched*/, int slot) const {
    Packed<T, Width> result;
    result.load(address(slot));
    return result;
  }
  TILEWORK_DEVICE float end(int which, int /*column*/) const { return float(ends[which]); }
  TILEWORK_DEVICE auto const& overflow() const { return origin; }
};

}  // namespace tilework::detail::rows
