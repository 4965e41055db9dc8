#include "subscripts/random_subscripts.hpp"

#include <algorithm>

#include "core/dtypes.hpp"
#include "core/text.hpp"
#include "subscripts/tensors.hpp"

namespace einloom::differential {
namespace {

using detail::concat;
using oracle::Random;

// The most products in one term, and elements in one tensor. The oracle takes most of the time.
constexpr double small_work = 2e3;
constexpr double large_work = 6e4;
constexpr double large_share = 0.2;

constexpr int tries = 20;

double count_of(const Dims& shape) {
  double count = 1;
  for (const std::int64_t size : shape) count *= std::max<double>(size, 1);
  return count;
}

/// As large as they were drawn, or as the first statement leaves room for.
SizeTable random_sizes(const StatementPattern& first, double work, Random& random) {
  const bool is_large = work > small_work;
  const auto row = [&] {
    return random.chance(0.3) ? random.between(1, 300)
                              : random.one_of({1, 2, 3, 4, 7, 8, 9, 16, 17, 32, 33, 64, 128, 257});
  };
  const std::int64_t entries = is_large ? random.between(500, 9000)
                                        : random.one_of({1, 2, 3, 5, 8, 17, 33, 64, 70, 130, 300});
  SizeTable sizes{{'e', entries}, {'f', row()}, {'d', row()}};
  for (const char label : {'x', 'y'}) sizes[label] = random.between(1, is_large ? 300 : 40);
  for (const char label : {'r', 's', 'i', 'j'}) sizes[label] = random.between(1, 3);
  sizes['a'] = sizes['b'] = random.one_of({1, 2, 3, 4, 4, 8});

  const std::string labels = labels_of(first.factors) + labels_of(first.target);
  const auto products = [&] {
    double count = 1;
    for (const auto& [label, size] : sizes)
      count *= labels.find(label) == std::string::npos ? 1 : static_cast<double>(size);
    return count;
  };
  while (products() > work) {
    std::int64_t& size = sizes[labels[random.between(0, std::ssize(labels) - 1)]];
    if (size > 8 || random.chance(0.1)) size = (size + 1) / 2;
  }
  // Only gathered matrices of some size run as GEMMs.
  const auto has = [&](char label) { return labels.find(label) != std::string::npos; };
  if (has('e') && has('d') && has('f') && random.chance(0.7)) {
    for (const char label : {'d', 'f'}) sizes[label] = random.between(16, 21);
    while (products() > work && sizes['e'] > 3) sizes['e'] /= 2;
  }
  for (const char label : {'p', 'q'}) {
    const std::int64_t count = sizes['e'];
    sizes[label] = random.one_of<std::int64_t>(
        {1, 2, 3, 7, count / 16 + 1, count / 4 + 1, count / 4 + 1, count, 2 * count + 3});
  }
  if (random.chance(0.04)) sizes[random.one_of({'e', 'e', 'f', 'd', 'x', 'r', 'a'})] = 0;
  return sizes;
}

class StatementWriter {
 public:
  StatementWriter(Random& random, DType dtype, double work, TensorWriter tensors)
      : random_(random), dtype_(dtype), work_(work), tensors_(std::move(tensors)) {
    tensors_.uses.clear();
  }

  /// The program with one more statement, unless that is too large or its sizes do not agree.
  std::optional<TensorWriter> with(const StatementPattern& pattern) && {
    const std::string kept = labels_of(pattern.target);
    const bool is_plain = std::ranges::all_of(pattern.target, &AxisPattern::is_bare) &&
                          kept.size() == pattern.target.size();
    std::string name = concat("v", tensors_.program.assigned.size());
    std::string order;
    for (const AxisPattern& axis : pattern.target) order += axis.shifted;
    const bool adds = !is_plain || random_.chance(0.2);
    tensors_.term = -1;
    if (adds) name = tensors_.name_for(pattern.target, 0.7);
    std::string text = adds ? tensors_.read(name, pattern.target) : bracketed(name, order);
    // Such a target fixes its labels, however the tensor is read besides.
    if (adds && is_plain) {
      for (AxisUse& use : tensors_.uses) use.tensor.clear();
    }
    // A label alone would make an ordinary target of it, whose axis may be longer.
    if (!is_plain && std::ranges::any_of(tensors_.uses, [&](const AxisUse& use) {
          return use.is_bare && use.extent != tensors_.sizes[use.multiples.begin()->first];
        }))
      return std::nullopt;
    text += !adds ? " = " : has_numbers() && random_.chance(0.2) ? " -= " : " += ";
    text += terms(pattern.factors, kept);
    if (!finish(text, kept, adds)) return std::nullopt;
    const RandomProgram& program = tensors_.program;
    tensors_.assign(name, !adds                             ? tensors_.shape_of(order)
                          : program.assigned.contains(name) ? program.assigned.at(name)
                                                            : program.inputs.at(name));
    return std::move(tensors_);
  }

  /// The same with an argmin or an argmax, for later statements to follow.
  std::optional<TensorWriter> with_places() && {
    const char label = random_.one_of({'b', 'j', 'q'});
    const std::string kept = random_.one_of({"e", "e", "e", "ea", ""});
    const std::int64_t count = tensors_.sizes[label];
    if (count == 0) return std::nullopt;
    TensorPattern pattern;
    for (const char own : kept + label) pattern.push_back(bare_axis(own));
    if (random_.chance(0.3)) pattern = random_tensor(kept + label, random_);
    tensors_.term = 0;
    labels_ = {kept + label};
    const std::string name = concat("v", tensors_.program.assigned.size());
    const char* reduction = random_.one_of({" = argmin[", " = argmax["});
    if (!finish(concat(bracketed(name, kept), reduction, label, "](", tensors_.read(pattern), ")"),
                kept, false))
      return std::nullopt;
    tensors_.assign(name, tensors_.shape_of(kept), IndexRange{0, count - 1});
    return std::move(tensors_);
  }

 private:
  static std::string bracketed(const std::string& name, const std::string& labels) {
    std::string text = name + "[";
    for (const char label : labels) text += concat(text.back() == '[' ? "" : ", ", label);
    return text + "]";
  }

  bool has_numbers() const {
    return tensors_.program.semiring == Semiring::sum_product && dtype_ != DType::boolean;
  }

  bool finish(const std::string& text, const std::string& kept, bool adds) {
    RandomProgram& program = tensors_.program;
    std::string used;
    for (std::string labels : labels_) {
      used += labels;
      for (const char label : kept) {
        if (labels.find(label) == std::string::npos) labels += label;
      }
      if (count_of(tensors_.shape_of(labels)) > work_) return false;
    }
    const auto is_large = [&](const auto& input) { return count_of(input.second) > 3 * work_; };
    const auto open = labels_to_give(tensors_.uses, labels_, kept, tensors_.sizes);
    if (!open || std::ranges::any_of(program.inputs, is_large)) return false;
    // Now and then also a size that an axis gives.
    for (const char label : *open + some_of(adds ? used + kept : used, 0.02, random_))
      program.sizes[{label}] = tensors_.sizes[label];
    program.text += text + "\n";
    return true;
  }

  std::string terms(std::vector<TensorPattern> factors, const std::string& kept) {
    std::string text;
    const std::vector<TensorPattern> first = factors;
    for (auto count = random_.one_of({1, 1, 1, 1, 1, 2, 2, 3}); count > 0; --count) {
      tensors_.term = static_cast<int>(labels_.size());
      labels_.push_back(labels_of(factors));
      if (!text.empty()) text += has_numbers() && random_.chance(0.4) ? " - " : " + ";
      text += term(factors, kept);
      // The same pattern again makes a stencil, or a cross product.
      factors = random_.chance(0.6)
                    ? first
                    : std::vector(1, random_tensor(some_of(kept, 0.8, random_), random_));
    }
    return text;
  }

  std::string term(const std::vector<TensorPattern>& factors, const std::string& kept) {
    const bool has_formula = has_numbers() && random_.chance(0.3);
    std::string text = has_numbers() && random_.chance(0.2) ? random_.one_of({"2", "3"}) : "";
    for (const TensorPattern& factor : factors) {
      const std::string read = has_formula && random_.chance(0.6) ? formula(factor)
                               : random_.chance(0.1) ? concat("conj(", tensors_.read(factor), ")")
                                                     : tensors_.read(factor);
      text += (text.empty() ? "" : " * ") + read;
    }
    std::string summed = labels_.back();
    if (has_formula && !summed.empty() && random_.chance(0.15))
      text += concat(" * index(", summed[random_.between(0, std::ssize(summed) - 1)], ")");
    std::erase_if(summed, [&](char label) { return kept.find(label) != std::string::npos; });
    if (!has_formula || summed.empty()) return text;
    const bool is_empty = std::ranges::count(tensors_.shape_of(summed), 0) > 0;
    const char* reduction = detail::is_complex(dtype_) || is_empty || random_.chance(0.6) ? "sum"
                            : detail::is_inexact(dtype_) && random_.chance(0.3)
                                ? "logsumexp"
                                : random_.one_of({"max", "min"});
    return concat(bracketed(reduction, summed), "(", text, ")");
  }

  std::string formula(const TensorPattern& factor) {
    const std::string x = tensors_.read(factor);
    const std::int64_t choice = random_.between(0, detail::is_complex(dtype_) ? 2 : 5);
    if (choice == 0) return concat(detail::is_inexact(dtype_) ? "exp(" : "abs(", x, ")");
    const std::string y = tensors_.read(factor);
    switch (choice) {
      case 1:
        return concat("(", x, " + ", y, ")");
      case 2:
        return concat("(", x, " - ", y, ")**2");
      case 3:
        return concat("maximum(", x, ", ", y, ")");
      case 4:
        return concat("where(", x, " > 0, ", y, ", 1)");
      default:
        return detail::is_inexact(dtype_) ? concat(x, " / (2 + abs(", y, "))")
                                          : concat(x, " * (", y, " > 0)");
    }
  }

  Random& random_;
  DType dtype_;
  double work_;
  TensorWriter tensors_;
  std::vector<std::string> labels_;  ///< By term.
};

/// One that reads the last result, or adds to it again.
StatementPattern following(TensorWriter& tensors, Random& random) {
  const TensorPattern last = tensors.pattern_for(tensors.latest);
  const std::string labels = labels_of(last);
  if (random.chance(0.3)) return {last, {random_tensor(labels, random)}};
  StatementPattern statement{{}, {last}};
  if (random.chance(0.5))
    statement.factors.push_back(random_tensor(some_of(labels, 0.7, random), random));
  const std::string kept = some_of(labels, 0.8, random);
  for (const char label : kept) statement.target.push_back(bare_axis(label));
  if (random.chance(0.4)) statement.target = random_tensor(kept, random);
  return statement;
}

Semiring random_semiring(DType dtype, Random& random) {
  if ((dtype != DType::float32 && dtype != DType::float64) || !random.chance(0.25))
    return Semiring::sum_product;
  return random.one_of({Semiring::max_plus, Semiring::min_plus, Semiring::log});
}

}  // namespace

RandomProgram random_subscripts(Random& random, DType dtype) {
  const double work = random.chance(large_share) ? large_work : small_work;
  const Semiring semiring = random_semiring(dtype, random);
  const bool has_order =
      semiring == Semiring::sum_product && dtype != DType::boolean && !detail::is_complex(dtype);
  while (true) {
    const StatementPattern first = random_statement(random);
    TensorWriter tensors(random, random_sizes(first, work, random));
    tensors.program.semiring = semiring;
    const auto add = [&](const auto& write) {
      for (int count = 0; count < tries; ++count) {
        if (auto longer = write(StatementWriter(random, dtype, work, tensors))) {
          tensors = *std::move(longer);
          return;
        }
      }
    };
    if (has_order && random.chance(0.15))
      add([](StatementWriter writer) { return std::move(writer).with_places(); });
    add([&](StatementWriter writer) { return std::move(writer).with(first); });
    if (tensors.latest.empty()) continue;
    for (int more = random.one_of({0, 0, 1, 1, 2, work > small_work ? 0 : 3}); more > 0; --more) {
      add([&](StatementWriter writer) {
        return std::move(writer).with(random.chance(0.6) ? following(tensors, random)
                                                         : random_statement(random));
      });
    }
    return std::move(tensors.program);
  }
}

}  // namespace einloom::differential
