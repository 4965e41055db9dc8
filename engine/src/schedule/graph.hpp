#pragma once

// An einsum or a program as operations on numbered tensors.

#include <map>
#include <memory>
#include <vector>

#include "core/program/affine.hpp"
#include "core/scaling.hpp"
#include "einloom/detail/small_vector.hpp"
#include "ir/maps/map.hpp"
#include "machine/machine.hpp"
#include "order/network.hpp"

namespace einloom::detail {

inline constexpr int no_tensor = -1;

/// c += a * b, or with no `a`, b alone; summed over the labels that c lacks. The first operation
/// that runs on a c assigns it.
struct Operation {
  int a;
  int b;
  int c;

  /// Unless -1, it has neither a nor b, and reduces this one of the graph's maps into c.
  int map = -1;

  /// Likewise, of the graph's indexed operations.
  int indexed = -1;

  bool is_contraction() const { return map < 0 && indexed < 0; }
};

/// An index array, and the label that it gives a value at each entry. No loop runs over that label.
struct Lookup {
  Label position;

  /// Among the operation's inputs: the array, and a counter to add to it, or -1.
  int array;
  int counter;

  /// With this added too, the position lies from 0 to `last`.
  std::int64_t shift;
  std::int64_t last;
};

/// A gather, a scatter, or both with a product between. Its *entries* are the places of the labels
/// that its index arrays have.
struct IndexedOperation {
  /// So many factors, and then index arrays and counters.
  std::vector<int> inputs;
  int factors;

  /// That of a nested array comes first.
  std::vector<Lookup> lookups;

  /// A gathered factor that entries can share as one side of a GEMM, or -1.
  int matrix;

  double products = 0;  ///< As for a map.
};

struct MapOperation {
  std::shared_ptr<const Map> map;
  std::vector<int> inputs;

  /// The multiply-adds that each of its elements takes as long as.
  double products;
};

using TensorList = SmallVector<int, 4>;

/// A tensor that has no memory of its own: a stored one, under one operation's labels.
struct Alias {
  int stored = no_tensor;

  /// A label for each axis of the stored tensor. One that repeats makes a diagonal.
  Labels axes = {};

  bool conjugated = false;
  Coefficient coefficient = {1, 1};  ///< Of what is written to it.

  /// Where sums round, the statement that writes to it, and otherwise -1. Such writers of a tensor
  /// keep their order, and one statement's sums are complete before the next adds to them.
  int statement = -1;

  /// Whether what is written to it must be complete before it is read.
  bool is_formed = false;

  /// Empty, or the place on each axis. An axis that is not a label alone is *tied*: it has a label
  /// of its own in `axes`, which is never sliced and is not among the tensor's.
  std::vector<Affine> subscripts = {};

  bool is_tied(std::size_t axis) const {
    return !subscripts.empty() && subscripts[axis].alone() != axes[axis];
  }
};

/// The operands come first among the tensors. All writers of a tensor come before its readers.
struct Graph {
  std::vector<std::int64_t> sizes;
  std::vector<Labels> labels;
  std::vector<Operation> operations;
  int operand_count = 0;

  int first_result = no_tensor;
  int result_count = 1;

  /// By tensor, as far as there are any. A tensor that is written once and read once, under
  /// the same labels, needs none.
  std::vector<Alias> aliases = {};

  /// Results that hold their first term before the run, so every writer adds. Sorted.
  std::vector<int> prefilled = {};

  std::vector<MapOperation> maps = {};
  std::vector<IndexedOperation> indexed = {};

  /// The temporaries that have a dtype of their own, and the first operand that is a counter.
  std::map<int, DType> storages = {};
  int first_counter = INT32_MAX;

  bool is_alias(int tensor) const {
    return tensor >= 0 && tensor < std::ssize(aliases) && aliases[tensor].stored != no_tensor;
  }
  int stored(int tensor) const { return is_alias(tensor) ? aliases[tensor].stored : tensor; }
  const Alias& alias(int tensor) const {
    static const Alias& none = *new Alias;
    return is_alias(tensor) ? aliases[tensor] : none;
  }
  const Labels& axes_of(int tensor) const {
    return is_alias(tensor) ? aliases[tensor].axes : labels[tensor];
  }
  bool has_ties(int tensor) const { return !alias(tensor).subscripts.empty(); }
  bool is_diagonal(int tensor) const {
    return labels[tensor].size() < axes_of(tensor).size() && !has_ties(tensor);
  }

  /// Whether a multiple of the label is in the subscript of a tied axis.
  bool is_shifted_by(int tensor, Label label) const;

  /// Whether it adds its entries to c one at a time, at places that pieces may have in common.
  bool scatters(const Operation& operation) const {
    return operation.indexed >= 0 && has_ties(operation.c);
  }

  // Of stored tensors.
  bool is_result(int tensor) const {
    return tensor >= first_result && tensor < first_result + result_count;
  }
  bool is_temporary(int tensor) const { return tensor >= operand_count && !is_result(tensor); }

  bool is_counter(int tensor) const { return tensor >= first_counter && tensor < operand_count; }

  double size_of(const Labels& of) const { return elements_with(of, sizes); }

  /// Each returns the new tensor. The first also appends the operation that makes it.
  int add(int a, int b, Labels made);
  int add_tensor(Labels own);
  int add_alias(Alias alias);

  /// An operation, which is not appended.
  Operation add_map(std::shared_ptr<const Map> map, std::vector<int> inputs, int c);

  /// What an operation reads; and that, and then its c.
  TensorList inputs_of(const Operation& operation) const;
  TensorList tensors_of(const Operation& operation) const;

  double products_per_element(const Operation& operation) const {
    if (operation.indexed >= 0) return indexed[operation.indexed].products;
    return operation.map < 0 ? 1 : maps[operation.map].products;
  }

  /// Labels that nothing has yet, of the same sizes as these.
  Labels fresh_labels(const Labels& like);

  /// All the labels that an operation loops over.
  Labels labels_of(const Operation& operation) const;

  /// Those of the tied axes of its tensors.
  Labels tied_labels_of(const Operation& operation) const;

  /// The stored tensors that must be written before an operation runs. A writer
  /// counts its c if it keeps its order, or writes only some places and so cannot be the first.
  TensorList needs_of(const Operation& operation) const;

  /// For each stored tensor, how many times operations read or write it.
  std::vector<int> touches() const;

  /// By the machine's rough model: all operations, and one.
  double cycles(DType arithmetic, const Machine& machine) const;
  double cycles_of(const Operation& operation, const Extents& extents, DType arithmetic,
                   const Machine& machine) const;
};

/// Adds a sum ahead of a product wherever that is cheaper, and a last step to broadcast along
/// output labels that no operand has. One branch is finished before the next, the larger first.
Graph graph_of(const Network& network, const Tree& tree);

}  // namespace einloom::detail
