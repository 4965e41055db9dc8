// Writes the source of `fixed_calls` for the cases of some files.
// usage: einloom_fixed_writer OUTPUT FILE...

#include <iomanip>
#include <iostream>
#include <map>

#include "core/files/whole_file.hpp"
#include "core/text.hpp"
#include "suits.hpp"

namespace einloom::conformance {
namespace {

using detail::concat;

std::string literal(const std::string& text) {
  std::string all = "\"";
  for (const unsigned char byte : text)
    all += concat('\\', std::oct, std::setw(3), std::setfill('0'), int{byte});
  return all + '"';
}

std::string type_of(const TensorSpec& operand) {
  const std::map<DType, std::string> unlike_their_names{
      {DType::boolean, "bool"},
      {DType::float32, "float"},
      {DType::float64, "double"},
      {DType::complex64, "std::complex<float>"},
      {DType::complex128, "std::complex<double>"}};
  const auto found = unlike_their_names.find(operand.dtype);
  std::string text = "Fixed<" + (found != unlike_their_names.end()
                                     ? found->second
                                     : concat("std::", name_of(operand.dtype), "_t"));
  for (const std::int64_t size : operand.shape) text += concat(", ", size);
  return text + ">";
}

std::string calls_of(const std::string& file) {
  std::string text;
  for (Case& test : read_cases(json::read_file(file))) {
    if (!narrow_to_fixed(test)) continue;
    for (const Spelling& spelling : test.equations) {
      const std::string equation = literal(std::get<std::string>(spelling));
      text += concat("{{", literal(test.name), ", ", equation, "}, call_fixed<", equation);
      for (const TensorSpec& operand : test.operands) text += ", " + type_of(operand);
      text += ">},\n";
    }
  }
  return text;
}

}  // namespace
}  // namespace einloom::conformance

int main(int argc, char** argv) {
  try {
    std::string text =
        "#include \"fixed/calls.hpp\"\n"
        "namespace einloom::conformance {\nFixedCalls fixed_calls() { return {\n";
    for (int file = 2; file < argc; ++file) text += einloom::conformance::calls_of(argv[file]);
    einloom::detail::write_whole(argv[1], {text, "}; }\n}\n"});
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
  }
}
