#include "ir/statement.hpp"

#include <deque>
#include <unordered_map>

#include "core/casting.hpp"
#include "ir/subscripts/accesses.hpp"

namespace einloom::detail {
namespace {

constexpr std::size_t max_mapped_factors = 4;  // By design: more call for a search of their order.

class StatementBinder {
 public:
  StatementBinder(const WrittenValue& written, int value, Binding& binding)
      : written_(written),
        statement_(value),
        binding_(binding),
        formulas_(binding.formulas),
        typings_(binding.typings),
        casting_(binding.options.casting),
        label_sizes_(written, formulas_, binding.given),
        sizes_(label_sizes_.of_term(0)) {}

  Value bind() {
    Value value{written_.name, label_sizes_.of_target()};
    if (written_.scatter < 0) check_shape(value.shape, written_.spot, written_.name);
    value.spelling = spelling_of(first_labels(written_.target_labels));
    add_terms(value);
    return written_.scatter < 0 ? value : scattered(std::move(value));
  }

 private:
  void check_shape(const Dims& shape, const Spot& spot, const std::string& name) const {
    try {
      static_cast<void>(Layout(formulas_.dtype, shape));
    } catch (const Error& error) {
      fail_at(error.kind(), spot, "'", name, "' is too large: ", error.what());
    }
  }

  /// The target's earlier value, and then each element of `source` at its place.
  Value scattered(Value source) {
    check_shape(source.shape, written_.spot, written_.name);
    source.name.clear();
    source.is_formed = true;
    Product added = scatter_of(formulas_.add(std::move(source)), written_, sizes_, binding_);
    const int old = written_.accesses[written_.scatter].value;
    const Dims shape = formulas_.values[old].shape;
    const Labels axes = first_labels(shape.size());
    Product kept{{1, 1}, {{old, axes}}, axes, {shape.begin(), shape.end()}};
    kept.statement = added.statement = statement_;
    typings_[statement_].sort = std::max(typings_[statement_].sort, typings_[old].sort);
    return {written_.name, shape, {std::move(kept), std::move(added)}};
  }

  /// The same for equal accesses, whatever their labels are called.
  void add_key(const WrittenAccess& access, const Labels& labels, std::string& key) const {
    key += concat(access.value, "[");
    for (const WrittenSubscript& subscript : access.subscripts) {
      key += concat(subscript.is_bare ? "=" : "+", subscript.shift.constant);
      for (const auto [label, times] : subscript.shift.multiples)
        key += concat(" ", times, "*", std::ranges::find(labels, label) - labels.begin());
      key += ",";
      if (subscript.index >= 0) add_key(written_.accesses[subscript.index], labels, key);
    }
    key += "]";
  }

  /// A tensor that is read through subscripts becomes a value of its own, with an axis for each of
  /// its labels. Any other stays as it is.
  Mention gathered(Mention mention, const Spot& spot) {
    if (mention.value < 0 || written_.accesses.empty()) return mention;
    const Dims& extents = formulas_.values[mention.value].shape;
    const auto is_whole = [&](Label label, std::int64_t extent) {
      return extent == 1 || extent == sizes_[label];
    };
    if (mention.access < 0 && std::ranges::equal(mention.labels, extents, is_whole)) return mention;
    const WrittenAccess access =
        mention.access < 0 ? bare_access(mention, spot) : written_.accesses[mention.access];
    Labels labels;
    Dims shape;
    for (const Label label : mention.labels) {
      if (std::ranges::count(labels, label) == 0)
        shape.push_back(sizes_[labels.emplace_back(label)]);
    }
    std::string key = to_text(shape);
    add_key(access, labels, key);
    const auto [found, is_new] = gathers_.try_emplace(key, std::ssize(formulas_.values));
    if (is_new) {
      check_shape(shape, spot, formulas_.values[access.value].name);
      Product term = gather_of(access, labels, written_, sizes_, binding_);
      term.statement = statement_;
      formulas_.add({.name = "",
                     .shape = shape,
                     .terms = {std::move(term)},
                     .is_formed = true,
                     .storage = formulas_.values[access.value].storage,
                     .spelling = spelling_of(labels)});
      typings_.resize(formulas_.values.size());
      typings_.back() = typings_[access.value];
    }
    return {found->second, std::move(labels), mention.conjugated};
  }

  /// A term that is read, but whose type waits for those of the others.
  struct Formula {
    std::size_t place;
    FormulaTyper typer;
    Labels summed = {};
  };

  void add_terms(Value& value) {
    std::deque<Formula> waiting;
    std::optional<Typing> total;
    if (written_.scatter >= 0) total = {Sort::real_valued};
    for (const WrittenTerm& term : written_.terms) {
      label_sizes_.of_term(static_cast<int>(value.terms.size()));
      Typing typing{Sort::real_valued};
      if (stays_a_product(term)) {
        for (const auto& [factor, spot] : term.factors)
          typing.sort = std::max(typing.sort, typings_[factor.value].sort);
        value.terms.push_back(product_of(term, value.shape));
      } else {
        waiting.push_back({value.terms.size(), {formulas_, typings_, casting_}});
        typing = read_formula(term, value.shape, waiting.back());
        value.terms.emplace_back();
      }
      total = total ? added(*total, typing) : typing;
    }
    for (auto& [place, typer, summed] : waiting)
      value.terms[place] = typer.finish(*total, first_labels(written_.target_labels), summed);
    typings_[statement_] = *total;
    if (total->is_whole())
      value.storage = storage_for(type_of(*total, formulas_.dtype), formulas_.dtype);
  }

  /// Beside formulas a short product becomes a map too, which keeps its order and can be fused.
  bool stays_a_product(const WrittenTerm& term) const {
    if (!formulas_.has_maps) return true;
    const auto is_whole = [&](const auto& factor) {
      return typings_[factor.first.value].is_whole();
    };
    if (!term.is_plain || formulas_.dtype == DType::boolean ||
        (!term.factors.empty() && std::ranges::all_of(term.factors, is_whole)))
      return false;
    return !is_inexact(formulas_.dtype) || term.factors.size() > max_mapped_factors ||
           term.numbers.size() > 1;
  }

  Typing read_formula(const WrittenTerm& term, const Dims& shape, Formula& formula) {
    MapBuilder& builder = formula.typer.builder();
    builder.statement = statement_;
    for (const std::int64_t size : shape) builder.add_label(size);
    std::unordered_map<Label, Label> own;
    const auto fresh = [&](std::int64_t size) { return builder.add_label(size); };
    formula.typer.read(term, [&](const Expression& part) {
      return relabelled(gathered(part.mention, part.spot), own, fresh);
    });
    for (const Expression& part : term.formula) {
      if (part.kind != Expression::Kind::reduction) continue;
      for (const Label label : part.mention.labels) own.erase(label);
    }
    for (const auto& [written, label] : own) formula.summed.push_back(label);
    return formula.typer.typing(formula.summed);
  }

  int spelling_of(const Labels& labels) {
    std::vector<std::string>& words = formulas_.spellings.emplace_back();
    for (const Label label : labels) words.push_back(written_.label_names[label]);
    return static_cast<int>(formulas_.spellings.size()) - 1;
  }

  /// Under the term's own labels: the target's, those in `own`, and one for each broadcast axis.
  template <class Fresh>
  Mention relabelled(Mention mention, std::unordered_map<Label, Label>& own, const Fresh& fresh) {
    mention.spelling = spelling_of(mention.labels);
    mention.conjugated = mention.conjugated && is_complex(formulas_.dtype);
    for (std::size_t axis = 0; axis < mention.labels.size(); ++axis) {
      Label& label = mention.labels[axis];
      const std::int64_t size = sizes_[label];
      if (mention.value >= 0 && formulas_.values[mention.value].shape[axis] != size) {
        label = fresh(1);
      } else if (static_cast<std::size_t>(label) >= written_.target_labels) {
        const auto [found, is_new] = own.try_emplace(label);
        label = is_new ? found->second = fresh(size) : found->second;
      }
    }
    return mention;
  }

  /// Only -128 is an int8, and not 128. On unsigned integers a sign subtracts, and wraps.
  ScalarValue with_sign(ScalarValue number, const WrittenTerm& term) const {
    if (!term.is_negated || !is_signed_integer(formulas_.dtype)) return number;
    if (number.integer > std::uint64_t{1} << 63) return number;
    if (number.integer) number.integer = -*number.integer;
    return {-number.number, number.integer};
  }

  Product numbers_of(const WrittenTerm& term) const {
    const Ring ring{formulas_.dtype};
    if (term.is_negated && formulas_.dtype == DType::boolean)
      fail_at(ErrorKind::dtype, term.spot, "bools cannot be subtracted; ask for another dtype");
    Product all{ring.whole(term.is_negated ? -1 : 1), {}, {}, {}};
    for (const auto& [number, spot] : term.numbers) {
      try {
        all.scale(detail::coefficient_of("the number", number, formulas_.dtype), formulas_.dtype);
        if (casting_ != unchecked)
          check_number("the number", with_sign(number, term), formulas_.dtype);
      } catch (const Error& error) {
        fail_at(error.kind(), spot, error.what());
      }
    }
    return all;
  }

  Product product_of(const WrittenTerm& term, const Dims& shape) {
    Product product = numbers_of(term);
    product.sizes.assign(shape.begin(), shape.end());
    product.statement = statement_;
    product.output = first_labels(shape.size());
    const auto fresh = [&](std::int64_t size) {
      product.sizes.push_back(size);
      return static_cast<Label>(product.sizes.size()) - 1;
    };
    std::unordered_map<Label, Label> own;
    for (const auto& [written, spot] : term.factors)
      product.factors.push_back(relabelled(gathered(written, spot), own, fresh));
    return product;
  }

  const WrittenValue& written_;
  int statement_;
  Binding& binding_;
  Formulas& formulas_;
  std::vector<Typing>& typings_;
  Casting casting_;
  LabelSizes label_sizes_;
  const std::vector<std::int64_t>& sizes_;  ///< For the present term.
  std::map<std::string, int> gathers_;
};

}  // namespace

void bind_statement(const WrittenValue& written, int value, Binding& binding) {
  Value bound = StatementBinder(written, value, binding).bind();
  binding.formulas.values[value] = std::move(bound);
}

}  // namespace einloom::detail
