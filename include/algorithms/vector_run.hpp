// How a run of elements that starts anywhere is moved in aligned vectors.
#pragma once

#include "../atom/copy/universal.hpp"
#include "../atom/machine.hpp"

namespace tilework::detail {

/// The elements from `pointer` up to the next multiple of `Width` elements in memory.
template <int Width, class T>
TILEWORK_HOST_DEVICE int elements_to_boundary(T const* pointer) {
  return int((0U - unsigned(reinterpret_cast<std::uintptr_t>(pointer))) / unsigned(sizeof(T)) % Width);
}

/// The bytes from the last multiple of `Bytes` in memory up to `pointer`.
template <int Bytes>
TILEWORK_HOST_DEVICE int bytes_past_boundary(void const* pointer) {
  return int(reinterpret_cast<std::uintptr_t>(pointer) % Bytes);
}

/// A run as whole vectors, between a head and a tail of single elements, which together are its `ends`.
template <int Width>
struct VectorRun {
  int head, vectors, ends;

  /// A run that starts at a vector's boundary and has only whole vectors.
  TILEWORK_HOST_DEVICE static VectorRun whole(int length) { return {0, int(unsigned(length) / Width), 0}; }

  /// The vectors are aligned in `frame`. The ends are so long that the aligned vectors of `others` which cover them lie
  /// within the run too. That takes less than `2 * Width` elements at each end, and without `others` less than `Width`.
  template <class T, class... Others>
  TILEWORK_HOST_DEVICE static VectorRun of(int length, T const* frame, Others const*... others) {
    auto const after = [length](int before) { return (length - before) & (Width - 1); };
    int const first = elements_to_boundary<Width>(frame);
    int const head = first + (((elements_to_boundary<Width>(others) > first) || ...) ? Width : 0);
    int const tail = after(first) + (((after(elements_to_boundary<Width>(others)) > after(first)) || ...) ? Width : 0);
    if (head + tail >= length) return {0, 0, length};
    return {head, int(unsigned(length - head - tail) / Width), head + tail};
  }

  TILEWORK_HOST_DEVICE int start_of_vector(int vector) const { return head + vector * Width; }
  TILEWORK_HOST_DEVICE int place_of_end(int end) const { return end < head ? end : end + vectors * Width; }
};

/// A vector of `Bytes` at any address, as the two aligned ones that cover it. Loading and shifting are separate steps,
/// so that several loads can be in flight.
template <int Bytes>
struct Straddle {
  using Word = uint_byte_t<Bytes>;
  static constexpr int count = Bytes / 4;
  alignas(Bytes) std::uint32_t words[2 * count];

  /// `offset` is the number of bytes by which `address` is past a boundary. With 0, nothing beyond the vector is read.
  TILEWORK_HOST_DEVICE void load(void const* address, unsigned offset) {
    char const* const first = static_cast<char const*>(address) - offset;
    load_covers(first, offset != 0, [first] { return first + Bytes; });
  }

  template <class Second>
  TILEWORK_HOST_DEVICE void load_covers(void const* first, bool straddles, Second const& second) {
    move_word<Word>(words, first);
#if !defined(__CUDA_ARCH__)
    __builtin_memset(words + count, 0, Bytes);  // unless it straddles these are shifted out, so a GPU need not set them
#endif
    if (straddles) move_word<Word>(words + count, second());
  }

  /// Each bit of the offset selects between registers. An index would move them to local memory.
  TILEWORK_HOST_DEVICE Word shifted(unsigned offset) const {
    Straddle moved = *this;
    TILEWORK_UNROLL
    for (int step = count / 2; step > 0; step /= 2) {
      TILEWORK_UNROLL
      for (int i = 0; i < count + step; ++i)
        moved.words[i] = (offset & 4 * step) != 0 ? moved.words[i + step] : moved.words[i];
    }
    TILEWORK_UNROLL
    for (int i = 0; i < count; ++i)
      moved.words[i] = std::uint32_t((std::uint64_t(moved.words[i + 1]) << 32 | moved.words[i]) >> (8 * offset & 24));
    Word result;
    move_word<Word>(&result, moved.words);
    return result;
  }
};

}  // namespace tilework::detail
