// tilework-bench: lists the GEMM kernels, and times them alone or beside CUTLASS and cuBLAS. docs/performance.md has
// the method.
#include <CLI/CLI.hpp>
#include <iostream>
#include <regex>

#include "report.hpp"
#include "suites.hpp"

namespace {

using namespace tools;

struct Choices {
  std::vector<std::string> suites;
  std::vector<std::string> shapes;
  std::string filter;
  std::vector<int> splits = {0};
  bool list = false;
  bool serial = false;
  Method method;
  unsigned seed = 1;
  std::string json;
};

Case with_shape(Case what, std::string const& text) {
  std::smatch parts;
  if (!std::regex_match(text, parts, std::regex("([1-9][0-9]{0,8})x([1-9][0-9]{0,8})x([1-9][0-9]{0,8})"))) {
    throw std::invalid_argument("the shape `" + text + "` is not MxNxK with positive sizes, such as 4096x4096x4096");
  }
  what.m = std::stoi(parts[1]);
  what.n = std::stoi(parts[2]);
  what.k = std::stoi(parts[3]);
  return what;
}

/// The kernels whose names match, by the problem that they are for: type, layout and order of C.
std::map<std::string, std::vector<Variant>> matching_kernels(Choices const& choices, bool with_hopper = true) {
  std::regex pattern;
  try {
    pattern = choices.filter;
  } catch (std::regex_error const& error) {
    throw std::invalid_argument("the filter `" + choices.filter + "` is no regular expression: " + error.what());
  }
  std::map<std::string, std::vector<Variant>> groups;
  for (Family const& family : families()) {
    for (tilework::GemmKernel const& kernel : family.kernels) {
      if (family.fusion != Fusion::none || kernel.fitting == tilework::GemmKernel::Fitting::preset) continue;
      if (!std::regex_search(kernel.name(), pattern) || (kernel.uses_wgmma && !with_hopper)) continue;
      for (int const splits : choices.splits)
        groups[name_of(family.input) + char(kernel.order_a) + char(kernel.order_b) + char(kernel.order_c)].push_back(
            {&family, &kernel, splits});
    }
  }
  if (groups.empty())
    throw std::invalid_argument("no kernel's name matches `" + choices.filter + "`; --list shows them all");
  return groups;
}

void list_kernels(Choices choices) {
  choices.splits = {0};
  for (auto const& [problem, variants] : matching_kernels(choices)) {
    for (Variant const& variant : variants) {
      tilework::GemmKernel const& kernel = *variant.kernel;
      std::printf("%-40s warp tile %dx%d, %d bytes of shared memory, C is %c\n", kernel.name().c_str(), kernel.warp_m,
                  kernel.warp_n, kernel.shared_bytes, char(kernel.order_c));
    }
  }
}

void time_kernels(Choices const& choices, Report& report) {
  auto const groups = matching_kernels(choices, is_hopper());
  for (std::string const& shape : choices.shapes) {
    int done = 0;
    for (auto const& [problem, variants] : groups) {
      std::fprintf(stderr, "[%d/%zu] %s: %zu kernels\n", ++done, groups.size(), shape.c_str(), variants.size());
      tilework::GemmKernel const& first = *variants.front().kernel;
      Case const what = with_shape({"", 0, 0, 0, {char(first.order_a), char(first.order_b)}, first.order_c}, shape);
      auto const reduction = choices.serial ? tilework::Reduction::serial : tilework::Reduction::parallel;
      for (Row const& row : time_variants(what, variants, reduction, choices.method.rounds))
        report.add("kernels", what, row);
    }
  }
}

/// Given shapes replace a suite's own, for each of its families and layouts.
void run_suite(std::string const& suite, Choices const& choices, Report& report) {
  std::vector<Case> cases = suites(choices.seed).at(suite);
  if (!choices.shapes.empty()) {
    std::vector<Case> kinds = std::exchange(cases, {});
    kinds.erase(std::unique(kinds.begin(), kinds.end(),
                            [](Case const& a, Case const& b) {
                              return a.family == b.family && a.layout == b.layout && a.fusion == b.fusion &&
                                     (a.batches > 1) == (b.batches > 1);
                            }),
                kinds.end());
    for (Case const& kind : kinds) {
      for (std::string const& shape : choices.shapes) cases.push_back(with_shape(kind, shape));
    }
  }
  for (Case const& what : cases) {
    for (Row const& row : compare_with_peers(what, choices.method)) report.add(suite, what, row);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Times Tilework's GEMMs. With a suite, beside CUTLASS and cuBLAS; with only a shape, each kernel alone.",
               "tilework-bench");
  Choices choices;
  auto* const suite = app.add_option("--suite", choices.suites, "The cases to compare. May be repeated.")
                          ->check(CLI::IsMember(suites(0)));
  app.add_option("--shape", choices.shapes, "MxNxK. May be repeated. With a suite, in place of its shapes.");
  app.add_flag("--list", choices.list, "List the kernels, which needs no GPU.")->excludes(suite);
  app.add_option("--filter", choices.filter, "Only the kernels whose names this regular expression matches.")
      ->excludes(suite);
  app.add_option("--splits", choices.splits, "Parts of K; 0 is the library's choice. May be repeated.")
      ->check(CLI::Range(0, 65535))
      ->excludes(suite);
  app.add_flag("--serial", choices.serial, "Add the parts of K in turn, not in a second kernel.")->excludes(suite);
  app.add_option("--rounds", choices.method.rounds, "Rounds of 10 launches; the median counts.")
      ->check(CLI::Range(7, 10000))
      ->capture_default_str();
  app.add_option("--seed", choices.seed, "For the suites whose shapes are drawn.")->needs(suite)->capture_default_str();
  app.add_option("--alternatives", choices.method.alternatives,
                 "Compare with the fastest of so many of the library's own plans.")
      ->check(CLI::Range(1, 1000))
      ->needs(suite);
  app.add_option("--samples", choices.method.samples, "Time so many of the library's own plans, for tilework-fit.")
      ->check(CLI::Range(1, 1000))
      ->needs(suite)
      ->excludes("--alternatives");
  app.add_option("--shared-bytes", choices.method.shared_bytes, "Plan as if a block could have no more shared memory.")
      ->check(CLI::Range(1, 1 << 20))
      ->needs(suite);
  app.add_option("--json", choices.json, "Also write the rows to this file.");
  CLI11_PARSE(app, argc, argv);

  if (choices.list) return list_kernels(choices), 0;
  for (std::string const& shape : choices.shapes) with_shape({}, shape);
  matching_kernels(choices);
  if (choices.suites.empty() && choices.shapes.empty()) choices.shapes = {"4096x4096x4096"};
  Report report(device_name());
  if (choices.suites.empty()) time_kernels(choices, report);
  for (std::string const& name : choices.suites) run_suite(name, choices, report);
  report.print_means();
  if (!choices.json.empty()) report.write(choices.json);
  return report.all_verified() ? 0 : 1;
} catch (std::exception const& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
