// Every recorded case, as run-time-rank layouts.
#include <fstream>
#include <nlohmann/json.hpp>

#include "support/oracle.hpp"
#include "support/text.hpp"

using namespace tilework;

namespace {

std::vector<nlohmann::json> cases(std::string const& name) {
  std::ifstream file(SOURCE_DIR "/test/cases/" + name + ".jsonl");
  std::vector<nlohmann::json> all;
  for (std::string line; std::getline(file, line);) all.push_back(nlohmann::json::parse(line));
  EXPECT_FALSE(all.empty()) << name;
  return all;
}

Term value(nlohmann::json const& text) { return evaluate(text.get<std::string>()); }

TEST(Cases, HaveCutesResultAndNesting) {
  for (auto const& c : cases("algebra"))
    EXPECT_EQ(oracle::normalised(value(c["expr"])), oracle::normalised(value(c["result"]))) << c;
}

TEST(Cases, WithoutALawfulAnswerAreRefused) {
  for (auto const& c : cases("refusals")) EXPECT_THROW(value(c["expr"]), LayoutError) << c;
}

TEST(Cases, KnownPitfallsAreAvoided) {
  for (auto const& c : cases("pitfalls")) {
    if (c["right"] == "refuse") {
      EXPECT_THROW(value(c["expr"]), LayoutError) << c;
    } else {
      EXPECT_EQ(value(c["expr"]), value(c["right"])) << c;
    }
  }
}

}  // namespace
