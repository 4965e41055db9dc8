#include "handles.hpp"

using namespace einloom;
using namespace einloom::c;

namespace {

std::vector<View> views_of(einloom_view* const* operands, int count) {
  const auto handles = list(operands, count, "the list of operands");
  std::vector<View> views;
  views.reserve(handles.size());
  for (const einloom_view* view : handles) views.emplace_back(view_of(view, "an operand"));
  return views;
}

Options for_planning(const einloom_options* options) {
  return {.memory_limit = or_default(options).memory_limit, .casting = or_default(options).casting};
}

}  // namespace

einloom_status einloom_einsum(const char* equation, int count, einloom_view* const* operands,
                              const einloom_view* out, const einloom_options* options) {
  return guarded([&] {
    einsum_into(required(equation, "the equation"), views_of(operands, count),
                view_of(out, "the output"), for_planning(options), or_default(options).run);
  });
}

einloom_status einloom_plan_create(const char* equation, int count, einloom_view* const* operands,
                                   const einloom_view* out, const einloom_options* options,
                                   einloom_plan** plan) {
  return created(plan, [&] {
    std::vector<Layout> layouts;
    for (const einloom_view* view : list(operands, count, "the list of operands"))
      layouts.push_back(required(view, "an operand")->layout);
    Options choices = for_planning(options);
    if (out != nullptr) choices.output = out->layout;
    return einloom_plan{Plan(required(equation, "the equation"), layouts, choices)};
  });
}

einloom_status einloom_plan_output(const einloom_plan* plan, einloom_shape* shape) {
  return guarded([&] { describe(required(plan, "the plan")->plan.output_layout(), shape); });
}

einloom_status einloom_plan_run(const einloom_plan* plan, int count, einloom_view* const* operands,
                                const einloom_view* out, const einloom_options* options) {
  return guarded([&] {
    required(plan, "the plan")
        ->plan.run(views_of(operands, count), view_of(out, "the output"), or_default(options).run);
  });
}

void einloom_plan_destroy(einloom_plan* plan) { delete plan; }
