#include "calls/optimize.hpp"

#include <array>

#include "calls/arguments.hpp"

namespace einloom::python {
namespace {

struct NamedSearch {
  std::string_view name;
  Search of_few;
  Search of_many;
};

/// Up to here an exact search takes milliseconds.
constexpr std::size_t few_operands = 12;

constexpr auto searches = std::to_array<NamedSearch>({
    {"auto", Search::automatic, Search::automatic},
    {"greedy", Search::greedy, Search::greedy},
    {"optimal", Search::optimal, Search::optimal},
    {"anneal", Search::anneal, Search::anneal},
    // opt_einsum's other names.
    {"eager", Search::greedy, Search::greedy},
    {"opportunistic", Search::greedy, Search::greedy},
    {"branch-1", Search::automatic, Search::automatic},
    {"branch-2", Search::automatic, Search::automatic},
    {"random-greedy", Search::automatic, Search::automatic},
    {"random-greedy-128", Search::automatic, Search::automatic},
    {"auto-hq", Search::optimal, Search::automatic},
    {"branch-all", Search::optimal, Search::automatic},
    {"dp", Search::optimal, Search::automatic},
    {"dynamic-programming", Search::optimal, Search::automatic},
});

void choose_search(std::string_view name, std::size_t operand_count, Options& options) {
  for (const NamedSearch& search : searches) {
    if (search.name != name) continue;
    options.search = operand_count <= few_operands ? search.of_few : search.of_many;
    return;
  }
  const nb::object error = nb::module_::import_("einloom._errors").attr("UnknownSearchError");
  raise(
      error.ptr(), "optimize is '", name,
      "', but must be 'auto', 'greedy', 'optimal', 'anneal', one of opt_einsum's names or a path");
}

/// A tuple, which code that runs while its items are read cannot change.
nb::tuple items_of(nb::handle sequence) {
  if (PyUnicode_Check(sequence.ptr()) || !nb::isinstance<nb::iterable>(sequence)) {
    raise(PyExc_TypeError, "optimize must be a name or a list of steps such as (0, 1), but has ",
          nb::repr(sequence).c_str());
  }
  return nb::tuple(sequence);
}

Path read_path(const nb::tuple& steps, std::size_t first, std::size_t operand_count) {
  Path path(steps.size() - first);
  auto operands_left = static_cast<std::int64_t>(operand_count);
  for (std::size_t step = 0; step < path.size(); ++step) {
    const nb::tuple positions = items_of(steps[first + step]);
    path[step].reserve(positions.size());
    for (const nb::handle item : positions) {
      const std::int64_t position = read_integer(item);
      if (position < 0) {
        raise(PyExc_ValueError, "step ", step, " of the path names position ", position);
      }
      path[step].push_back(static_cast<std::size_t>(position));
    }
    operands_left -= std::ssize(path[step]) - 1;
  }
  // The engine finds this too, but NumPy has a class of its own for it.
  if (operands_left > 1) {
    raise(PyExc_RuntimeError, "the path leaves ", operands_left, " operands, not 1");
  }
  return path;
}

}  // namespace

Objective objective_named(std::string_view name) {
  if (name == "time") return Objective::time;
  if (name == "flops") return Objective::flops;
  if (name == "size") return Objective::size;
  raise(PyExc_ValueError, "minimize is '", name, "', but must be 'time', 'flops' or 'size'");
}

void read_optimize(nb::handle optimize, std::size_t operand_count, Options& options) {
  if (optimize.is_none() || PyBool_Check(optimize.ptr())) return;
  if (PyUnicode_Check(optimize.ptr()))
    return choose_search(utf8_of(optimize), operand_count, options);

  const nb::tuple items = items_of(optimize);
  if (items.size() == 0 || !nb::isinstance<nb::str>(items[0])) {
    options.path = read_path(items, 0, operand_count);
    options.path_is_hint = nb::hasattr(optimize, "is_hint");  // An `OwnPath` of _numpy/path.py.
  } else if (utf8_of(items[0]) == "einsum_path") {
    options.path = read_path(items, 1, operand_count);
  } else if (items.size() == 2 && PyNumber_Check(nb::handle(items[1]).ptr()) != 0) {
    // NumPy's limit steers its search and never fails a call, so it is no `memory_limit`.
    choose_search(utf8_of(items[0]), operand_count, options);
  } else {
    raise(PyExc_TypeError, "optimize is ", nb::repr(optimize).c_str(),
          ", which is neither a path nor (name, limit)");
  }
}

}  // namespace einloom::python
