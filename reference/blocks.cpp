#include "core/casting.hpp"
#include "core/dtypes.hpp"
#include "einloom/reference_blocks.hpp"
#include "ir/blocks/formulas.hpp"

namespace einloom::reference {
namespace {

using detail::BlockTerm;
using Blocks = std::map<BlockKey, Tensor>;

/// What the products of blocks are added up in.
DType widest(DType dtype) {
  if (detail::is_complex(dtype)) return DType::complex128;
  return detail::is_inexact(dtype) ? DType::float64 : dtype;
}

Tensor converted(const View& tensor, DType dtype) {
  return reference::einsum("...", {tensor}, {.compute_dtype = dtype});
}

/// A dense tensor's every block. An axis of size 1, or one that it lacks, is broadcast.
std::map<BlockKey, View> cut_to_fit(const View& dense, const Sections& sections) {
  const Sections starts = detail::starts_of(sections);
  Dims shape;
  Dims strides;
  for (std::size_t axis = 0; axis < sections.size(); ++axis) {
    shape.push_back(starts[axis].back());
    strides.push_back(axis < dense.rank() && dense.shape()[axis] > 1 ? dense.strides()[axis] : 0);
  }
  std::map<BlockKey, View> blocks;
  BlockKey key(sections.size());
  for (bool more = detail::checked_key_count(sections) > 0; more;
       more = detail::next_key(sections, key)) {
    const auto [layout, offset] = detail::part_of({dense.dtype(), shape, strides}, starts, key);
    blocks.try_emplace(key, static_cast<const std::byte*>(dense.data()) + offset, layout);
  }
  return blocks;
}

class TermAdder {
 public:
  TermAdder(const BlockTerm& term, std::vector<std::map<BlockKey, View>> factors, DType dtype,
            Blocks& sum)
      : term_(term), factors_(std::move(factors)), dtype_(dtype), sum_(sum) {}

  /// `sections` is by label, and -1 for one that no block so far has.
  void choose(const std::vector<int>& sections) {
    const std::size_t factor = chosen_.size();
    if (factor == factors_.size()) return add_product(sections);
    const detail::Mention& mention = term_.factors[factor];
    for (const auto& [key, block] : factors_[factor]) {
      std::vector<int> more = sections;
      bool fits = true;
      for (std::size_t axis = 0; axis < key.size(); ++axis) {
        const int earlier = std::exchange(more[mention.labels[axis]], key[axis]);
        fits = fits && (earlier < 0 || earlier == key[axis]);
      }
      if (!fits) continue;
      chosen_.push_back(mention.conjugated ? block.conj() : block);
      choose(more);
      chosen_.pop_back();
    }
  }

 private:
  void add_product(const std::vector<int>& sections) {
    BlockKey key;
    Dims shape;
    for (const detail::Label label : term_.output)
      shape.push_back(term_.sections[label][key.emplace_back(sections[label])]);
    std::vector<Equation::Labels> labels;
    labels.reserve(term_.factors.size());
    for (const detail::Mention& factor : term_.factors)
      labels.emplace_back(factor.labels.begin(), factor.labels.end());
    const auto [number, integer] = term_.coefficient;
    const bool is_integer = !detail::is_inexact(dtype_) && dtype_ != DType::boolean;
    reference::einsum_into(
        Equation::from_labels(labels, {term_.output.begin(), term_.output.end()}), chosen_,
        sum_.try_emplace(key, Tensor::zeros(dtype_, shape)).first->second,
        {.compute_dtype = dtype_, .casting = detail::unchecked},
        {.alpha = is_integer ? Scalar(integer) : Scalar(number.real()), .beta = 1});
  }

  const BlockTerm& term_;
  std::vector<std::map<BlockKey, View>> factors_;
  DType dtype_;
  Blocks& sum_;
  std::vector<View> chosen_;
};

std::vector<BlockTensor> evaluate(const detail::BlockFormulas& formulas,
                                  std::span<const BlockTensor> inputs) {
  std::vector<Blocks> values;
  const auto blocks_of = [&](const BlockTerm& term, const detail::Mention& factor) {
    static constexpr bool one = true;
    Sections sections;
    for (const detail::Label label : factor.labels) sections.push_back(term.sections[label]);
    if (factor.value == detail::all_ones) return cut_to_fit(View(&one, {}), sections);
    const int input = formulas.values[factor.value].input;
    if (input >= 0 && data_of(inputs[input]).structure->is_dense)
      return cut_to_fit(values[factor.value].begin()->second, sections);
    return std::map<BlockKey, View>(values[factor.value].begin(), values[factor.value].end());
  };
  for (const detail::BlockValue& value : formulas.values) {
    Blocks blocks;
    if (value.input >= 0) {
      // Its mentions say whether it is conjugated.
      const BlockTensor& given = inputs[value.input];
      const BlockTensor stored = given.conjugated() ? given.conj() : given;
      for (std::size_t number = 0; number < stored.block_count(); ++number)
        blocks.emplace(stored.key(number), converted(stored.block(number), formulas.dtype));
    }
    for (const BlockTerm& term : value.terms) {
      std::vector<std::map<BlockKey, View>> factors;
      factors.reserve(term.factors.size());
      for (const detail::Mention& factor : term.factors) factors.push_back(blocks_of(term, factor));
      TermAdder(term, std::move(factors), widest(formulas.dtype), blocks)
          .choose(std::vector(term.sections.size(), -1));
    }
    values.push_back(std::move(blocks));
  }

  std::vector<BlockTensor> outputs;
  for (const int output : formulas.outputs) {
    std::vector<BlockKey> keys;
    for (const auto& entry : values[output]) keys.push_back(entry.first);
    BlockTensor& made = outputs.emplace_back(
        BlockTensor::zeros(formulas.dtype, sections_of(formulas.values[output]), keys));
    for (std::size_t number = 0; number < keys.size(); ++number)
      reference::einsum_into("...", {values[output].at(keys[number])}, made.mutable_block(number));
  }
  return outputs;
}

}  // namespace

BlockTensor einsum(const Equation& equation, const std::vector<BlockTensor>& operands,
                   const Options& options) {
  return evaluate(detail::bind_blocks(equation, operands, options), operands)[0];
}

std::vector<BlockTensor> run_block_program(std::string_view text,
                                           const std::map<std::string, BlockTensor>& inputs,
                                           const ProgramOptions& options) {
  const detail::ParsedProgram parsed = detail::parse_program(text, options.sizes);
  const std::vector<std::string> names = detail::input_names(parsed);
  const std::vector<BlockTensor> ordered = detail::in_order(inputs, names, "input", &parsed);
  const detail::BlockFormulas formulas = detail::bind_blocks(parsed, ordered, options);
  for (std::size_t input = 0; detail::keeps_integers(options) && input < names.size(); ++input)
    detail::check_block_integers(names[input], ordered[input], formulas.dtype);
  return evaluate(formulas, ordered);
}

}  // namespace einloom::reference
