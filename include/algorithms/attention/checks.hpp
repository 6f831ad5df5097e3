// Refuses bad arguments by name, before anything is launched.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>
#include <string>

#include "../../atom/machine.hpp"
#include "../runtime/footprint.hpp"
#include "sequence.hpp"
#include "variants.hpp"

namespace tilework::detail::attention {

[[noreturn]] inline void refuse_attention(std::string const& cause) {
  throw std::invalid_argument("attention: " + cause);
}

/// An array of a call, without its element type.
class ArrayUse {
 public:
  /// An array of one feature is read by elements, and any other in vectors of 16 bytes.
  template <class T>
  ArrayUse(char const* name, HeadArray<T> const& array, int batches, int heads, int positions, int features)
      : name_(name),
        data_(array.data),
        modes_{{{"position", positions, array.position_stride},
                {"head", heads, array.head_stride},
                {"batch", batches, array.batch_stride}}},
        row_bytes_(features * int(sizeof(T))),
        element_bytes_(sizeof(T)),
        written_(!std::is_const_v<T>) {}

  bool written() const { return written_; }

  void require_valid() const {
    if (empty()) return;
    int const alignment = std::min(row_bytes_, 16);
    if (data_ == nullptr) refuse("is a null pointer");
    if (!is_aligned(data_, alignment))
      refuse("does not start at a multiple of " + std::to_string(alignment) + " bytes");
    for (auto const& [mode, extent, stride] : modes_) {
      if (extent > 1 && (stride < 0 || stride >= int64_t(1) << 32 || stride * element_bytes_ % alignment != 0)) {
        refuse(std::string("has the ") + mode + "_stride " + std::to_string(stride) + ", but needs a multiple of " +
               std::to_string(alignment / element_bytes_) + " from 0 up to 2^32");
      }
    }
    int64_t reach = row_bytes_;
    Mode inner{nullptr, 0, 0};
    for (Mode const& mode : by_stride()) {
      if (!written_ || mode.extent == 1) continue;
      if (mode.stride * element_bytes_ < reach) {
        refuse("is written, but with " + mode.text() + " its rows overlap; " +
               (inner.name == nullptr ? "a row takes "
                                      : std::to_string(inner.extent) + " steps of " + inner.text() + " take ") +
               std::to_string(reach / element_bytes_) + " elements");
      }
      reach += std::min((mode.extent - 1) * mode.stride, int64_t(1) << 58) * element_bytes_;
      inner = mode;
    }
  }

  /// Of the two modes with the least strides, and the first index of the third.
  void require_apart_from(ArrayUse const& other) const {
    if (!empty() && !other.empty() && OverlapSearch().finds(footprint(), other.footprint()))
      refuse(std::string("shares elements with ") + other.name_ + "; give each its own memory");
  }

 private:
  struct Mode {
    char const* name;
    int64_t extent, stride;

    std::string text() const { return std::string("the ") + name + "_stride " + std::to_string(stride); }
  };

  bool empty() const { return modes_[0].extent == 0 || modes_[1].extent == 0 || modes_[2].extent == 0; }
  [[noreturn]] void refuse(std::string const& cause) const { refuse_attention(std::string(name_) + " " + cause); }

  /// Those that lead nowhere else come last.
  std::array<Mode, 3> by_stride() const {
    std::array<Mode, 3> modes = modes_;
    std::ranges::sort(modes, {}, [](Mode const& mode) { return mode.extent > 1 ? mode.stride : INT64_MAX; });
    return modes;
  }
  Footprint footprint() const {
    auto const [inner, middle, outer] = by_stride();
    // The search takes rows that do not overlap, and counts in 64 bits.
    auto const extent = [&](Mode const& mode) {
      return mode.extent == 1 || mode.stride * element_bytes_ < row_bytes_ ? 1
                                                                           : std::min<int64_t>(mode.extent, 1 << 24);
    };
    auto const bytes = [&](Mode const& mode) { return extent(mode) == 1 ? row_bytes_ : mode.stride * element_bytes_; };
    return {int64_t(reinterpret_cast<std::uintptr_t>(data_)),
            row_bytes_,
            extent(inner),
            bytes(inner),
            extent(middle),
            bytes(middle)};
  }

  char const* name_;
  void const* data_;
  std::array<Mode, 3> modes_;
  int row_bytes_, element_bytes_;
  bool written_;
};

inline void require_valid(std::initializer_list<ArrayUse> arrays) {
  for (ArrayUse const& array : arrays) array.require_valid();
  for (ArrayUse const& array : arrays) {
    for (ArrayUse const& other : arrays) {
      if (array.written() && &other != &array && (!other.written() || &other < &array)) array.require_apart_from(other);
    }
  }
}

inline void require_between(char const* name, int64_t value, int64_t least, int64_t most) {
  if (value < least || value > most) {
    refuse_attention(std::string("`") + name + "` is " + std::to_string(value) + ", but must be from " +
                     std::to_string(least) + " to " + std::to_string(most));
  }
}

/// A position plus a length must fit an `int`.
constexpr int longest_sequence = (1 << 30) - 1024;

template <int Features, class Element>
AttentionSizes checked_sizes(AttentionArguments<Element> const& a) {
  static_assert(Features == 64 || Features == 128 || Features == 256, "attention: a head has 64, 128 or 256 features");
  static_assert(std::is_same_v<Element, half_t> || std::is_same_v<Element, bfloat16_t>,
                "attention: the arrays must be half_t or bfloat16_t");
  require_between("batches", a.batches, 0, 1 << 24);
  require_between("heads", a.heads, 0, 1 << 24);
  require_between("key_heads", a.key_heads, 0, 1 << 24);
  require_between("queries", a.queries, 0, longest_sequence);
  require_between("keys", a.keys, 0, longest_sequence);
  require_between("window.before", a.window.before, 0, AttentionWindow::unlimited);
  require_between("window.after", a.window.after, 0, AttentionWindow::unlimited);
  int const key_heads = a.key_heads == 0 ? a.heads : a.key_heads;
  if (key_heads > 0 && (a.heads < key_heads || a.heads % key_heads != 0))
    refuse_attention(std::to_string(a.heads) + " heads are no multiple of the " + std::to_string(key_heads) +
                     " key_heads");
  if (!(a.scale >= 0 && a.scale < 1e30F))
    refuse_attention("the scale is " + std::to_string(a.scale) +
                     ", but must be positive and finite, or 0 for the usual one");
  if ((a.query_starts == nullptr) != (a.key_starts == nullptr))
    refuse_attention("packed sequences need both query_starts and key_starts, which may be the same array");
  AttentionSizes const sizes{a.batches, a.heads,        key_heads,
                             a.queries, a.keys,         Divisor(a.heads / max(key_heads, 1)),
                             a.window,  a.query_starts, a.key_starts};
  // Tiles and tickets are counted in an `int`, and the smallest tile has 4 rows.
  if ((double(sizes.outer()) * max(a.queries, a.keys) / 4 + a.batches) * a.heads > 2e9)
    refuse_attention("batches × heads × positions must be less than 8 × 10^9");
  return sizes;
}

/// Tests the library's own variants, if the call has any score.
template <class Variant>
void require_usable([[maybe_unused]] Variant const& variant, AttentionSizes const& sizes) {
  if (sizes.batches == 0 || sizes.heads == 0 || sizes.queries == 0 || sizes.keys == 0) return;
  if constexpr (std::derived_from<Variant, SoftCap>) {
    if (float const cap = static_cast<SoftCap const&>(variant).cap; !(cap > 0 && std::isfinite(cap)))
      refuse_attention("the cap is " + std::to_string(cap) + ", but must be positive and finite");
  }
  if constexpr (std::derived_from<Variant, Alibi>) {
    if (static_cast<Alibi const&>(variant).rates == nullptr) refuse_attention("the rates of Alibi are a null pointer");
  }
  auto const array_of = []<class T, class KeyStride>(ScoreMask<T, KeyStride> const& mask) { return mask.array; };
  if constexpr (std::invocable<decltype(array_of), Variant>) {
    if (array_of(variant).data == nullptr) refuse_attention("the array of the ScoreMask is a null pointer");
  }
}

template <int Features, class Element>
float scale_of(AttentionArguments<Element> const& a) {
  return a.scale > 0 ? a.scale : 1 / std::sqrt(float(Features));
}

/// The arrays of a call that go with its queries, and with its keys.
template <int Features>
struct ArrayUses {
  AttentionSizes const& sizes;

  template <class T>
  ArrayUse of_queries(char const* name, HeadArray<T> const& array) const {
    return {name, array, sizes.outer(), sizes.heads, sizes.queries, Features};
  }
  template <class T>
  ArrayUse of_keys(char const* name, HeadArray<T> const& array) const {
    return {name, array, sizes.outer(), sizes.key_heads, sizes.keys, Features};
  }
  /// One number for each query, which the caller may leave out unless it is `needed`.
  template <class T>
  ArrayUse of_rows(char const* name, HeadArray<T> const& array, bool needed = false) const {
    return {name, array, needed || array.data != nullptr ? sizes.outer() : 0, sizes.heads, sizes.queries, 1};
  }
};

}  // namespace tilework::detail::attention
