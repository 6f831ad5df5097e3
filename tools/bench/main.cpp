// tilework-bench: times the GEMM beside CUTLASS and cuBLAS. docs/performance.md has the method.
#include <CLI/CLI.hpp>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <regex>

#include "measure.hpp"

namespace {

std::vector<std::string> dense_shapes() {
  return {"1024x1024x1024", "2048x2048x2048", "4096x4096x4096", "8192x8192x8192", "14336x4096x4096", "4096x4096x14336",
          "8192x128x8192",  "8192x16x8192",   "256x256x65536",  "4096x4096x256",  "5000x3000x2008"};
}

tools::ProblemSize parse_shape(std::string const& text) {
  std::smatch parts;
  if (!std::regex_match(text, parts, std::regex("([1-9][0-9]{0,8})x([1-9][0-9]{0,8})x([1-9][0-9]{0,8})"))) {
    throw std::invalid_argument("the shape `" + text + "` is not MxNxK with positive sizes, such as 4096x4096x4096");
  }
  return {std::stoi(parts[1]), std::stoi(parts[2]), std::stoi(parts[3])};
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Times Tilework's GEMM beside CUTLASS and cuBLAS.", "tilework-bench");
  std::string suite = "sm80";
  std::vector<std::string> shapes = dense_shapes();
  std::string json_path;
  int rounds = 15;
  app.add_option("--suite", suite, "The kernels to time.")->check(CLI::IsMember({"sm80"}))->capture_default_str();
  app.add_option("--shape", shapes, "MxNxK, in place of the suite's shapes. May be repeated.");
  app.add_option("--rounds", rounds, "Rounds of 10 launches; the median counts.")
      ->check(CLI::Range(7, 10000))
      ->capture_default_str();
  app.add_option("--json", json_path, "Also write the rows to this file.");
  CLI11_PARSE(app, argc, argv);

  for (std::string const& shape : shapes) parse_shape(shape);
  std::string const device = tools::device_name();
  std::printf("%s, f16 tn, TFLOP/s\n%-18s %7s %7s %6s %8s  %s\n", device.c_str(), "shape", "ours", "peer", "ratio",
              "error", "peer's kernel");

  auto rows = nlohmann::ordered_json::array();
  bool all_verified = true;
  for (std::string const& shape : shapes) {
    for (tools::Comparison const& c : tools::measure(parse_shape(shape), rounds)) {
      std::printf("%-18s %7.1f %7.1f %6.3f %8.1e  %s%s\n", shape.c_str(), c.rate, c.peer_rate, c.rate / c.peer_rate,
                  c.relative_error, c.peer.c_str(), c.verified ? "" : "  OUR PRODUCT IS WRONG");
      std::fflush(stdout);
      all_verified = all_verified && c.verified;
      rows.push_back({{"suite", suite},
                      {"shape", shape},
                      {"layout", "tn"},
                      {"type", "f16"},
                      {"kernel", c.kernel},
                      {"rate", c.rate},
                      {"peer", c.peer},
                      {"peer_rate", c.peer_rate},
                      {"ratio", c.rate / c.peer_rate},
                      {"verified", c.verified},
                      {"device", device}});
    }
  }
  if (!json_path.empty() && !(std::ofstream(json_path) << rows.dump(2) << std::endl))
    throw std::runtime_error("could not write " + json_path);
  return all_verified ? 0 : 1;
} catch (std::exception const& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
