#include "kernels/matrix_check.hpp"

#include <bit>
#include <vector>

namespace einloom::detail {
namespace {

using Words = std::vector<std::uint32_t>;

/// A square product of words that fills every register of the unit twice.
class TrialProduct {
 public:
  explicit TrialProduct(int lanes) : side_(std::int64_t{2} * lanes) {
    const std::uint32_t mask = (1U << lanes) - 1;
    for (std::int64_t index = 0; index < side_; ++index) {
      rows_.push_back({index * row_bytes(), 0, index * row_bytes(), mask, 0});
      summands_.push_back({4 * index, index * row_bytes(), 0, mask, 0});
      if (index % lanes == 0) columns_.push_back({0, 4 * index, 4 * index, mask, 0});
    }
  }

  /// Each word has random bits where `random` has them, added to `fixed`.
  void fill(std::uint32_t random, std::uint32_t fixed) {
    std::uint64_t state = 1;
    for (Words* operand : {&a_, &b_}) {
      operand->resize(side_ * side_);
      for (std::uint32_t& word : *operand) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        word = (static_cast<std::uint32_t>(state >> 32) & random) + fixed;
      }
    }
  }

  Words by_kernel(Microkernel kernel, bool quick_is_right = true) const {
    Words c(a_.size());
    const Slot batch{};
    Lookahead none{};
    kernel({.batches = {&batch, 1},
            .rows = {rows_.data(), side_},
            .columns = {columns_.data(), 2},
            .summands = {summands_.data(), side_},
            .summand_stride_a = 4,
            .summand_stride_b = row_bytes(),
            .row_stride = row_bytes()},
           {reinterpret_cast<const std::byte*>(a_.data()),
            reinterpret_cast<const std::byte*>(b_.data()),
            reinterpret_cast<std::byte*>(c.data()),
            {},
            {},
            Update::assign,
            false,
            false,
            false,
            quick_is_right},
           none);
    return c;
  }

  template <class Dot>
  Words by_loops(const Dot& dot) const {
    Words c;
    for (std::int64_t index = 0; index < side_ * side_; ++index) {
      decltype(dot(0, 0)) sum = 0;
      for (std::int64_t word = 0; word < side_; ++word)
        sum += dot(a_[index / side_ * side_ + word], b_[word * side_ + index % side_]);
      c.push_back(std::bit_cast<std::uint32_t>(sum));
    }
    return c;
  }

 private:
  std::int64_t row_bytes() const { return 4 * side_; }

  std::int64_t side_;
  std::vector<Slot> rows_;
  std::vector<Slot> columns_;
  std::vector<Slot> summands_;
  Words a_;
  Words b_;
};

float dot_of_pairs(std::uint32_t a, std::uint32_t b) {
  const auto part = [](std::uint32_t word, int shift) {
    return std::bit_cast<float>(word >> shift << 16);
  };
  return part(a, 0) * part(b, 0) + part(a, 16) * part(b, 16);
}

int byte_at(std::uint32_t word, int shift, bool is_signed) {
  const auto byte = static_cast<int>(word >> shift & 0xff);
  return is_signed && byte > INT8_MAX ? byte - 256 : byte;
}

}  // namespace

std::optional<MatrixKernels> checked(MatrixKernels kernels, int vector_bytes) {
  TrialProduct trial(vector_bytes / 4);
  trial.fill(UINT32_MAX, 0);
  for (const int signs : {0, 1, 2, 3}) {
    const auto dot_of_fours = [&](std::uint32_t a, std::uint32_t b) {
      int sum = 0;
      for (const int shift : {0, 8, 16, 24})
        sum += byte_at(a, shift, signs / 2 == 1) * byte_at(b, shift, signs % 2 == 1);
      return sum;
    };
    if (trial.by_kernel(kernels.bytes[signs / 2][signs % 2]) != trial.by_loops(dot_of_fours))
      return std::nullopt;
  }

  // Any sign and fraction. With magnitudes from 1 to 2 no sum rounds, and with 16 exponents all do.
  trial.fill(0x807f807f, 0x3f803f80);
  if (trial.by_kernel(kernels.bfloat16) != trial.by_loops(dot_of_pairs)) return std::nullopt;
  trial.fill(0x87ff87ff, 0x3c003c00);
  kernels.rounds_alike =
      trial.by_kernel(kernels.bfloat16) == trial.by_kernel(kernels.bfloat16, false);
  return kernels;
}

}  // namespace einloom::detail
