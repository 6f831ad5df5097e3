// What lies at an address: a shared array, a gap between them, or something that is no memory to a GPU.
#pragma once

#include <cxxabi.h>
#include <link.h>

#include <fstream>

#include "../checks.hpp"
#include "../dynamic_shared.hpp"

namespace tilework::simulator::detail {

/// The constants and thread-local variables of the program and its libraries, as this host thread sees them.
class MemoryMap {
 public:
  enum class Kind { ignored, shared };
  struct Entry : Region {
    Kind kind;
  };

  MemoryMap() {
    dl_iterate_phdr(add_module, this);
    std::sort(entries_.begin(), entries_.end(), [](Entry const& a, Entry const& b) { return a.begin < b.begin; });
    for (Entry& entry : entries_) {
      if (entry.begin == std::uintptr_t(tilework_dynamic_shared)) dynamic_ = &entry;
    }
    if (dynamic_ == nullptr) {
      throw std::logic_error("Checks: the program has no symbol table, which gives the shared arrays; do not strip it");
    }
    dynamic_->name = "dynamic shared memory";
  }
  MemoryMap(MemoryMap const&) = delete;
  MemoryMap& operator=(MemoryMap const&) = delete;

  /// Kept from one `Checks` to the next, because it is slow to make.
  static MemoryMap& of_this_thread() {
    static thread_local MemoryMap map;
    return map;
  }

  void set_dynamic_bytes(std::size_t bytes) { dynamic_->bytes = bytes; }
  Region const& dynamic() const { return *dynamic_; }
  std::vector<Entry> const& entries() const { return entries_; }

  Entry const* find(std::uintptr_t address) const {
    auto const after = std::upper_bound(entries_.begin(), entries_.end(), address,
                                        [](std::uintptr_t a, Entry const& entry) { return a < entry.begin; });
    return after != entries_.begin() && after[-1].holds(address) ? &after[-1] : nullptr;
  }

  /// Whether an address is in or between the shared arrays.
  bool among_shared(std::uintptr_t address) const {
    return std::any_of(slots_.begin(), slots_.end(), [address](Region const& slots) { return slots.holds(address); });
  }

 private:
  /// `link-extern-shared` gives this to the thread-local variables of a program or library with kernels.
  static constexpr std::size_t arrays_alignment = 4096;

  static int add_module(dl_phdr_info* module, std::size_t /*size*/, void* context) {
    auto& map = *static_cast<MemoryMap*>(context);
    for (ElfW(Phdr) const& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
      if (segment.p_type == PT_GNU_RELRO || (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) == 0)) {
        map.entries_.push_back({{module->dlpi_addr + segment.p_vaddr, segment.p_memsz, {}}, Kind::ignored});
      } else if (segment.p_type == PT_TLS && module->dlpi_tls_data != nullptr) {
        auto const begin = std::uintptr_t(module->dlpi_tls_data);
        // A library's block comes from the heap, whose other objects may lie right behind it.
        Region const slots{begin, segment.p_memsz, {}};
        if (segment.p_align < arrays_alignment && !slots.holds(std::uintptr_t(tilework_dynamic_shared))) continue;
        map.slots_.push_back(slots);
        map.add_variables(*module->dlpi_name != '\0' ? module->dlpi_name : "/proc/self/exe", begin);
      }
    }
    return 0;
  }

  template <std::semiregular T>
  static std::vector<T> read(std::ifstream& file, std::size_t offset, std::size_t count) {
    std::vector<T> values(count);
    file.seekg(std::streamoff(offset)).read(reinterpret_cast<char*>(values.data()), std::streamsize(count * sizeof(T)));
    return values;
  }

  void add_variables(char const* path, std::uintptr_t begin) {
    std::ifstream file(path, std::ios::binary);
    ElfW(Ehdr) const header = read<ElfW(Ehdr)>(file, 0, 1)[0];
    auto const sections = read<ElfW(Shdr)>(file, header.e_shoff, header.e_shnum);
    for (ElfW(Shdr) const& table : sections) {
      if (table.sh_type != SHT_SYMTAB) continue;
      auto const names = read<char>(file, sections[table.sh_link].sh_offset, sections[table.sh_link].sh_size);
      for (ElfW(Sym) const& symbol : read<ElfW(Sym)>(file, table.sh_offset, table.sh_size / sizeof(ElfW(Sym)))) {
        if (ELF64_ST_TYPE(symbol.st_info) != STT_TLS || symbol.st_size == 0) continue;
        add_variable(&names[symbol.st_name], begin + symbol.st_value, symbol.st_size);
      }
    }
  }

  void add_variable(std::string_view symbol, std::uintptr_t address, std::size_t bytes) {
    std::array<void const*, 5> const builtins = {&threadIdx, &blockIdx, &blockDim, &gridDim, &Machine::running};
    auto const is_here = [address](void const* builtin) { return std::uintptr_t(builtin) == address; };
    bool const guards_a_constructor = symbol.starts_with("_ZGV") || symbol == "__tls_guard";
    if (guards_a_constructor || std::any_of(builtins.begin(), builtins.end(), is_here)) {
      entries_.push_back({{address, guards_a_constructor ? 1 : bytes, {}}, Kind::ignored});
    } else if (std::none_of(entries_.begin(), entries_.end(), [&](Entry const& e) { return e.begin == address; })) {
      entries_.push_back({{address, bytes, short_name(std::string(symbol))}, Kind::shared});
    }
  }

  /// `tile`, of `transpose(float*)::tile`.
  static std::string short_name(std::string const& symbol) {
    char* const whole =
        symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr) : nullptr;
    std::string const name(whole != nullptr ? whole : symbol);
    std::free(whole);
    return name.substr(name.rfind(':') + 1);
  }

  std::vector<Entry> entries_;
  std::vector<Region> slots_;
  Entry* dynamic_ = nullptr;
};

}  // namespace tilework::simulator::detail
