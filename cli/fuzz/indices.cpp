#include "indices.hpp"

#include <array>
#include <cstring>
#include <random>

#include "ir/subscripts/checks.hpp"
#include "require.hpp"

namespace einloom::fuzz {
namespace {

using namespace detail;

constexpr double max_entries = 4096;

bool is_small(const auto& sizes) {
  double count = 1;
  for (const std::int64_t size : sizes) count *= std::max<double>(size, 1);
  return count <= max_entries;
}

Tensor filled(const Layout& layout, std::mt19937_64& random) {
  Tensor tensor(layout);
  const std::size_t bytes = size_of(layout.dtype());
  const std::uint64_t sign = std::uint64_t{1} << (8 * std::min<std::size_t>(bytes, 8) - 1);
  const std::array<std::uint64_t, 7> wild{2, 300, UINT64_MAX, sign, sign - 1, sign + 1, random()};
  const bool is_tame = random() % 2 == 0;
  for (std::int64_t place = 0; place < layout.size(); ++place) {
    const std::array<std::uint64_t, 2> bits{
        is_tame || random() % 4 != 0 ? random() % 2 : wild[random() % wild.size()]};
    std::memcpy(static_cast<std::byte*>(tensor.data()) + place * bytes, bits.data(), bytes);
  }
  return tensor;
}

/// Whether a tie stays on its axis, for all places of the labels that it depends on. The ties
/// before it do. It is reckoned in 128 bits, and takes no short cut.
bool stays_in_range(const Product& term, const Tie& last, const Formulas& formulas,
                    std::span<const View> inputs) {
  const Labels free = term.free_labels({last.label});
  std::int64_t entries = 1;
  for (const Label label : free) entries *= term.sizes[label];
  for (std::int64_t entry = 0; entry < entries; ++entry) {
    std::vector<std::int64_t> places(term.sizes.size());
    for (std::int64_t rest = entry; const Label label : free) {
      places[label] = rest % term.sizes[label];
      rest /= term.sizes[label];
    }
    for (const Tie& tie : std::span(term.ties.data(), &last + 1)) {
      if (!std::ranges::includes(free, term.free_labels({tie.label}))) continue;
      __int128_t place = tie.shift.constant;
      for (const auto [label, times] : tie.shift.multiples)
        place += __int128_t{places[label]} * times;
      if (tie.index >= 0) {
        const Mention& array = term.factors[tie.index];
        place += index_at(inputs[formulas.values[array.value].input], array.labels, places);
      }
      if (place < 0 || place >= term.sizes[tie.label]) return false;
      places[tie.label] = static_cast<std::int64_t>(place);
    }
  }
  return true;
}

bool passes_checks(const Formulas& formulas, std::span<const View> inputs) {
  try {
    for (const IndexCheck& check : formulas.checks) check_each_index(check, inputs);
  } catch (const Error& error) {
    require(error.kind() == ErrorKind::index && error.position(), "a stray index has a position");
    return false;
  }
  return true;
}

}  // namespace

void check_indices(const Formulas& formulas, std::span<const Layout> inputs, std::uint64_t seed) {
  std::vector<const Product*> terms;
  bool follows_argmin = false;
  for (const Value& value : formulas.values) {
    for (const Product& term : value.terms) {
      if (term.ties.empty()) continue;
      std::vector<std::int64_t> sizes;
      for (const Label label : term.free_labels(first_labels(term.sizes.size())))
        sizes.push_back(term.sizes[label]);
      if (!is_small(sizes)) return;
      const bool is_computed = std::ranges::any_of(
          std::span(term.factors).subspan(1),
          [&](const Mention& array) { return formulas.values[array.value].input < 0; });
      follows_argmin = follows_argmin || is_computed;
      if (!is_computed) terms.push_back(&term);
    }
  }
  if (!std::ranges::all_of(inputs, [](const Layout& x) { return is_small(x.shape()); })) return;

  std::mt19937_64 random(seed);
  std::vector<Tensor> tensors;
  tensors.reserve(inputs.size());
  for (const Layout& layout : inputs) tensors.push_back(filled(layout, random));
  const std::vector<View> views(tensors.begin(), tensors.end());
  const bool is_in_range = std::ranges::all_of(terms, [&](const Product* term) {
    return std::ranges::all_of(
        term->ties, [&](const Tie& tie) { return stays_in_range(*term, tie, formulas, views); });
  });
  const bool passes = passes_checks(formulas, views);
  require(is_in_range || !passes, "no stray index gets past the checks");
  require(passes || !is_in_range || follows_argmin, "indices in range are taken");
}

}  // namespace einloom::fuzz
