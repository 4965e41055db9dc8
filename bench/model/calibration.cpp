#include "model/calibration.hpp"

#include <bit>
#include <cmath>

#include "core/text.hpp"
#include "oracle/random.hpp"

namespace einloom::bench {
namespace {

/// Keeps a case to tens of milliseconds.
constexpr double max_products = 4e8;

struct Label {
  char name;
  unsigned tensors;  ///< A bit for each of a, b and c.
  double log_share;  ///< Of the growth; 0 for an axis that stays short.
  std::int64_t least;
  std::int64_t grain;
  std::int64_t extent = 1;
};

std::vector<Label> random_labels(oracle::Random& random, bool has_a) {
  std::vector<Label> labels;
  const auto add = [&](unsigned tensors, std::int64_t count) {
    for (; count > 0; --count) {
      const bool grows = labels.empty() || random.chance(0.65);
      labels.push_back({static_cast<char>('a' + labels.size()), tensors,
                        grows ? 1.3 + random.signed_unit() : 0, random.between(2, grows ? 4 : 24),
                        random.chance(0.4) ? 8 : 1});
    }
  };
  if (has_a) {
    add(0b011, random.between(0, 4) > 0 ? random.between(1, 2) : 0);
    add(0b101, random.between(0, 2));
    add(0b111, random.chance(0.3) ? 1 : 0);
    add(0b110, random.between(labels.empty() ? 1 : 0, 2));
  } else {
    add(0b110, random.between(1, 4));
    add(0b010, random.chance(0.4) ? random.between(1, 2) : 0);
  }
  return labels;
}

/// Rows, columns and summands that are all long. Few random cases are, and yet arithmetic is most
/// of what users wait for.
std::vector<Label> product_labels(oracle::Random& random) {
  std::vector<Label> labels;
  for (const unsigned tensors : {0b011U, 0b101U, 0b110U}) {
    labels.push_back(
        {static_cast<char>('a' + labels.size()), tensors, 1 + 0.1 * random.signed_unit(), 4, 1});
  }
  return labels;
}

/// The product of the extents in all of these tensors.
double elements_of(const std::vector<Label>& labels, unsigned tensors) {
  double elements = 1;
  for (const Label& label : labels)
    elements *= (label.tensors & tensors) == tensors ? static_cast<double>(label.extent) : 1;
  return elements;
}

}  // namespace

workload::Case calibration_case(std::uint64_t seed, double bytes) {
  constexpr std::array dtypes{DType::float32, DType::float64, DType::float32,   DType::float64,
                              DType::float32, DType::float64, DType::complex64, DType::complex128,
                              DType::int32,   DType::float16};
  oracle::Random random(seed);
  const DType dtype = dtypes[random.between(0, dtypes.size() - 1)];
  const bool is_product = random.chance(0.2);
  const bool has_a = is_product || random.chance(0.8);
  std::vector<Label> labels = is_product ? product_labels(random) : random_labels(random, has_a);
  const auto is_large_enough = [&] {
    const double elements =
        elements_of(labels, 1) + elements_of(labels, 2) + elements_of(labels, 4);
    return elements * static_cast<double>(size_of(dtype)) > bytes ||
           elements_of(labels, 0) > max_products;
  };
  for (int growth = 0; growth == 0 || !is_large_enough(); ++growth) {
    for (Label& label : labels) {
      const auto extent = static_cast<std::int64_t>(static_cast<double>(label.least) *
                                                    std::exp(0.02 * growth * label.log_share));
      label.extent = extent < label.grain ? extent : extent - extent % label.grain;
    }
  }

  std::string equation;
  std::vector<Dims> shapes;
  for (const unsigned tensor : {1U, 2U, 4U}) {
    if (tensor == 1 && !has_a) continue;
    for (std::size_t index = 1; index < labels.size(); ++index)
      std::swap(labels[index], labels[random.between(0, static_cast<std::int64_t>(index))]);
    Dims& shape = shapes.emplace_back();
    for (const Label& label : labels) {
      if ((label.tensors & tensor) == 0) continue;
      equation += label.name;
      shape.push_back(label.extent);
    }
    equation += tensor == 1 ? "," : tensor == 2 ? "->" : "";
  }
  shapes.pop_back();
  const Order order = has_a && random.chance(0.5) ? Order::fastest : Order::row_major;
  return {detail::concat("seed ", seed), equation, shapes, dtype, order};
}

workload::Case in_powers_of_two(workload::Case item) {
  for (Dims& shape : item.shapes) {
    for (std::int64_t& extent : shape)
      extent = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(extent));
  }
  return item;
}

double calibration_bytes(std::uint64_t seed, const detail::Machine& machine) {
  using detail::Level;
  const double first = machine.bytes(Level::l1);
  const double second = machine.bytes(Level::l2);
  const double last = machine.bytes(Level::l3);
  const std::array sizes{first / 16, first / 2, second / 4, second / 2, 2 * second,
                         last / 8,   last / 4,  last,       2 * last};
  return sizes[seed % sizes.size()];
}

}  // namespace einloom::bench
