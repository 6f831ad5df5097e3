// tilework atom: the catalogue as text.
#include <iomanip>
#include <iostream>
#include <numeric>

#include "commands.hpp"
#include "inspect/expression.hpp"

namespace {

using tilework::AtomDescription;
using tilework::AtomOperand;
using tilework::Holder;
using Table = std::vector<std::vector<std::string>>;

constexpr int most_values = 1 << 18;

void write_aligned(Table const& table) {
  std::vector<std::size_t> widths(table.front().size());
  for (auto const& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (auto const& row : table) {
    for (std::size_t i = 0; i + 1 < row.size(); ++i) std::cout << std::left << std::setw(int(widths[i]) + 2) << row[i];
    std::cout << row.back() << '\n';
  }
}

std::string target(AtomDescription const& atom) {
  return atom.architecture == 0 ? "any" : "sm_" + std::to_string(atom.architecture);
}

std::string range(int first, int count) {
  return std::to_string(first) + (count == 1 ? "" : "-" + std::to_string(first + count - 1));
}

/// How many columns one cell can stand for: in every row, so many at a time are one thread's successive values.
int columns_in_a_cell(std::vector<std::vector<std::vector<Holder>>> const& rows) {
  int count = int(rows[0].size());
  for (auto const& row : rows) {
    for (int column = 1; column < std::ssize(row); ++column) {
      if (row[column - 1].empty() || row[column].empty()) return 1;
      Holder const before = row[column - 1].front();
      if (row[column].front() != Holder{before.lane, before.value + 1}) count = std::gcd(count, column);
    }
  }
  return count;
}

void show_holders(AtomDescription const& atom, AtomOperand const& operand) {
  auto const rows = holders(atom, operand);
  int const count = columns_in_a_cell(rows);
  Table table = {{operand.name}};
  for (int column = 0; column < std::ssize(rows[0]); column += count) table[0].push_back(range(column, count));
  for (auto const& row : rows) {
    table.push_back({std::to_string(table.size() - 1)});
    for (int column = 0; column < std::ssize(row); column += count) {
      std::vector<Holder> const& all = row[column];
      table.back().push_back(all.empty() ? "-" : "T" + std::to_string(all[0].lane) + " V" + range(all[0].value, count));
    }
  }
  std::cout << '\n';
  write_aligned(table);
}

void show(AtomDescription const& atom, bool is_tiling) {
  for (AtomOperand const& operand : atom.operands) {
    int64_t const values =
        std::max(operand.in_shared_memory ? 0 : size(operand.layout).integer(), size(operand.tile).integer());
    if (values > most_values) {
      throw std::invalid_argument("a table has at most " + std::to_string(most_values) + " values, and " +
                                  operand.name + " has " + std::to_string(values) +
                                  "; `tilework eval` gives the layouts of any tiling");
    }
  }
  bool const multiplies = atom.kind == AtomDescription::Kind::mma;
  Table facts = {{"name", atom.name + atom.parameters}};
  if (!atom.instruction.empty()) facts.push_back({"instruction", atom.instruction});
  if (!atom.remark.empty()) facts.push_back({"remark", atom.remark});
  facts.push_back({"target", target(atom)});
  facts.push_back({multiplies ? "shape (M,N,K)" : "shape", atom.shape.to_string()});
  facts.push_back({"threads", atom.threads.to_string()});
  for (AtomOperand const& operand : atom.operands)
    facts.push_back({operand.name, operand.layout.to_string() + " of " + operand.type +
                                       (operand.in_shared_memory ? ", in shared memory" : "")});
  write_aligned(facts);
  std::cout << (multiplies  ? "\nA is (M,K), B is (N,K), and C and D are (M,N)."
                : is_tiling ? "\nRows and columns are the tile's."
                            : "\nA row is 16 adjacent bytes.")
            << " T is a " << (is_tiling ? "thread" : "lane") << ", and V numbers its values.\n";
  for (AtomOperand const& operand : atom.operands) {
    if (!operand.in_shared_memory) show_holders(atom, operand);
  }
}

void list() {
  Table table;
  for (AtomDescription const& atom : tilework::atom_catalogue())
    table.push_back({atom.name + atom.parameters, target(atom), atom.instruction.empty() ? "-" : atom.instruction});
  write_aligned(table);
}

}  // namespace

int cli::atom(std::string const& name) {
  namespace calculator = tilework::detail::calculator;
  if (name.empty()) return list(), 0;
  if (name.find_first_of("(<:{=") == std::string::npos) return show(tilework::find_atom(name), false), 0;
  calculator::Value const value = calculator::value_of(name);
  std::optional<AtomDescription> const atom = calculator::description_of(value);
  if (!atom) throw std::invalid_argument(calculator::text_of(value) + " is neither an atom nor a tiling");
  show(*atom,
       std::holds_alternative<calculator::MmaTiling>(value) || std::holds_alternative<calculator::CopyTiling>(value));
  return 0;
}
