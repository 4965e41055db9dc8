#pragma once

// Gives one statement's labels their sizes: the target's from all terms, and the rest term by term.

#include <map>
#include <set>
#include <tuple>

#include "ir/formulas.hpp"

namespace einloom::detail {

/// The option `sizes`. A label is local to its statement, so an entry serves only where no axis
/// gives a size.
class SizeOption {
 public:
  explicit SizeOption(const GivenSizes& sizes) : sizes_(sizes) {}

  /// For a label that has no size otherwise.
  std::optional<std::int64_t> take(const std::string& word);

  /// For one that has.
  void compare(const std::string& word, std::int64_t size, const Spot& spot);

  /// Throws for an entry that served nowhere, and that an axis contradicts.
  void refuse_contradictions() const;

 private:
  const GivenSizes& sizes_;
  std::set<std::string> taken_;
  std::map<std::string, std::pair<std::int64_t, Spot>> contradicted_;
};

class LabelSizes {
 public:
  /// Throws unless all agree, and every subscript without an index array stays in range.
  LabelSizes(const WrittenValue& written, const Formulas& formulas, SizeOption& option);

  /// By label, for one of the statement's terms. It holds until the next call.
  const std::vector<std::int64_t>& of_term(int term);

  /// The target's labels come first in any of those.
  Dims of_target() const;

 private:
  /// One term's use of a label. The target's have `all_terms`.
  using Use = std::pair<int, Label>;
  static constexpr int all_terms = -1;

  struct Sighting {
    std::int64_t size = 1;
    int value = -1;
    Spot spot = {};
  };

  /// A subscript that must stay within its axis.
  struct Bound {
    int term;
    Affine shift;
    int value;
    std::size_t axis;
    Spot spot;
    std::string text;
  };

  Use use_of(int term, Label label) const;
  template <class Visit>
  void for_each_access(const Visit& visit) const;
  void note_shifts(int term, const WrittenAccess& access);
  void sight(int term, const WrittenAccess& access, bool is_target);
  void sight(Use use, int value, std::int64_t size, const Spot& spot);
  void size_the_rest();
  std::vector<Use> size_from_option();
  std::int64_t largest_size(Use use, std::span<const Bound* const> bounds) const;
  std::optional<std::int64_t> stray_place(const Bound& bound) const;
  [[noreturn]] void refuse_stray(const Bound& bound, std::int64_t place) const;
  [[noreturn]] void ask_for_size(std::span<const Use> uses, const Spot& spot) const;

  const WrittenValue& written_;
  const Formulas& formulas_;
  SizeOption& option_;

  /// The axes of values that a label reads shifted.
  std::set<std::tuple<Use, int, std::size_t>> shifted_;
  std::map<Use, Sighting> known_;
  std::vector<Bound> bounds_;
  std::vector<std::int64_t> sizes_;
};

/// A tensor whose subscripts are all labels, in the form that the others have.
WrittenAccess bare_access(const Mention& mention, const Spot& spot);

}  // namespace einloom::detail
