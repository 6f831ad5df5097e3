// Widens packed integers and fp8 to 16-bit floats, two values at a time. Every result is exact.
//
// An integer needs no cvt. Its bits are put into the mantissa of a float whose last place is 1, such as the half 1024,
// and that float is subtracted again. Flipping the sign bit first turns a signed integer into an unsigned one.
#pragma once

#include "machine.hpp"
#include "numbers.hpp"

namespace tilework::detail {

/// `prmt.b32`: digit `i` of the hexadecimal `selector` names the byte of `high:low` that becomes byte `i`.
TILEWORK_HOST_DEVICE std::uint32_t permute_bytes(std::uint32_t low, std::uint32_t high, int selector) {
#if defined(__CUDA_ARCH__)
  return __byte_perm(low, high, selector);
#else
  std::uint64_t const bytes = std::uint64_t(high) << 32 | low;
  std::uint32_t result = 0;
  for (int i = 0; i < 4; ++i) result |= std::uint32_t(bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return result;
#endif
}

/// `(word & mask) ^ flips` in one instruction. With two constants, the compiler would take two.
TILEWORK_HOST_DEVICE std::uint32_t mask_and_flip(std::uint32_t word, std::uint32_t mask, std::uint32_t flips) {
#if defined(__CUDA_ARCH__)
  asm("lop3.b32 %0, %0, %1, %2, 0x6a;" : "+r"(word) : "r"(mask), "r"(flips));
  return word;
#else
  return (word & mask) ^ flips;
#endif
}

/// `fma.rn.f16x2` or `fma.rn.bf16x2`: `a * b + c` on each half of the words.
template <class T>
TILEWORK_HOST_DEVICE std::uint32_t fma_pair(std::uint32_t a, std::uint32_t b, std::uint32_t c) {
#if defined(__CUDA_ARCH__)
  if constexpr (std::is_same_v<T, half_t>) {
    asm("fma.rn.f16x2 %0, %0, %1, %2;" : "+r"(a) : "r"(b), "r"(c));
  } else {
    asm("fma.rn.bf16x2 %0, %0, %1, %2;" : "+r"(a) : "r"(b), "r"(c));
  }
#else
  T x[3][2];
  std::uint32_t const words[] = {a, b, c};
  __builtin_memcpy(static_cast<void*>(x), words, sizeof(words));
  for (int i = 0; i < 2; ++i) x[0][i] = T(double(float(x[0][i])) * float(x[1][i]) + float(x[2][i]));
  __builtin_memcpy(&a, x[0], sizeof(a));
#endif
  return a;
}

/// A word with the same 16 bits in both halves. The number 1 is 0x3c00 as a half and 0x3f80 as a bfloat16, and 0x8000
/// is the sign of both.
TILEWORK_HOST_DEVICE constexpr std::uint32_t in_both_halves(std::uint32_t bits) { return bits << 16 | bits; }

/// One half of a word in both halves. On a GPU the instruction that uses it does this for nothing.
TILEWORK_HOST_DEVICE std::uint32_t half_twice(std::uint32_t word, int half) {
#if defined(__CUDA_ARCH__)
  if (half == 0) asm("{ .reg .b16 low, high; mov.b32 {low, high}, %0; mov.b32 %0, {low, low}; }" : "+r"(word));
  if (half != 0) asm("{ .reg .b16 low, high; mov.b32 {low, high}, %0; mov.b32 %0, {high, high}; }" : "+r"(word));
  return word;
#else
  return in_both_halves(word >> 16 * half & 0xffff);
#endif
}

// In the functions below, `first` and `second` are the places of two elements in `words`. They are constants once the
// caller's loop is unrolled, so no branch remains, and pairs from one word share their common steps.

/// A pair takes a mask and a subtraction if its elements lie four apart in a word. Most others also take a permutation.
template <bool Signed>
TILEWORK_HOST_DEVICE std::uint32_t nibbles_to_halves(std::uint32_t const* words, int first, int second) {
  std::uint32_t const word = words[first / 8];
  int const byte = first % 8 / 2;
  // An odd element stays in the upper four bits of its byte. Under the exponent of 64, those count in ones.
  std::uint32_t const mask = (first % 2 == 0 ? 0xf : 0xf0) | (second % 2 == 0 ? 0xf : 0xf0) << 16;
  std::uint32_t const exponents = (first % 2 == 0 ? 0x6400 : 0x5400) | (second % 2 == 0 ? 0x6400 : 0x5400) << 16;
  std::uint32_t const bias = exponents | (Signed ? mask & 0x88888888 : 0);
  std::uint32_t biased = 0;
  if (second == first + 4 && byte < 2) {
    biased = mask_and_flip(word >> 8 * byte, mask, bias);
  } else if (second == first + 1 && first % 2 == 0 && byte < 3) {
    // Three pairs of neighbours share two masks. The fourth byte makes room for the exponents.
    std::uint32_t const even = mask_and_flip(word, 0x000f0f0f, Signed ? 0x64080808 : 0x64000000);
    std::uint32_t const odd = mask_and_flip(word, 0x00f0f0f0, Signed ? 0x54808080 : 0x54000000);
    biased = permute_bytes(even, odd, 0x7430 + 0x0101 * byte);
  } else {
    biased = mask_and_flip(permute_bytes(word, words[second / 8], byte | (4 + second % 8 / 2) << 8), mask, bias);
  }
  return fma_pair<half_t>(biased, in_both_halves(0x3c00), bias | 0x80008000);
}

/// The mantissa has only 7 bits, so every element is moved to the lowest four, under the exponent of 128.
template <bool Signed>
TILEWORK_HOST_DEVICE std::uint32_t nibbles_to_bfloats(std::uint32_t const* words, int first, int second) {
  std::uint32_t const placed =
      second == first + 4 && first % 8 < 4
          ? words[first / 8] >> first % 8 * 4
          : permute_bytes(words[first / 8] >> first % 2 * 4, words[second / 8] >> second % 2 * 4,
                          first % 8 / 2 | (4 + second % 8 / 2) << 8);
  std::uint32_t const bias = in_both_halves(Signed ? 0x4308 : 0x4300);
  return fma_pair<bfloat16_t>(mask_and_flip(placed, 0x000f000f, bias), in_both_halves(0x3f80), bias | 0x80008000);
}

/// Two bytes as the lower bytes of a word's halves. The upper bytes hold anything.
TILEWORK_HOST_DEVICE std::uint32_t spread_bytes(std::uint32_t const* words, int first, int second) {
  return permute_bytes(words[first / 4], words[second / 4], first % 4 | (4 + second % 4) << 8);
}

template <bool Signed>
TILEWORK_HOST_DEVICE std::uint32_t bytes_to_halves(std::uint32_t const* words, int first, int second) {
  std::uint32_t const bias = in_both_halves(Signed ? 0x6480 : 0x6400);
  std::uint32_t const biased =
      first / 4 == second / 4
          ? permute_bytes(words[first / 4] ^ (Signed ? 0x80808080 : 0), 0x64, 0x4040 | first % 4 | second % 4 << 8)
          : mask_and_flip(spread_bytes(words, first, second), 0x00ff00ff, bias);
  return fma_pair<half_t>(biased, in_both_halves(0x3c00), bias | 0x80008000);
}

/// Seven bits go into the mantissa of 128. The sign bit decides whether 128 or 256 is subtracted.
template <bool Signed>
TILEWORK_HOST_DEVICE std::uint32_t bytes_to_bfloats(std::uint32_t const* words, int first, int second) {
  std::uint32_t const bytes = spread_bytes(words, first, second);
  std::uint32_t const one = in_both_halves(0x3f80);
  std::uint32_t const result =
      fma_pair<bfloat16_t>(mask_and_flip(bytes, 0x007f007f, in_both_halves(0x4300)), one,
                           mask_and_flip(bytes, 0x00800080, in_both_halves(Signed ? 0xc300 : 0xc380)));
  return Signed ? result : fma_pair<bfloat16_t>(result, one, in_both_halves(0x4300));
}

template <class From>
TILEWORK_HOST_DEVICE std::uint32_t fp8_to_halves(std::uint32_t const* words, int first, int second) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 890
  if constexpr (std::is_same_v<From, float_e4m3_t>) {
    auto const bytes =
        std::uint16_t(second == first + 1 && first % 2 == 0
                          ? words[first / 4] >> first % 4 * 8
                          : permute_bytes(words[first / 4], words[second / 4], first % 4 | (4 + second % 4) << 4));
    std::uint32_t pair = 0;
    asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(pair) : "h"(bytes));
    return pair;
  }
#endif
  // An e5m2 is the upper byte of a half.
  std::uint32_t const upper = first / 4 == second / 4
                                  ? permute_bytes(words[first / 4], 0, 0x0404 | first % 4 << 4 | second % 4 << 12)
                                  : spread_bytes(words, first, second) << 8 & 0xff00ff00;
  if constexpr (std::is_same_v<From, float_e5m2_t>) {
    return upper;
  } else {
    // An e4m3's exponent is a bit shorter, and its bias is less by 8. Only its NaN carries into the exponent's top bit.
    std::uint32_t const magnitude = upper >> 1 & 0x3f803f80;
    std::uint32_t const nan = (magnitude + 0x00800080) & 0x40004000;
    return fma_pair<half_t>((upper & 0x80008000) | magnitude | nan, in_both_halves(0x5c00), 0x80008000);
  }
}

template <class T, class... Choices>
concept AnyOf = (std::is_same_v<T, Choices> || ...);

/// Whether `widen_pair` serves. Before sm_70 arithmetic on halves may be slow, and before sm_80 there is none on
/// bfloat16.
template <class To, class From>
concept WidensInPairs = (std::is_same_v<To, half_t> && target_architecture >= 70 &&
                         AnyOf<From, int4_t, uint4_t, std::int8_t, std::uint8_t, float_e4m3_t, float_e5m2_t>) ||
                        (std::is_same_v<To, bfloat16_t> && target_architecture >= 80 &&
                         AnyOf<From, int4_t, uint4_t, std::int8_t, std::uint8_t>);

/// The elements `first` and `second` of the `From`s in `words`, as the lower and the upper half of a word of `To`s.
template <class To, class From>
  requires WidensInPairs<To, From>
TILEWORK_HOST_DEVICE std::uint32_t widen_pair(std::uint32_t const* words, int first, int second) {
  constexpr bool is_signed = AnyOf<From, int4_t, std::int8_t>;
  if constexpr (AnyOf<From, float_e4m3_t, float_e5m2_t>) {
    return fp8_to_halves<From>(words, first, second);
  } else if constexpr (std::is_same_v<To, half_t> && Subbyte<From>) {
    return nibbles_to_halves<is_signed>(words, first, second);
  } else if constexpr (std::is_same_v<To, half_t>) {
    return bytes_to_halves<is_signed>(words, first, second);
  } else if constexpr (Subbyte<From>) {
    return nibbles_to_bfloats<is_signed>(words, first, second);
  } else {
    return bytes_to_bfloats<is_signed>(words, first, second);
  }
}

}  // namespace tilework::detail
