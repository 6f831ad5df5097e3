// The picture of a GEMM's hierarchy: the problem in blocks, a block in warps, and a warp in threads.
#pragma once

#include <numeric>

#include "threads.hpp"

namespace tilework {
namespace detail::pictures {

constexpr int levels = 3;

/// `count` rows or columns from `first` on.
struct Span {
  int64_t first, count;
};

inline std::vector<Span> cut(int64_t extent, int64_t step) {
  std::vector<Span> spans;
  for (int64_t first = 0; first < extent; first += step) spans.push_back({first, std::min(step, extent - first)});
  return spans;
}

/// After the tick of A's column or B's row. A line marks each gap.
inline std::vector<Picture::Tick> ticks_of(std::vector<Span> const& spans) {
  std::vector<Picture::Tick> ticks = {{"k"}};
  int64_t next = -1;
  for (auto const [first, count] : spans) {
    std::string const last = count > 1 ? "-" + to_string(first + count - 1) : "";
    ticks.push_back({to_string(first) + last, next < 0 ? 2 : int(first != next)});
    next = first + count;
  }
  return ticks;
}

/// Adds one level: pieces of C with their owners, edged by the rows of A and the columns of B that those need.
/// `owner(row, column)` takes an element and gives a number, or -1.
template <std::invocable<int64_t, int64_t> Owner>
void add_level(Picture& picture, Budget& budget, std::string const& heading, char const* prefix,
               std::vector<Span> const& rows, std::vector<Span> const& columns, Owner const& owner) {
  budget.spend(std::ssize(rows) + 1, std::ssize(columns) + 1);
  int const level = int(picture.panels.size());
  Picture::Panel panel = blank_panel(heading, ticks_of(rows), ticks_of(columns), level);
  for (std::size_t i = 1; i <= rows.size(); ++i) {
    for (std::size_t j = 1; j <= columns.size(); ++j) {
      panel.at(i, 0).label = "A";
      panel.at(0, j).label = "B";
      int const number = owner(rows[i - 1].first, columns[j - 1].first);
      if (number < 0) continue;
      int const group = levels * number + level;
      panel.at(i, j) = {prefix + to_string(number), Colour::category(number), {group}};
      panel.at(i, 0).groups.push_back(group);
      panel.at(0, j).groups.push_back(group);
    }
  }
  picture.panels.push_back(std::move(panel));
}

/// The first thread that holds each element of a tile of C, which repeats.
class Owners {
 public:
  explicit Owners(Holders held) : held_(std::move(held)) {}

  int thread(int64_t row, int64_t column) const {
    std::vector<Holder> const& all = held_[row % extent(0)][column % extent(1)];
    return all.empty() ? -1 : all.front().lane;
  }
  int warp(int64_t row, int64_t column) const { return thread(row, column) >> 5; }
  int64_t extent(int mode) const { return mode == 0 ? std::ssize(held_) : std::ssize(held_[0]); }

  /// One mode of a block's tile, in the longest equal spans over which `owner` does not change.
  std::vector<Span> spans(int mode, int64_t whole, int (Owners::*owner)(int64_t, int64_t) const) const {
    int64_t step = whole;
    for (int64_t i = 1; i < whole && i <= extent(mode); ++i) {
      for (int64_t j = 0; j < extent(1 - mode); ++j) {
        if (mode == 0 ? (this->*owner)(i, j) != (this->*owner)(i - 1, j)
                      : (this->*owner)(j, i) != (this->*owner)(j, i - 1))
          step = std::gcd(step, i);
      }
    }
    return cut(whole, step);
  }

  /// The same by thread, without the spans in which warp 0 has nothing.
  std::vector<Span> spans_of_first_warp(int mode, int64_t whole) const {
    std::vector<Span> kept = spans(mode, whole, &Owners::thread);
    std::erase_if(kept, [&](Span span) {
      for (int64_t j = 0; j < extent(1 - mode); ++j) {
        if ((mode == 0 ? warp(span.first, j) : warp(j, span.first)) == 0) return false;
      }
      return true;
    });
    return kept;
  }

 private:
  Holders held_;
};

inline std::vector<int64_t> extents_of(Term const& shape, std::size_t count, char const* name) {
  std::vector<int64_t> extents;
  for (Term const& mode : shape.modes()) extents.push_back(mode.is_integer() ? mode.integer() : 0);
  if (extents.size() != count || *std::min_element(extents.begin(), extents.end()) < 1) {
    throw std::invalid_argument(std::string("the ") + name + " " + shape.to_string() + " is not " +
                                (count == 3 ? "(M,N,K)" : "(M,N)") + " in positive integers");
  }
  return extents;
}

inline std::string by(int64_t rows, int64_t columns) { return to_string(rows) + "x" + to_string(columns); }

inline void require_multiple(std::vector<int64_t> const& whole, std::vector<int64_t> const& part) {
  if (whole[0] % part[0] != 0 || whole[1] % part[1] != 0)
    throw std::invalid_argument("the tile " + by(whole[0], whole[1]) + " is no multiple of " + by(part[0], part[1]));
}

}  // namespace detail::pictures

TILEWORK_DETAIL_LINKABLE Picture gemm_picture(Term const& problem, Term const& block, AtomDescription const& mma) {
  using namespace detail;
  using namespace detail::pictures;
  if (mma.kind != AtomDescription::Kind::mma) throw std::invalid_argument(mma.name + " does not multiply");
  std::vector<int64_t> const whole = extents_of(problem, 3, "problem");
  std::vector<int64_t> const tile = extents_of(block, 3, "block's tile");
  AtomOperand const& c = mma.operands.at(2);
  require_multiple(tile, {count_of(c.tile.at(0)), count_of(c.tile.at(1))});
  auto const tiles = [&](int mode) { return (whole[mode] - 1) / tile[mode] + 1; };
  Budget budget("slice the problem, or take other tiles");
  Budget(budget).spend(tiles(0), tiles(1));
  for (int mode = 0; mode < 2; ++mode) budget.require(tile[mode], PictureLimits::side, "rows or columns in a block");
  budget.require(count_of(c.layout), most_held_values, "values of all threads");
  Owners const owners(holders(mma, c));

  Picture picture{"A GEMM of " + by(whole[0], whole[1]) + "x" + to_string(whole[2]) + " in blocks, warps and threads"};
  add_level(picture, budget, "C in blocks of " + by(tile[0], tile[1]) + "; K in steps of " + to_string(tile[2]), "#",
            cut(whole[0], tile[0]), cut(whole[1], tile[1]),
            [&](int64_t row, int64_t column) { return int(row / tile[0] + column / tile[1] * tiles(0)); });
  add_level(picture, budget, "Block #0 in warps", "W", owners.spans(0, tile[0], &Owners::warp),
            owners.spans(1, tile[1], &Owners::warp),
            [&](int64_t row, int64_t column) { return owners.warp(row, column); });
  bool const repeats = owners.extent(0) < tile[0] || owners.extent(1) < tile[1];
  add_level(
      picture, budget,
      "Warp W0 in threads" + (repeats ? "; this repeats every " + by(owners.extent(0), owners.extent(1)) : ""), "T",
      owners.spans_of_first_warp(0, owners.extent(0)), owners.spans_of_first_warp(1, owners.extent(1)),
      [&](int64_t row, int64_t column) { return owners.warp(row, column) == 0 ? owners.thread(row, column) : -1; });
  std::vector<int> numbers = lit_groups(picture);
  for (int& number : numbers) number /= levels;
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  picture.legend = numbered_legend("", numbers);
  picture.notes = {
      "# is a block, W a warp and T a thread. M runs down and N across. Each piece of C needs the rows of A "
      "to its left and the columns of B above it."};
  return picture;
}

TILEWORK_DETAIL_LINKABLE Picture gemm_picture(Term const& problem, Term const& block, Term const& warp,
                                              Term const& thread) {
  using namespace detail;
  using namespace detail::pictures;
  require_multiple(extents_of(block, 3, "block's tile"), extents_of(warp, 2, "warp's tile"));
  require_multiple(extents_of(warp, 2, "warp's tile"), extents_of(thread, 2, "thread's tile"));
  if (int64_t const lanes = count_of(warp) / count_of(thread); lanes != 32) {
    throw std::invalid_argument("a warp has 32 threads, but " + warp.to_string() + " holds " + to_string(lanes) +
                                " tiles of " + thread.to_string());
  }
  Term const tile = column_major(Term::tuple({block.at(0), block.at(1)}));
  Term const warps = perform<op::zipped_divide>(tile, warp);
  Term const lanes = perform<op::zipped_divide>(warps.at(0), thread);
  Term const threads = Term::nest({lanes.at(1), warps.at(1)});
  AtomOperand const c{"C", "", 0, Term::nest({threads, lanes.at(0)}), tile};
  return gemm_picture(problem, block,
                      {.shape = block, .threads = column_major(count_of(threads)), .operands = {c, c, c}});
}

}  // namespace tilework
