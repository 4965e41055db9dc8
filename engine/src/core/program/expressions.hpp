#pragma once

// The right side of one statement.

#include <functional>
#include <unordered_map>

#include "core/program/readings.hpp"
#include "core/program/tokens.hpp"

namespace einloom::detail {

class ExpressionParser {
 public:
  enum class Use : std::uint8_t { data, index };

  /// Gives the present value of a name that is read with so many subscripts.
  using Lookup = std::function<int(std::string_view name, std::size_t rank, const Spot&, Use)>;

  /// It notes in `program` what the formulas ask of the dtype.
  ExpressionParser(Tokens& text, ParsedProgram& program, const Lookup& lookup,
                   const GivenSizes& sizes)
      : text_(text), program_(program), lookup_(lookup), sizes_(sizes) {}

  /// The subscripts after the name that is assigned, which must be read first. It has no value yet.
  Mention target(std::string_view name, const Spot& spot);
  std::vector<WrittenAccess>& accesses() { return accesses_; }
  const std::vector<std::string>& label_names() const { return label_names_; }

  /// Up to the statement's end. `rank` is the number of the target's labels.
  std::vector<WrittenTerm> terms(std::size_t rank, bool are_subtracted);

 private:
  /// The factors that a product multiplies, as far as they are plain or real numbers.
  struct Factors {
    std::vector<int> plain;
    bool are_all = true;
    bool is_negated = false;
  };

  /// A term of the outermost sum.
  struct Summand {
    bool is_subtracted;
    int root;
    Factors factors;
    Spot spot;
    std::string_view source;
  };

  int comparison(std::vector<Summand>* outermost = nullptr);
  std::vector<Summand> summands(bool is_outermost);
  int total(const std::vector<Summand>& all);
  int product(Factors& factors);
  int signed_power(Factors* factors);
  int operand();
  int parenthesised();
  int call(std::string_view name, const Spot& spot);
  int reduction(std::string_view name, const std::vector<std::string_view>& words,
                const Spot& spot);

  // These start after a '[', or within one. They add to `labels` all that they meet.
  Mention tensor(std::string_view name, const Spot& spot);
  int index_array(std::string_view name, const Spot& spot, Labels& labels);
  WrittenAccess bracketed(std::string_view name, const Spot& spot, Labels& labels);
  WrittenSubscript subscript(Labels& labels);
  void subscript_term(std::int64_t sign, WrittenSubscript& sum, Labels& labels);
  Mention mention_of(WrittenAccess access, Labels labels, bool may_repeat);

  Label label_of(std::string_view word);
  int add(Expression part, std::string_view source = {});
  int operation(Op op, const Spot& spot, std::array<int, 3> arguments);
  void note_floats(std::string_view what, const Spot& spot);
  void note_plain(int part, Factors& factors) const;
  WrittenTerm term_of(const Summand& summand, int first, std::size_t rank);
  void refuse_guesses(const Summand& summand, int first, std::size_t rank) const;

  Tokens& text_;
  ParsedProgram& program_;
  const Lookup& lookup_;
  const GivenSizes& sizes_;

  std::unordered_map<std::string_view, Label> labels_;
  std::vector<std::string> label_names_;
  std::vector<bool> is_reduced_;  ///< By label.

  std::vector<WrittenAccess> accesses_;
  std::vector<Expression> parts_;
  std::vector<std::string_view> sources_;  ///< By part, for those that have labels.
  std::vector<std::string_view> inner_;    ///< The text of each product and sum inside a term.
  int depth_ = 0;
};

}  // namespace einloom::detail
