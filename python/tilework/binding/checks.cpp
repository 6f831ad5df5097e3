// `simulator::Checks` around a call from Python, and its results as JSON. Each simulated library has a copy.
#include "call.hpp"
// The rest, which needs the simulator before it.
#include <link.h>

#include <iomanip>
#include <sstream>

namespace tilework::detail::python {
namespace {

thread_local std::unique_ptr<simulator::Checks> checks;

/// This library's writable segment has the kernels' `__device__` variables, after a part that is made read-only.
int add_variables(dl_phdr_info* module, std::size_t /*size*/, void* /*context*/) {
  static char one_of_ours = 0;
  std::uintptr_t const inside = reinterpret_cast<std::uintptr_t>(&one_of_ours) - module->dlpi_addr;
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  for (ElfW(Phdr) const& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    if (segment.p_type == PT_GNU_RELRO) begin = std::max(begin, segment.p_vaddr + segment.p_memsz);
    if (segment.p_type == PT_LOAD && inside - segment.p_vaddr < segment.p_memsz) {
      begin = std::max(begin, segment.p_vaddr);
      end = segment.p_vaddr + segment.p_memsz;
    }
  }
  if (end == 0) return 0;
  checks->add_buffer("the __device__ variables", std::bit_cast<void const*>(module->dlpi_addr + begin), end - begin);
  return 1;
}

/// Each call writes its values as one more JSON list.
class Row {
 public:
  explicit Row(std::ostream& out) : out_(out) {}

  template <class... Value>
  void operator()(Value const&... values) {
    out_ << (std::exchange(is_first_, false) ? "[" : ",[");
    char const* separator = "";
    ((out_ << std::exchange(separator, ","), write(values)), ...);
    out_ << ']';
  }

 private:
  void write(int64_t number) { out_ << number; }
  void write(std::string_view text) { out_ << std::quoted(text); }

  std::ostream& out_;
  bool is_first_ = true;
};

std::string results_of(simulator::Checks const& done) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  Row finding(out << "[[");
  for (simulator::Finding const& one : done.findings()) {
    finding(int(one.problem), one.message, one.where.file, one.where.line, one.other_where.file, one.other_where.line,
            one.launch, one.block, one.thread, one.other_thread, one.occurrences);
  }
  Row site(out << "],[");
  for (simulator::Site const& one : done.sites()) {
    site(one.where.file, one.where.line, one.space == Space::shared ? "shared" : "global",
         simulator::name_of(one.access), one.width, one.requests, one.wavefronts, one.conflicts, one.sectors,
         one.diverged);
  }
  out << "]]";
  return out.str();
}

}  // namespace

void add_buffers(Argument const* arguments, int count) {
  if (checks == nullptr) return;
  for (Argument const& argument : std::span(arguments, count)) {
    if (argument.array() == nullptr) continue;
    Reach const reach(*argument.array());
    std::string const name = argument.parameter;
    checks->add_buffer(name.empty() ? "argument " + std::to_string(argument.position + 1) : name, reach.begin,
                       reach.end - reach.begin);
  }
  dl_iterate_phdr(add_variables, nullptr);
}

// The arguments are the fields of Python's `CheckOptions`.
TILEWORK_DETAIL_EXPORT(start_checks) try {
  auto const field = [&](int i, char const* name) { return Argument{tilework_values + i, "checks", name, i}; };
  checks = std::make_unique<simulator::Checks>(
      simulator::CheckOptions{.allow_early_return = Parameter<bool>::from(field(0, "allow_early_return")),
                              .allow_global_races = Parameter<bool>::from(field(1, "allow_global_races")),
                              .schedule = Parameter<std::optional<std::uint64_t>>::from(field(2, "schedule")),
                              .further_schedules = Parameter<int>::from(field(3, "further_schedules"))});
  return 0;
} catch (...) {
  return raise_in_python();
}

TILEWORK_DETAIL_EXPORT(finish_checks) try {
  std::string const text = results_of(*std::exchange(checks, nullptr));
  TVMFFIByteArray const bytes{text.data(), text.size()};
  return TVMFFIStringFromByteArray(&bytes, tilework_result);
} catch (...) {
  return raise_in_python();
}

}  // namespace tilework::detail::python
