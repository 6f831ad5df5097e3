// The figures of one case.
#pragma once

#include "../kernels/family.hpp"

namespace tools {

/// What to multiply, and with whom to compare.
struct Case {
  std::string family;
  int m, n, k;
  std::string layout = "tn";
  Order order_c = Order::t;
  bool cutlass = true;
  bool cublas = true;
  int batches = 1;
  Fusion fusion = Fusion::none;
  std::string group = {};  ///< the part of its suite that has a mean of its own

  std::string shape() const {
    return (batches == 1 ? "" : std::to_string(batches) + "*") + std::to_string(m) + "x" + std::to_string(n) + "x" +
           std::to_string(k);
  }
};

/// One of our kernels, alone or beside one library's best. Rates are in tera-operations a second.
struct Row {
  std::string kernel;
  Type type;
  double rate = 0;
  bool verified = false;
  double relative_error = 0;
  std::string peer = {};
  double peer_rate = 0;
  double host_microseconds = 0;                          ///< for our call to return; only beside a peer
  std::optional<tilework::GemmDevice> planned_for = {};  ///< only in a sample of plans
};

/// Throws if there is no GPU to measure.
std::string device_name();
bool is_hopper();

/// How to measure.
struct Method {
  int rounds = 15;
  int alternatives = 0;  ///< if positive, the peer is the fastest of so many of the library's own plans
  int samples = 0;       ///< if positive, so many of those plans are timed, each with a row of its own and no peer
  int shared_bytes = 0;  ///< if positive, the library is told that a block may have no more
};

/// The kernel that the library picks, beside each peer library of the case that was built in.
std::vector<Row> compare_with_peers(Case const& what, Method const& method);

/// One of our kernels with a given split of K, or 0 for the library's choice.
struct Variant {
  Family const* family;
  tilework::GemmKernel const* kernel;
  int splits;
};

/// Times variants for one type and layout in alternating rounds.
std::vector<Row> time_variants(Case const& what, std::vector<Variant> const& variants, tilework::Reduction reduction,
                               int rounds);

}  // namespace tools
