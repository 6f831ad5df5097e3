// Between plain nibbles and packed weights, on the host or on the device. Under a host compiler, the functions that
// launch need the simulator.
#pragma once

#include "../../../atom/builtins.hpp"
#include "../../../layout/algebra/inverse.hpp"
#include "../../launch.hpp"
#include "../../runtime/footprint.hpp"
#include "../../runtime/this_file.hpp"
#include "format.hpp"

namespace tilework {

/// Weights as a quantiser leaves them: weight (n, k) is `scale * (nibble - zero point)`. Each array is row-major and
/// has no gaps. Nibbles lie two to a byte, the earlier one in the low four bits. `Scale` is const for packing.
template <class Scale>
  requires Int4Input<std::remove_const_t<Scale>>
struct PlainInt4 {
  using Byte = std::conditional_t<std::is_const_v<Scale>, std::uint8_t const, std::uint8_t>;
  Byte* nibbles = nullptr;      ///< N×K nibbles
  Scale* scales = nullptr;      ///< N×(K / group)
  Byte* zero_points = nullptr;  ///< N×(K / group) nibbles, if the format has them; otherwise null
};

namespace detail {

/// Each call writes one word of packed weights. Rows of padding are zeros.
template <Int4Input Input>
struct Int4Packer {
  PlainInt4<Input const> plain;
  Int4View packed;

  TILEWORK_HOST_DEVICE int64_t count() const { return packed.places.end / 4; }
  TILEWORK_HOST_DEVICE void operator()(int64_t word) const {
    int64_t const byte = 4 * word;
    reinterpret_cast<std::uint32_t*>(const_cast<char*>(packed.data))[word] =
        byte < int(sizeof(Int4Header))      ? word_at(reinterpret_cast<char const*>(&packed.header) + byte)
        : byte < int4_header_bytes          ? 0
        : byte < packed.places.first_record ? of_strip(byte - int4_header_bytes)
                                            : of_record(byte - packed.places.first_record);
  }

 private:
  TILEWORK_HOST_DEVICE static std::uint32_t word_at(char const* bytes) {
    std::uint32_t word = 0;
    __builtin_memcpy(&word, bytes, sizeof(word));
    return word;
  }
  TILEWORK_HOST_DEVICE static std::uint32_t nibble(std::uint8_t const* bytes, int64_t index) {
    return bytes[index / 2] >> index % 2 * 4 & 0xf;
  }

  TILEWORK_HOST_DEVICE std::uint32_t of_strip(int64_t byte) const {
    int64_t const strip = byte / strip_bytes;
    std::uint32_t word = 0;
    for (int i = 0; i < 8; ++i) {
      int const element = Int4StripOrder{}(int(byte % strip_bytes) * 2 + i);
      int64_t const row = strip % packed.places.strips * strip_rows + element % strip_rows;
      int64_t const k = strip / packed.places.strips * strip_depth + element / strip_rows;
      if (row < packed.header.n) word |= nibble(plain.nibbles, row * packed.header.k + k) << 4 * i;
    }
    return word;
  }

  TILEWORK_HOST_DEVICE std::uint32_t of_record(int64_t byte) const {
    int64_t const record = byte / packed.places.record_bytes;
    int const within = int(byte % packed.places.record_bytes);
    bool const has_scales = within < Int4Places::scale_bytes;
    int const bits = has_scales ? 16 : 4;
    int const first = (has_scales ? within : within - Int4Places::scale_bytes) * 8 / bits;
    std::uint32_t word = 0;
    for (int i = 0; i < 32 / bits; ++i) {
      int64_t const row = record % packed.places.strips * strip_rows + Int4RowOrder{}(first + i);
      int64_t const index = row * (packed.header.k / packed.places.group) + record / packed.places.strips;
      if (row >= packed.header.n) continue;
      std::uint16_t scale = 0;
      if (has_scales) __builtin_memcpy(&scale, plain.scales + index, sizeof(scale));
      word |= (has_scales ? scale : nibble(plain.zero_points, index)) << bits * i;
    }
    return word;
  }
};

/// Call `i` writes element `i` of each plain array that is so long.
template <Int4Input Input>
struct Int4Unpacker {
  PlainInt4<Input> plain;
  Int4View packed;

  TILEWORK_HOST_DEVICE int64_t count() const { return int64_t(packed.header.n) * packed.header.k / 2; }
  TILEWORK_HOST_DEVICE void operator()(int64_t i) const {
    if (i == 0) packed.require_header();
    plain.nibbles[i] = std::uint8_t(weight(2 * i) | weight(2 * i + 1) << 4);
    int64_t const groups = 2 * count() / int(packed.places.group);
    if (i < groups) __builtin_memcpy(static_cast<void*>(plain.scales + i), record(i) + 2 * slot(i), sizeof(Input));
    if (packed.header.zero_points != 0 && 2 * i < groups)
      plain.zero_points[i] = std::uint8_t(zero_point(2 * i) | (2 * i + 1 < groups ? zero_point(2 * i + 1) << 4 : 0));
  }

 private:
  TILEWORK_HOST_DEVICE static unsigned nibble(char const* bytes, int index) {
    return std::uint8_t(bytes[index / 2]) >> index % 2 * 4 & 0xf;
  }
  TILEWORK_HOST_DEVICE unsigned weight(int64_t index) const {
    int const row = int(index / packed.header.k);
    int const k = int(index % packed.header.k);
    return nibble(packed.data + packed.places.strip(row / strip_rows, k),
                  right_inverse(Int4StripOrder{})(row % strip_rows + k % strip_depth * strip_rows));
  }

  // These take the index of a scale in the plain array.
  TILEWORK_HOST_DEVICE int row_of(int64_t index) const { return int(index / (packed.header.k / packed.places.group)); }
  TILEWORK_HOST_DEVICE char const* record(int64_t index) const {
    return packed.data +
           packed.places.record(row_of(index) / strip_rows, int(index * packed.header.group % packed.header.k));
  }
  TILEWORK_HOST_DEVICE int slot(int64_t index) const {
    return right_inverse(Int4RowOrder{})(row_of(index) % strip_rows);
  }
  TILEWORK_HOST_DEVICE unsigned zero_point(int64_t index) const {
    return nibble(record(index) + Int4Places::scale_bytes, slot(index));
  }
};

inline Footprint run_of_bytes(void const* data, int64_t bytes) {
  return {int64_t(reinterpret_cast<std::uintptr_t>(data)), bytes, 1, bytes, 1, 0};
}

template <Int4Input Input>
Int4View valid_view(Int4Weights<Input> const& weights) {
  require_valid(weights.format);
  if (weights.data == nullptr) refuse_int4("the packed weights are a null pointer");
  if (!is_aligned(weights.data, 16)) refuse_int4("the packed weights are not aligned to 16 bytes");
  return Int4View(weights);
}

template <class Scale, Int4Input Input>
Int4View valid_view(Int4Weights<Input> const& weights, PlainInt4<Scale> const& plain) {
  Int4View const view = valid_view(weights);
  auto const require = [&](char const* name, void const* data, int64_t bytes) {
    if (bytes == 0) return;
    if (data == nullptr) refuse_int4(std::string("the plain ") + name + " are a null pointer");
    if (OverlapSearch().finds(run_of_bytes(data, bytes), run_of_bytes(view.data, view.places.end)))
      refuse_int4(std::string("the plain ") + name + " share memory with the packed weights");
  };
  int64_t const count = int64_t(weights.format.n) * weights.format.k;
  int64_t const groups = count / weights.format.group;
  require("nibbles", plain.nibbles, count / 2);
  require("scales", plain.scales, 2 * groups);
  if (!is_aligned(plain.scales, 2)) refuse_int4("the plain scales are not aligned to their elements");
  if (weights.format.zero_points) {
    require("zero points", plain.zero_points, (groups + 1) / 2);
  } else if (plain.zero_points != nullptr) {
    refuse_int4("there are plain zero points, but the format has none");
  }
  return view;
}

template <class Job>
void run_on_host(Job const& job) {
  for (int64_t i = 0; i < job.count(); ++i) job(i);
}

template <class Job, class File>
__global__ void int4_packing_kernel(Job const job) {
  for (int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x; i < job.count(); i += gridDim.x * blockDim.x) job(i);
}

template <class File, class Job>
void launch_packing(Job const& job, cudaStream_t stream) {
  constexpr int threads = 256;
  constexpr int64_t most_blocks = 1 << 16;
  if (job.count() == 0) return;
  launch(int4_packing_kernel<Job, File>, unsigned(std::min(ceil_div(job.count(), 4 * threads), most_blocks)), threads,
         LaunchOptions{.stream = stream}, job);
}

}  // namespace detail

/// Packs weights in host memory. `packed` has `packed_int4_bytes(format)`, and is aligned to 16 bytes.
template <Int4Input Input>
void pack_int4(Int4Format const& format, PlainInt4<Input const> const& plain, void* packed) {
  detail::run_on_host(detail::Int4Packer<Input>{plain, detail::valid_view(Int4Weights<Input>{packed, format}, plain)});
}

/// The way back, in host memory. It gives exactly what was packed.
template <Int4Input Input>
void unpack_int4(std::span<std::byte const> packed, PlainInt4<Input> const& plain) {
  Int4Weights<Input> const weights{packed.data(), read_int4_format<Input>(packed)};
  detail::run_on_host(detail::Int4Unpacker<Input>{plain, detail::valid_view(weights, plain)});
}

/// Starts `pack_int4` on device memory, and returns the weights for `launch_int4_gemm`.
template <Int4Input Input, class File = detail::ThisFile>
Int4Weights<Input> launch_pack_int4(Int4Format const& format, PlainInt4<Input const> const& plain, void* packed,
                                    cudaStream_t stream = nullptr) {
  Int4Weights<Input> const weights{packed, format};
  detail::launch_packing<File>(detail::Int4Packer<Input>{plain, detail::valid_view(weights, plain)}, stream);
  return weights;
}

/// Starts `unpack_int4` on device memory.
template <Int4Input Input, class File = detail::ThisFile>
void launch_unpack_int4(Int4Weights<Input> const& weights, PlainInt4<Input> const& plain,
                        cudaStream_t stream = nullptr) {
  detail::launch_packing<File>(detail::Int4Unpacker<Input>{plain, detail::valid_view(weights, plain)}, stream);
}

}  // namespace tilework
