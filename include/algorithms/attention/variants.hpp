// A variant of attention changes its scores, hides keys, or both. It is a struct with any of these members:
//
//   float score(float score, AttentionPlace) const;  // replaces the scaled score
//   float slope(float score, AttentionPlace) const;  // the derivative of that, for the backward pass
//   bool sees(AttentionPlace) const;                 // a mask, on top of the window
//   bool hides(AttentionTile) const;                 // true only if `sees` is false everywhere in the tile
#pragma once

#include <cmath>

#include "../../atom/fast_math.hpp"
#include "../../atom/widen.hpp"
#include "../../layout/constants.hpp"
#include "arguments.hpp"

namespace tilework {

/// One score's place. Positions count from the start of their sequence, and all of them exist.
struct AttentionPlace {
  int batch, head, query, key;
  int distance;  ///< how far the key lies after the query's own, as `AttentionWindow` has it
};

/// A rectangle of places that all exist, with its last row and column.
struct AttentionTile {
  int batch, head, first_query, last_query, first_key, last_key;
};

namespace detail::attention {

/// A place as the kernels give it. Its key is a constant `step` after one that many of a thread's places share.
struct SteppedPlace : AttentionPlace {
  int step = 0;
};

}  // namespace detail::attention

/// No change.
struct PlainAttention {};

/// Keeps scores within ±`cap`, as cap × tanh(score / cap).
struct SoftCap {
  float cap;

  TILEWORK_DEVICE float score(float score, AttentionPlace /*at*/) const { return cap * tanh_of(score); }
  TILEWORK_DEVICE float slope(float score, AttentionPlace /*at*/) const { return 1 - tanh_of(score) * tanh_of(score); }

 private:
  /// The error of `fast_tanh`, times a usual cap of 50, would change a weight by 2%.
  TILEWORK_DEVICE float tanh_of(float score) const {
    return 1 - 2 * fast_reciprocal(1 + fast_exp2(score * (2.88539008F * fast_reciprocal(cap))));
  }
};

/// ALiBi: takes each head's rate times the distance from a score.
struct Alibi {
  float const* rates;  ///< one for each head, in device memory

  TILEWORK_DEVICE float score(float score, AttentionPlace at) const {
    return score - rates[at.head] * fabsf(float(at.distance));
  }
  TILEWORK_DEVICE static float slope(float /*score*/, AttentionPlace /*at*/) { return 1; }
};

/// An array of (batch, head, query, key) in device memory, whose strides may be 0. A `bool` or a byte says whether the
/// query sees the key, and any other number is added to the score. Adjacent keys are the faster.
template <class T, Integral KeyStride = _1>
struct ScoreMask {
  static_assert(!std::is_integral_v<T> || detail::AnyOf<T, bool, std::uint8_t>,
                "attention: a ScoreMask has bools or bytes that hide keys, or floating-point numbers to add");
  HeadArray<T const> array;  ///< whose positions are the queries
  KeyStride key_stride = {};

  TILEWORK_HOST_DEVICE ScoreMask(HeadArray<T const> const& rows) : array(rows) {
    static_assert(StaticIntegral<KeyStride>, "attention: a ScoreMask<T, int64_t> needs its key stride after its array");
  }
  TILEWORK_HOST_DEVICE ScoreMask(HeadArray<T const> const& rows, int64_t stride) : array(rows) {
    static_assert(!StaticIntegral<KeyStride>,
                  "attention: a mask that is given a key stride is a ScoreMask<T, int64_t>");
    if constexpr (!StaticIntegral<KeyStride>) key_stride = KeyStride(stride);
  }

  template <std::derived_from<AttentionPlace> Place>
    requires(!detail::AnyOf<T, bool, std::uint8_t>)
  TILEWORK_DEVICE float score(float score, Place const& at) const {
    return score + float(element(at));
  }
  TILEWORK_DEVICE static float slope(float /*score*/, AttentionPlace /*at*/) { return 1; }
  template <std::derived_from<AttentionPlace> Place>
    requires detail::AnyOf<T, bool, std::uint8_t>
  TILEWORK_DEVICE bool sees(Place const& at) const {
    return element(at) != 0;
  }

 private:
  /// The step becomes the load's own offset, so that a row's loads share one address.
  template <class Place>
  TILEWORK_DEVICE T element(Place const& place) const {
    detail::attention::SteppedPlace const at{place};
    return (array.at(at.batch, at.head, at.query) + (at.key - at.step) * key_stride)[at.step * key_stride];
  }
};

namespace detail::attention {

template <class V>
concept ChangesScores = requires(V const variant) { variant.score(0.F, AttentionPlace{}); };
template <class V>
concept HasSlope = requires(V const variant) { variant.slope(0.F, AttentionPlace{}); };
template <class V>
concept MasksScores = requires(V const variant) { variant.sees(AttentionPlace{}); };
template <class V>
concept HidesTiles = requires(V const variant) { variant.hides(AttentionTile{}); };

/// Whether each of a variant's loads takes two registers for its address.
template <class V>
constexpr bool has_scattered_loads = false;
template <class T, RuntimeIntegral KeyStride>
constexpr bool has_scattered_loads<ScoreMask<T, KeyStride>> = true;

/// A member of one of these names that cannot be called as documented must not be passed over in silence.
template <class V>
constexpr void require_variant() {
  static_assert(
      ChangesScores<V> || !requires { &V::score; },
      "attention: a variant's score must be float score(float, AttentionPlace) const");
  static_assert(
      MasksScores<V> || !(
                            requires { &V::sees; } || requires(V variant) { variant.mask(AttentionPlace{}); }),
      "attention: a variant's mask must be bool sees(AttentionPlace) const");
  static_assert(
      HidesTiles<V> || !requires { &V::hides; }, "attention: a variant skips tiles by bool hides(AttentionTile) const");
  static_assert(MasksScores<V> || !HidesTiles<V>, "attention: a variant that has hides needs sees too");
  static_assert(ChangesScores<V> || MasksScores<V> || std::is_same_v<V, PlainAttention>,
                "attention: a variant needs float score(float, AttentionPlace) const or bool sees(AttentionPlace) "
                "const");
}

}  // namespace detail::attention
}  // namespace tilework
