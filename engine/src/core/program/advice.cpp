#include "core/program/advice.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "einloom/detail/scanner.hpp"

namespace einloom::detail {
namespace {

struct Habit {
  std::array<std::string_view, 4> spellings;
  std::string_view advice;
};

constexpr std::string_view on_powers = "a power is written **";

constexpr Habit tokens[] = {
    {{"^"}, on_powers},
    {{"@"}, "a matrix product is written with its labels, as in a[i,k] * b[k,j]"},
    {{"%"}, "there is no remainder: compute it beforehand, and give it as an input"},
    {{"&", "and"}, "for two conditions that both hold, write (a < b) * (c < d)"},
    {{"|", "or"}, "for either of two conditions, write maximum(a < b, c < d)"},
    {{"?", "if"}, "a choice is written where(condition, a, b)"},
    {{":"}, "there are no slices: give each axis a label, and shift it as in x[i+1]"},
    {{"["}, "all of a tensor's labels go in one pair of brackets, as in a[i,j]"},
    {{"*=", "/="}, "write the target on both sides, as in y[i] = y[i] * x[i]"},
    {{"/"}, "a comment starts with #, and there is no integer division"},
    {{"f", "F", "d0", "_dp"}, "a number has no suffix, and takes the program's dtype"},
};

constexpr std::string_view placeholder = "LABEL";

constexpr Habit functions[] = {
    {{"pow", "power", "square"}, on_powers},
    {{"relu"}, "write maximum(VALUE, 0)"},
    {{"sigmoid"}, "write (1 / (1 + exp(-(VALUE))))"},
    {{"tan"}, "write (sin(VALUE) / cos(VALUE))"},
    {{"clip", "clamp"}, "write minimum(maximum(VALUE, LOW), HIGH)"},
    {{"maximum", "amax"}, "write max[LABEL](VALUE)"},
    {{"minimum", "amin"}, "write min[LABEL](VALUE)"},
    {{"mean"}, "write sum[LABEL]((VALUE) / size(LABEL))"},
    {{"norm"}, "write sqrt(sum[LABEL]((VALUE)**2))"},
    {{"softmax"}, "write exp(VALUE - logsumexp[LABEL](VALUE))"},
    {{"dot", "matmul", "einsum"}, "a product is written with its labels, as in a[i,k] * b[k,j]"},
};

template <class Fits>
std::string first_advice(std::span<const Habit> habits, const Fits& fits) {
  for (const auto& [spellings, advice] : habits) {
    const auto is_it = [&](std::string_view each) { return !each.empty() && fits(each); };
    if (std::ranges::any_of(spellings, is_it)) return concat("; ", advice);
  }
  return {};
}

}  // namespace

std::string advice_on_token(std::string_view token) {
  return first_advice(tokens, [&](std::string_view known) {
    return Scanner(known, false).at_word() ? token == known : token.starts_with(known);
  });
}

std::string advice_on_function(std::string_view name, std::span<const std::string_view> labels) {
  std::string advice =
      first_advice(functions, [&](std::string_view known) { return name == known; });
  if (labels.size() != 1) return advice;
  for (auto at = advice.find(placeholder); at != std::string::npos;
       at = advice.find(placeholder, at + labels[0].size()))
    advice.replace(at, placeholder.size(), labels[0]);
  return advice;
}

std::string advice_on_bare_name(std::string_view name, std::string_view rest, bool is_label) {
  if (rest.starts_with('.') || rest.starts_with("::"))
    return "; a function has no prefix, as in exp(x[i]), and a tensor has no members";
  if (name == "for" || name == "do" || name == "while")
    return "; a program needs no loop, since each term runs over its own labels";
  if (name == "return") return "; a program returns the names that it assigns and never reads";
  if (rest.starts_with('(')) return "; a tensor's labels go in square brackets";
  if (is_label) return concat("; the value of the label is written index(", name, ")");
  if (rest.substr(0, rest.find('\n')).find("->") != std::string_view::npos)
    return "; give an equation to einsum, and a program statements such as y[i] = a[i,j] * x[j]";
  return concat("; a scalar is written ", name, "[]");
}

std::string advice_on_subscript(char32_t next) {
  if (next != '(' && next != '/') return {};
  return "; a subscript is a sum such as 2*i + 1, and any other needs an index array, as in "
         "x[next[i]]";
}

std::string advice_on_unsized(std::string_view label, std::span<const std::string> summed) {
  if (summed.empty())
    return "; use it on the right, or to repeat the value along it, give the option sizes";
  // Beside a label that would be summed, a misspelling is likelier than a broadcast.
  return concat("; check its spelling against '", summed[0], "'",
                summed[0].size() + label.size() > 2 ? ", and set labels apart by commas" : "");
}

}  // namespace einloom::detail
