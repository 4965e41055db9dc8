// Runs the cases of one file that `einsum<>` can take.

#include <iostream>

#include "calls.hpp"
#include "runner/check.hpp"
#include "suits.hpp"

int main(int argc, char** argv) {
  using namespace einloom::conformance;
  try {
    const FixedCalls calls = fixed_calls();
    std::vector<Case> cases = read_cases(einloom::json::read_file(argc > 1 ? argv[1] : ""));
    int ran = 0;
    int failed = 0;
    for (Case& test : cases) {
      if (!narrow_to_fixed(test)) continue;
      const auto evaluate = [&](const Call& call) {
        return calls.at({test.name, spelling_of(call.equation).text})(call.operands);
      };
      const Verdict verdict = check(test, {"fixed", {{"einsum<>", evaluate}}});
      for (const std::string& failure : verdict.failures) std::cout << failure << "\n";
      ++ran;
      failed += verdict.failures.empty() ? 0 : 1;
    }
    std::cout << ran << " of " << cases.size() << " cases ran, and " << failed << " failed\n";
    return ran > 0 && failed == 0 ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 2;
  }
}
