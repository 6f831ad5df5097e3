// The constants of the model in fit_cost.hpp. tilework-fit writes their values.
#pragma once

namespace tilework::detail {

/// They are fitted so that the model's choice among thousands of timed fits is the fastest, and so each also stands in
/// for effects that have no term. Times are in cycles.
struct FitRates {
  // One step of K.
  double shared_bytes = 342;    ///< in a cycle, through shared memory
  double fetched_bytes = 77.8;  ///< in a cycle, into one multiprocessor
  double cache_bytes = 18;      ///< the same, while all multiprocessors read L2
  double crowd = 3.57;          ///< so many blocks that ask for the same line halve its cost
  double row = 0.625;           ///< for each row that a block asks TMA for
  double latency = 1980;        ///< of a load, which the stages in flight share
  double step = 225;            ///< the least
  double narrow_boxes = 1.09;   ///< the factor where B is loaded in pieces of 32 rows
  double ragged = 0.893;        ///< the share of the rows that a last tile lacks and that cost time all the same
  double heat = 0.00142;        ///< for each byte through shared memory on a busy card, whose power limits its clock
  double shallow = 0.724;       ///< the delay of a ring, times its stages
  // Memory.
  double in_flight = 7580;          ///< the bytes on their way at which it reaches half of its peak
  double idle = 0.944;              ///< the delay if few multiprocessors load
  double doubled = 0.0197;          ///< the delay if two blocks may land on one multiprocessor while others are idle
  double doubled_steps = 0.257;     ///< the same for the steps
  double doubled_cluster = 0.0236;  ///< the delay for each further block of a cluster, beside a second block
  double cached = 9.43e+07;         ///< the bytes of an operand at which none of it stays in L2
  double streamed = 0.0122;  ///< the share of the loads that stream-K sends to memory, since its blocks are out of step
  // Once in a kernel.
  double start = 1530;
  double light_start = 146;  ///< if the previous kernel leaves room for this one's blocks
  double more_warps = 1150;  ///< unless the build is light
  double cluster_start = 441;
  double multicast_start = 131;
  double crowded_start = 2040;    ///< if all multiprocessors start a block
  double first_stage = 0.0121;    ///< for each byte of a stage
  double first_request = 0.0119;  ///< for each byte of it that the block itself asks for
  double last_chunk = 101;
  double last_store = 0.0573;  ///< for each byte of a tile, if all multiprocessors store one
  // For each item.
  double paired = 0.556;  ///< the share of an item's cost that a second block does not hide
  double item = 1310;
  double chunk = 73.9;
  double hidden_chunk = 480;  ///< beside another team's main loop
  double unbuffered = 1000;   ///< for each chunk that must wait for a buffer
  double handover = 44.4;
  double functor = 2440;        ///< for each chunk
  double residual = 3000;       ///< the same
  double by_rows = 1.35;        ///< the factor for those two unless the operands are swapped
  double last_functor = 0.311;  ///< the share of those two that a last tile takes
  // A split of K.
  double split = 1040;
  double split_block = 133;
  double split_chunk = 1050;
  double serial = 4540;
  double serial_chunk = 9410;
  double parallel = 4010;
  double parallel_chunk = 4250;
};

}  // namespace tilework::detail
