#include "core/program/readings.hpp"

#include <optional>

#include "core/text.hpp"

namespace einloom::detail {
namespace {

constexpr std::size_t most_shown_bytes = 240;

bool contains(std::string_view outer, std::string_view part) {
  return outer.begin() <= part.begin() && part.end() <= outer.end();
}

std::optional<std::string_view> shortest_around(std::string_view part, std::string_view term,
                                                std::span<const std::string_view> inner) {
  std::optional<std::string_view> best;
  for (const std::string_view candidate : inner) {
    if (contains(candidate, part) && candidate.size() < best.value_or(term).size())
      best = candidate;
  }
  return best;
}

}  // namespace

std::string shown(std::string_view text) {
  std::string line;
  bool is_comment = false;
  for (const char byte : text) {
    is_comment = byte == '#' || (is_comment && byte != '\n' && byte != '\r');
    const bool is_blank = is_comment || static_cast<unsigned char>(byte) <= ' ';
    if (line.size() >= most_shown_bytes && (byte & 0xc0) != 0x80) return line + "...";
    if (!is_blank || !line.ends_with(' ')) line += is_blank ? ' ' : byte;
  }
  return line;
}

std::string both_readings(std::string_view label, std::string_view term,
                          std::span<const std::string_view> uses,
                          std::span<const std::string_view> inner) {
  const std::string_view all(uses.front().begin(), uses.back().end());
  const std::string_view summed =
      shortest_around(all, term, inner)
          .value_or(shortest_around(uses.front(), term, inner).value_or(uses.front()));
  const std::string sum = concat("sum[", label, "](");
  return concat("label '", label,
                "' is not the target's, and nothing says where it is summed. To sum it inside, "
                "write ",
                shown({term.begin(), summed.begin()}), sum, shown(summed), ")",
                shown({summed.end(), term.end()}), "; to sum the whole term, write ", sum,
                shown(term), ")");
}

}  // namespace einloom::detail
