// The global tensors that TMA can address. Needs no CUDA header.
#pragma once

#include "../../layout/engine/text.hpp"

namespace tilework::detail {

constexpr int most_tma_dimensions = 5;

/// A global tensor in the order of TMA's dimensions, before anything is tested or narrowed.
struct TmaTensor {
  void const* data;
  int dimensions;
  int element_bits;
  bool is_written;
  int64_t extents[most_tma_dimensions];
  int64_t strides[most_tma_dimensions];  ///< in elements
  int64_t axes[most_tma_dimensions];     ///< where each dimension is in the tensor's shape

  /// TMA has no packed types, so it moves their bytes.
  TILEWORK_HOST_DEVICE int64_t extent(int i) const {
    return i == 0 && element_bits < 8 ? extents[0] / (8 / element_bits) : extents[i];
  }
  TILEWORK_HOST_DEVICE int64_t stride_bytes(int i) const {
    return element_bits < 8 ? strides[i] / (8 / element_bits) : strides[i] * (element_bits / 8);
  }

  TILEWORK_HOST_DEVICE bool extent_fits(int i) const { return 1 <= extents[i] && extents[i] < int64_t(1) << 31; }
  TILEWORK_HOST_DEVICE bool stride_fits(int i) const {
    return i == 0 ||
           (0 <= strides[i] && strides[i] < (int64_t(8) << 40) / element_bits && strides[i] * element_bits % 128 == 0);
  }
  /// A load takes whole bytes, and a store whole pieces of 16.
  TILEWORK_HOST_DEVICE bool rows_end_well() const { return extents[0] * element_bits % (is_written ? 128 : 8) == 0; }
};

#if !defined(__CUDACC_RTC__)

/// Tests what the driver would refuse without saying why.
[[gnu::cold]] inline void require_addressable(TmaTensor const& tensor, char const* caller) {
  char text[256] = {};
  Writer out{text, sizeof(text) - 1};
  auto const start = [&](char const* cause) { out.put(caller), out.put(": "), out.put(cause); };
  // An axis has a digit for each level of nesting, one above the index: "mode 0.1" is the second part of mode 0.
  auto const start_with_mode = [&](int64_t axis, char const* more) {
    for (start("mode "); axis != 0; axis /= engine::axis_radix) {
      out.put_number(axis % engine::axis_radix - 1);
      out.put(axis < engine::axis_radix ? more : ".");
    }
  };
  auto const put_amount = [&](int64_t elements) {
    bool const in_bytes = tensor.element_bits >= 8 && elements <= INT64_MAX / 8 && elements >= INT64_MIN / 8;
    out.put_number(in_bytes ? elements * (tensor.element_bits / 8) : elements);
    out.put(in_bytes ? " bytes" : " elements");
  };
  int bad = 0;
  while (bad < tensor.dimensions && tensor.extent_fits(bad) && tensor.stride_fits(bad)) ++bad;
  if (tensor.data == nullptr) {
    start("the tensor is a null pointer");
  } else if (reinterpret_cast<std::uintptr_t>(tensor.data) % 16 != 0) {
    start("the tensor does not start at a multiple of 16 bytes");
  } else if (bad < tensor.dimensions && !tensor.extent_fits(bad)) {
    start_with_mode(tensor.axes[bad], " has the extent ");
    out.put_number(tensor.extents[bad]);
    out.put(", but TMA takes from 1 to 2^31 - 1");
  } else if (bad < tensor.dimensions) {
    start_with_mode(tensor.axes[bad], " has a stride of ");
    put_amount(tensor.strides[bad]);
    out.put(", but TMA needs a multiple of 16 bytes from 0 up to 2^40");
  } else if (!tensor.rows_end_well()) {
    start(tensor.is_written ? "a store writes whole pieces of 16 bytes, so it would write"
                            : "a load takes whole bytes, so it would read");
    out.put(" past a contiguous mode of ");
    put_amount(tensor.extents[0]);
  }
  if (out.length > 0) throw std::invalid_argument(text);
}

#endif

}  // namespace tilework::detail
