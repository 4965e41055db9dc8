#pragma once

// An einsum or a program as operations on numbered tensors.

#include <map>
#include <memory>
#include <vector>

#include "core/scaling.hpp"
#include "einloom/small_vector.hpp"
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
  bool is_diagonal(int tensor) const { return labels[tensor].size() < axes_of(tensor).size(); }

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
    return operation.map < 0 ? 1 : maps[operation.map].products;
  }

  /// Labels that nothing has yet, of the same sizes as these.
  Labels fresh_labels(const Labels& like);

  /// All the labels that an operation loops over.
  Labels labels_of(const Operation& operation) const;

  /// The stored tensors that must be written before an operation runs. A writer
  /// counts its c if it keeps its order, or writes a diagonal and so cannot be the first.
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
