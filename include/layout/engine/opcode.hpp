// The arithmetic that a plan may leave for run time.
#pragma once

#include "../config.hpp"

namespace tilework::detail {

/// Division and remainder are for operands that are not negative.
enum class Opcode {
  input,
  unsigned_input,
  convert,
  add,
  subtract,
  multiply,
  divide,
  remainder,
  ceil_divide,
  minimum,
  bit_and,
  bit_xor,
  equal,
  less,
  both,
  either,
  choose
};

/// Stands for a result that does not fit. It spreads through arithmetic, and is a fault only where it is used.
constexpr int64_t overflowed = INT64_MIN;

/// One step in integers of type `T`, untested: what a GPU runs.
template <class T>
TILEWORK_HOST_DEVICE constexpr T compute_plainly(Opcode opcode, T a, T b, T c) {
  using Unsigned = std::make_unsigned_t<T>;
  switch (opcode) {
    case Opcode::add: return a + b;
    case Opcode::subtract: return a - b;
    case Opcode::multiply: return a * b;
    case Opcode::divide: return T(Unsigned(a) / Unsigned(b));
    case Opcode::remainder: return T(Unsigned(a) % Unsigned(b));
    case Opcode::ceil_divide: return T((Unsigned(a) + Unsigned(b) - 1) / Unsigned(b));
    case Opcode::minimum: return a < b ? a : b;
    case Opcode::bit_xor: return a ^ b;
    case Opcode::equal: return a == b;
    case Opcode::less: return a < b;
    case Opcode::bit_and:
    case Opcode::both: return a & b;
    case Opcode::either: return a | b;
    case Opcode::choose: return a != 0 ? b : c;
    default: return a;
  }
}

TILEWORK_HOST_DEVICE constexpr bool sum_overflows(int64_t a, int64_t b) {
  return b > 0 ? a > INT64_MAX - b : a < -INT64_MAX - b;
}

TILEWORK_HOST_DEVICE constexpr bool product_overflows(int64_t a, int64_t b) {
  if ((a == int(a) && b == int(b)) || a == 0) return false;
  return (b < 0 ? -b : b) > INT64_MAX / (a < 0 ? -a : a);
}

/// One step that never wraps or traps: what the planner and the host run.
TILEWORK_HOST_DEVICE constexpr int64_t compute_safely(Opcode opcode, int64_t a, int64_t b, int64_t c = 0) {
  if (opcode == Opcode::choose) return a == overflowed ? a : a != 0 ? b : c;
  if (opcode == Opcode::both && (a == 0 || b == 0)) return 0;
  if (opcode == Opcode::either && (a == 1 || b == 1)) return 1;
  if (a == overflowed || b == overflowed) return overflowed;
  switch (opcode) {
    case Opcode::add: return sum_overflows(a, b) ? overflowed : a + b;
    case Opcode::subtract: return sum_overflows(a, -b) ? overflowed : a - b;
    case Opcode::multiply: return product_overflows(a, b) ? overflowed : a * b;
    case Opcode::divide:
    case Opcode::remainder:
    case Opcode::ceil_divide: return a < 0 || b <= 0 ? overflowed : compute_plainly(opcode, a, b, c);
    default: return compute_plainly(opcode, a, b, c);
  }
}

}  // namespace tilework::detail
