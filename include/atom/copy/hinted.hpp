// Global loads and stores with a cache hint, such as `SM50_LOAD_STREAMING<uint128_t>`. `table.hpp` lists them.
#pragma once

#include "table.hpp"
#include "traits.hpp"

namespace tilework {
namespace detail {

/// `Row` has the direction, the architecture and, on a GPU, the inline PTX.
template <class Row, class Word>
struct HintedCopy {
  static_assert(sizeof(Word) <= 16 && sizeof(Word) == std::alignment_of_v<Word>,
                "a load or store moves a word of 1, 2, 4, 8 or 16 bytes that is aligned to its size");
  using SRegisters = Word[1];
  using DRegisters = Word[1];
  static constexpr int architecture = Row::architecture;
  static constexpr Space source = Row::loads ? Space::global : Space::generic;
  static constexpr Space destination = Row::loads ? Space::generic : Space::global;
  static constexpr char const* advice = vector_advice;

  TILEWORK_HOST_DEVICE static void copy(SRegisters const& from, DRegisters& to) {
#if defined(__CUDA_ARCH__)
    using Bits = uint_byte_t<sizeof(Word)>;
    uint128_t word{};  // a narrower word is in its first bytes
    if constexpr (Row::loads) {
      Row::template issue<sizeof(Word)>(__cvta_generic_to_global(from), word);
      move_word<Bits>(to, &word);
    } else {
      move_word<Bits>(&word, from);
      Row::template issue<sizeof(Word)>(__cvta_generic_to_global(to), word);
    }
#else
    move_word<Word>(to, from);
#endif
  }
};

}  // namespace detail

template <class Row, class Word>
struct Copy_Traits<detail::HintedCopy<Row, Word>> : SingleThreadCopyTraits<int(8 * sizeof(Word))> {};

// clang-format off
#define TILEWORK_DETAIL_LOAD(TEXT, REGISTERS, ADDRESS, ...) \
  asm volatile(TEXT " " REGISTERS ", [" ADDRESS "];" : __VA_ARGS__ : "l"(address) : "memory")
#define TILEWORK_DETAIL_STORE(TEXT, REGISTERS, ADDRESS, ...) \
  asm volatile(TEXT " [" ADDRESS "], " REGISTERS ";" : : __VA_ARGS__, "l"(address) : "memory")

#if defined(__CUDA_ARCH__)
#define TILEWORK_DETAIL_ISSUE(ACCESS, KIND, TEXT)                                                                   \
  template <int Bytes>                                                                                              \
  TILEWORK_DEVICE static void issue(std::size_t address, uint128_t& w) {                                            \
    if constexpr (Bytes == 1) ACCESS(TEXT ".u8", "%0", "%1", KIND(w.x));                                            \
    if constexpr (Bytes == 2) ACCESS(TEXT ".u16", "%0", "%1", KIND(w.x));                                           \
    if constexpr (Bytes == 4) ACCESS(TEXT ".u32", "%0", "%1", KIND(w.x));                                           \
    if constexpr (Bytes == 8) ACCESS(TEXT ".v2.u32", "{%0,%1}", "%2", KIND(w.x), KIND(w.y));                        \
    if constexpr (Bytes == 16) ACCESS(TEXT ".v4.u32", "{%0,%1,%2,%3}", "%4", KIND(w.x), KIND(w.y), KIND(w.z), KIND(w.w)); \
  }
#else
#define TILEWORK_DETAIL_ISSUE(ACCESS, KIND, TEXT)
#endif
// clang-format on

#define TILEWORK_DETAIL_ROW(NAME, ARCHITECTURE, LOADS, ...) \
  namespace detail::row {                                   \
  struct NAME {                                             \
    static constexpr int architecture = ARCHITECTURE;       \
    static constexpr bool loads = LOADS;                    \
    TILEWORK_DETAIL_ISSUE(__VA_ARGS__)                      \
  };                                                        \
  }                                                         \
  template <class Word>                                     \
  using NAME = detail::HintedCopy<detail::row::NAME, Word>;
#define TILEWORK_DETAIL_LOAD_ROW(NAME, ARCHITECTURE, INSTRUCTION, PURPOSE) \
  TILEWORK_DETAIL_ROW(NAME, ARCHITECTURE, true, TILEWORK_DETAIL_LOAD, "=r", INSTRUCTION)
#define TILEWORK_DETAIL_STORE_ROW(NAME, ARCHITECTURE, INSTRUCTION, PURPOSE) \
  TILEWORK_DETAIL_ROW(NAME, ARCHITECTURE, false, TILEWORK_DETAIL_STORE, "r", INSTRUCTION)

/// @name Loads and stores
/// `Word` has 1, 2, 4, 8 or 16 bytes. `tilework atom NAME` prints the instruction and what its hint is for.
/// @{
TILEWORK_DETAIL_LOAD_TABLE(TILEWORK_DETAIL_LOAD_ROW)
TILEWORK_DETAIL_STORE_TABLE(TILEWORK_DETAIL_STORE_ROW)
/// @}

#undef TILEWORK_DETAIL_STORE_ROW
#undef TILEWORK_DETAIL_LOAD_ROW
#undef TILEWORK_DETAIL_ROW
#undef TILEWORK_DETAIL_ISSUE
#undef TILEWORK_DETAIL_STORE
#undef TILEWORK_DETAIL_LOAD

}  // namespace tilework
