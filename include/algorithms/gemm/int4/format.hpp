// The format of packed int4 weights, which is the same in memory and in a file. docs/int4.md specifies it.
//
// After a header come all strips, for one step of K after another, and then the scales and zero points, for one group
// after another. So what a tile of any height needs for one step is two runs of bytes.
#pragma once

#include <cstring>
#include <span>
#include <string>

#include "../../parts/divisor.hpp"
#include "../../parts/int4_strip.hpp"
#include "../../parts/min_max.hpp"

namespace tilework {

/// The type of the activations and the scales.
template <class T>
concept Int4Input = detail::AnyOf<T, half_t, bfloat16_t>;

/// The version of the packed format that this release writes and reads.
constexpr int int4_format_version = 1;
/// Packed weights start with a header of so many bytes.
constexpr int int4_header_bytes = 128;

/// The sizes of weights: `n` outputs by `k` inputs. Each output has a scale for every `group` consecutive inputs.
struct Int4Format {
  int n = 0, k = 0;          ///< K is a multiple of 64
  int group = 128;           ///< 32 or a multiple of 64, and a divisor of K
  bool zero_points = false;  ///< without them, every zero point is 8

  constexpr bool operator==(Int4Format const&) const = default;
};

namespace detail {

[[noreturn]] inline void refuse_int4(std::string const& cause) { throw std::invalid_argument("int4: " + cause); }

/// The rows are padded to those of a wgmma.
constexpr int int4_block_rows = 64;

inline void require_valid(Int4Format const& format) {
  auto const [n, k, group, zero_points] = format;
  using std::to_string;
  if (n < 0 || k < 0) refuse_int4("NxK is " + to_string(n) + "x" + to_string(k) + ", but no size may be negative");
  if (group != strip_depth / 2 && (group <= 0 || group % strip_depth != 0))
    refuse_int4("the group must be 32 or a multiple of 64, but is " + to_string(group));
  if (k % group != 0) refuse_int4("K, " + to_string(k) + ", is no multiple of the group, " + to_string(group));
  if (k % strip_depth != 0) refuse_int4("K, " + to_string(k) + ", is no multiple of 64");
}

/// The start of the header. The rest of it is zeros.
struct Int4Header {
  static constexpr std::uint32_t own_magic[2] = {0x454c4954, 0x34544e49};  // "TILEINT4"
  std::uint32_t magic[2] = {own_magic[0], own_magic[1]};
  int version = int4_format_version;
  int type = 0;  ///< 0 for f16, and 1 for bf16
  int n = 0, k = 0, group = 0, zero_points = 0;

  TILEWORK_HOST_DEVICE bool operator==(Int4Header const& other) const {
    return ((magic[0] ^ other.magic[0]) | (magic[1] ^ other.magic[1]) | (version ^ other.version) |
            (type ^ other.type) | (n ^ other.n) | (k ^ other.k) | (group ^ other.group) |
            (zero_points ^ other.zero_points)) == 0;
  }
};

template <Int4Input Input>
Int4Header header_of(Int4Format const& format) {
  return {.type = int(std::is_same_v<Input, bfloat16_t>),
          .n = format.n,
          .k = format.k,
          .group = format.group,
          .zero_points = int(format.zero_points)};
}

/// Where everything lies in packed weights, in bytes. A *record* is one strip's scales for one group, and then its zero
/// points if there are any.
struct Int4Places {
  static constexpr int scale_bytes = 2 * strip_rows;
  int strips;  ///< along N
  int record_bytes;
  Divisor group;
  int64_t first_record, end;

  explicit Int4Places(Int4Format const& format)
      : strips(int(round_up(int64_t(format.n), int4_block_rows) / strip_rows)),
        record_bytes(scale_bytes + (format.zero_points ? strip_rows / 2 : 0)),
        group(format.group),
        first_record(strip(0, format.k)),
        end(record(0, format.k)) {}

  /// Of the strip with this number along N, and this first K.
  TILEWORK_HOST_DEVICE int64_t strip(int number, int k) const {
    return int4_header_bytes + (int64_t(k / strip_depth) * strips + number) * strip_bytes;
  }
  TILEWORK_HOST_DEVICE int64_t record(int number, int k) const {
    return first_record + (int64_t(k / group) * strips + number) * record_bytes;
  }
};

}  // namespace detail

/// The size of packed weights, with their header. Sizes that do not fit the groups throw `std::invalid_argument`.
inline std::size_t packed_int4_bytes(Int4Format const& format) {
  detail::require_valid(format);
  return detail::Int4Places(format).end;
}

/// The format of packed weights that lie in host memory, such as a file's bytes. Throws `std::invalid_argument` if they
/// are of another version or type, are cut short, or are no packed weights.
template <Int4Input Input>
Int4Format read_int4_format(std::span<std::byte const> packed) {
  using detail::refuse_int4;
  using std::to_string;
  detail::Int4Header found{.magic = {}};
  if (packed.size() >= int4_header_bytes) std::memcpy(&found, packed.data(), sizeof(found));
  if (std::memcmp(found.magic, found.own_magic, sizeof(found.magic)) != 0)
    refuse_int4("these bytes do not start with the header of packed weights");
  if (found.version != int4_format_version) {
    refuse_int4("the weights were packed in version " + to_string(found.version) +
                " of the format, but this release reads version " + to_string(int4_format_version));
  }
  Int4Format const format{found.n, found.k, found.group, found.zero_points != 0};
  if (found != detail::header_of<Input>(format)) {
    refuse_int4(std::string("the header is not that of weights for ") + detail::TypeName<Input>::text +
                ": its type is " + to_string(found.type) + ", where 0 is f16 and 1 is bf16");
  }
  if (std::size_t const bytes = packed_int4_bytes(format); packed.size() != bytes)
    refuse_int4("the header describes " + to_string(bytes) + " bytes, but there are " + to_string(packed.size()));
  return format;
}

/// Packed weights for activations of type `Input`, in device memory that is aligned to 16 bytes.
template <Int4Input Input>
struct Int4Weights {
  void const* data = nullptr;
  Int4Format format;
};

namespace detail {

/// Packed weights as a kernel gets them.
struct Int4View {
  char const* data;
  Int4Places places;
  Int4Header header;

  template <Int4Input Input>
  explicit Int4View(Int4Weights<Input> const& weights)
      : data(static_cast<char const*>(weights.data)),
        places(weights.format),
        header(header_of<Input>(weights.format)) {}

  /// The host cannot see the header without waiting for the device, so one thread of each kernel compares it.
  TILEWORK_HOST_DEVICE void require_header() const {
    if (*reinterpret_cast<Int4Header const*>(data) == header) return;
    if constexpr (checked)
      fail(
          "int4: the header of the packed weights has another version, type or format than the call; read_int4_format "
          "gives its n, k, group and zero_points");
#if defined(__CUDA_ARCH__)
    __trap();
#endif
  }
};

}  // namespace detail
}  // namespace tilework
