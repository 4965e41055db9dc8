#include "subscripts/patterns.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <sstream>

namespace einloom::differential {
namespace {

using oracle::Random;

/// A target, "=", and factors. "@ea" is an index array over e and a, "+xr" a sum of multiples of x
/// and r, and "+" a number. "." is a scalar.
constexpr std::array kernels{
    // Sparse matrices and graphs.
    "@e = e, @e",
    "@e f = e, @e f",
    "@e f = e, @e f",
    "f @e = e, f @e",
    "e = @e f, @e f",
    "e = e, @e f, @e f",
    "@e f = e, @e f, @e f",
    "@e f = @e d, d f",
    "@e a f = e a, @e a f",
    ". = e, @e, @e",
    "f = e, @e f",
    // Moves, bags and histograms.
    "e = @e",
    "e f = @e f",
    "@e f = e f",
    "@e = e",
    "@e = .",
    "@e = e f",
    "@e f = e",
    "@e @e = e",
    "e f = @ea f",
    "e f = @ea f, e a",
    "e a = e @ea",
    "e @ea = e a",
    "e f = @e @f",
    "@e @f = e f",
    "@ef = e f",
    "e a = @e @a, e",
    // Meshes.
    "@ea = e a b, @eb",
    "@ea i = e a i b j, @eb j",
    "@ea i = a b, e i j, @eb j",
    "@ea @eb = e a b",
    "e i j = @ea i, a j",
    // Gathered matrices, and sparse tensor products.
    "e f = e d, @e d f",
    "e f = e d, @e d f",
    "@e f = @e d, @e d f",
    "@e f = e, e d, @e d f",
    "e f = @e d, @e f d",
    "e f = e a, e d, @ea d f",
    "@e d f = e d, e f",
    "f @e = e, f @e, f @e",
    // Convolutions, pools and stencils.
    "x = +xr, r",
    "a x f = a +xr d, r d f",
    "x y f = +xr +ys d, r s d f",
    "x f = +xr f, r f",
    "+xr f = x d, r d f",
    "r d f = +xr d, x f",
    "x = +xr",
    "x = +x",
    "x f = +x +f",
    "+x +f = x f",
    "e r = @e+r",
    "e = @e+r, r",
    "@e+r f = e r, e f",
    "x = @e+x, e",
    "e = @e+e",
    "e f = e, @e+e f",
    "@e+e f = e f",
    // Numbers and diagonals.
    "e = e +, e +",
    "e + = e f, f",
    "+ = e",
    "f f = f",
    "a a f = a e, @e f",
};

std::vector<std::string> split(const std::string& text, char mark) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, mark);) {
    if (!part.empty()) parts.push_back(part);
  }
  return parts;
}

TensorPattern tensor_of(const std::string& text) {
  TensorPattern tensor;
  for (const std::string& word : split(text, ' ')) {
    if (word == ".") continue;
    const std::size_t plus = std::min(word.find('+'), word.size());
    const std::string shifted = plus < word.size() ? word.substr(plus + 1) : "";
    tensor.push_back(word[0] == '@'   ? AxisPattern{false, true, word.substr(1, plus - 1), shifted}
                     : word[0] == '+' ? AxisPattern{.shifted = shifted}
                                      : bare_axis(word[0]));
  }
  return tensor;
}

void change(StatementPattern& statement, Random& random) {
  const std::string labels = labels_of(statement.factors);
  const auto place = random.between(-1, std::ssize(statement.factors) - 1);
  TensorPattern& tensor = place < 0 ? statement.target : statement.factors[place];
  switch (random.between(0, 4)) {
    case 0:
      return random.shuffle(tensor);
    case 1:
      tensor = random_tensor(labels_of(tensor), random);
      return;
    case 2:
      statement.factors.push_back(random_tensor(some_of(labels, 0.5, random), random));
      return;
    case 3:
      statement.target = random_tensor(some_of(labels, 0.6, random), random);
      return;
    default:
      tensor.push_back({});
      std::swap(tensor.back(), tensor[random.between(0, std::ssize(tensor) - 1)]);
  }
}

}  // namespace

AxisPattern bare_axis(char label) { return {.is_bare = true, .shifted = {label}}; }

std::string labels_of(const std::vector<TensorPattern>& tensors) {
  std::set<char> all;
  for (const TensorPattern& tensor : tensors) {
    for (const AxisPattern& axis : tensor) {
      all.insert(axis.indexed.begin(), axis.indexed.end());
      all.insert(axis.shifted.begin(), axis.shifted.end());
    }
  }
  return {all.begin(), all.end()};
}

std::string labels_of(const TensorPattern& tensor) { return labels_of(std::vector(1, tensor)); }

std::string some_of(const std::string& labels, double chance, Random& random) {
  std::string kept = labels;
  std::erase_if(kept, [&](char) { return !random.chance(chance); });
  return kept;
}

TensorPattern random_tensor(const std::string& labels, Random& random) {
  std::vector<char> order(labels.begin(), labels.end());
  random.shuffle(order);
  TensorPattern tensor;
  for (const char label : order) {
    if (!tensor.empty() && !tensor.back().is_bare && random.chance(0.35)) {
      AxisPattern& last = tensor.back();
      (last.has_array && random.chance(0.7) ? last.indexed : last.shifted) += label;
      continue;
    }
    do {
      tensor.push_back(random.chance(0.5)   ? bare_axis(label)
                       : random.chance(0.6) ? AxisPattern{.has_array = true, .indexed = {label}}
                                            : AxisPattern{.shifted = {label}});
    } while (random.chance(0.08));
  }
  if (random.chance(0.05)) tensor.push_back({.has_array = random.chance(0.5)});
  return tensor;
}

StatementPattern random_statement(Random& random) {
  StatementPattern statement;
  if (random.chance(0.15)) {
    const std::string labels = some_of("efdxrab", 0.4, random);
    for (auto count = random.between(1, 3); count > 0; --count)
      statement.factors.push_back(random_tensor(some_of(labels, 0.7, random), random));
    statement.target = random_tensor(some_of(labels_of(statement.factors), 0.6, random), random);
    return statement;
  }
  const auto sides = split(kernels[random.between(0, std::ssize(kernels) - 1)], '=');
  statement.target = tensor_of(sides[0]);
  for (const std::string& factor : split(sides[1], ','))
    statement.factors.push_back(tensor_of(factor));
  while (random.chance(0.25)) change(statement, random);
  random.shuffle(statement.factors);
  return statement;
}

}  // namespace einloom::differential
