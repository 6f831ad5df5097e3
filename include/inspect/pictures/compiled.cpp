// The library tilework::pictures, which spares each program the compiling of its pictures.
#include "gemm.hpp"
#include "layouts.hpp"
#include "memory.hpp"
#include "save.hpp"
