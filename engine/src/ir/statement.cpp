#include "ir/statement.hpp"

#include <deque>
#include <unordered_map>

#include "core/casting.hpp"

namespace einloom::detail {
namespace {

constexpr std::size_t max_mapped_factors = 4;  // By design: more call for a search of their order.

/// Gives one statement's labels their sizes: the target's from all terms, and the rest term by
/// term.
class StatementBinder {
 public:
  StatementBinder(const WrittenValue& written, int value, Casting casting, Formulas& formulas,
                  std::vector<Typing>& typings)
      : written_(written),
        statement_(value),
        formulas_(formulas),
        typings_(typings),
        casting_(casting),
        sightings_(written.label_names.size()) {}

  Value bind() {
    for (const WrittenTerm& term : written_.terms) {
      forget_summed(term);
      sight(term);
    }
    Value value{written_.name, {}};
    for (std::size_t label = 0; label < written_.rank; ++label) {
      const Sighting& seen = sightings_[label];
      value.shape.push_back(seen.is_in_a_term ? seen.size
                                              : formulas_.values[written_.earlier].shape[label]);
    }
    try {
      static_cast<void>(Layout(formulas_.dtype, value.shape));
    } catch (const Error& error) {
      fail_at(error.kind(), written_.spot, "'", written_.name, "' is too large: ", error.what());
    }
    value.spelling = spelling_of(first_labels(written_.rank));
    add_terms(value);
    return value;
  }

 private:
  struct Sighting {
    std::int64_t size = 1;
    const std::pair<Mention, Spot>* factor = nullptr;
    bool is_in_a_term = false;
  };

  /// A term that is read, but whose type waits for those of the others.
  struct Formula {
    std::size_t place;
    FormulaTyper typer;
    Labels summed = {};
  };

  void add_terms(Value& value) {
    std::deque<Formula> waiting;
    std::optional<Typing> total;
    for (const WrittenTerm& term : written_.terms) {
      forget_summed(term);
      sight(term);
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
      value.terms[place] = typer.finish(*total, first_labels(written_.rank), summed);
    typings_[statement_] = *total;
    if (total->is_whole())
      value.storage = storage_for(type_of(*total, formulas_.dtype), formulas_.dtype);
  }

  /// Beside formulas a short product becomes a map too, which keeps its order and can be fused.
  bool stays_a_product(const WrittenTerm& term) const {
    if (term.formula.empty()) return true;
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
    formula.typer.read(term,
                       [&](const Mention& written) { return relabelled(written, own, fresh); });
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
      const std::int64_t size = sightings_[label].size;
      if (mention.value >= 0 && formulas_.values[mention.value].shape[axis] != size) {
        label = fresh(1);
      } else if (static_cast<std::size_t>(label) >= written_.rank) {
        const auto [found, is_new] = own.try_emplace(label);
        label = is_new ? found->second = fresh(size) : found->second;
      }
    }
    return mention;
  }

  void forget_summed(const WrittenTerm& term) {
    for (const auto& [factor, spot] : term.factors) {
      for (const Label label : factor.labels) {
        if (static_cast<std::size_t>(label) >= written_.rank) sightings_[label] = {};
      }
    }
  }

  void sight(const WrittenTerm& term) {
    for (const auto& placed : term.factors) {
      const auto& [factor, spot] = placed;
      const Value& read = formulas_.values[factor.value];
      for (std::size_t axis = 0; axis < factor.labels.size(); ++axis) {
        const Label label = factor.labels[axis];
        const std::string& word = written_.label_names[label];
        const std::int64_t size = read.shape[axis];
        const std::int64_t first =
            read.shape[std::ranges::find(factor.labels, label) - factor.labels.begin()];
        if (size != first) {
          fail_at(ErrorKind::shape, spot, "label '", word, "' is repeated in '", read.name,
                  "' with sizes ", first, " and ", size);
        }
        Sighting& seen = sightings_[label];
        seen.is_in_a_term = true;
        if (size == 1 || size == seen.size) continue;
        if (seen.size != 1) {
          fail_at(ErrorKind::shape, spot, "label '", word, "' has size ", size, " in '", read.name,
                  "' but size ", seen.size, " in '",
                  formulas_.values[seen.factor->first.value].name, "' at ",
                  to_text(seen.factor->second));
        }
        seen = {size, &placed, true};
      }
    }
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
      product.factors.push_back(relabelled(written, own, fresh));
    return product;
  }

  const WrittenValue& written_;
  int statement_;
  Formulas& formulas_;
  std::vector<Typing>& typings_;
  Casting casting_;
  std::vector<Sighting> sightings_;
};

}  // namespace

void bind_statement(const WrittenValue& written, int value, Casting casting, Formulas& formulas,
                    std::vector<Typing>& typings) {
  Value bound = StatementBinder(written, value, casting, formulas, typings).bind();
  formulas.values[value] = std::move(bound);
}

}  // namespace einloom::detail
