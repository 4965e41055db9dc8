#include "blocks/planner.hpp"

#include <deque>

#include "blocks/order.hpp"
#include "blocks/slicing.hpp"
#include "core/dtypes.hpp"
#include "order/path.hpp"
#include "plan/planner.hpp"

namespace einloom::detail {
namespace blocks {
namespace {

/// What sums and temporaries are held in.
DType working_dtype(DType dtype) { return is_half(dtype) ? DType::float32 : dtype; }

const BlockStructure& structure_of_ones() {
  static const BlockStructure one{DType::boolean, {}, true, 1};
  return one;
}

/// A 16-bit output is summed in float32, and then copied.
void add_roundings(BlockFormulas& formulas) {
  for (int& output : formulas.outputs) {
    const BlockValue& sum = formulas.values[output];
    const Labels axes = first_labels(sum.rank);
    BlockTerm copy{{1, 1}, {{output, axes}}, axes, {}, sections_of(sum)};
    for (const Label label : sum.terms[0].output) copy.names.push_back(sum.terms[0].names[label]);
    output = static_cast<int>(formulas.values.size());
    formulas.values.push_back({sum.name, sum.rank, -1, {std::move(copy)}});
  }
}

std::int64_t bytes_of(const BlockStructure& structure) {
  return structure.starts.back() * static_cast<std::int64_t>(size_of(structure.dtype));
}

KeyTable<int> keys_of(const BlockStructure& structure) {
  KeyTable<int> keys(structure.rank());
  for (std::size_t block = 0; block < structure.count; ++block)
    keys.add(structure.key(block).data());
  return keys;
}

TermSetting setting_of(const PlannedBlocks& plan, const BlockTerm& term, const Target& target,
                       const Poll& poll) {
  TermSetting setting{term, {}, {}, target, poll};
  for (const Mention& factor : term.factors) {
    setting.factors.push_back(factor.value == all_ones ? &structure_of_ones()
                                                       : plan.values[factor.value].structure.get());
  }
  return setting;
}

/// Whether a factor is an input that must first be rounded to a 16-bit compute dtype.
bool is_rounded_first(const PlannedBlocks& plan, const Mention& factor) {
  return is_half(plan.formulas.dtype) && factor.value != all_ones &&
         plan.formulas.values[factor.value].input >= 0 &&
         plan.values[factor.value].structure->dtype != plan.formulas.dtype;
}

/// A term, with the blocks of all its tensors.
class OrderedTerm {
 public:
  OrderedTerm(const PlannedBlocks& plan, const BlockTerm& term, DType dtype, const Target& target,
              const SearchHost& host)
      : setting(setting_of(plan, term, target, host.poll)), whole(std::in_place, setting) {
    const DType working = working_dtype(plan.formulas.dtype);
    const auto count = static_cast<int>(term.factors.size());
    std::vector<int> uses(term.sections.size());
    for (const PieceTensor& factor : whole->tensors()) {
      for (const Label label : factor.pattern.labels) ++uses[label];
    }
    for (const Label label : term.output) ++uses[label];

    std::vector<int> tensors;
    for (int factor = 0; factor < count; ++factor) {
      int& own = tensors.emplace_back(factor);
      const Labels labels = whole->tensors()[own].pattern.labels;
      if (is_rounded_first(plan, term.factors[factor]))
        own = add_step({{own}, labels, plan.formulas.dtype, plan.formulas.dtype});
      Labels kept = labels;
      std::erase_if(kept, [&](Label label) { return uses[label] == 1; });
      if (count == 1) {
        add_step({{own}, term.output, working, dtype});
      } else if (kept != labels || whole->tensors()[own].dtype != working) {
        own = add_step({{own}, kept, working, working});
      }
    }

    tree = order_of(plan, tensors, host);
    for (const auto [left, right] : tree) {
      Labels kept = whole->tensors()[tensors[left]].pattern.labels;
      for (const Label label : whole->tensors()[tensors[right]].pattern.labels) {
        if (!has(kept, label)) {
          kept.push_back(label);
        } else if (--uses[label] == 1) {
          std::erase(kept, label);
        }
      }
      const bool is_last = std::ssize(tensors) == 2 * count - 2;
      tensors.push_back(add_step(
          {{tensors[left], tensors[right]}, is_last ? term.output : kept, working, working}));
    }
  }

  std::string describe(const BlockSteps& steps) const {
    const auto tensor_text = [&](std::size_t number) {
      const Pattern& pattern = whole->tensors()[number].pattern;
      std::string text;
      for (const Label label : pattern.labels)
        text += (text.empty() ? "" : " ") + setting.term.names[label];
      return concat("[", text, "] of ", counted(pattern.size(), "block", "blocks"));
    };
    std::string text;
    for (std::size_t index = 0; index < setting.steps.size(); ++index) {
      text += concat("  ", tensor_text(setting.factors.size() + index), " = ");
      const std::vector<int>& inputs = setting.steps[index].inputs;
      for (const int input : inputs)
        text += concat(input == inputs[0] ? "" : " * ", tensor_text(input));
      double products = 0;
      std::size_t gemms = 0;
      std::size_t einsums = 0;
      for (auto at = index; at < steps.all.size(); at += setting.steps.size()) {
        products += steps.all[at].products;
        const auto& work = steps.all[at].work;
        if (const auto* grids = std::get_if<GridStep>(&work)) gemms += grids->products.size();
        if (const auto* dense = std::get_if<DenseStep>(&work))
          einsums += dense->plan_of_call.size();
      }
      text += concat(": ", large_number_text(products), " multiply-adds");
      if (gemms > 0) text += concat(", ", counted(gemms, "GEMM", "GEMMs"));
      if (einsums > 0) text += concat(", ", counted(einsums, "dense einsum", "dense einsums"));
      text += "\n";
    }
    return steps.piece_ends.size() > 1 ? concat(text, "  in ", steps.piece_ends.size(), " pieces\n")
                                       : text;
  }

  TermSetting setting;
  std::optional<Piece> whole;
  Tree tree;

 private:
  int add_step(TermStep step) {
    setting.steps.push_back(std::move(step));
    whole->extend();
    return static_cast<int>(whole->tensors().size()) - 1;
  }

  Tree order_of(const PlannedBlocks& plan, const std::vector<int>& tensors,
                const SearchHost& host) const {
    const Options& options = plan.options;
    const SearchRequest request = request_of(options, plan.formulas.dtype, plan.machine);
    if (!options.path && tensors.size() > 2 && options.search != Search::greedy &&
        options.minimize != Objective::size) {
      std::vector<Pattern> factors;
      factors.reserve(tensors.size());
      for (const int tensor : tensors) factors.push_back(whole->tensors()[tensor].pattern);
      if (auto found = cheapest_order(std::move(factors), setting.term.output, whole->sizes(),
                                      request, host.poll))
        return *found;
    }
    Network network;
    for (const auto& range : whole->ranges())
      network.sizes.push_back(std::max<std::int64_t>(range.second, 2));
    for (const int tensor : tensors)
      network.inputs.push_back(distinct(whole->tensors()[tensor].pattern.labels));
    network.output = distinct(setting.term.output);
    return options.path ? tree_of(*options.path, network, request, host)
                        : search_order(network, request, host);
  }
};

SharedStructure united_structure(const BlockValue& value, DType dtype,
                                 const std::deque<OrderedTerm>& terms) {
  KeyTable<int> found(value.rank);
  for (const OrderedTerm& term : terms) {
    const Pattern& own = term.whole->tensors().back().pattern;
    for (int block = 0; block < own.size(); ++block) found.add(own.keys[block]);
  }
  std::vector<int> order(found.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](int x, int y) {
    return std::lexicographical_compare(found[x], found[x] + value.rank, found[y],
                                        found[y] + value.rank);
  });
  std::vector<int> keys;
  keys.reserve(found.words().size());
  for (const int block : order) keys.insert(keys.end(), found[block], found[block] + value.rank);
  return packed_structure(dtype, sections_of(value), keys, order.size());
}

/// What a memory limit leaves for the temporaries of a term.
std::optional<std::int64_t> room_of(const PlannedBlocks& plan) {
  if (!plan.options.memory_limit) return std::nullopt;
  const auto limit =
      static_cast<std::int64_t>(std::min<std::size_t>(*plan.options.memory_limit, INT64_MAX));
  if (plan.named_bytes <= limit) return limit - plan.named_bytes;
  fail(ErrorKind::memory, "the memory limit is ", bytes_text(static_cast<double>(limit)),
       ", but the block tensors that are stored whole need ",
       bytes_text(static_cast<double>(plan.named_bytes)));
}

void aim(TermSetting& setting, const PlannedBlocks& plan, int value, const KeyTable<int>& keys) {
  setting.value = value;
  setting.result = plan.values[value].structure.get();
  setting.result_keys = &keys;
  if (plan.room) setting.dense_limit = *plan.room / 4;
}

Tasks tasks_of_pieces(const BlockSteps& steps) {
  std::vector<double> cycles(steps.piece_ends.size());
  for (int step = 0, piece = 0; step < std::ssize(steps.all); ++step) {
    piece += step == steps.piece_ends[piece] ? 1 : 0;
    cycles[piece] += steps.all[step].cycles;
  }
  return Tasks(cycles);
}

void plan_value(PlannedBlocks& plan, int index, std::deque<OrderedTerm>& terms) {
  PlannedValue& value = plan.values[index];
  const KeyTable<int> keys = keys_of(*value.structure);
  plan.description += concat(plan.formulas.values[index].name, " has ",
                             counted(value.structure->count, "block", "blocks"), "\n");
  value.accumulates = terms.size() > 1;
  for (; !terms.empty(); terms.pop_front()) {
    OrderedTerm& term = terms.front();
    const BlockTerm& written = term.setting.term;
    aim(term.setting, plan, index, keys);
    if (std::ranges::any_of(written.sections,
                            [](const auto& x) { return std::ranges::count(x, 0) > 0; }))
      term.whole.emplace(term.setting, Ranges(term.whole->ranges()));
    BlockSteps steps = plan_pieces(term.setting, *term.whole, plan.room);
    plan.description += term.describe(steps);
    value.steps.append(std::move(steps));
    value.tree = term.tree;
    const bool has_partial_sums = written.factors.size() > 1 && term.setting.steps.size() > 1;
    value.needs_range_guard =
        value.needs_range_guard || has_partial_sums || std::abs(written.coefficient.number) != 1;
  }
  value.needs_range_guard = value.needs_range_guard && is_inexact(plan.formulas.dtype);
  value.accumulates = value.accumulates || value.steps.splits_sum ||
                      value.steps.written != static_cast<double>(value.structure->starts.back());
  if (!value.accumulates && !plan.room && value.steps.piece_ends.size() > 1)
    value.pieces = tasks_of_pieces(value.steps);
  plan.workspace_bytes = std::max(plan.workspace_bytes, value.steps.workspace_bytes);
  plan.cycles += value.steps.cycles;
}

}  // namespace
}  // namespace blocks

PlannedBlocks plan_blocks(BlockFormulas formulas, std::span<const BlockTensor> inputs,
                          const Options& options, const Target& target, const SearchHost& host) {
  using namespace blocks;
  if (is_half(formulas.dtype)) add_roundings(formulas);
  PlannedBlocks plan{std::move(formulas), target.machine, options};
  for (const BlockTensor& input : inputs) {
    plan.inputs.push_back(data_of(input).structure);
    plan.conjugated.push_back(input.conjugated());
  }
  const auto count = static_cast<int>(plan.formulas.values.size());
  plan.values.resize(count);
  std::vector<std::deque<OrderedTerm>> terms(count);
  for (int index = 0; index < count; ++index) {
    const BlockValue& value = plan.formulas.values[index];
    SharedStructure& structure = plan.values[index].structure;
    if (value.input >= 0) {
      structure = plan.inputs[value.input];
      continue;
    }
    const bool is_output = std::ranges::count(plan.formulas.outputs, index) > 0;
    const DType dtype = is_output ? plan.formulas.dtype : working_dtype(plan.formulas.dtype);
    for (const BlockTerm& term : value.terms)
      terms[index].emplace_back(plan, term, dtype, target, host);
    structure = united_structure(value, dtype, terms[index]);
    plan.named_bytes += is_output ? 0 : bytes_of(*structure);
    plan.options.path.reset();  // It is for the first value, and not for its rounding.
  }
  plan.room = room_of(plan);
  for (int index = 0; index < count; ++index) {
    try {
      if (!terms[index].empty()) plan_value(plan, index, terms[index]);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::memory || !plan.room) throw;
      fail(ErrorKind::memory, "the memory limit of ",
           bytes_text(static_cast<double>(*options.memory_limit)), " is too small for ",
           plan.formulas.values[index].name, ", even in pieces");
    }
  }
  return plan;
}

blocks::BlockSteps plan_whole_terms(const PlannedBlocks& plan, int value, double most_products,
                                    const SearchHost& host) {
  using namespace blocks;
  const Target target{plan.machine};
  const BlockStructure& structure = *plan.values[value].structure;
  const KeyTable<int> keys = keys_of(structure);
  BlockSteps all;
  for (const BlockTerm& term : plan.formulas.values[value].terms) {
    TermSetting setting = setting_of(plan, term, target, host.poll);
    aim(setting, plan, value, keys);
    setting.is_all_dense = true;
    // The list of products is memory too.
    const auto product_bytes =
        static_cast<double>(2 * sizeof(BlockAddress) * (term.factors.size() + 1));
    setting.most_products =
        plan.room ? std::min(most_products, static_cast<double>(*plan.room) / product_bytes)
                  : most_products;
    const Ranges ranges = Piece(setting).ranges();
    setting.steps = {
        {first_labels(term.factors.size()), term.output, structure.dtype, structure.dtype}};
    Piece piece(setting, ranges);
    piece.prune();
    all.append(piece.plan());
  }
  return all;
}

}  // namespace einloom::detail
