// Between typed values and the engine: a type becomes a node, and its run-time leaves move through a flat array.
#pragma once

#include "../kinds.hpp"
#include "tree.hpp"

namespace tilework::detail {

/// `lower` builds the node of a type, with one tape input for each run-time leaf.
/// `store` and `load` move those leaves, in the same order, and are needed only for types that have some.
template <class T>
struct Codec {
  static_assert(std::is_integral_v<T>, "layouts and coordinates are made of integers, tuples and _");
  static constexpr int leaves = 1;
  static TILEWORK_CONSTEXPR engine::Node lower(engine::Workspace& w) { return lower_multiple(w, 1); }
  static TILEWORK_CONSTEXPR engine::Node lower_multiple(engine::Workspace& w, int factor) {
    bool const is_unsigned = std::is_unsigned_v<T> && sizeof(T) == sizeof(int);
    Opcode const opcode = is_unsigned ? Opcode::unsigned_input : Opcode::input;
    return engine::number(w.tape.record({opcode, is_unsigned || sizeof(T) > sizeof(int), factor, 0, 0}));
  }
  TILEWORK_HOST_DEVICE static constexpr void store(int64_t*& to, T value) {
    bool const too_large = checked && std::is_unsigned_v<T> && int64_t(value) < 0;
    *to++ = too_large ? overflowed : int64_t(value);
  }
  TILEWORK_HOST_DEVICE static constexpr T load(int64_t const*& from) { return T(*from++); }
};

template <class T>
TILEWORK_HOST_DEVICE constexpr void store([[maybe_unused]] int64_t*& to, [[maybe_unused]] T const& value) {
  if constexpr (!__is_empty(T)) Codec<T>::store(to, value);
}

template <class T>
TILEWORK_HOST_DEVICE constexpr T load([[maybe_unused]] int64_t const*& from) {
  if constexpr (__is_empty(T)) {
    return {};
  } else {
    return Codec<T>::load(from);
  }
}

template <int N, class T>
struct Codec<MultipleOf<N, T>> : Codec<T> {
  static TILEWORK_CONSTEXPR engine::Node lower(engine::Workspace& w) { return Codec<T>::lower_multiple(w, N); }
  TILEWORK_HOST_DEVICE static constexpr MultipleOf<N, T> load(int64_t const*& from) { return {T(*from++)}; }
};

template <auto V>
struct Codec<C<V>> {
  static constexpr int leaves = 0;
  static TILEWORK_CONSTEXPR engine::Node lower(engine::Workspace&) { return engine::number(int64_t(V)); }
};

template <>
struct Codec<Underscore> {
  static constexpr int leaves = 0;
  static TILEWORK_CONSTEXPR engine::Node lower(engine::Workspace&) { return engine::keep(); }
};

/// Text that an operation may show in a refusal: `Source::text`.
template <class Source>
struct Word {};

template <class Source>
struct Codec<Word<Source>> {
  static constexpr int leaves = 0;
  static TILEWORK_CONSTEXPR engine::Node lower(engine::Workspace&) { return engine::word(Source::text); }
};

template <int Bits, int Base, int Shift>
struct Codec<Swizzle<Bits, Base, Shift>> {
  static constexpr int leaves = 0;
  static TILEWORK_CONSTEXPR engine::Node lower(engine::Workspace& w) {
    return engine::branch(w, engine::Kind::swizzle, engine::number(Bits), engine::number(Base), engine::number(Shift));
  }
};

/// The codec of a type that derives from `Parts<T...>`.
template <class Whole, engine::Kind K, class... T>
struct PartsCodec {
  static constexpr int leaves = (0 + ... + Codec<T>::leaves);
  static TILEWORK_CONSTEXPR engine::Node lower(engine::Workspace& w) {
    engine::List parts(w);
    (parts.push(Codec<T>::lower(w)), ...);
    return parts.as(K);
  }
  template <int... I>
  TILEWORK_HOST_DEVICE static constexpr void store(int64_t*& to, Slots<Indices<I...>, T...> const& parts) {
    (detail::store(to, slot<I>(parts)), ...);
  }
  TILEWORK_HOST_DEVICE static constexpr Whole load(int64_t const*& from) { return Whole{detail::load<T>(from)...}; }
};

template <class... T>
struct Codec<tuple<T...>> : PartsCodec<tuple<T...>, engine::Kind::tuple, T...> {};

template <class Outer, class Offset, class Inner>
struct Codec<ComposedLayout<Outer, Offset, Inner>>
    : PartsCodec<ComposedLayout<Outer, Offset, Inner>, engine::Kind::composed, Outer, Offset, Inner> {};

/// A quick test of a layout's type, so that only a mistake costs a plan.
template <class S, class D>
constexpr bool well_formed = RuntimeIntegral<S> && !TupleLike<D>;
template <auto V, class D>
constexpr bool well_formed<C<V>, D> = V >= 0 && !TupleLike<D>;
template <class... S, class... D>
  requires(sizeof...(S) == sizeof...(D))
constexpr bool well_formed<tuple<S...>, tuple<D...>> = (well_formed<S, D> && ...);

template <class S, class D>
struct Codec<Layout<S, D>> : PartsCodec<Layout<S, D>, engine::Kind::nest, S, D> {
  static TILEWORK_CONSTEXPR engine::Node lower(engine::Workspace& w) {
    engine::Node const shape = Codec<S>::lower(w);
    engine::Node const stride = Codec<D>::lower(w);
    // The type itself has refused a malformed layout. A stand-in keeps each use of it from saying so again.
    return engine::make_layout(w, shape, well_formed<S, D> ? stride : shape);
  }
};

template <class T, int... Path>
struct Codec<ScaledBasis<T, Path...>> : PartsCodec<ScaledBasis<T, Path...>, engine::Kind::number, T> {
  static_assert(sizeof...(Path) <= engine::axis_depth && ((0 <= Path && Path < engine::axis_radix - 1) && ...),
                "a basis stride has at most 10 levels of at most 63 axes");
  static TILEWORK_CONSTEXPR engine::Node lower(engine::Workspace& w) {
    engine::Axis axis = 0;
    [[maybe_unused]] engine::Axis place = 1;
    ((axis += (Path + 1) * place, place *= engine::axis_radix), ...);
    return engine::number(Codec<T>::lower(w).extent, axis);
  }
};

}  // namespace tilework::detail
