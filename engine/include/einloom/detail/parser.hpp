#pragma once

// The one parser of equations. It runs at compile time too, so it returns its faults.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "einloom/detail/scanner.hpp"
#include "einloom/equation.hpp"

namespace einloom::detail {

inline constexpr std::size_t max_operands = 100'000;

/// Labels are numbered from 0 in order of first appearance.
using Label = int;
using Labels = std::vector<Label>;

struct Term {
  Labels labels;

  /// The number of labels before the `...`, if there is one.
  std::optional<std::size_t> ellipsis;
};

enum class Mistake : std::uint8_t {
  none,
  too_many_operands,
  malformed_text,
  invalid_character,
  lone_minus,
  lone_dot,
  second_ellipsis,
  second_output,
  second_arrow,
  unknown_output_label,
  repeated_output_label,
};

struct EquationReading {
  std::vector<Term> inputs;

  /// Spelled out even if the equation leaves it implicit.
  Term output;

  /// Each label as it was written.
  std::vector<std::string_view> names;

  /// The first, if any: where it lies, and the label or the character there.
  Mistake mistake = Mistake::none;
  std::size_t position = 0;
  std::string_view culprit;
};

class EquationParser {
 public:
  constexpr EquationParser(std::string_view text, Notation notation)
      : text_(text, false), notation_(notation), slots_(first_slots, unseen) {}

  constexpr EquationReading parse() && {
    read_.names.reserve(first_slots / 2);
    uses_.reserve(first_slots / 2);
    read_.inputs.reserve(4);
    do {
      if (read_.inputs.size() == max_operands) note(Mistake::too_many_operands, position());
      read_.inputs.push_back(term(false));
    } while (is_sound() && accept(','));

    if (const std::size_t arrow = position(); accept('-')) {
      if (!accept('>')) note(Mistake::lone_minus, arrow);
      read_.output = term(true);
      if (text_.next() == ',') note(Mistake::second_output, position());
      if (text_.next() == '-') note(Mistake::second_arrow, position());
    } else {
      read_.output = implicit_output();
    }
    if (text_.next() == malformed_byte) note(Mistake::malformed_text, position());
    if (text_.next() != end_of_text)
      note(Mistake::invalid_character, position(), text_.next_spelling());
    return std::move(read_);
  }

 private:
  static constexpr Label unseen = -1;
  static constexpr int used_in_output = -1;
  static constexpr std::size_t first_slots = 16;

  constexpr bool is_sound() const { return read_.mistake == Mistake::none; }
  constexpr std::size_t position() const { return text_.spot().position; }

  constexpr void note(Mistake mistake, std::size_t where, std::string_view culprit = {}) {
    if (!is_sound()) return;
    read_.mistake = mistake;
    read_.position = where;
    read_.culprit = culprit;
  }

  constexpr void skip_blanks() {
    while (text_.at_blank() || text_.at_line_end()) text_.advance();
  }

  constexpr bool accept(char32_t wanted) {
    skip_blanks();
    if (text_.next() != wanted) return false;
    text_.advance();
    return true;
  }

  /// The next label's spelling; empty if something else comes next.
  constexpr std::string_view name() {
    if (notation_ == Notation::names) return text_.word();
    const std::string_view start = text_.rest();
    if (notation_ == Notation::integers) {
      while (text_.at_digit()) text_.advance();
    } else if (text_.at_letter()) {
      text_.advance();
    }
    return text_.since(start);
  }

  /// Of a hash table, since the standard's do not work at compile time.
  constexpr Label& slot_of(std::string_view spelling) {
    std::uint64_t hash = 0;
    for (const char byte : spelling)
      hash = (hash ^ hash >> 29 ^ static_cast<unsigned char>(byte)) * 0x9e3779b97f4a7c15U;
    for (hash >>= 32;; ++hash) {
      Label& slot = slots_[hash & (slots_.size() - 1)];
      if (slot == unseen || read_.names[static_cast<std::size_t>(slot)] == spelling) return slot;
    }
  }

  constexpr Label label_named(std::string_view spelling) {
    if (2 * uses_.size() >= slots_.size()) {
      slots_.assign(4 * slots_.size(), unseen);
      Label label = 0;
      for (const std::string_view known : read_.names) slot_of(known) = label++;
    }
    Label& label = slot_of(spelling);
    if (label == unseen) {
      label = static_cast<Label>(uses_.size());
      uses_.push_back(0);
      read_.names.push_back(spelling);
    }
    return label;
  }

  constexpr Term term(bool is_output) {
    Term made;
    made.labels.reserve(8);
    while (is_sound()) {
      skip_blanks();
      const std::size_t start = position();
      if (accept('.')) {
        for (int dot = 1; dot < 3; ++dot) {
          if (!accept('.')) note(Mistake::lone_dot, start);
        }
        if (made.ellipsis) note(Mistake::second_ellipsis, start);
        made.ellipsis = std::optional(made.labels.size());
        continue;
      }
      const std::string_view spelling = name();
      if (spelling.empty()) break;
      made.labels.push_back(label_named(spelling));
      int& uses = uses_[static_cast<std::size_t>(made.labels.back())];
      if (is_output && uses <= 0) {
        note(uses == 0 ? Mistake::unknown_output_label : Mistake::repeated_output_label, start,
             spelling);
      }
      uses = is_output ? used_in_output : uses + 1;
    }
    return made;
  }

  constexpr Term implicit_output() const {
    Term output{{}, 0};
    for (std::size_t label = 0; label < uses_.size(); ++label) {
      if (uses_[label] == 1) output.labels.push_back(static_cast<Label>(label));
    }
    // UTF-8 sorts as its code points do, and numbers sort by their length first.
    const auto key = [&](Label label) {
      const std::string_view spelling = read_.names[static_cast<std::size_t>(label)];
      return std::pair(notation_ == Notation::integers ? spelling.size() : 0, spelling);
    };
    std::sort(output.labels.begin(), output.labels.end(),
              [&](Label left, Label right) { return key(left) < key(right); });
    return output;
  }

  Scanner text_;
  Notation notation_;
  std::vector<Label> slots_;
  std::vector<int> uses_;
  EquationReading read_;
};

}  // namespace einloom::detail
