#pragma once

#include <cstdint>
#include <string>

#include "fenced_tensor.hpp"
#include "oracle/expectation.hpp"
#include "plan/program_planner.hpp"
#include "random_program.hpp"

namespace einloom::differential {

/// The call of a program that a seed stands for, less its data.
struct ProgramCase {
  explicit ProgramCase(std::uint64_t seed);

  std::string describe() const;

  oracle::Random random;
  DType usual;
  RandomProgram written;
  detail::ProgramSource source;
  detail::ProgramCall call;
  DType dtype;
};

/// Data for a program, and what the reference engine makes of it. The case must outlive it.
class ProgramTrial {
 public:
  /// If it `cancels`, inputs have large parts that drop out of sums, and small ones that a sum in
  /// another order would lose.
  ProgramTrial(const ProgramCase& item, oracle::Match match, bool cancels, oracle::Random& random);

  static bool applies(const ProgramCase& item, oracle::Match match);

  /// The outputs in row-major order. Throws if one is wrong, or if anything else is written.
  std::vector<Tensor> run(detail::PlannedProgram planned, int threads, Fence fence) const;

  /// Throws unless the gradient of the first output gives the derivative along a random direction
  /// that the reference finds in forward mode. Does nothing where that would be rounded.
  void check_gradient(const detail::Target& target, oracle::Random& random) const;

 private:
  std::map<std::string, View> named_inputs() const;

  const ProgramCase& item_;
  oracle::Match match_;
  std::vector<std::shared_ptr<const Tensor>> inputs_;
  std::vector<oracle::Expectation> expectations_;
};

}  // namespace einloom::differential
