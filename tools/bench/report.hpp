// The benchmark's rows, as a table and as JSON.
#pragma once

#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "../support/device_json.hpp"
#include "measure.hpp"

namespace tools {

class Report {
 public:
  explicit Report(std::string device) : device_(std::move(device)) {
    std::printf("%s, tera-operations a second\n%-17s %-72s %7s %8s %7s %6s  %s\n", device_.c_str(), "shape", "kernel",
                "ours", "error", "peer", "ratio", "peer's kernel");
  }

  void add(std::string const& suite, Case const& what, Row const& row) {
    std::printf("%-17s %-72s %7.1f %8.1e", what.shape().c_str(), row.kernel.c_str(), row.rate, row.relative_error);
    if (!row.peer.empty()) std::printf(" %7.1f %6.3f  %s", row.peer_rate, row.rate / row.peer_rate, row.peer.c_str());
    std::printf("%s\n", row.verified ? "" : "  OUR PRODUCT IS WRONG");
    std::fflush(stdout);
    all_verified_ = all_verified_ && row.verified;
    if (!row.peer.empty()) {
      std::string const title = suite + " against " + row.peer.substr(0, row.peer.find(' '));
      ratios_[title].push_back(row.rate / row.peer_rate);
      if (!what.group.empty()) ratios_[title + ", " + what.group].push_back(row.rate / row.peer_rate);
    }
    auto const with_peer = [&](auto const& value) { return row.peer.empty() ? Json() : Json(value); };
    rows_.push_back({{"suite", suite},
                     {"group", what.group},
                     {"shape", what.shape()},
                     {"layout", what.layout},
                     {"type", name_of(row.type)},
                     {"kernel", row.kernel},
                     {"rate", row.rate},
                     {"peer", with_peer(row.peer)},
                     {"peer_rate", with_peer(row.peer_rate)},
                     {"ratio", with_peer(row.rate / row.peer_rate)},
                     {"host_microseconds", with_peer(row.host_microseconds)},
                     {"verified", row.verified},
                     {"device", device_}});
    if (row.planned_for) rows_.back()["planned_for"] = nlohmann::json(*row.planned_for);
  }

  void print_means() const {
    for (auto const& [what, ratios] : ratios_) {
      double logarithms = 0;
      for (double const ratio : ratios) logarithms += std::log(ratio);
      std::printf("%s: geometric mean %.3f, least %.3f\n", what.c_str(), std::exp(logarithms / double(ratios.size())),
                  *std::min_element(ratios.begin(), ratios.end()));
    }
  }

  void write(std::string const& path) const {
    if (!(std::ofstream(path) << rows_.dump(2) << std::endl)) throw std::runtime_error("could not write " + path);
  }

  bool all_verified() const { return all_verified_; }

 private:
  using Json = nlohmann::ordered_json;
  std::string device_;
  Json rows_ = Json::array();
  std::map<std::string, std::vector<double>> ratios_;
  bool all_verified_ = true;
};

}  // namespace tools
