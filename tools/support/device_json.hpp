// A device's description as JSON, so that plans for it can be made on another machine.
#pragma once

#include <nlohmann/json.hpp>

#include "algorithms/runtime/device.hpp"

namespace tilework {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceDescription, architecture, multiprocessors, shared_bytes, has_wgmma,
                                   has_memory_pools, megahertz, memory_gigabytes_per_second, cache_bytes,
                                   resident_clusters)

}  // namespace tilework
