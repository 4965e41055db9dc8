// Each pass over maps alone: what it changes, and that the reference finds the same results.

#include "rewrite/maps/passes.hpp"

#include "../support.hpp"
#include "reference/statements.hpp"
#include "rewrite/simplify.hpp"

using namespace einloom;
using namespace einloom::detail;

namespace {

/// A program on small whole numbers, whose axes all have one size.
class Bound {
 public:
  explicit Bound(const std::string& text, std::int64_t size = 5) {
    const ParsedProgram parsed = parse_program(text);
    std::vector<Layout> layouts;
    for (const int input : parsed.inputs) {
      const Dims shape(std::vector(parsed.values[input].rank, size));
      layouts.push_back(inputs_.emplace_back(testing::small_numbers(shape, input + 1)).layout());
    }
    formulas = bind_program(parsed, layouts, {});
    expected_ = results();
  }

  /// The reference takes values by their statements, which the passes do not keep in order.
  std::vector<testing::Values> results() const {
    std::vector<Tensor> outs;
    outs.reserve(formulas.outputs.size());
    for (const int output : formulas.outputs)
      outs.emplace_back(DType::float64, formulas.values[output].shape);
    Formulas ordered = formulas;
    for (Value& value : ordered.values) value.terms.clear();
    int turn = 0;
    for (const int value : needed()) {
      ordered.values[value].terms = formulas.values[value].terms;
      for (Product& term : ordered.values[value].terms) term.statement = turn;
      ++turn;
    }
    reference::run_formulas(ordered, {inputs_.begin(), inputs_.end()}, {outs.begin(), outs.end()});
    std::vector<testing::Values> values;
    values.reserve(outs.size());
    for (const Tensor& out : outs) values.push_back(testing::elements(out));
    return values;
  }

  bool keeps_results() const { return results() == expected_; }

  template <class Predicate>
  std::int64_t terms_that(const Predicate& holds) const {
    std::int64_t count = 0;
    for (const int value : needed())
      count += std::ranges::count_if(formulas.values[value].terms, holds);
    return count;
  }

  std::int64_t terms() const {
    return terms_that([](const Product&) { return true; });
  }

  std::int64_t maps_with(Op op) const {
    return terms_that([&](const Product& term) {
      return term.map && std::ranges::count(term.map->nodes, op, &MapNode::op) > 0;
    });
  }

  std::int64_t maps_with(Reduction reduction) const {
    return terms_that([&](const Product& x) { return x.map && x.map->reduction == reduction; });
  }

  /// The labels of the first term that has this operation.
  std::size_t rank_at(Op op) const {
    for (const int value : needed()) {
      for (const Product& term : formulas.values[value].terms) {
        if (term.map && std::ranges::count(term.map->nodes, op, &MapNode::op) > 0)
          return term.sizes.size();
      }
    }
    return SIZE_MAX;
  }

  Formulas formulas;

 private:
  std::vector<int> needed() const { return needed_values(formulas, formulas.outputs); }

  std::vector<Tensor> inputs_;
  std::vector<testing::Values> expected_;
};

bool is_contraction(const Product& term) { return !term.map && term.factors.size() == 2; }

}  // namespace

TEST_CASE("expansion leaves no argmin, and no small power", "[passes]") {
  Bound bound("y[i] = argmin[j](a[i,j]**3); z[i] = x[i]**5");
  expand_maps(bound.formulas);
  CHECK(bound.maps_with(Reduction::argmin) == 0);
  CHECK(bound.maps_with(Reduction::min) == 2);
  CHECK(bound.maps_with(Op::power) == 1);
  CHECK(bound.keeps_results());
}

TEST_CASE("equal reductions are shared, and transposed ones are not", "[passes]") {
  Bound bound("y[i] = max[j](a[i,j]) * max[k](a[i,k]) - max[j](a[j,i])");
  REQUIRE(bound.maps_with(Reduction::max) == 3);
  share_equal_values(bound.formulas);
  CHECK(bound.maps_with(Reduction::max) == 2);
  CHECK(bound.keeps_results());
}

TEST_CASE("a value is joined with its reader only if it is then computed once", "[passes]") {
  const auto [reader, terms] = GENERATE(table<std::string, int>({
      {"y[i,j] = abs(t[i,j]) + t[i,j] - 1", 1},
      {"y[i,j] = maximum(t[i,j], t[j,i])", 2},
      {"y[i,j,k] = maximum(t[i,j], a[j,k])", 2},
  }));
  Bound bound("t[i,j] = a[i,j] - abs(x[j])\n" + reader);
  join_maps(bound.formulas, false, [] {});
  CHECK(bound.terms() == terms);
  CHECK(bound.keeps_results());
}

TEST_CASE("a sum of products of formulas becomes a contraction", "[passes]") {
  Bound bound("y[i,j] = sum[k](abs(a[i,k]) * abs(b[k,j] - 1))");
  REQUIRE(bound.terms_that(is_contraction) == 0);
  join_maps(bound.formulas, false, [] {});
  CHECK(bound.terms_that(is_contraction) == 1);
  CHECK(bound.keeps_results());
}

TEST_CASE("a plain product becomes a contraction, unless a map reads it", "[passes]") {
  const bool divides = GENERATE(false, true);
  Bound bound(divides ? "t[i,j] = (x[i] * z[j]); y[i,j] = 1 / t[i,j] < t[j,i]"
                      : "t[i,j] = (x[i] * z[j])");
  join_maps(bound.formulas, false, [] {});
  CHECK(bound.terms_that(is_contraction) == (divides ? 0 : 1));
  CHECK(bound.keeps_results());
}

TEST_CASE("a sum as written keeps its division", "[passes]") {
  const bool as_written = GENERATE(false, true);
  Bound bound("y[i,j] = a[i,k] * b[k,j] / 2**x[k]");
  join_maps(bound.formulas, as_written, [] {});
  CHECK(bound.rank_at(Op::divide) == (as_written ? 3 : 1));
  CHECK(bound.keeps_results());
}

TEST_CASE("a part of few labels is hoisted where that saves work", "[passes]") {
  const std::int64_t size = GENERATE(2, 100);
  Bound bound("y[i,j] = maximum(exp(x[i]), a[i,j])", size);
  hoist_from_maps(bound.formulas);
  CHECK(bound.rank_at(Op::exp) == (size == 2 ? 2 : 1));
  CHECK(bound.keeps_results());
}

TEST_CASE("a map of many tensors or nodes is cut", "[passes]") {
  const bool has_many_tensors = GENERATE(false, true);
  std::string text = "y[i] = abs(x[i]";
  for (int part = 0; part < (has_many_tensors ? 40 : 400); ++part)
    text += " - " + (has_many_tensors ? "x" + std::to_string(part) + "[i]" : std::to_string(part));
  Bound bound(text + ")");
  const auto is_long = [](const Product& term) {
    return term.factors.size() > 12 || term.map->nodes.size() > 256;
  };
  REQUIRE(bound.terms_that(is_long) == 1);
  cut_long_maps(bound.formulas);
  CHECK(bound.terms_that(is_long) == 0);
  CHECK(bound.keeps_results());
}

TEST_CASE("a large value is computed again for the readers that cannot share it", "[passes]") {
  Bound bound(
      "t[i,j] = abs(x[i] - x[j]); r[i] = t[i,j] * x[j]; c[j] = t[i,j] * x[i]\n"
      "y[j] = t[i,j] * r[i] * c[j]");
  CHECK(!with_recomputation(bound.formulas, 25, SharedBy::reader));
  const SharedBy shared_by = GENERATE(SharedBy::phase, SharedBy::reader);
  const std::optional<Formulas> revised = with_recomputation(bound.formulas, 24, shared_by);
  REQUIRE(revised);
  bound.formulas = revised.value_or(bound.formulas);
  CHECK(bound.maps_with(Op::abs) == (shared_by == SharedBy::phase ? 2 : 3));
  CHECK(bound.keeps_results());
}
