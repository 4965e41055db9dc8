#include "einloom/reference.hpp"

#include <algorithm>
#include <complex>
#include <cstring>
#include <vector>

#include "core/dtypes.hpp"
#include "core/numbers.hpp"
#include "core/problem.hpp"
#include "core/scaling.hpp"
#include "core/text.hpp"

namespace einloom::reference {
namespace {

using detail::BoolByte;
using detail::Labels;
using detail::Problem;

// Sums are kept in one of four types: bools, wrapping integers, and real or complex long doubles.
using Integer = std::uint64_t;
using Real = long double;
using Complex = std::complex<Real>;

BoolByte plus(BoolByte x, BoolByte y) { return {static_cast<std::uint8_t>(x.byte | y.byte)}; }
BoolByte times(BoolByte x, BoolByte y) { return {static_cast<std::uint8_t>(x.byte & y.byte)}; }

// The textbook product, where operator* would try to rescue infinities.
Complex times(Complex x, Complex y) {
  return {x.real() * y.real() - x.imag() * y.imag(), x.real() * y.imag() + x.imag() * y.real()};
}

template <class Wide>
Wide plus(Wide x, Wide y) {
  return x + y;
}

template <class Wide>
Wide times(Wide x, Wide y) {
  return x * y;
}

template <class Wide>
Wide scaled(const detail::Coefficient& factor, Wide value) {
  if constexpr (std::is_same_v<Wide, Complex>) {
    // A real factor scales each part on its own, so that 1 * inf has no 0 * inf in it.
    if (factor.number.imag() == 0) return value * static_cast<Real>(factor.number.real());
    return times(Complex(factor.number), value);
  } else if constexpr (std::is_same_v<Wide, Real>) {
    return factor.number.real() * value;
  } else {
    return times(detail::convert<Wide>(factor.integer), value);
  }
}

/// Reads an element, by way of the compute dtype.
template <class Wide>
Wide load(const View& tensor, std::int64_t offset, DType compute_dtype) {
  return detail::visit_dtype(tensor.dtype(), [&]<class Stored>(Stored) {
    Stored value = static_cast<const Stored*>(tensor.data())[offset];
    if constexpr (detail::is_complex_type<Stored>) {
      if (tensor.layout().conjugated()) value = std::conj(value);
    }
    return detail::visit_dtype(compute_dtype, [&]<class Compute>(Compute) {
      return detail::convert<Wide>(detail::convert<Compute>(value));
    });
  });
}

/// Writes an element, by way of the compute dtype.
template <class Wide>
void store(const MutableView& tensor, std::int64_t offset, DType compute_dtype, Wide value) {
  detail::visit_dtype(compute_dtype, [&]<class Compute>(Compute) {
    const auto rounded = detail::convert<Compute>(value);
    detail::visit_dtype(tensor.dtype(), [&]<class Stored>(Stored) {
      static_cast<Stored*>(tensor.data())[offset] = detail::convert<Stored>(rounded);
    });
  });
}

/// The current value of every label.
class Indices {
 public:
  explicit Indices(const Problem& problem) : sizes_(problem.sizes), values_(sizes_.size()) {}

  /// The loop nest over `labels`, the last one innermost.
  template <class Body>
  void loop(const Labels& labels, const Body& body) {
    for (const detail::Label label : labels) {
      if (sizes_[label] == 0) return;
    }
    do body();
    while (advance(labels));
  }

  std::int64_t offset(const Labels& labels, const Layout& layout) const {
    std::int64_t offset = 0;
    for (std::size_t axis = 0; axis < labels.size(); ++axis) {
      if (layout.shape()[axis] != 1) offset += values_[labels[axis]] * layout.strides()[axis];
    }
    return offset;
  }

 private:
  bool advance(const Labels& labels) {
    for (auto label = labels.rbegin(); label != labels.rend(); ++label) {
      if (++values_[*label] < sizes_[*label]) return true;
      values_[*label] = 0;
    }
    return false;
  }

  std::vector<std::int64_t> sizes_;
  std::vector<std::int64_t> values_;
};

template <class Wide>
void expand_loops(const Problem& problem, Operands operands, const MutableView& out,
                  const detail::Scaling& scaling, const RunOptions& options) {
  Labels summed;
  double all_terms = 1;
  for (detail::Label label = 0; label < std::ssize(problem.sizes); ++label) {
    if (std::count(problem.output.begin(), problem.output.end(), label) == 0)
      summed.push_back(label);
    all_terms *= static_cast<double>(problem.sizes[label]);
  }
  std::int64_t terms = 0;
  const auto count_term = [&] {
    if (++terms % (1 << 20) != 0 || !options.progress) return;
    if (!options.progress(static_cast<double>(terms) / all_terms)) {
      detail::fail(ErrorKind::cancelled, "the einsum was cancelled");
    }
  };

  const DType dtype = problem.compute_dtype;
  Indices indices(problem);
  const auto element = [&](std::size_t operand) {
    const View& view = operands[operand];
    return load<Wide>(view, indices.offset(problem.inputs[operand], view.layout()), dtype);
  };

  // Nothing is stored until all is read, since `out` may overlap an operand.
  Tensor buffer(DType::complex128, {out.size(), (sizeof(Wide) + 15) / 16});
  Wide* next = static_cast<Wide*>(buffer.data());
  indices.loop(problem.output, [&] {
    Wide sum{};
    indices.loop(summed, [&] {
      Wide product = element(0);
      for (std::size_t operand = 1; operand < operands.size(); ++operand) {
        product = times(product, element(operand));
      }
      sum = plus(sum, product);
      count_term();
    });
    *next++ = scaled(scaling.alpha, sum);
  });

  const View old = out;
  next = static_cast<Wide*>(buffer.data());
  indices.loop(problem.output, [&] {
    const std::int64_t offset = indices.offset(problem.output, out.layout());
    Wide value = *next++;
    if (scaling.beta.number != 0.0) {
      value = plus(value, scaled(scaling.beta, load<Wide>(old, offset, dtype)));
    }
    store(out, offset, dtype, value);
  });
}

void evaluate(const Problem& problem, Operands operands, const MutableView& out,
              const RunOptions& options, bool has_out) {
  const DType dtype = problem.compute_dtype;
  const detail::Scaling scaling = detail::resolve_scaling(options, dtype, has_out);
  if (detail::is_complex(dtype)) {
    expand_loops<Complex>(problem, operands, out, scaling, options);
  } else if (detail::is_inexact(dtype)) {
    expand_loops<Real>(problem, operands, out, scaling, options);
  } else if (dtype == DType::boolean) {
    expand_loops<BoolByte>(problem, operands, out, scaling, options);
  } else {
    expand_loops<Integer>(problem, operands, out, scaling, options);
  }
}

}  // namespace

Tensor einsum(const Equation& equation, Operands operands, const Options& options,
              const RunOptions& run_options) {
  const Problem problem = detail::bind_problem(equation, detail::layouts_of(operands), options);
  Tensor result(problem.result);
  evaluate(problem, operands, result, run_options, false);
  return result;
}

void einsum_into(const Equation& equation, Operands operands, const MutableView& out,
                 const Options& options, const RunOptions& run_options) {
  const Problem problem = detail::bind_problem(equation, detail::layouts_of(operands),
                                               detail::with_output(options, out.layout()));
  evaluate(problem, operands, out, run_options, true);
}

}  // namespace einloom::reference
