// nvcc -std=c++20 -Iinclude tutorials/first.cu -o first && ./first
#include <tilework.hpp>
using namespace tilework;

int main() {
  auto matrix = make_layout(make_shape(4, 6), make_stride(6, 1));
  print_layout(matrix);
  std::printf("row 2, column 3 is at offset %d\n", matrix(2, 3));
}
