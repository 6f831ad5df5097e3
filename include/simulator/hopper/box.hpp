// What TMA moves, from the PTX ISA's tiled mode and the driver's description of tensor maps.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <vector>

#include "../../atom/hopper/hook.hpp"
#include "../../atom/numbers.hpp"

namespace tilework::simulator::detail {

/// Where a byte of shared memory really is. Within rows of 32, 64 or 128 bytes, the address bits from 7 up are XORed
/// into those from 4 up; rows of 16 stay as they are.
inline char* swizzled(char const* address, int row_bytes) {
  auto const bits = reinterpret_cast<std::uintptr_t>(address);
  return const_cast<char*>(address) + std::ptrdiff_t((bits ^ (bits >> 3 & (row_bytes - 16))) - bits);
}

/// A box of a tensor, and the shared memory that holds its rows one after another.
struct Box {
  TensorMapFields map;
  std::array<int, TensorMapFields::most_dimensions> corner;
  char* shared;

  int row_bytes() const { return map.box[0] * map.element_bytes; }
  int bytes() const {
    int count = map.element_bytes;
    for (int i = 0; i < map.dimensions; ++i) count *= map.box[i];
    return count;
  }

  /// Calls `visit(global, offset, bytes)` for the part of each row that is inside the tensor.
  template <std::invocable<char*, int, int> Visit>
  void for_each_row(Visit visit) const {
    int64_t const first = std::max(corner[0], 0);
    int64_t const count = std::min<int64_t>(int64_t(corner[0]) + map.box[0], map.extents[0]) - first;
    for (int row = 0, rows = count > 0 ? bytes() / row_bytes() : 0; row < rows; ++row) {
      std::uint64_t global = first * map.element_bytes;  // it wraps, as on a GPU
      bool inside = true;
      for (int i = 1, rest = row; i < map.dimensions && inside; rest /= map.box[i++]) {
        int64_t const coordinate = int64_t(corner[i]) + rest % map.box[i];
        inside = 0 <= coordinate && coordinate < map.extents[i];
        if (inside) global += std::uint64_t(coordinate) * map.strides[i];
      }
      if (!inside) continue;
      visit(static_cast<char*>(const_cast<void*>(map.data)) + global,
            row * row_bytes() + int(first - corner[0]) * map.element_bytes, int(count) * map.element_bytes);
    }
  }

  void load() const {
    std::memset(shared, 0, bytes());
    for_each_row([&](char const* global, int offset, int count) {
      for (int done = 0; done < count; done += 16)
        std::memcpy(piece_at(offset + done), global + done, std::min(16, count - done));
    });
  }

  /// The first half of a store: the box's rows, without the swizzle.
  std::vector<char> read() const {
    std::vector<char> rows(bytes());
    for (int offset = 0; offset < bytes(); offset += 16) std::memcpy(&rows[offset], piece_at(offset), 16);
    return rows;
  }
  /// The second half.
  void write(std::vector<char> const& rows, std::optional<TmaReduction> reduction) const {
    for_each_row([&](char* global, int offset, int count) {
      if (!reduction) std::memcpy(global, &rows[offset], count);
      for (int done = 0; reduction && done < count; done += map.element_bytes)
        reduce(*reduction, global + done, &rows[offset + done]);
    });
  }

 private:
  char* piece_at(int offset) const { return swizzled(shared + offset, std::max(map.swizzle_bytes, 16)); }

  void reduce(TmaReduction reduction, char* global, char const* given) const {
    bool const wide = map.element_bytes == 8;
    switch (map.number) {
      case TmaNumber::f16: return reduce_as<half_t, float>(reduction, global, given);
      case TmaNumber::bf16: return reduce_as<bfloat16_t, float>(reduction, global, given);
      case TmaNumber::f32: return reduce_as<float, float>(reduction, global, given);
      case TmaNumber::signed_integer:
        return wide ? reduce_as<int64_t, int64_t>(reduction, global, given)
                    : reduce_as<int, int64_t>(reduction, global, given);
      case TmaNumber::unsigned_integer:
        return wide ? reduce_as<std::uint64_t, std::uint64_t>(reduction, global, given)
                    : reduce_as<unsigned, unsigned>(reduction, global, given);
    }
  }

  /// The minimum and the maximum pass over a NaN, unless both are one.
  template <class T, class Wide>
  static void reduce_as(TmaReduction reduction, void* global, void const* given) {
    auto const old = Wide(*static_cast<T*>(global));
    auto const next = Wide(*static_cast<T const*>(given));
    bool const replaces =
        old != old || (reduction == TmaReduction::min ? next < old : old < next);  // NOLINT(misc-redundant-expression)
    *static_cast<T*>(global) = T(reduction == TmaReduction::add ? old + next : replaces ? next : old);
  }
};

}  // namespace tilework::simulator::detail
