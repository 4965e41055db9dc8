#include "handles.hpp"

using namespace einloom;
using namespace einloom::c;

namespace {

template <class Value>
std::map<std::string, Value> by_name(const einloom_named* tensors, int count, const char* what) {
  std::map<std::string, Value> values;
  for (const einloom_named& tensor : list(tensors, count, what)) {
    const std::string name = required(tensor.name, "a tensor's name");
    if (tensor.view == nullptr)
      detail::fail(ErrorKind::argument, "the view of '", name, "' is NULL");
    if (values.contains(name)) detail::fail(ErrorKind::argument, "'", name, "' is twice in ", what);
    if constexpr (std::is_same_v<Value, Layout>) {
      values.emplace(name, tensor.view->layout);
    } else {
      if (tensor.view->data == nullptr && tensor.view->layout.size() > 0)
        detail::fail(ErrorKind::argument, "the view of '", name, "' has no data");
      values.emplace(name, Value(tensor.view->data, tensor.view->layout));
    }
  }
  return values;
}

std::vector<std::string> names_of(const char* const* names, int count) {
  std::vector<std::string> copies;
  for (const char* name : list(names, count, "the list of names"))
    copies.emplace_back(required(name, "a name"));
  return copies;
}

const Program& program_of(const einloom_program* program) {
  return required(program, "the program")->program;
}

}  // namespace

einloom_status einloom_program_create(const char* text, int input_count,
                                      const einloom_named* inputs, int output_count,
                                      const char* const* outputs, const einloom_options* options,
                                      einloom_program** program) {
  return created(program, [&] {
    return einloom_program{Program(required(text, "the program's text"),
                                   by_name<Layout>(inputs, input_count, "the list of inputs"),
                                   {.outputs = names_of(outputs, output_count),
                                    .memory_limit = or_default(options).memory_limit,
                                    .casting = or_default(options).casting,
                                    .sizes = or_default(options).sizes})};
  });
}

einloom_status einloom_program_bind(const einloom_program* program, int count,
                                    const einloom_named* constants, einloom_program** bound) {
  return created(bound, [&] {
    return einloom_program{
        program_of(program).bind(by_name<View>(constants, count, "the list of constants"))};
  });
}

einloom_status einloom_program_gradient(const einloom_program* program, const char* output,
                                        int count, const char* const* wrt,
                                        einloom_program** gradient) {
  return created(gradient, [&] {
    return einloom_program{
        program_of(program).gradient(required(output, "the output's name"), names_of(wrt, count))};
  });
}

einloom_status einloom_program_output(const einloom_program* program, const char* name,
                                      einloom_shape* shape) {
  return guarded([&] {
    const std::vector<std::string>& names = program_of(program).outputs();
    const auto found = std::ranges::find(names, required(name, "the output's name"));
    if (found == names.end())
      detail::fail(ErrorKind::argument, "the program has no output '", name, "'");
    describe(program_of(program).output_layouts()[found - names.begin()], shape);
  });
}

einloom_status einloom_program_run(const einloom_program* program, int input_count,
                                   const einloom_named* inputs, int output_count,
                                   const einloom_named* outputs, const einloom_options* options) {
  return guarded([&] {
    program_of(program).run(by_name<View>(inputs, input_count, "the list of inputs"),
                            by_name<MutableView>(outputs, output_count, "the list of outputs"),
                            or_default(options).run);
  });
}

void einloom_program_destroy(einloom_program* program) { delete program; }
