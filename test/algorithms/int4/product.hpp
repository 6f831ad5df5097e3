// One int4 product with exactly the workspace that its plan asks for; in the simulator, under its checks.
#pragma once

#include "../gemm/checked.hpp"
#include "support/text.hpp"
#include "tilework/int4.hpp"
#include "weights.hpp"

namespace int4_test {

/// How A and C lie, and the scalars.
struct Manner {
  Order a = Order::t, c = Order::t;
  int padding = 8, offset = 0;
  float alpha = 1, beta = 0;

  static Manner drawn(std::mt19937& random) {
    auto const rarely = [&] { return random() % 5 == 0; };
    Manner manner{rarely() ? Order::n : Order::t, rarely() ? Order::n : Order::t};
    if (rarely()) manner.padding = 3, manner.offset = 1;
    if (rarely()) manner.alpha = 0.5F, manner.beta = -2;
    return manner;
  }
};

/// B is the weights as plain numbers, from which `Operands` computes what C must become.
template <class Input, class Output = Input>
struct Product : Operands {
  Weights<Input> weights;
  Buffer<uint128_t> packed;
  Int4GemmArguments<Input, Output> arguments;

  Product(int m, Int4Format const& format, Manner const& manner, std::mt19937& random)
      : Operands({tools::type_of<Input>, m, format.k, 1, manner.a, manner.padding, manner.offset},
                 {tools::Type::f32, format.k, format.n, 1, Order::n, 0, 0},
                 {tools::type_of<Output>, m, format.n, 1, manner.c, manner.padding, manner.offset}, manner.alpha,
                 manner.beta, random),
        weights(format, random),
        packed(weights.packed()),
        arguments{m,
                  {static_cast<Input const*>(product.a.data), manner.a, product.a.leading},
                  {packed.get(), format},
                  {static_cast<Output*>(product.c.data), manner.c, product.c.leading},
                  manner.alpha,
                  manner.beta} {
    b.generate([this](int k, int row, int) { return weights(row, k); });
  }

  /// `others` is the memory that the functor may touch.
  template <Int4Kernels Kernels, class Functor = Identity>
  Int4GemmPlan run(GemmOptions const& options, Functor const& functor = {},
                   std::vector<std::span<std::byte const>> others = {}) {
    Int4GemmPlan const plan = plan_int4_gemm<Kernels>(arguments, options, functor);
    others.emplace_back(reinterpret_cast<std::byte const*>(packed.get()), packed_int4_bytes(weights.format));
    GemmPlan room{};  // NOLINT(bugprone-invalid-enum-default-initialization): only this field is read
    room.workspace_bytes = plan.workspace_bytes;
    run_checked(
        *this, room, options, [&](GemmOptions const& given) { launch_int4_gemm<Kernels>(arguments, given, functor); },
        others);
    return plan;
  }
};

/// Draws all that is not given, and checks the product.
template <Int4Kernels Kernels, class Input, class Output = Input>
Int4GemmPlan check(int m, int n, int k, GemmOptions const& options, std::mt19937& random) {
  Int4Format format{n, k, 0, random() % 2 == 0};
  do format.group = std::array{32, 64, 128, 192, 256, std::max(k, 64)}[random() % 6];
  while (k % format.group != 0);
  Product<Input, Output> p(m, format, Manner::drawn(random), random);
  Int4GemmPlan const plan = p.template run<Kernels>(options);
  EXPECT_TRUE(p.is_right()) << plan.name << " on " << m << "x" << n << "x" << k << " in groups of " << format.group
                            << (format.zero_points ? " with zero points" : "");
  return plan;
}

/// silu(y[2j]) * y[2j + 1] of y = A Wᵀ + bias, in the left half of a C that is as wide as y.
template <Int4Kernels Kernels, class Input>
void check_gate(int m, Int4Format const& format, GemmOptions const& options, std::mt19937& random) {
  Product<Input> p(m, format, {.c = random() % 3 == 0 ? Order::n : Order::t, .alpha = 1.F / 64}, random);
  std::vector<Input> bias(format.n);
  std::ranges::generate(bias, [&] { return Input(float(random() % 5)); });
  Buffer<Input> on_bias(bias);
  Int4GemmPlan const plan =
      p.template run<Kernels>(options, fuse::steps(Bias<Input>{on_bias.get()}, fuse::SwiGlu{}),
                              {{reinterpret_cast<std::byte const*>(on_bias.get()), sizeof(Input) * bias.size()}});
  GuardedMatrix found = p.c;
  found.host = p.on_c.to_host();
  for (int row = 0; row < m; ++row) {
    auto const y = [&](int column) {
      double sum = 0;
      for (int k = 0; k < format.k; ++k) sum += p.a.get(row, k, 0) * p.b.get(k, column, 0);
      return sum / 64 + float(bias[column]);
    };
    for (int j = 0; j < format.n / 2; ++j) {
      double const wanted = y(2 * j) / (1 + std::exp(-y(2 * j))) * y(2 * j + 1);
      ASSERT_NEAR(found.get(row, j, 0), wanted, 0.01 * (1 + std::abs(wanted)))
          << plan.name << " at " << row << ", " << j;
      ASSERT_TRUE(std::isnan(found.get(row, format.n / 2 + j, 0))) << plan.name;
    }
  }
}

}  // namespace int4_test
