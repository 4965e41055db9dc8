#pragma once

// Finds the dense matrix products within a product of two block tensors.
//
// A block has a *free* key, on the labels that the result keeps, and a *shared* key, on those that
// both tensors have. Free keys that occur with just the same shared keys form a class, whose blocks
// make a matrix with none absent. A class of each tensor then gives a *rectangle* of result blocks,
// in one GEMM. Under a symmetry the classes are the fused charges, though nothing here knows that.

#include <array>

#include "blocks/pattern.hpp"

namespace einloom::detail::blocks {

struct MatchedSide {
  Pattern free;
  std::vector<int> shared_of = {};  ///< By block. -1 if the other tensor lacks that key.
  Groups blocks = {};               ///< By free key.
  Groups members = {};              ///< By class: its free keys.

  /// By class: its classes of shared keys, ascending. A place among the items is an *entry*.
  Groups sums = {};
  std::vector<bool> is_used = {};  ///< By entry: whether some rectangle sums over it.
};

struct Rectangle {
  std::array<int, 2> classes;
  std::span<const std::array<int, 2>> entries;  ///< What it sums over, as each side has it.
};

class Matching {
 public:
  /// Each label must be kept or shared. With `wanted`, which is under `kept`, only those blocks of
  /// the result are in some rectangle.
  Matching(const Pattern& a, const Pattern& b, Labels kept, const Pattern* wanted = nullptr);
  Matching(Matching&&) = default;
  Matching& operator=(Matching&&) = default;

  /// The result's blocks, rectangle by rectangle.
  Pattern product() const;

  /// By block of one side: whether some rectangle reads it.
  std::vector<bool> reads(int index) const;

  Labels kept;
  std::array<MatchedSide, 2> sides;
  Pattern shared;
  std::vector<int> shared_class_of;
  Groups shared_members;  ///< By class of shared keys.
  std::vector<Rectangle> rectangles;

 private:
  void classify_free_keys(const std::array<std::vector<int>, 2>& free_of, const Pattern* wanted);
  void classify_shared_keys();
  void find_rectangles(const Pattern* wanted);

  std::vector<std::array<int, 2>> entries_;
};

}  // namespace einloom::detail::blocks
