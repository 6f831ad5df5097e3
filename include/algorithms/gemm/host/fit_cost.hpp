// The time that a fit takes, in cycles.
#pragma once

#include <cmath>

#include "cost.hpp"
#include "fit.hpp"
#include "fit_rates.hpp"
#include "promotion_rates.hpp"

namespace tilework::detail {

/// What the model needs of a problem, in the kernel's terms. The depth counts pairs of bytes.
struct FitProblem {
  int rows, columns, depth, batches;
  bool b_along_k, c_by_rows;
  EpilogueCost epilogue;
  Promotion promotion = Promotion::none;
};

class FitCost {
 public:
  FitCost(Fit const& fit, ScheduleSummary const& schedule, FitProblem const& problem, GemmDevice const& device,
          FitRates const& rates)
      : fit_(fit),
        tile_(fit.tile),
        schedule_(schedule),
        p_(problem),
        device_(device),
        rate_(rates),
        down_(max(ceil_div(p_.rows, tile_.rows()), 1)),
        across_(max(ceil_div(p_.columns, tile_.columns()), 1)),
        blocks_(double(schedule.workers) * fit.cluster.blocks()),
        busy_(std::min(1.0, blocks_ / device.multiprocessors)),
        sharing_(std::ceil(double(schedule.workers) / max(device.clusters_of(fit.cluster.blocks()), 1))),
        leaves_room_(fit.blocks_per_multiprocessor(device) > 1 && blocks_ <= device.multiprocessors) {}

  double cycles() const {
    double const loops =
        leaves_room_ ? overlapped(busiest_block() * (1 + rate_.doubled_steps), memory() * (1 + rate_.doubled * busy_))
                     : overlapped(busiest_block(), memory());
    double const crowded = sharing_ > 1 ? 1 + rate_.doubled_cluster * (fit_.cluster.blocks() - 1) : 1;
    return start() + loops * crowded + last_epilogue() + reduction();
  }

 private:
  static constexpr double row_bytes = 2 * fitted_depth;
  /// That exist, on average.
  double rows() const { return p_.rows / down_; }
  double columns() const { return p_.columns / across_; }

  double step() const {
    auto const [above, beside, depth] = fit_.cluster;
    // The tiles that run together are `height` high. L2 answers some of their requests for a line together.
    double const height = std::min({down_, std::max(double(fit_.group * above), blocks_ / across_), blocks_});
    auto const merged = [this](double readers) { return rate_.crowd / (readers + rate_.crowd); };
    double const high = rows() + rate_.ragged * (std::min(tile_.rows(), p_.rows) - rows());
    double const wide = columns() + rate_.ragged * (std::min(tile_.columns(), p_.columns) - columns());
    double const requested =
        high / beside * merged(std::min(across_, blocks_ / height)) + wide / above * merged(height);
    double const products = tile_.rows() * tile_.columns() / 32.0;
    double const received = (high + wide) * row_bytes;
    double const read = tile_.warpgroups * tile_.blocks * (chunk_side + tile_.width) * row_bytes;
    double const alone =
        overlapped(products, (read + received) / rate_.shared_bytes, received / rate_.fetched_bytes,
                   requested * row_bytes * busy_ / rate_.cache_bytes, rate_.row * (high / beside + wide / above)) +
        rate_.heat * (read + received) * busy_;
    return overlapped(sharing_ * alone, rate_.latency / (tile_.stages - 1), least_step(read + received)) *
           (1 + rate_.shallow / tile_.stages) * (p_.b_along_k || tile_.width % 64 == 0 ? 1 : rate_.narrow_boxes);
  }

  /// A warpgroup that promotes its sums waits for each block's products, and its scales pass through shared memory too.
  double least_step(double shared_bytes) const {
    if (p_.promotion == Promotion::none) return rate_.step;
    PromotionRates const& own = promotion_rates[int(p_.promotion) - 1];
    double const in_turn = own.step + tile_.blocks * (own.block + own.column * tile_.width);
    return overlapped(in_turn,
                      sharing_ * (shared_bytes / own.shared_bytes + own.scales * tile_.warpgroups * tile_.width));
  }

  double functor() const {
    if (p_.epilogue == EpilogueCost::plain) return 0;
    return (p_.epilogue == EpilogueCost::functor ? rate_.functor : rate_.residual) * (p_.c_by_rows ? rate_.by_rows : 1);
  }

  double busiest_block() const {
    double const loops = std::ceil(double(schedule_.steps) / fit_.cluster.depth) * step();
    double const earlier = max(schedule_.items - 1, 0);
    double const waits = rate_.unbuffered * (double(tile_.chunks()) / max(tile_.buffers, 1));
    if (tile_.teams == 1)
      return loops + earlier * (rate_.item + tile_.chunks() * (rate_.chunk + functor()) + waits) *
                         (sharing_ > 1 ? rate_.paired : 1);
    double const epilogue = rate_.item + tile_.chunks() * (rate_.hidden_chunk + functor()) + waits;
    return overlapped(loops + earlier * rate_.handover, (loops + earlier * epilogue) / 2);
  }

  /// The blocks that run together read an operand's tiles once. An operand that L2 cannot hold is read again by the
  /// next.
  double memory() const {
    double const a = 2.0 * p_.rows * p_.depth;
    double const b = 2.0 * p_.columns * p_.depth;
    double const groups = std::ceil(down_ / (fit_.group * fit_.cluster.rows));
    double const rounds = std::max(1.0, down_ * across_ / std::max(blocks_, 1.0) / groups);
    auto const missed = [this](double bytes) { return std::min(1.0, bytes / rate_.cached); };
    double bytes = a + b + a * (rounds - 1) * missed(a / groups) + b * (groups - 1) * missed(b);
    if (fit_.streams) {
      bytes += rate_.streamed * (a * (across_ - 1) + b * (down_ - 1)) * missed(a + b) *
               std::min(1.0, 2.0 / max(schedule_.items, 1));
    }
    bytes += 2.0 * p_.rows * p_.columns * (p_.epilogue >= EpilogueCost::beta ? 2 : 1);
    double const loading = std::min(blocks_, down_ * across_ * p_.batches * fit_.cluster.depth * schedule_.parts);
    double const in_flight = loading * tile_.stages * row_bytes * (rows() / across_ + columns() / down_);
    return bytes * p_.batches * (1 + rate_.in_flight / std::max(in_flight, 1.0) + rate_.idle * (1 - busy_)) *
           memory_cycles_per_byte(device_);
  }

  double start() const {
    return (leaves_room_ ? rate_.light_start : rate_.start) + (fit_.cluster.blocks() > 1 ? rate_.cluster_start : 0) +
           (fit_.cluster.tiles() > 1 ? rate_.multicast_start : 0) +
           rate_.first_request * (rows() / fit_.cluster.columns + columns() / fit_.cluster.rows) * row_bytes * busy_ +
           rate_.first_stage * (rows() + columns()) * row_bytes * sharing_ + rate_.crowded_start * busy_ +
           (fit_.build == Build::light ? 0 : rate_.more_warps);
  }

  double last_epilogue() const {
    bool const fetched_ahead =
        p_.epilogue == EpilogueCost::residual && tile_.teams == 1 && tile_.chunks() <= tile_.buffers;
    double const chunk = rate_.last_chunk + rate_.last_functor * (fetched_ahead ? rate_.functor : functor());
    return ceil_div(tile_.chunks(), fit_.cluster.depth) * chunk +
           rate_.last_store * 2 * rows() * columns() * busy_ * sharing_ / fit_.cluster.depth;
  }

  double reduction() const {
    double const chunks = tile_.rows() * tile_.columns() / double(chunk_side * chunk_side);
    if (fit_.cluster.depth > 1)
      return rate_.split + rate_.split_block * fit_.cluster.blocks() + rate_.split_chunk * chunks;
    if (schedule_.slots == 0) return 0;
    if (schedule_.reduction == Reduction::serial)
      return (rate_.serial + rate_.serial_chunk * chunks) * (schedule_.parts - 1);
    return rate_.parallel + rate_.parallel_chunk * chunks;
  }

  Fit const& fit_;
  FittedTile const& tile_;
  ScheduleSummary const& schedule_;
  FitProblem const& p_;
  GemmDevice const& device_;
  FitRates const& rate_;
  double down_, across_;  // tiles
  double blocks_;
  double busy_;       // the share of the multiprocessors that have a block
  double sharing_;    // the blocks of the busiest one
  bool leaves_room_;  // for a second block on each
};

}  // namespace tilework::detail
