#include "ir/maps/map.hpp"

#include "core/program/spelling.hpp"
#include "core/text.hpp"

namespace einloom::detail {
namespace {

/// By design: a longer part is cut short, since a shared one is spelled out at each use.
constexpr std::size_t most_shown_bytes = 400;

enum class Precedence : std::uint8_t { comparison, sum, product, sign, power, operand };

Precedence precedence_of(const MapNode& node) {
  using enum Precedence;
  if (is_comparison(node.op)) return comparison;
  if (node.op == Op::add || node.op == Op::subtract) return sum;
  if (node.op == Op::multiply || node.op == Op::divide || node.op == Op::scale) return product;
  if (node.op == Op::negate || node.number.number.real() < 0) return sign;
  return node.op == Op::power ? power : operand;
}

struct Shown {
  std::string text;
  Precedence precedence;

  std::string within(Precedence least) const {
    return precedence < least ? concat("(", text, ")") : text;
  }
};

std::string text_of(const MapNode& node, std::span<const Shown> earlier,
                    std::span<const std::string> factors) {
  if (node.factor >= 0) return factors[node.factor];
  const std::complex<double> number = node.number.number;
  if (node.op == Op::number)
    return number.imag() == 0 ? concat(number.real()) : concat(number.imag(), "j");
  const Precedence own = precedence_of(node);
  const Shown& first = earlier[node.arguments[0]];
  if (node.op == Op::negate) return concat("-", first.within(own));
  if (own == Precedence::operand) {
    std::string list;
    for (const int input : node.inputs())
      list += concat(list.empty() ? "" : ", ", earlier[input].text);
    return concat(name_of(node.op), "(", list, ")");
  }
  const auto tighter = static_cast<Precedence>(static_cast<int>(own) + 1);
  const bool chains = own == Precedence::sum || own == Precedence::product;
  return concat(first.within(chains ? own : tighter), " ",
                name_of(node.op == Op::scale ? Op::multiply : node.op), " ",
                earlier[node.arguments[1]].within(tighter));
}

}  // namespace

std::string to_text(const Map& map, std::span<const std::string> factors) {
  std::vector<Shown> shown;
  for (const MapNode& node : map.nodes) {
    Shown next = node.op == Op::convert ? shown[node.arguments[0]]
                                        : Shown{text_of(node, shown, factors), precedence_of(node)};
    if (next.text.size() > most_shown_bytes && &node != &map.root())
      next = {"(...)", Precedence::operand};
    shown.push_back(std::move(next));
  }
  return shown.back().text;
}

}  // namespace einloom::detail
