#include "block_sparse/random_call.hpp"

#include <numeric>

#include "core/blocks/structure.hpp"
#include "core/dtypes.hpp"
#include "core/text.hpp"
#include "oracle/elements.hpp"

namespace einloom::differential {
namespace {

using detail::concat;

constexpr double max_terms = 1e5;

class BlockCallMaker {
 public:
  explicit BlockCallMaker(oracle::Random& random) : random_(random) {
    dtype_ =
        random.chance(0.8)
            ? random.one_of({DType::float32, DType::float64, DType::complex64, DType::complex128})
            : static_cast<DType>(random.between(0, detail::dtype_count - 1));
    const auto count = random.between(1, 6);
    const auto room = static_cast<std::int64_t>(
        std::pow(max_terms, 1.0 / static_cast<double>(std::max<std::int64_t>(count, 2))));
    for (char label = 'a'; label < 'a' + count; ++label) {
      labels_ += label;
      const std::int64_t sections = random.between(1, 5);
      const std::int64_t most =
          random.chance(0.2) ? 1 : std::max<std::int64_t>(2, 3 * room / 2 / sections);
      for (std::int64_t section = 0; section < sections; ++section)
        sizes_[label].push_back(random.chance(0.04) ? 0 : random.between(1, most));
    }
  }

  RandomBlockCall make() && {
    call_.is_program = dtype_ != DType::boolean && random_.chance(0.3);
    std::string output;
    if (!call_.is_program) {
      const std::vector<std::string> terms = product(output, true);
      for (const std::string& term : terms) call_.text += (&term == terms.data() ? "" : ",") + term;
      call_.text += "->" + output;
      return std::move(call_);
    }
    call_.text = "s";
    for (std::int64_t term = random_.between(1, 3); term > 0; --term) {
      const std::size_t first = call_.operands.size();
      const std::vector<std::string> factors = product(output, first == 0);
      call_.text += first == 0 ? subscripts(output) + " = " : random_.one_of({" + ", " - "});
      call_.text += random_.one_of({"", "2 * ", "3 * "});
      for (std::size_t index = 0; index < factors.size(); ++index) {
        const std::string factor = concat("x", first + index, subscripts(factors[index]));
        call_.text +=
            concat(index == 0 ? "" : " * ", random_.chance(0.2) ? "conj(" + factor + ")" : factor);
      }
    }
    std::string reversed(output.rbegin(), output.rend());
    if (random_.chance(0.5))
      call_.text += concat("\nr", subscripts(reversed), " = 2 * s", subscripts(output));
    return std::move(call_);
  }

 private:
  static std::string subscripts(const std::string& labels) {
    std::string text;
    for (const char label : labels) text += concat(text.empty() ? "" : ",", label);
    return "[" + text + "]";
  }

  /// Adds the operands of one product, and gives their labels.
  std::vector<std::string> product(std::string& output, bool chooses_output) {
    std::vector<std::string> terms(random_.one_of({1, 2, 2, 2, 3, 3, 4, 5}));
    const auto any_term = [&]() -> std::string& { return terms[random_.bits() % terms.size()]; };
    // Most labels are summed over two operands, or go from one to the output, as in a network.
    for (const char label : labels_) {
      const bool is_output =
          chooses_output ? random_.chance(0.5) : output.find(label) != std::string::npos;
      if (chooses_output && is_output)
        output.insert(random_.between(0, std::ssize(output)), 1, label);
      const std::int64_t uses = random_.chance(0.12) ? random_.between(chooses_output ? 1 : 0, 3)
                                : is_output          ? 1
                                                     : 2;
      for (std::int64_t use = 0; use < uses; ++use) {
        std::string* term = &any_term();
        for (int tries = 0; tries < 3 && term->find(label) != std::string::npos; ++tries)
          term = &any_term();
        if (elements(*term + label) <= 4 * max_terms || term->find(label) == std::string::npos)
          term->insert(random_.between(0, std::ssize(*term)), 1, label);
      }
    }
    for (const std::string& term : terms) add_operand(term);
    return terms;
  }

  double elements(const std::string& term) {
    double product = 1;
    for (const char label : term)
      product *= 1 + std::reduce(sizes_[label].begin(), sizes_[label].end(), 0.0);
    return product;
  }

  /// With its axes in any order in memory, some of them reversed.
  View random_dense(const Dims& shape) {
    const DType dtype = detail::is_inexact(dtype_) && random_.chance(0.1)
                            ? random_.one_of({DType::int8, DType::float32})
                            : dtype_;
    std::vector<std::size_t> order(shape.size());
    std::iota(order.begin(), order.end(), 0);
    random_.shuffle(order);
    Dims strides = shape;
    std::int64_t stride = random_.chance(0.1) ? 2 : 1;
    for (const std::size_t axis : order) {
      strides[axis] = random_.chance(0.1) ? -stride : stride;
      stride *= std::max<std::int64_t>(shape[axis], 1);
    }
    Tensor values(dtype, shape);
    const auto draw = [&] {
      if (detail::is_inexact(dtype)) return random_.signed_unit();
      return static_cast<double>(random_.between(0, dtype == DType::boolean ? 1 : 3));
    };
    for (std::int64_t index = 0; index < values.size(); ++index)
      oracle::store(values, index, {draw(), detail::is_complex(dtype) ? draw() : 0});
    Tensor& stored = call_.storage.emplace_back(Layout(dtype, shape, strides));
    stored.assign(values);
    return random_.chance(0.2) ? stored.conj() : stored;
  }

  void add_operand(const std::string& term) {
    Sections sections;
    for (const char label : term) sections.push_back(sizes_[label]);
    const View dense = random_dense(detail::empty_structure(dtype_, sections).shape());
    if (random_.chance(0.12)) return call_.operands.push_back(BlockTensor(dense));
    // The blocks of a Z_n symmetry, of which some may be missing.
    const int modulus = random_.one_of({1, 1, 2, 2, 3});
    const double share = random_.one_of({1.0, 1.0, 0.9, 0.5});
    std::vector<BlockKey> keys;
    BlockKey key(term.size());
    for (bool more = true; more; more = detail::next_key(sections, key)) {
      if (std::reduce(key.begin(), key.end()) % modulus == 0 && random_.chance(share))
        keys.push_back(key);
    }
    const BlockTensor borrowed = BlockTensor::from_dense(dense, sections, keys);
    call_.operands.push_back(random_.chance(0.5) ? borrowed.copy() : borrowed);
  }

  oracle::Random& random_;
  DType dtype_;
  std::string labels_;
  std::map<char, std::vector<std::int64_t>> sizes_;
  RandomBlockCall call_;
};

}  // namespace

RandomBlockCall random_block_call(oracle::Random& random) { return BlockCallMaker(random).make(); }

}  // namespace einloom::differential
