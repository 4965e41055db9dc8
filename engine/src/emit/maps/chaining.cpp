#include "emit/maps/chaining.hpp"

#include <map>

namespace einloom::detail {
namespace {

using Role = Instruction::Role;

bool reads(const Instruction& instruction, int pointer) {
  return std::ranges::count(instruction.in, pointer, &TileOperand::pointer) > 0;
}

/// A guard tells of all that its chain does.
bool may_follow(const Instruction& last, const Instruction& next) {
  const auto key = [](const Instruction& x) {
    return std::tuple(x.kernel, x.shape.has_lanes, x.shape.has_rows, x.shape.steady_loops);
  };
  return key(last) == key(next) && !last.is_guarded && !next.is_guarded;
}

/// Whether it takes the result before it from the registers alone.
bool takes_over(const Instruction& next, int held) {
  const bool is_twice = arity_of(next.op) == 2 && next.in[0].pointer == next.in[1].pointer;
  return reads(next, held) && (!is_twice || next.op == Op::multiply);
}

/// `held` is the pointer whose elements are in the registers, or -1.
void add_links(const Instruction& next, int held, std::vector<Link>& links) {
  const auto [first, second, third] = next.in;
  const bool is_reversed =
      arity_of(next.op) == 2 && first.pointer != held && second.pointer == held;
  if (first.pointer != held && !is_reversed)
    links.push_back({Op::load, Linking::operand_first, first});
  if (next.op == Op::load) return;
  if (arity_of(next.op) == 1 || (next.op == Op::multiply && first.pointer == second.pointer)) {
    links.push_back({next.op, Linking::nothing});
  } else {
    links.push_back(
        {next.op,
         is_reversed && !commutes(next.op) ? Linking::operand_first : Linking::operand_last,
         is_reversed ? first : second});
  }
}

}  // namespace

void drop_splats(Instructions& list) {
  std::map<int, TileOperand> sources;
  for (Instruction& instruction : list) {
    if (instruction.role == Role::splat) sources[instruction.out.pointer] = instruction.in[0];
    for (TileOperand& input : instruction.in) {
      const auto source = sources.find(input.pointer);
      const bool broadcasts =
          instruction.role == Role::link ||
          (instruction.role == Role::sum_of_rows && &input == &instruction.in[1]);
      if (broadcasts && source != sources.end())
        input = {source->second.pointer, false, source->second.row_bytes};
    }
  }
  for (const Instruction& instruction : list) {
    for (const TileOperand& input : instruction.in) sources.erase(input.pointer);
  }
  std::erase_if(list, [&](const Instruction& x) { return sources.contains(x.out.pointer); });
}

void make_chains(Instructions& list, bool is_closed, int first_buffer, TableStore& tables) {
  constexpr std::size_t links_of_one = 3;
  Instructions chained;
  std::vector<Link> links;
  for (auto next = list.begin(); next != list.end(); ++next) {
    if (next->role != Role::link) {
      chained.push_back(*next);
      continue;
    }
    add_links(*next, links.empty() ? -1 : next[-1].out.pointer, links);
    const int made = next->out.pointer;
    const bool goes_on = is_closed && next + 1 != list.end() && may_follow(*next, next[1]) &&
                         links.size() + 1 + links_of_one <= max_links;
    const auto reads_it = [&](const Instruction& later) { return reads(later, made); };
    if (!goes_on || made < first_buffer || !takes_over(next[1], made) ||
        std::any_of(next + 2, list.end(), reads_it))
      links.push_back({Op::load, Linking::store, next->out});
    if (goes_on) continue;
    Link* const table = tables.make<Link>(links.size());
    std::ranges::uninitialized_copy(links, std::span(table, links.size()));
    chained.push_back(*next);
    chained.back().links = table;
    chained.back().link_count = static_cast<int>(std::exchange(links, {}).size());
  }
  list = std::move(chained);
}

}  // namespace einloom::detail
