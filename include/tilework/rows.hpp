// `tilework.hpp` and the kernels on rows: RMSNorm, LayerNorm, softmax, quantising to fp8, and `launch_rows` for your
// own.
#pragma once

#include "../tilework.hpp"
// The rest.
#include "../algorithms/rows/norms.hpp"
#include "../algorithms/rows/quantize.hpp"
#include "../algorithms/rows/softmax.hpp"
