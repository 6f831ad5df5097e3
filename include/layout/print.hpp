// Values as text: `print` on the host and in kernels, and `<<` on streams. A static integer has a `_` in front.
#pragma once

#include "computed.hpp"

namespace tilework {
namespace detail {

struct PrintfSink {
  TILEWORK_COLD void operator<<(char const* text) const { printf("%s", text); }
  TILEWORK_COLD void operator<<(long long value) const { printf("%lld", value); }
  TILEWORK_COLD void operator<<(unsigned long long value) const { printf("%llu", value); }
  TILEWORK_COLD void operator<<(double value) const { printf("%f", value); }
  TILEWORK_COLD void operator<<(void const* address) const { printf("%p", address); }
};

/// Writes any of the library's values to a sink with `<<`.
template <class Sink>
struct Formatter {
  Sink& sink;

  template <class... T>
  TILEWORK_COLD void all(T const&... parts) const {
    (write(parts), ...);
  }

#if defined(__CUDACC__) && !defined(__clang__)
#pragma nv_exec_check_disable  // a stream is a sink only on the host
#endif
  template <class T>
  TILEWORK_COLD void put(T value) const {
    sink << value;
  }

  TILEWORK_COLD void write(char const* text) const { put(text); }
  TILEWORK_COLD void write(Underscore) const { put("_"); }
  template <class T>
  TILEWORK_COLD void write(T const& value) const {
    if constexpr (std::is_unsigned_v<T>) {
      put(static_cast<unsigned long long>(value));
    } else if constexpr (std::is_integral_v<T>) {
      put(static_cast<long long>(value));
    } else if constexpr (std::is_floating_point_v<T>) {
      put(static_cast<double>(value));
    } else if constexpr (IteratorLike<T>) {
      all("ptr[", sizeof_bits_v<typename IteratorTraits<T>::element_type>, "b](");
      put(address(value));
      put(")");
    } else if constexpr (requires { value.get(); }) {
      write(value.get());
    } else {
      put(double(float(value)));
    }
  }
  template <auto V>
  TILEWORK_COLD void write(C<V>) const {
    all("_", V);
  }
  template <int Bits, bool Signed>
  TILEWORK_COLD void write(integer_subbyte<Bits, Signed> value) const {
    write(int(value));
  }
  template <class... T>
  TILEWORK_COLD void write(tuple<T...> const& values) const {
    put("(");
    elements(values);
    put(")");
  }
  template <class T, int... Axis>
  TILEWORK_COLD void write(ScaledBasis<T, Axis...> const& basis) const {
    write(basis.value());
    int const axes[] = {0, Axis...};
    for (int i = sizeof...(Axis); i > 0; --i) all("@", axes[i]);
  }
  template <class S, class D>
  TILEWORK_COLD void write(Layout<S, D> const& layout) const {
    all(layout.shape(), ":", layout.stride());
  }
  template <int Bits, int Base, int Shift>
  TILEWORK_COLD void write(Swizzle<Bits, Base, Shift>) const {
    all("Sw<", Bits, ",", Base, ",", Shift, ">");
  }
  template <class... Part>
  TILEWORK_COLD void write(ComposedLayout<Part...> const& layout) const {
    all(layout.layout_a(), " o ", layout.offset(), " o ", layout.layout_b());
  }
  template <Space S, class Iterator>
  TILEWORK_COLD void write(space_ptr<S, Iterator> const& pointer) const {
    all(S == Space::global ? "gmem_" : S == Space::shared ? "smem_" : "", pointer.get());
  }
  template <class Coordinate>
  TILEWORK_COLD void write(coord_iterator<Coordinate> const& iterator) const {
    all("ArithTuple", iterator.coord);
  }
  template <class Iterator, class Function>
  TILEWORK_COLD void write(transform_iterator<Iterator, Function> const& iterator) const {
    all("transform(", iterator.iterator, ")");
  }
  template <class Engine, class L>
  TILEWORK_COLD void write(Tensor<Engine, L> const& tensor) const {
    all(tensor.data(), " o ", tensor.layout());
  }

 private:
  template <int... I, class... T>
  TILEWORK_COLD void elements([[maybe_unused]] Slots<Indices<I...>, T...> const& values) const {
    (all(I > 0 ? "," : "", slot<I>(values)), ...);
  }
  TILEWORK_COLD static void const* address(void const* pointer) { return pointer; }
  template <class T>
  TILEWORK_COLD static void const* address(subbyte_iterator<T> iterator) {
    return iterator.byte();
  }
};

template <class T>
concept Streamed = TupleLike<T> || StaticIntegral<T> || std::is_same_v<T, Underscore> ||
    (sort_of<T> != Sort::other && !TermLike<T>);

}  // namespace detail

/// Prints a number, tuple, layout, swizzle, pointer or tensor (its pointer and layout), without a newline.
template <class T>
TILEWORK_COLD void print(T const& value) {
  detail::PrintfSink sink;
  detail::Formatter<detail::PrintfSink>{sink}.write(value);
}

/// `printf`.
template <class First, class... More>
TILEWORK_COLD void print(char const* format, First const& first, More const&... more) {
  auto const plain = []<class T>(T const& value) {
    if constexpr (StaticIntegral<T>) {
      return T::value;
    } else {
      return value;
    }
  };
  printf(format, plain(first), plain(more)...);
}

template <class Char, class Traits, detail::Streamed T>
std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& stream, T const& value) {
  detail::Formatter<std::basic_ostream<Char, Traits>>{stream}.write(value);
  return stream;
}

}  // namespace tilework
