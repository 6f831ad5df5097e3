// The constants of the model in cost.hpp.
#pragma once

namespace tilework::detail {

/// They are fitted so that the model's choice is the fastest of those timed, over a thousand drawn layers on two H200s,
/// and so each also stands in for effects that have no term. Times are in cycles. A *word* is a warp's 16×16 weights.
struct Int4Rates {
  struct OfKernel {
    double word, token;            ///< a word takes `word + token * tokens`, given enough warps
    double lone_word, lone_token;  ///< the same for a warp that is alone
    double step;                   ///< for each step of a block
    double start;
  };
  OfKernel scaled_sums = {18.3, 0.44, 33.5, 0.653, 71.1, 1510};
  OfKernel light = {24.7, 0.306, 38.8, 0.344, 64.1, 1530};
  OfKernel slim = {30.9, 0.224, 50.9, 0.0661, 81.8, 2360};
  OfKernel wide = {25.3, 0.346, 78.8, 0.348, 60.3, 1230};
  OfKernel tall = {29.1, 0.274, 40, 0.301, 111, 2240};
  OfKernel mma_sync = {31.5, 0.801, 106, 0.83, 74.5, 1500};
  double product = 0.556;  ///< for each token of a word, in the tensor cores
  // Memory.
  double fetched_bytes = 79.1;  ///< in a cycle, into one multiprocessor
  double cache_bytes = 24.3;    ///< the same, while all multiprocessors read L2
  double crowd = 0.311;         ///< the share of the weights' cost there that a token's bytes have
  double latency = 1610;        ///< of a load, which the stages in flight share
  double memory = 1.07;         ///< the time of a byte, over the datasheet's
  double streamed = 0.122;      ///< the delay of stream-K, if L2 cannot hold the tokens
  double shallow = 0.144;       ///< the delay with only two stages
  // Where several blocks fit a multiprocessor.
  double doubled = 0.464;           ///< the further block that the busiest one gets, if they do not fill all places
  double doubled_pair = 0.332;      ///< the same for blocks of two warpgroups
  double doubled_cluster = 0.0354;  ///< more for clusters of more than two
  double tight = 0.085;             ///< the delay if such clusters fill all places
  double last_round = 0.588;        ///< the share of a partial round's idle places that cost time all the same
  // Once in a kernel.
  double crowded = 2830;        ///< if every multiprocessor starts a block
  double crowded_shared = 183;  ///< if every multiprocessor starts as many as fit, where several do
  double first_stage = 0.0453;  ///< for each byte of a stage
  double last_chunk = 700;
  // For each further item or round of blocks.
  double item = 3110;
  double chunk = 362;
  double unbuffered = 1070;  ///< for each chunk that must wait for a buffer
  double handover = 1840;    ///< in place of those three, with ping-pong
  double paired = 1.5;       ///< the factor for those three where blocks share a multiprocessor
  // A split of K.
  double cluster = 816;
  double cluster_block = 557;
  double cluster_chunk = 939;
  double serial = 7250;
  double serial_part = 1430;
  double serial_chunk = 729;
  double parallel = 4890;
  double parallel_part = 169;
  double parallel_result = 0.0226;  ///< for each element of C
  double parallel_chunk = 533;      ///< if each multiprocessor has one
};

inline constexpr Int4Rates int4_rates;

}  // namespace tilework::detail
