// A user's own operations on `launch_rows`.
#include "matrices.hpp"

namespace rows_test {

/// Takes from `x` its part along `y`, and notes the width of its range.
struct Project {
  static constexpr int holds = 2;
  struct Range {
    float least, most;
  };
  float* widths;

  template <class Row>
  TILEWORK_DEVICE void operator()(Row& row, half_t* out, bfloat16_t const* x, float const* y) const {
    auto const of_x = row.hold(x);
    auto const of_y = row.hold(y);
    float const product = row.reduce(0.F, Plus{}, [](float a, float b) { return a * b; }, of_x, of_y);
    float const square = row.reduce(0.F, Plus{}, [](float b) { return b * b; }, of_y);
    auto const join = [](Range a, Range b) { return Range{fminf(a.least, b.least), fmaxf(a.most, b.most)}; };
    Range const range = row.reduce(Range{INFINITY, -INFINITY}, join, [](float a) { return Range{a, a}; }, x);
    if (row.leads()) widths[row.index()] = range.most - range.least;
    row.store(out, [=](float a, float b) { return a - product / square * b; }, of_x, of_y);
  }
};

/// It reduces nothing, and holds `Holds` arrays by its own account but one in fact.
template <int Holds>
struct AddLength {
  static constexpr int holds = Holds;

  template <class Row>
  TILEWORK_DEVICE void operator()(Row& row, float* out, float const* x) const {
    row.store(out, [length = row.length()](float v) { return v + length; }, row.hold(x));
  }
};

TEST(OwnRows, HoldTwoArraysOfMixedTypesAndReduceThreeTimes) {
  REQUIRE_TARGET();
  for (Case const& c : cases()) {
    SCOPED_TRACE(c);
    Rows<bfloat16_t> x(c.rows, c.columns, c.in, noise(1));
    Rows<float> y(1, c.columns, c.in, noise(2)), widths(1, c.rows, {});
    Rows<half_t> out(c.rows, c.columns, c.out);
    RowArray<float const> const same_y{y.input().data, 0};
    run_checked(
        [&] {
          launch_rows(c.rows, c.columns, c.options(), Project{widths.output().data}, out.output(), x.input(), same_y);
        },
        x, y, widths, out);
    std::vector<double> product(c.rows), least(c.rows, INFINITY), most(c.rows, -INFINITY);
    double square = 0;
    for (int j = 0; j < c.columns; ++j) {
      square += y(0, j) * y(0, j);
      for (int i = 0; i < c.rows; ++i) {
        product[i] += x(i, j) * y(0, j);
        least[i] = std::min(least[i], x(i, j));
        most[i] = std::max(most[i], x(i, j));
      }
    }
    EXPECT_TRUE(out.has([&](int i, int j) { return x(i, j) - product[i] / square * y(0, j); }, 1e-5));
    EXPECT_TRUE(widths.has([&](int, int i) { return most[i] - least[i]; }, 1e-7));
  }
}

TEST(OwnRows, NeedNoReduction) {
  REQUIRE_TARGET();
  Case const c{2, 9001, {}, {}, 90, 16 << 10};
  Rows<float> x(c.rows, c.columns, {}, noise(1));
  run_checked([&] { launch_rows(c.rows, c.columns, c.options(), AddLength<1>{}, x.output(), x.input()); }, x);
  EXPECT_TRUE(x.has([&](int i, int j) { return float(x(i, j) + c.columns); }, 0));
}

TEST(OwnRows, NameWhatIsWrong) {
  REQUIRE_TARGET();
  Rows<float> x(2, 8, {}, noise(1));
  RowArray<float const> const later{x.input().data + 1, 8};
  EXPECT_ERROR(std::invalid_argument, launch_rows(2, 8, {}, AddLength<1>{}, x.output(), later),
               "launch_rows: array 0 overlaps array 1");
  EXPECT_ERROR(std::invalid_argument,
               launch_rows(2, 8, Case{.rows = 2, .columns = 8, .shared_bytes = 99}.options(), AddLength<1>{},
                           x.output(), x.input()),
               "device.shared_bytes is 99");
#if !defined(__CUDACC__)
  EXPECT_ERROR(LayoutError, launch_rows(2, 8, {}, AddLength<0>{}, x.output(), x.input()), "holds more arrays");
#endif
}

}  // namespace rows_test
