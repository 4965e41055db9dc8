#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "fenced_tensor.hpp"
#include "oracle/expectation.hpp"
#include "plan/program_planner.hpp"
#include "random_program.hpp"

namespace einloom::differential {

enum class Notation : std::uint8_t { products, formulas, subscripts };

/// The call of a program that a seed stands for, less its data.
struct ProgramCase {
  ProgramCase(std::uint64_t seed, Notation chosen);

  std::string describe() const;

  /// Data for that input, if it is an index array, and otherwise null.
  std::shared_ptr<const Tensor> indices_for(std::size_t input, oracle::Random& lots) const;

  Notation notation;
  oracle::Random random;
  DType usual;  ///< Of most inputs.
  DType dtype;
  RandomProgram written;
  detail::ProgramSource source;
  detail::ProgramCall call;
  std::vector<DType> output_dtypes;
};

enum class Data : std::uint8_t {
  ordinary,

  /// Large parts that drop out of sums, and small ones that a sum in another order would lose.
  cancelling,

  /// Some are zeros of either sign, infinite, NaN, subnormal or near the end of the range.
  special,
};

/// With -1, 0 and 1 for an exact match, and otherwise with any numbers between them.
std::shared_ptr<const Tensor> filled(const Layout& layout, oracle::Match match,
                                     oracle::Random& random);

/// The real part of the sum of conj(x) * y.
double inner(const View& x, const View& y);

using PlanProgram = std::function<detail::PlannedProgram(const detail::ProgramSource& source,
                                                         const detail::ProgramCall& call)>;

/// With no constants, into new tensors. Puts the plan's text in `explained`.
std::vector<Tensor> run_plainly(const detail::ProgramSource& source,
                                std::span<const std::shared_ptr<const Tensor>> inputs,
                                const PlanProgram& plan, std::string& explained);

/// Data for a program, and what the reference engine makes of it. The case must outlive it.
class ProgramTrial {
 public:
  /// With formulas or subscripts, `match` chooses only the data: the oracle knows which elements
  /// are exact.
  ProgramTrial(const ProgramCase& item, oracle::Match match, Data data, oracle::Random& random);

  static bool applies(const ProgramCase& item, oracle::Match match);

  /// The outputs in row-major order. Throws if one is wrong, or if anything else is written.
  std::vector<Tensor> run(detail::PlannedProgram planned, int threads, Fence fence) const;

  /// Throws unless the gradient of the first output gives the derivative along a random direction
  /// that the reference finds in forward mode. Does nothing where that would be rounded.
  void check_gradient(const detail::Target& target, oracle::Random& random) const;

  /// Moves one index out of its range. If the reference refuses that, throws unless the plan does
  /// so in the same words, before it writes anything. Returns whether the reference refused.
  bool check_stray_index(detail::PlannedProgram planned, int threads, oracle::Random& random) const;

  std::span<const oracle::Expectation> expectations() const { return expectations_; }

 private:
  using Inputs = std::vector<std::shared_ptr<const Tensor>>;

  /// The inputs and outs of one run, each against a fence.
  struct Placed {
    Placed(const detail::ProgramCall& call, const Inputs& data, std::span<const Layout> layouts,
           Fence fence);

    void run(detail::PlannedProgram planned, int threads) const;

    std::vector<FencedTensor> outs;
    std::vector<FencedTensor> copies;
    Inputs constants;
    std::vector<View> inputs;
  };

  std::map<std::string, View> named(const Inputs& inputs) const;

  const ProgramCase& item_;
  oracle::Match match_;
  Inputs inputs_;
  std::vector<oracle::Expectation> expectations_;
};

}  // namespace einloom::differential
