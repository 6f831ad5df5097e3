// One shape's figures.
#pragma once

#include <string>
#include <vector>

namespace tools {

struct ProblemSize {
  int m, n, k;
};

/// Our kernel beside one library's best. Rates are in TFLOP/s.
struct Comparison {
  std::string kernel;
  double rate = 0;
  bool verified = false;
  double relative_error = 0;
  std::string peer;
  double peer_rate = 0;
};

/// Throws if there is no GPU to measure.
std::string device_name();

/// One comparison for each peer library that was built in.
std::vector<Comparison> measure(ProblemSize shape, int rounds);

}  // namespace tools
