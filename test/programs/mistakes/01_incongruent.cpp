// Mistake: mode 1 of the shape is nested, its stride is not. -DFIXED builds the correct program.
#include <lib.hpp>
using namespace lib;
int main() {
#ifndef FIXED
  auto l = make_layout(Shape<_4, Shape<_2, _3>>{}, Stride<_1, _4>{});
#else
  auto l = make_layout(Shape<_4, Shape<_2, _3>>{}, Stride<_1, Stride<_4, _8>>{});
#endif
  print(l);
  printf(" %d\n", int(l(5)));
}
