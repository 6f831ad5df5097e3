// `tilework/parts.hpp` and attention: `launch_attention`, its backward pass, and decoding.
#pragma once

#include "parts.hpp"
// The rest.
#include "../algorithms/attention/launch.hpp"
