// `tilework/hopper.hpp` and the parts that whole kernels are made of: schedules, teams, roles, rings and workspaces.
#pragma once

#include "hopper.hpp"
// The rest.
#include "../algorithms/online_softmax.hpp"
#include "../algorithms/parts/item_queue.hpp"
#include "../algorithms/parts/packed_rows.hpp"
#include "../algorithms/parts/partial_sums.hpp"
#include "../algorithms/parts/ping_pong.hpp"
#include "../algorithms/parts/stream_k_schedule.hpp"
#include "../algorithms/parts/stretch.hpp"
#include "../algorithms/parts/tma_source.hpp"
#include "../algorithms/parts/turns.hpp"
#include "../algorithms/parts/wgmma_loop.hpp"
#include "../algorithms/store_rows.hpp"

#if !defined(__CUDACC_RTC__)
#include "../algorithms/runtime/kernel_record.hpp"
#include "../algorithms/runtime/workspace.hpp"
#endif
