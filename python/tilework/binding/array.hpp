// What a parameter's type asks of an array, as plain data, and the test of a DLPack array against it.
#pragma once

#include <cinttypes>

#include "argument.hpp"

namespace tilework::detail::python {

/// What the type of an extent or a stride allows: `value` alone if it is static, and otherwise its multiples.
struct Allowed {
  bool is_static = false;
  int64_t value = 1;
  int64_t least = INT64_MIN;
  int64_t most = INT64_MAX;

  constexpr bool has(int64_t given) const {
    return is_static ? given == value : given % value == 0 && least <= given && given <= most;
  }
};

constexpr int most_modes = 16;

struct ArrayType {
  DLDataType element{};
  bool is_written = false;
  int alignment = 1;  ///< of the first element, in bytes
  int rank = -1;      ///< -1 for a pointer, which takes a contiguous array of any shape
  int64_t most_offset = INT64_MAX;
  Allowed extents[most_modes];
  Allowed strides[most_modes];
};

inline void write_element(Sentence& out, DLDataType type) {
  switch (type.code) {
    case kDLInt: out.add("int%d", type.bits); break;
    case kDLUInt: out.add("uint%d", type.bits); break;
    case kDLFloat: out.add("float%d", type.bits); break;
    case kDLBfloat: out.add("bfloat%d", type.bits); break;
    case kDLComplex: out.add("complex%d", type.bits); break;
    case kDLBool: out.add("bool"); break;
    case kDLFloat8_e4m3fn: out.add("float8_e4m3fn"); break;
    case kDLFloat8_e5m2: out.add("float8_e5m2"); break;
    default: out.add("DLPack's type %d of %d bits", type.code, type.bits);
  }
}

inline void write_allowed(Sentence& out, Allowed const& allowed) {
  if (allowed.is_static) {
    out.add("_%" PRId64, allowed.value);
  } else if (allowed.value == 1) {
    out.add("?");
  } else {
    out.add("%" PRId64 "*?", allowed.value);
  }
}

/// Throws an error that shows what the parameter takes and what it got.
[[noreturn]] __attribute__((noinline)) inline void refuse(char const* kind, Argument const& argument,
                                                          ArrayType const& type, Sentence const& cause) {
  Sentence out = argument.subject();
  write_element(out.add(type.rank < 0 ? " takes contiguous " : " takes "), type.element);
  for (int part = 0; part < 2 && type.rank >= 0; ++part) {
    out.add(part == 0 ? " (" : ":(");
    for (int mode = 0; mode < type.rank; ++mode)
      write_allowed(mode > 0 ? out.add(",") : out, (part == 0 ? type.extents : type.strides)[mode]);
    out.add(")");
  }
  DLTensor const* const array = argument.array();
  if (array == nullptr) throw Misfit(kind, out.add(" as an array, but got %s", argument.sort()));
  write_element(out.add(", but got "), array->dtype);
  for (int part = 0; part < 2; ++part) {
    out.add(part == 0 ? " (" : ":(");
    for (int mode = 0; mode < array->ndim; ++mode)
      out.add("%s%" PRId64, mode > 0 ? "," : "", (part == 0 ? array->shape : array->strides)[mode]);
    out.add(")");
  }
  throw Misfit(kind, out.add(": %s", cause.text()));
}

[[noreturn]] __attribute__((noinline)) inline void refuse_leaf(Argument const& argument, ArrayType const& type,
                                                               char const* what, int mode, Allowed const& allowed,
                                                               int64_t given) {
  Sentence cause;
  cause.add("the %s of mode %d ", what, mode);
  if (allowed.is_static || given % allowed.value != 0) {
    cause.add(allowed.is_static ? "must be %" PRId64 : "must be a multiple of %" PRId64, allowed.value);
  } else {
    cause.add("does not fit its integer type");
  }
  refuse("ValueError", argument, type, cause);
}

/// The addresses of an array's lowest element and of the end of its highest.
struct Reach {
  char* begin;
  char* end;

  explicit Reach(DLTensor const& array) : begin(static_cast<char*>(array.data) + array.byte_offset), end(begin) {
    int const bytes = array.dtype.bits / 8;
    for (int mode = 0; mode < array.ndim; ++mode) {
      if (array.shape[mode] == 0) return;
    }
    for (int mode = 0; mode < array.ndim; ++mode)
      (array.strides[mode] < 0 ? begin : end) += (array.shape[mode] - 1) * array.strides[mode] * bytes;
    end += bytes;
  }
};

/// Tests the argument, and returns its first element. `leaves` gets its extents and then its strides.
__attribute__((noinline)) inline void* accept(Argument const& argument, ArrayType const& type, int64_t* leaves) {
  if (argument.array() == nullptr) refuse("TypeError", argument, type, {});
  DLTensor const& array = *argument.array();
  if (array.dtype.code != type.element.code || array.dtype.bits != type.element.bits || array.dtype.lanes != 1)
    refuse("TypeError", argument, type, Sentence().add("the element types differ"));
  if (type.rank >= 0 && array.ndim != type.rank)
    refuse("ValueError", argument, type, Sentence().add("the rank must be %d", type.rank));

  Reach const reach(array);
  bool const is_empty = reach.begin == reach.end;
  int64_t compact = 1;
  for (int mode = array.ndim - 1; mode >= 0; compact *= array.shape[mode--]) {
    int64_t const extent = array.shape[mode];
    int64_t const stride = array.strides[mode];
    // A stride that no offset depends on is whatever its library left there.
    bool const matters = extent > 1 && !is_empty;
    if (type.rank < 0) {
      if (matters && stride != compact)
        refuse_leaf(argument, type, "stride", mode, {.is_static = true, .value = compact}, stride);
      continue;
    }
    if (!type.extents[mode].has(extent)) refuse_leaf(argument, type, "extent", mode, type.extents[mode], extent);
    bool const fits = type.strides[mode].has(stride);
    if (matters && !fits) refuse_leaf(argument, type, "stride", mode, type.strides[mode], stride);
    if (matters && stride == 0 && type.is_written)
      refuse("ValueError", argument, type, Sentence().add("it is written, so mode %d must not be broadcast", mode));
    leaves[mode] = extent;
    leaves[type.rank + mode] = fits ? stride : 0;
  }

  char* const first = static_cast<char*>(array.data) + array.byte_offset;
  if ((reach.end - reach.begin) / (array.dtype.bits / 8) > type.most_offset)
    refuse("ValueError", argument, type, Sentence().add("its offsets pass 32 bits, which needs an int64_t stride"));
  if (int const off = int(reinterpret_cast<std::uintptr_t>(first) % type.alignment); off != 0 && !is_empty) {
    refuse("ValueError", argument, type,
           Sentence().add("it must start at a multiple of %d bytes, but starts %d after one", type.alignment, off));
  }
  return first;
}

}  // namespace tilework::detail::python
