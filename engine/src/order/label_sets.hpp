#pragma once

// Sets of labels as bits, for the searches that take millions of unions.

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "order/objective.hpp"

namespace einloom::detail {

using Word = std::uint64_t;

/// Baseline x86-64 has no instruction for this, and the library's fallback is a call.
inline int count_bits(Word word) {
  word -= word >> 1 & 0x5555555555555555U;
  word = (word & 0x3333333333333333U) + (word >> 2 & 0x3333333333333333U);
  return static_cast<int>(((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0fU) * 0x0101010101010101U >> 56);
}

/// Gives each label in use a bit. Labels of one size are neighbours, so most words need only a
/// count.
class LabelBits {
 public:
  explicit LabelBits(const Network& network);

  int words() const { return static_cast<int>(powers_.size()); }
  int bit_of(Label label) const { return bits_[label]; }

  void insert(const Labels& labels, Word* set) const {
    for (const Label label : labels) set[bits_[label] / 64] |= Word{1} << bits_[label] % 64;
  }

  /// The number of elements for the set whose words are `word_at(0)` and so on.
  template <class WordAt>
  double size_of(const WordAt& word_at) const {
    double size = 1;
    for (int index = 0; index < words(); ++index) {
      Word word = word_at(index);
      if (word == 0) continue;
      if (powers_[index][0] == 1) {
        size *= powers_[index][count_bits(word)];
      } else {
        for (; word != 0; word &= word - 1) size *= sizes_[64 * index + std::countr_zero(word)];
      }
    }
    return std::min(size, largest_size);
  }

 private:
  std::vector<int> bits_;
  std::vector<double> sizes_;

  /// For a word whose labels have one size, its powers; otherwise zeros.
  std::vector<std::array<double, 65>> powers_;
};

/// Many sets, in one block of memory.
class LabelSets {
 public:
  LabelSets(std::size_t count, int words) : words_(words), data_(count * words) {}

  Word* operator[](std::size_t index) { return data_.data() + index * words_; }
  const Word* operator[](std::size_t index) const { return data_.data() + index * words_; }

 private:
  int words_;
  std::vector<Word> data_;
};

}  // namespace einloom::detail
