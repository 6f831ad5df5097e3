// Code that is linked into a program with checks, but compiled without their flags.
#include "simulator/simulator.hpp"

__global__ void plain_kernel(int* out) { *out = 1; }

void launch_from_plain_code(void (*kernel)(int*), int* out) { tilework::launch(kernel, 1, 1, out); }
