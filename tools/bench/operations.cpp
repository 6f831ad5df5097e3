// OPERATIONS static operations, no two on the same operands, for scripts/compile-time.
#include <lib.hpp>

using namespace lib;

template <int I>
constexpr int five_operations() {
  using Matrix = Layout<Shape<Int<8 * (I + 1)>, _12>, Stride<_12, _1>>;
  using Block = Layout<Shape<_2, Int<I + 2>>, Stride<Int<I + 2>, _1>>;
  return rank(zipped_divide(Matrix{}, Shape<_4, _3>{})) + rank(composition(Matrix{}, Layout<_4, _2>{})) +
         rank(complement(Block{}, Int<8 * (I + 2)>{})) + rank(right_inverse(Block{})) +
         rank(blocked_product(Block{}, Layout<Shape<_3, _4>>{}));
}

template <int... I>
int all_operations(std::integer_sequence<int, I...>) {
  return (0 + ... + five_operations<I>());
}

int main() { return all_operations(std::make_integer_sequence<int, OPERATIONS / 5>{}); }
