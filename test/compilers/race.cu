// Checks and times the builds of multiply.cu that the arguments name, against the first.
#include <dlfcn.h>

#include "multiply.hpp"
#include "products.hpp"

int main(int count, char** arguments) try {
  std::vector<tools::Gemm> builds;
  for (int i = 1; i < count; ++i) {
    void* const library = dlopen(arguments[i], RTLD_NOW);
    void* const entry = library == nullptr ? nullptr : dlsym(library, "multiply");
    if (entry == nullptr) throw std::runtime_error(dlerror());
    builds.push_back(on_halves(reinterpret_cast<decltype(&multiply)>(entry)));
  }
  for (int const side : {2048, 4096, 8192}) {
    tools::Problem problem = tn_problem(side, side, side);
    for (std::size_t i = 0; i < builds.size(); ++i) {
      if (!problem.check(builds[i]).verified()) throw std::runtime_error(arguments[i + 1] + std::string(" is wrong"));
    }
    std::vector<double> const rates = problem.rates(builds, 7);
    for (std::size_t i = 0; i < builds.size(); ++i)
      std::printf("%d^3  %-28s %6.1f TFLOP/s  %.3f\n", side, arguments[i + 1], rates[i], rates[i] / rates[0]);
  }
} catch (std::exception const& error) {
  std::fprintf(stderr, "race: %s\n", error.what());
  return 1;
}
