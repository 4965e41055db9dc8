#pragma once

// Gives the labels of a fixed-size einsum their sizes, at compile time.

#include <cstdint>
#include <span>
#include <vector>

#include "einloom/detail/parser.hpp"

namespace einloom::detail::fixed {

/// A set of labels is a word with a bit for each.
inline constexpr std::size_t max_labels = 64;
using LabelSet = std::uint64_t;

struct Axis {
  std::int64_t size;
  std::int64_t stride;
};
using Axes = std::span<const Axis>;

enum class Misfit : std::uint8_t {
  none,
  operand_count,
  rank,
  sizes,
  ellipsis_sizes,
  too_many_labels,
};

/// Why an einsum does not compile, with the figures that its message shows.
struct Fault {
  Mistake mistake = Mistake::none;
  Misfit misfit = Misfit::none;
  std::size_t position = 0;
  char32_t label = 0;
  std::size_t operand = 0;
  std::int64_t expected = 0;
  std::int64_t given = 0;

  constexpr explicit operator bool() const {
    return mistake != Mistake::none || misfit != Misfit::none;
  }
};

/// A tensor under its labels. It lacks those that it is broadcast along.
struct Strided {
  LabelSet labels = 0;
  std::int64_t strides[max_labels] = {};
};

struct Binding {
  Fault fault = {};
  std::vector<std::int64_t> sizes = {};
  std::vector<Strided> operands = {};
  std::vector<std::size_t> output = {};
};

class Binder {
 public:
  constexpr Binder(std::string_view text, std::span<const Axes> operands)
      : read_(EquationParser(text, Notation::letters).parse()), operands_(operands) {}

  constexpr Binding bind() && {
    if (read_.mistake != Mistake::none) {
      const char32_t culprit = Scanner(read_.culprit, false).next();
      return {{read_.mistake, Misfit::none, read_.position, culprit == end_of_text ? 0 : culprit}};
    }
    if (read_.inputs.size() != operands_.size())
      return {misfit(Misfit::operand_count, 0, read_.inputs.size(), operands_.size())};
    for (std::size_t operand = 0; operand < operands_.size(); ++operand) {
      const std::size_t named = read_.inputs[operand].labels.size();
      const std::size_t rank = operands_[operand].size();
      if (read_.inputs[operand].ellipsis ? rank < named : rank != named)
        return {misfit(Misfit::rank, operand, named, rank)};
      ellipsis_rank_ = std::max(ellipsis_rank_, rank - named);
    }
    const std::size_t labels = read_.names.size() + ellipsis_rank_;
    if (labels > max_labels) return {misfit(Misfit::too_many_labels, 0, max_labels, labels)};
    bound_.sizes.assign(labels, 1);
    for (std::size_t operand = 0; operand < operands_.size() && !bound_.fault; ++operand)
      add_operand(operand);
    bound_.output = labels_of(read_.output, read_.output.ellipsis ? ellipsis_rank_ : 0);
    return std::move(bound_);
  }

 private:
  /// No template, since Clang would instantiate one too late for a constant expression.
  static constexpr Fault misfit(Misfit kind, std::size_t operand, std::size_t expected,
                                std::size_t given) {
    return {.misfit = kind,
            .operand = operand,
            .expected = static_cast<std::int64_t>(expected),
            .given = static_cast<std::int64_t>(given)};
  }

  /// The axes of ellipses are the last labels, and align from the right.
  constexpr std::vector<std::size_t> labels_of(const Term& term, std::size_t unnamed) const {
    // With no value given, Clang cannot fill a vector of libstdc++ 12 in a constant expression.
    std::vector<std::size_t> labels(term.labels.size() + unnamed, 0);
    const std::size_t before = term.ellipsis.value_or(0);
    for (std::size_t axis = 0; axis < labels.size(); ++axis) {
      labels[axis] =
          axis >= before && axis < before + unnamed
              ? read_.names.size() + ellipsis_rank_ - unnamed + axis - before
              : static_cast<std::size_t>(term.labels[axis < before ? axis : axis - unnamed]);
    }
    return labels;
  }

  constexpr void add_operand(std::size_t operand) {
    const Term& term = read_.inputs[operand];
    const Axes axes = operands_[operand];
    const std::vector<std::size_t> labels = labels_of(term, axes.size() - term.labels.size());
    Strided& tensor = bound_.operands.emplace_back();
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      const std::size_t label = labels[axis];
      const auto [size, stride] = axes[axis];
      // A size of 1 is broadcast across operands, but not along a diagonal.
      for (std::size_t other = 0; other < axis; ++other) {
        if (labels[other] == label) require_size(operand, label, axes[other].size, size);
      }
      if (size == 1) continue;
      if (bound_.sizes[label] != 1) require_size(operand, label, bound_.sizes[label], size);
      bound_.sizes[label] = size;
      tensor.labels |= LabelSet{1} << label;
      tensor.strides[label] += stride;
    }
  }

  constexpr void require_size(std::size_t operand, std::size_t label, std::int64_t known,
                              std::int64_t size) {
    if (known == size || bound_.fault) return;
    const bool is_named = label < read_.names.size();
    bound_.fault = misfit(is_named ? Misfit::sizes : Misfit::ellipsis_sizes, operand,
                          static_cast<std::size_t>(known), static_cast<std::size_t>(size));
    if (is_named) bound_.fault.label = Scanner(read_.names[label], false).next();
  }

  EquationReading read_;
  std::span<const Axes> operands_;
  std::size_t ellipsis_rank_ = 0;
  Binding bound_;
};

}  // namespace einloom::detail::fixed
