// Mistake: stride 3 neither divides nor is divided by extent 4; A(B(i)) = 0,30,21,12 is not a 4:d layout.
#include <lib.hpp>
using namespace lib;
#ifndef FIXED
using B = Layout<_4, _3>;
#else
using B = Layout<_4, _2>;
#endif
int main() {
  print(composition(Layout<Shape<_4, _6>, Stride<_10, _1>>{}, B{}));
  printf("\n");
}
