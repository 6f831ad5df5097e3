// Refuses bad arguments of a call on rows by name, before anything is launched.
#pragma once

#include <span>
#include <string>

#include "../parts/min_max.hpp"
#include "../runtime/footprint.hpp"
#include "arguments.hpp"

namespace tilework::detail::rows {

/// An array of a call, without its element type.
struct RowUse {
  std::string name;
  std::uintptr_t address;
  int64_t stride;
  int element_bytes;
  bool written, required;

  template <class T>
  RowUse(std::string name, RowArray<T> const& array, bool required = true)
      : name(std::move(name)),
        address(reinterpret_cast<std::uintptr_t>(array.data)),
        stride(array.stride),
        element_bytes(sizeof(T)),
        written(!std::is_const_v<T>),
        required(required) {}
};

/// A call's name and sizes, which it has tested.
class RowCall {
 public:
  RowCall(char const* name, int rows, int columns) : name_(name), rows_(rows), columns_(columns) {
    require_between("rows", rows, 0, INT32_MAX - 1024);
    require_between("columns", columns, 0, 1 << 30);
    if (int64_t(rows) * columns > int64_t(1) << 40) refuse("rows × columns must be at most 2^40");
  }

  int rows() const { return rows_; }
  int columns() const { return columns_; }
  bool empty() const { return rows_ == 0 || columns_ == 0; }

  [[noreturn]] void refuse(std::string const& cause) const { throw std::invalid_argument(name_ + (": " + cause)); }

  void require_between(std::string const& what, int64_t value, int64_t least, int64_t most) const {
    if (value < least || value > most) {
      refuse(what + " is " + std::to_string(value) + ", but must be from " + std::to_string(least) + " to " +
             std::to_string(most));
    }
  }

  /// Tests the arrays, and says whether all their rows are whole, aligned vectors of `width` elements.
  bool require_valid(int width, std::span<RowUse const> arrays) const {
    RowUse const& first = arrays[0];
    bool aligned = columns_ % width == 0;
    for (RowUse const& array : arrays) {
      if (array.address == 0 && array.required) refuse(array.name + " is a null pointer");
      if (array.address == 0) continue;
      if (array.address % array.element_bytes != 0) refuse(array.name + " is not aligned to its elements");
      if (rows_ > 1 && (array.stride < (array.written ? columns_ : 0) || array.stride > (int64_t(1) << 56) / rows_))
        require_between("the stride of " + array.name, array.stride, array.written ? columns_ : 0,
                        (int64_t(1) << 56) / rows_);
      if (array.written && phase(array, width) != phase(first, width)) {
        refuse(array.name + " and " + first.name +
               " are both written, so their starts and their strides must differ by " + "multiples of " +
               std::to_string(width) + " elements");
      }
      aligned = aligned && phase(array, width) == std::pair<int, int>{};
    }
    for (RowUse const& array : arrays) {
      for (RowUse const& other : arrays) {
        if (array.written && &other != &array && !(!other.written && same(array, other)))
          require_apart(array.name, footprint(array), other);
      }
    }
    return aligned;
  }

  void require_apart(std::string const& name, Footprint const& written, RowUse const& other) const {
    if (written.first != 0 && other.address != 0 && OverlapSearch().finds(written, footprint(other)))
      refuse(name + " overlaps " + other.name + "; only an input and an output that are exactly the same may");
  }

  /// The device to plan for. It never has more than the current one.
  template <class File>
  DeviceDescription device(RowOptions const& options) const {
    DeviceDescription const present = describe_device<File>();
    DeviceDescription device = options.device.value_or(present);
    device.architecture = min(device.architecture, present.architecture);
    device.shared_bytes = min(device.shared_bytes, present.shared_bytes);
    if (device.shared_bytes < 16 << 10)
      require_between("device.shared_bytes", device.shared_bytes, 16 << 10, INT32_MAX);
    return device;
  }

 private:
  std::pair<int, int> phase(RowUse const& array, int width) const {
    return {int(array.address / array.element_bytes % width), rows_ > 1 ? int(array.stride % width) : 0};
  }
  bool same(RowUse const& a, RowUse const& b) const {
    return a.address == b.address && a.element_bytes == b.element_bytes && (rows_ == 1 || a.stride == b.stride);
  }
  /// Rows that overlap one another count as one.
  Footprint footprint(RowUse const& array) const {
    int64_t const run = int64_t(columns_) * array.element_bytes;
    int64_t const stride = rows_ > 1 ? array.stride * array.element_bytes : 0;
    if (stride < run) return {int64_t(array.address), run + (rows_ - 1) * stride, 1, 0, 1, 0};
    return {int64_t(array.address), run, rows_, stride, 1, 0};
  }

  char const* name_;
  int rows_, columns_;
};

}  // namespace tilework::detail::rows
