// The examples behind C names, for operators.py. No PyTorch header is needed, so this compiles in seconds.
#include "../attention.hpp"
#include "../transpose.hpp"

/// A tensor as operators.py passes it, with strides in elements.
struct Array {
  void* data;
  int64_t strides[3];
};

namespace {

/// An exception cannot cross into Python, so its text does. Success is a null pointer.
template <std::invocable Call>
char const* error_of(Call const& call) try {
  call();
  return nullptr;
} catch (std::exception const& error) {
  thread_local std::string text;
  return (text = error.what()).c_str();
}

template <class T>
attention::Heads<T> heads_of(Array const& array) {
  return {static_cast<T*>(array.data), array.strides[0], array.strides[1], array.strides[2]};
}

}  // namespace

extern "C" char const* transpose_matrix(Array from, Array to, int rows, int columns, int element_bytes,
                                        cudaStream_t stream) {
  auto const run = [&]<class T>(T) {
    transpose::run(static_cast<T const*>(from.data), from.strides[0], static_cast<T*>(to.data), to.strides[0], rows,
                   columns, stream);
  };
  return error_of([&] {
    switch (element_bytes) {
      case 1: return run(std::uint8_t{});
      case 2: return run(std::uint16_t{});
      case 4: return run(std::uint32_t{});
      case 8: return run(std::uint64_t{});
      default: throw std::invalid_argument("transpose: an element must have 1, 2, 4 or 8 bytes");
    }
  });
}

extern "C" char const* attention_forward(Array q, Array k, Array v, Array out, int batches, int heads, int queries,
                                         int keys, int features, bool bfloat, float scale, bool causal,
                                         cudaStream_t stream) {
  auto const run = [&]<class T>(T) {
    auto const forward = features == 64 ? attention::forward<64, T> : attention::forward<128, T>;
    forward({heads_of<T const>(q), heads_of<T const>(k), heads_of<T const>(v), heads_of<T>(out), batches, heads,
             queries, keys, scale, causal},
            stream);
  };
  return error_of([&] {
    if (features != 64 && features != 128)
      throw std::invalid_argument("attention: a head must have 64 or 128 features");
    bfloat ? run(tilework::bfloat16_t{}) : run(tilework::half_t{});
  });
}
