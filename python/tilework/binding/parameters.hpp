// The types that a loaded function's parameters may have, and how each is made of a Python value.
#pragma once

#include <limits>
#include <numeric>
#include <optional>
#include <tilework.hpp>

#include "array.hpp"

namespace tilework::detail::python {

/// What Python needs to know of a parameter. `_module.py` has the same letters.
enum class Role : char { read = 'r', written = 'w', number = 'n', stream = 's' };

/// A model has a `role`, and `from(argument)` gives the value.
template <class T>
struct Parameter {
  static_assert(sizeof(T) == 0,
                "load: a parameter must be a GlobalTensor, a pointer to numbers, a number, an enum, a std::optional of "
                "one of these, or a cudaStream_t");
};

template <class T>
concept Element = std::is_arithmetic_v<T> || std::is_same_v<T, half_t> || std::is_same_v<T, bfloat16_t> ||
                  std::is_same_v<T, tfloat32_t> || std::is_same_v<T, float_e4m3_t> || std::is_same_v<T, float_e5m2_t>;

template <Element T>
constexpr DLDataType dlpack_type() {
  DLDataTypeCode const code = std::is_same_v<T, bool>           ? kDLBool
                              : std::is_same_v<T, bfloat16_t>   ? kDLBfloat
                              : std::is_same_v<T, float_e4m3_t> ? kDLFloat8_e4m3fn
                              : std::is_same_v<T, float_e5m2_t> ? kDLFloat8_e5m2
                              : !std::is_integral_v<T>          ? kDLFloat
                              : std::is_signed_v<T>             ? kDLInt
                                                                : kDLUInt;
  return {std::uint8_t(code), sizeof(T) * 8, 1};
}

// Integers, alone or as the leaves of a layout.

template <std::integral T>
constexpr Allowed allowed_by(T /*type*/) {
  using Limits = std::numeric_limits<T>;
  return {false, 1, int64_t(Limits::min()), sizeof(T) >= sizeof(int64_t) ? INT64_MAX : int64_t(Limits::max())};
}
template <int N, class T>
constexpr Allowed allowed_by(MultipleOf<N, T> /*type*/) {
  return {false, N, allowed_by(T{}).least, allowed_by(T{}).most};
}
template <auto V>
constexpr Allowed allowed_by(C<V> /*type*/) {
  return {true, int64_t(V), 0, 0};
}

/// Appends what each leaf of a shape or stride allows.
template <Integral T>
constexpr void list_leaves(T type, Allowed*& next) {
  *next++ = allowed_by(type);
}
template <class... T>
constexpr void list_leaves(tuple<T...> /*type*/, Allowed*& next) {
  (list_leaves(T{}, next), ...);
}

/// A value of the first argument's type, of the next numbers.
template <std::integral T>
T take_leaves(T /*type*/, int64_t const*& next) {
  return T(*next++);
}
template <int N, class T>
MultipleOf<N, T> take_leaves(MultipleOf<N, T> /*type*/, int64_t const*& next) {
  return {T(*next++)};
}
template <auto V>
C<V> take_leaves(C<V> type, int64_t const*& next) {
  ++next;
  return type;
}
template <class... T>
tuple<T...> take_leaves(tuple<T...> /*type*/, int64_t const*& next) {
  return tuple<T...>{take_leaves(T{}, next)...};
}

__attribute__((noinline)) inline int64_t accept(Argument const& argument, Allowed const& allowed) {
  if (!argument.is(kTVMFFIInt) && !argument.is(kTVMFFIBool) && !argument.is(kTVMFFIBigInt))
    throw Misfit("TypeError", argument.subject().add(" takes an integer, but got %s", argument.sort()));
  int64_t const given = argument.value->v_int64;
  if (!argument.is(kTVMFFIBigInt) && allowed.has(given)) return given;
  Sentence out = argument.subject();
  if (allowed.is_static) {
    out.add(" takes only %" PRId64, allowed.value);
  } else {
    allowed.value == 1 ? out.add(" takes an integer") : out.add(" takes a multiple of %" PRId64, allowed.value);
    out.add(" from %" PRId64 " to %" PRId64, allowed.least, allowed.most);
  }
  throw Misfit("ValueError", argument.is(kTVMFFIBigInt) ? out.add(", but got one that passes 63 bits")
                                                        : out.add(", but got %" PRId64, given));
}

template <Integral T>
struct Parameter<T> {
  static constexpr Role role = Role::number;
  static T from(Argument const& argument) {
    int64_t const value = accept(argument, allowed_by(T{}));
    int64_t const* next = &value;
    return take_leaves(T{}, next);
  }
};

template <class T>
  requires std::is_enum_v<T>
struct Parameter<T> {
  static constexpr Role role = Role::number;
  static T from(Argument const& argument) { return T(Parameter<std::underlying_type_t<T>>::from(argument)); }
};

template <class T>
  requires(Element<T> && !Integral<T>)
struct Parameter<T> {
  static constexpr Role role = Role::number;
  static T from(Argument const& argument) {
    if (argument.is(kTVMFFIFloat)) return T(argument.value->v_float64);
    if (argument.is(kTVMFFIInt)) return T(double(argument.value->v_int64));
    throw Misfit("TypeError", argument.subject().add(" takes a float, but got %s", argument.sort()));
  }
};

// Arrays.

template <class T>
constexpr ArrayType array_of() {
  ArrayType type;
  type.element = dlpack_type<std::remove_const_t<T>>();
  type.is_written = !std::is_const_v<T>;
  type.alignment = alignof(T);
  return type;
}

/// A type that proves its rows to be whole vectors apart also asks for the first row to start at one. The factor that
/// counts is that of the other strides, or in a layout of one leaf that of its extent.
template <class T, class S, class D>
constexpr ArrayType array_of() {
  ArrayType type = array_of<T>();
  Allowed* next = type.strides;
  list_leaves(D{}, next);
  list_leaves(S{}, next = type.extents);
  type.rank = int(next - type.extents);
  bool has_rows = false;
  bool is_wide = false;
  int64_t factor = type.rank == 1 ? type.extents[0].value : 0;
  for (int mode = 0; mode < type.rank; ++mode) {
    Allowed const& stride = type.strides[mode];
    bool const is_adjacent = stride.is_static && stride.value == 1;
    has_rows |= is_adjacent;
    is_wide |= stride.most > INT32_MAX || type.extents[mode].most > INT32_MAX;
    if (!is_adjacent) factor = std::gcd(factor, stride.value);
  }
  if (has_rows && factor > 0) type.alignment = int(std::gcd(factor * int64_t(sizeof(T)), 16));
  if (!is_wide && !(is_static_v<S> && is_static_v<D>)) type.most_offset = INT32_MAX;
  return type;
}

template <class T>
  requires Element<std::remove_const_t<T>>
struct Parameter<T*> {
  static constexpr Role role = std::is_const_v<T> ? Role::read : Role::written;
  static T* from(Argument const& argument) {
    static constexpr ArrayType type = array_of<T>();
    return static_cast<T*>(accept(argument, type, nullptr));
  }
};

template <class Iterator, class S, class D>
  requires Element<typename ViewEngine<Iterator>::value_type> &&
           (std::is_pointer_v<Iterator> ||
            std::is_same_v<Iterator, gmem_ptr<typename ViewEngine<Iterator>::element_type*>>)
struct Parameter<Tensor<ViewEngine<Iterator>, Layout<S, D>>> {
  using T = typename ViewEngine<Iterator>::element_type;
  static constexpr Role role = Parameter<T*>::role;
  static Tensor<ViewEngine<Iterator>, Layout<S, D>> from(Argument const& argument) {
    static constexpr ArrayType type = array_of<T, S, D>();
    int64_t leaves[2 * most_modes];
    auto* const first = static_cast<T*>(accept(argument, type, leaves));
    int64_t const* next = leaves;
    S const shape = take_leaves(S{}, next);
    D const stride = take_leaves(D{}, next);
    return {{Iterator{first}}, {shape, stride}};
  }
};

template <class T>
struct Parameter<std::optional<T>> {
  static constexpr Role role = Parameter<T>::role;
  static std::optional<T> from(Argument const& argument) {
    if (argument.is(kTVMFFINone)) return std::nullopt;
    return Parameter<T>::from(argument);
  }
};

/// Python passes nothing for it.
template <>
struct Parameter<cudaStream_t> {
  static constexpr Role role = Role::stream;
  static cudaStream_t from(Argument const& /*argument*/) { return default_stream; }
};

}  // namespace tilework::detail::python
