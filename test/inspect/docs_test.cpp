// Each `$ tilework eval '...'` in the docs is followed by what it prints.
#include <filesystem>
#include <fstream>

#include "inspect/expression.hpp"
#include "support/text.hpp"

namespace {

std::string printed(std::string const& expression) {
  try {
    return tilework::evaluate(expression).to_string();
  } catch (std::invalid_argument const& error) {
    return std::string("error: ") + error.what();
  }
}

TEST(Docs, WorkedExamplesAreRight) {
  std::string const prompt = "$ tilework eval '";
  std::vector<std::filesystem::path> pages = {SOURCE_DIR "/README.md"};
  for (auto const& entry : std::filesystem::directory_iterator(SOURCE_DIR "/docs")) pages.push_back(entry.path());
  int examples = 0;
  for (auto const& page : pages) {
    std::ifstream file(page);
    for (std::string line, result; std::getline(file, line);) {
      if (!line.starts_with(prompt) || !std::getline(file, result)) continue;
      EXPECT_EQ(printed(line.substr(prompt.size(), line.rfind('\'') - prompt.size())), result) << page << ": " << line;
      ++examples;
    }
  }
  EXPECT_GE(examples, 25);
}

}  // namespace
