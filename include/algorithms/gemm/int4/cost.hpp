// The time that an int4 product takes, in cycles.
#pragma once

#include "choice.hpp"
#include "rates.hpp"

namespace tilework::detail {

class Int4Cost {
 public:
  Int4Cost(Int4Choice const& choice, Int4Problem const& problem, GemmDevice const& device,
           Int4Rates const& rates = int4_rates)
      : choice_(choice),
        tile_(choice.fit.tile),
        p_(problem),
        device_(device),
        rate_(rates),
        depth_(choice.fit.cluster.depth),
        blocks_(std::max(1.0, double(choice.schedule.workers) * depth_)),
        busy_(std::min(1.0, blocks_ / device.multiprocessors)),
        load_(blocks_of_busiest()),
        sharing_(std::min<double>(load_, choice.resident)) {}

  double cycles() const {
    double const steps = std::ceil(double(choice_.schedule.steps) / depth_);
    double const further = max(choice_.schedule.items - 1, 0) + (load_ - sharing_) / sharing_;
    double const weights = 0.5 * p_.rows * p_.depth * rate_.memory * memory_cycles_per_byte(device_);
    return start() + overlapped(steps * step() * delay() * load_ / sharing_ + further * between_items(), weights) +
           FitRates{}.last_functor * functor() / depth_ + rate_.last_chunk * chunks() / depth_ + reduction();
  }

 private:
  double chunks() const { return tile_.rows() * tile_.width / double(chunk_side * chunk_side); }
  double token_bytes() const {
    return 2.0 * choice_.step_depth() * p_.columns / max(ceil_div(p_.columns, tile_.width), 1);
  }
  double weight_bytes() const { return choice_.stage(p_).bytes(); }

  /// For a tile. The epilogue is the fitted GEMM's, and so are its rates.
  double functor() const {
    if (p_.epilogue == EpilogueCost::plain) return 0;
    return (p_.epilogue == EpilogueCost::functor ? FitRates{}.functor : FitRates{}.residual) * chunks() /
           tile_.warpgroups;
  }

  double between_items() const {
    if (tile_.teams > 1) return rate_.handover;
    double const waits = rate_.unbuffered * tile_.chunks() / max(tile_.buffers, 1);
    return (rate_.item + rate_.chunk * chunks() + waits) * (sharing_ > 1 ? rate_.paired : 1) + functor();
  }

  /// The clusters that run at once with so many blocks on a multiprocessor. A cluster lies within one group of about 16
  /// multiprocessors, and on average leaves half its size of that unused.
  double capacity(int blocks) const {
    if (blocks == 1 || 16 % depth_ == 0) return max(device_.clusters_of(depth_), 1) * blocks;
    return std::max(1.0, device_.clusters_of(4) * (4.03 * blocks - (depth_ - 1) / 7.5) / depth_);
  }

  double doubled() const {
    return (depth_ > 2 ? rate_.doubled_cluster : 0) + (tile_.warpgroups == 1 ? rate_.doubled : rate_.doubled_pair);
  }

  /// Blocks start wherever the previous kernel leaves room, so one multiprocessor may get more than its share.
  double blocks_of_busiest() const {
    double const workers = std::max(1, choice_.schedule.workers);
    for (int blocks = 1; blocks < choice_.resident; ++blocks) {
      double const full = workers / capacity(blocks);
      if (full <= 1) return blocks + doubled() * full;
    }
    double const rounds = workers / capacity(choice_.resident);
    if (choice_.resident == 1) return std::ceil(rounds);
    if (rounds <= 1) return choice_.resident * (1 + (depth_ > 2 ? rate_.tight * rounds * rounds : 0));
    return choice_.resident * (rounds + rate_.last_round * (std::ceil(rounds) - rounds));
  }

  /// Of all the blocks that share the busiest multiprocessor.
  double step() const {
    double const width = tile_.width;
    double const words = tile_.rows() * choice_.step_depth() / 1024.0;  // of each of the four warp schedulers
    double const bytes = sharing_ * (weight_bytes() + token_bytes());
    double const cached = sharing_ * busy_ * (weight_bytes() + rate_.crowd * token_bytes());
    double const loads =
        overlapped(bytes / rate_.fetched_bytes, cached / rate_.cache_bytes, rate_.latency / (tile_.stages - 1));
    double const product = device_.architecture >= 90 ? rate_.product : 1;  // an A100 takes 8 cycles for 8 tokens
    Int4Rates::OfKernel const& own = own_rates();
    return overlapped(loads, sharing_ * (words * (own.word + own.token * width) + own.step),
                      sharing_ * words * product * width,
                      words / tile_.warpgroups * (own.lone_word + own.lone_token * width) + own.step);
  }

  /// Stream-K's blocks are out of step, and so share the tokens only as far as L2 holds them all.
  double delay() const {
    double const missed = std::min(1.0, 2.0 * p_.columns * p_.depth / max(device_.cache_bytes, 1));
    return 1 + (choice_.fit.streams ? rate_.streamed * missed : 0) +
           (tile_.stages == 2 && choice_.schedule.steps > 2 ? rate_.shallow : 0);
  }

  Int4Rates::OfKernel const& own_rates() const {
    if (!choice_.uses_wgmma()) return rate_.mma_sync;
    if (scales_sums(choice_.build, p_.has_fine_groups(), tile_.width)) return rate_.scaled_sums;
    return *std::array{&rate_.light, &rate_.slim, &rate_.wide, &rate_.tall}[int(choice_.build)];
  }

  double start() const {
    // If two blocks fit and only one is needed, the next kernel's start is hidden.
    double const crowded = std::min(1.0, blocks_ / (device_.multiprocessors * choice_.resident));
    return own_rates().start + (choice_.resident > 1 ? rate_.crowded_shared : rate_.crowded) * crowded +
           rate_.first_stage * sharing_ * (weight_bytes() + token_bytes());
  }

  double reduction() const {
    int const parts = choice_.schedule.parts;
    if (depth_ > 1) return rate_.cluster + rate_.cluster_block * depth_ + rate_.cluster_chunk * chunks() * sharing_;
    if (choice_.schedule.slots == 0) return 0;
    if (choice_.schedule.reduction == Reduction::serial)
      return rate_.serial + (rate_.serial_part + rate_.serial_chunk * chunks()) * (parts - 1);
    return rate_.parallel + rate_.parallel_part * parts + rate_.parallel_result * p_.rows * p_.columns +
           rate_.parallel_chunk * chunks() * blocks_ / device_.multiprocessors;
  }

  Int4Choice const& choice_;
  FittedTile const& tile_;
  Int4Problem const& p_;
  GemmDevice const& device_;
  Int4Rates const& rate_;
  int depth_;  // of the cluster
  double blocks_;
  double busy_;     // the share of the multiprocessors that have a block
  double load_;     // the blocks of the busiest one
  double sharing_;  // those of them that run at once
};

}  // namespace tilework::detail
