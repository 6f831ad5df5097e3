// What a stage of either int4 kernel holds of the weights, and a warp's way from there to its registers.
#pragma once

#include "../../../atom/builtins.hpp"
#include "../../../atom/copy/traits.hpp"
#include "../../../atom/opaque.hpp"
#include "format.hpp"

namespace tilework::detail {

/// One step of a tile: `depth` times 64 of K. First come its strips for each 64, and then their records for each of
/// `groups` equal parts of the step.
struct Int4Stage {
  int strips, record_bytes, depth, groups;

  TILEWORK_HOST_DEVICE constexpr Int4Stage(int strips, int record_bytes, int depth, int group)
      : strips(strips),
        record_bytes(record_bytes),
        depth(depth),
        groups(group < strip_depth                  ? 2 * depth
               : group % (depth * strip_depth) == 0 ? 1
                                                    : depth) {}

  TILEWORK_HOST_DEVICE constexpr int words(int which) const { return which * strips * strip_bytes; }
  TILEWORK_HOST_DEVICE constexpr int records(int which) const { return words(depth) + which * strips * record_bytes; }
  TILEWORK_HOST_DEVICE constexpr int bytes() const { return records(groups); }
};

/// A lane's share of `Count` strips, which are `Apart` strips from one to the next. A stage is given by its address.
template <Int4Input Input, int Count, int Apart, int Depth = 1>
class Int4Reader {
 public:
  /// The weights start `offset` bytes into a stage, and the warp's first strip has the number `strip`.
  TILEWORK_DEVICE Int4Reader(Int4Stage const& stage, int offset, int strip) : stage_(stage) {
    // Without `opaque`, the compiler would compute these places again in every step.
    int const lane = int(threadIdx.x % warp_size);
    words_at_ = int(opaque(offset + strip * strip_bytes + lane * 16));
    TILEWORK_UNROLL
    for (int i = 0; i < Count; ++i) {
      int const record = offset + stage.records(0) + (strip + i * Apart) * stage.record_bytes;
      scales_at_[i] = int(opaque(record + lane / 4 * 4));
      zeros_at_[i] = int(opaque(record + Int4Places::scale_bytes + lane / 4));
      zero_points_[i] = Int4Dequantizer<Input>::centred;
    }
  }

  /// Reads what is needed from the step's instruction `k` on. It is called for each in turn, or for the even ones.
  /// Unless the groups may be `Fine`, the step has only one.
  template <bool Fine>
  TILEWORK_DEVICE void read(char const* stage, int k) {
    if (k % 4 == 0) {
      TILEWORK_UNROLL
      for (int i = 0; i < Count; ++i)
        move_word<uint128_t>(words_[i], stage + stage_.words(k / 4) + words_at_ + i * Apart * strip_bytes);
    }
    if (k == 0 || (Fine && k % 2 == 0))
      read_records(stage + k * unsigned(stage_.groups) / (4 * Depth) * stage_.strips * stage_.record_bytes);
  }

  TILEWORK_DEVICE Int4Dequantizer<Input> dequantizer(int strip) const {
    return Int4Dequantizer<Input>(scales_[strip], zero_points_[strip]);
  }

  /// The registers of operand A for one of the warp's strips.
  template <bool Scaled = true>
  TILEWORK_DEVICE void convert(int strip, int k, std::uint32_t (&fragment)[4]) const {
    Scaled ? dequantizer(strip)(words_[strip][k % 4], fragment)
           : dequantizer(strip).unscaled(words_[strip][k % 4], fragment);
  }

 private:
  TILEWORK_DEVICE void read_records(char const* stage) {
    TILEWORK_UNROLL
    for (int i = 0; i < Count; ++i) {
      move_word<std::uint32_t>(scales_ + i, stage + scales_at_[i]);
      if (stage_.record_bytes > Int4Places::scale_bytes) zero_points_[i] = std::uint8_t(stage[zeros_at_[i]]);
    }
  }

  alignas(16) std::uint32_t words_[Count][4];
  std::uint32_t scales_[Count], zero_points_[Count];
  Int4Stage stage_;
  int words_at_, scales_at_[Count], zeros_at_[Count];
};

}  // namespace tilework::detail
