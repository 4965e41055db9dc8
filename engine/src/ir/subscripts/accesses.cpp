#include "ir/subscripts/accesses.hpp"

namespace einloom::detail {
namespace {

class TieWriter {
 public:
  TieWriter(const Labels& labels, const WrittenValue& written,
            const std::vector<std::int64_t>& sizes, Binding& binding)
      : labels_(labels), written_(written), binding_(binding), formulas_(binding.formulas) {
    for (const Label label : labels) fresh(sizes[label]);
  }

  /// It reads the access, and its output is the labels.
  Product gather(const WrittenAccess& access, bool is_target) && {
    Mention read = mention_of(access, is_target);
    term_.factors[0] = std::move(read);
    return std::move(term_);
  }

 private:
  Label fresh(std::int64_t size) {
    term_.sizes.push_back(size);
    return static_cast<Label>(term_.sizes.size()) - 1;
  }

  Label own(Label written) const {
    return static_cast<Label>(std::ranges::find(labels_, written) - labels_.begin());
  }

  /// No two axes of a target have the same label.
  Mention mention_of(const WrittenAccess& access, bool is_target) {
    Mention mention{access.value, {}};
    std::vector<std::string> words;
    for (std::size_t axis = 0; axis < access.subscripts.size(); ++axis) {
      const WrittenSubscript& subscript = access.subscripts[axis];
      const std::int64_t extent = formulas_.values[access.value].shape[axis];
      const Label alone = subscript.is_bare ? subscript.shift.multiples[0].label : -1;
      words.push_back(alone < 0 ? "" : written_.label_names[alone]);
      if (alone >= 0 && term_.sizes[own(alone)] == extent &&
          (!is_target || std::ranges::count(mention.labels, own(alone)) == 0)) {
        mention.labels.push_back(own(alone));
      } else if (alone >= 0 && extent == 1 && !is_target) {
        term_.ties.push_back({mention.labels.emplace_back(fresh(1)), {}});
      } else {
        mention.labels.push_back(tied(access, axis));
      }
    }
    mention.spelling = static_cast<int>(formulas_.spellings.size());
    formulas_.spellings.push_back(std::move(words));
    return mention;
  }

  Label tied(const WrittenAccess& access, std::size_t axis) {
    const WrittenSubscript& subscript = access.subscripts[axis];
    Tie tie{fresh(formulas_.values[access.value].shape[axis]), subscript.shift};
    for (Affine::Multiple& multiple : tie.shift.multiples) multiple.label = own(multiple.label);
    const std::size_t first_inner = term_.ties.size();
    if (subscript.index >= 0) {
      Mention array = mention_of(written_.accesses[subscript.index], false);
      tie.index = static_cast<int>(term_.factors.size());
      term_.factors.push_back(std::move(array));
    }
    term_.ties.push_back(tie);
    if (tie.index >= 0) add_check(access, axis, first_inner);
    return tie.label;
  }

  /// For the last tie, which depends on those from `first` on.
  void add_check(const WrittenAccess& access, std::size_t axis, std::size_t first) {
    const Tie& last = term_.ties.back();
    const Labels free = term_.free_labels({last.label});
    if (std::ranges::any_of(free, [&](Label label) { return term_.sizes[label] == 0; })) return;
    const WrittenSubscript& subscript = access.subscripts[axis];
    const int array = term_.factors[last.index].value;
    IndexCheck check{{{1, 1}, {}, {}, term_.sizes},       subscript.spot,
                     formulas_.values[array].name,        subscript.text,
                     formulas_.values[access.value].name, axis};
    if (formulas_.values[array].input < 0) return check_places(array, last, check);
    for (Tie tie : std::span(term_.ties).subspan(first)) {
      if (tie.index >= 0) {
        Mention read = term_.factors[tie.index];
        read.value = formulas_.values[read.value].input;
        // Where an argmin leads is not known before the run, so its whole axis is checked.
        if (read.value < 0) continue;
        tie.index = static_cast<int>(check.lookups.factors.size());
        check.lookups.factors.push_back(std::move(read));
      }
      check.lookups.ties.push_back(std::move(tie));
    }
    formulas_.checks.push_back(std::move(check));
  }

  /// An argmin is computed during the run, so all that it could give must be in range.
  void check_places(int array, const Tie& tie, const IndexCheck& check) const {
    const auto count = static_cast<std::int64_t>(binding_.typings[array].bound);
    const auto [least, most] = tie.shift.reach(term_.sizes);
    if (least >= 0 && saturated(most, count) <= term_.sizes[tie.label]) return;
    fail_at(ErrorKind::shape, check.spot, "'", check.array, "' is a place among ", count,
            ", so the subscript ", check.subscript, " can reach ",
            least < 0 ? least : saturated(most, count - 1), ", but axis ", check.axis, " of '",
            check.tensor, "' has size ", term_.sizes[tie.label]);
  }

  const Labels& labels_;
  const WrittenValue& written_;
  Binding& binding_;
  Formulas& formulas_;
  Product term_{{1, 1}, {{-1, {}}}, first_labels(labels_.size()), {}};
};

}  // namespace

Product gather_of(const WrittenAccess& access, const Labels& labels, const WrittenValue& written,
                  const std::vector<std::int64_t>& sizes, Binding& binding) {
  return TieWriter(labels, written, sizes, binding).gather(access, false);
}

Product scatter_of(int source, const WrittenValue& written, const std::vector<std::int64_t>& sizes,
                   Binding& binding) {
  const Labels labels = first_labels(written.target_labels);
  Product term =
      TieWriter(labels, written, sizes, binding).gather(written.accesses[written.scatter], true);
  term.output = std::move(term.factors[0].labels);
  term.factors[0] = {source, labels, false, binding.formulas.values[source].spelling};
  return compacted(std::move(term));
}

}  // namespace einloom::detail
