#include "program_trial.hpp"

#include <array>
#include <cmath>
#include <cstring>
#include <regex>
#include <stdexcept>

#include "call.hpp"
#include "core/semirings.hpp"
#include "einloom/reference.hpp"
#include "oracle/elements.hpp"
#include "oracle/program.hpp"
#include "random_formulas.hpp"
#include "run/ready_program.hpp"
#include "subscripts/index_data.hpp"
#include "subscripts/random_subscripts.hpp"

namespace einloom::differential {
namespace {

using detail::concat;
using detail::is_inexact;
using oracle::Match;
using oracle::Random;

constexpr std::byte poison{0xff};

/// Sometimes drops the text's numbers and signs, for a semiring in which whole numbers stay exact.
Semiring semiring_for(RandomProgram& written, DType dtype, Random& random) {
  if ((dtype != DType::float32 && dtype != DType::float64) || !random.chance(0.25))
    return Semiring::sum_product;
  static const std::regex number(R"( [-+] [0-9.]+ \* )");
  static const std::regex lone_number(R"( [-+] [0-9])");
  std::string text = std::regex_replace(written.text, number, " + ");
  if (std::regex_search(text, lone_number)) return Semiring::sum_product;
  std::ranges::replace(text, '-', '+');
  written.text = text;
  return random.one_of({Semiring::max_plus, Semiring::min_plus});
}

/// Only these two fuse their gathers with products.
DType dtype_for(Notation notation, Random& random) {
  if (notation == Notation::subscripts && random.chance(0.45))
    return random.one_of({DType::float32, DType::float64});
  return usual_dtype(random);
}

RandomProgram written_in(Notation notation, DType usual, DType dtype, Random& random) {
  if (notation == Notation::formulas) return random_formulas(random, dtype);
  if (notation == Notation::subscripts) return random_subscripts(random, dtype);
  RandomProgram written(random, usual != DType::boolean, is_inexact(usual));
  written.semiring = semiring_for(written, usual, random);
  return written;
}

detail::ProgramSource source_of(const RandomProgram& written, Random& random) {
  ProgramOptions options{
      .casting = Casting::unsafe, .semiring = written.semiring, .sizes = written.sizes};
  for (const auto& [name, shape] : written.assigned) {
    if (random.chance(0.5)) options.outputs.push_back(name);
  }
  if (options.outputs.empty()) options.outputs = {written.assigned.rbegin()->first};
  random.shuffle(options.outputs);
  if (random.chance(0.2)) options.memory_limit = random.between(64, 127) << random.between(0, 8);
  return {detail::parse_program(written.text, written.sizes), options};
}

std::shared_ptr<const Tensor> special(const Layout& layout, const ProgramCase& item,
                                      Random& random) {
  const bool is_float = is_inexact(layout.dtype()) && is_inexact(item.dtype);
  const bool wraps = !is_inexact(layout.dtype()) && !is_inexact(item.dtype);
  if ((!is_float && !wraps) || layout.dtype() == DType::boolean ||
      random.chance(detail::is_complex(item.dtype) ? 0.8 : 0.4))
    return filled(layout, Match::within_bound, random);
  const auto tensor = std::make_shared<Tensor>(layout);
  const auto [epsilon, smallest, largest] = oracle::format_of(layout.dtype());
  const double root = std::sqrt(largest);
  const std::array sizes{0.0,
                         0.0,
                         1.0,
                         HUGE_VAL,
                         double{NAN},
                         3 * smallest,
                         smallest / epsilon,
                         0.75 * largest,
                         2 * root,
                         0.1 / root,
                         30.0,
                         100.0,
                         720.0,
                         1e6};
  // A few in each tensor, or they would meet in every sum.
  const double share = std::min(0.3, 3 / static_cast<double>(layout.size() + 1));
  const auto draw = [&] {
    const double usual = random.signed_unit();
    if (!random.chance(share)) return usual;
    return std::copysign(sizes[random.between(0, std::ssize(sizes) - 1)], usual);
  };
  const auto bytes = static_cast<std::int64_t>(size_of(layout.dtype()));
  for (const std::int64_t offset : oracle::offsets_of(layout)) {
    if (is_float) {
      oracle::store(*tensor, offset, {draw(), detail::is_complex(layout.dtype()) ? draw() : 0});
      continue;
    }
    const std::uint64_t sign = std::uint64_t{1} << (8 * bytes - 1);
    const auto bits =
        random.one_of<std::uint64_t>({random.bits(), sign, sign - 1, UINT64_MAX, 0, 2});
    std::memcpy(static_cast<std::byte*>(tensor->data()) + offset * bytes, &bits, bytes);
  }
  return tensor;
}

/// Most are whole numbers, whose sums the error bound knows to be exact or to round as written.
std::shared_ptr<const Tensor> cancelling(const Layout& layout, const ProgramCase& item,
                                         Random& random) {
  const bool is_large = is_inexact(layout.dtype()) && random.chance(0.6);
  if (!is_large)
    return filled(layout, random.chance(0.7) ? Match::exact : Match::within_bound, random);
  // Either 1 is lost beside it, or a long sum of such numbers is still exact.
  const bool swamps = random.chance(0.6);
  const double digits = 1 - std::log2(oracle::compute_epsilon(item.dtype));
  const bool is_narrow = item.dtype == DType::float16 || layout.dtype() == DType::float16;
  const double range = detail::real_of(item.dtype) == DType::float64 ? 1000 : 120;
  const double room = (range - std::log2(item.written.largest)) / item.written.degree;
  const double large = std::exp2(
      std::floor(std::min({swamps ? digits + 1 : digits - 8, room, is_narrow ? 15 : room})));
  const auto draw = [&] {
    const auto small = static_cast<double>(random.between(-1, 1));
    return !swamps ? large + small : random.chance(0.7) ? large * small : small;
  };
  const auto tensor = std::make_shared<Tensor>(layout);
  for (const std::int64_t offset : oracle::offsets_of(layout))
    oracle::store(*tensor, offset, {draw(), detail::is_complex(layout.dtype()) ? draw() : 0});
  return tensor;
}

std::optional<std::string> index_refusal(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::index) throw;
    return error.what();
  }
  return std::nullopt;
}

std::vector<View> views_of(std::span<const std::shared_ptr<const Tensor>> tensors) {
  std::vector<View> views;
  views.reserve(tensors.size());
  for (const auto& tensor : tensors) views.push_back(*tensor);
  return views;
}

}  // namespace

std::shared_ptr<const Tensor> filled(const Layout& layout, Match match, Random& random) {
  const auto tensor = std::make_shared<Tensor>(layout);
  const auto draw = [&] {
    if (match == Match::within_bound && is_inexact(layout.dtype())) return random.signed_unit();
    return static_cast<double>(
        random.between(detail::is_unsigned_integer(layout.dtype()) ? 0 : -1, 1));
  };
  for (const std::int64_t offset : oracle::offsets_of(layout))
    oracle::store(*tensor, offset, {draw(), detail::is_complex(layout.dtype()) ? draw() : 0});
  return tensor;
}

double inner(const View& x, const View& y) {
  const Tensor sum =
      reference::einsum("...,...->", {x.conj(), y}, {.compute_dtype = DType::complex128});
  return oracle::load(sum, 0).real();
}

std::vector<Tensor> run_plainly(const detail::ProgramSource& source,
                                std::span<const std::shared_ptr<const Tensor>> inputs,
                                const PlanProgram& plan, std::string& explained) {
  const std::vector<View> views = views_of(inputs);
  detail::ProgramCall call{detail::layouts_of(views),
                           std::vector<bool>(views.size()),
                           {},
                           std::vector(source.outputs.size(), -1)};
  call.outs.resize(source.outputs.size());
  detail::PlannedProgram planned = plan(source, call);
  explained = detail::explain(planned.main, planned.prologue);
  std::vector<Tensor> outputs;
  std::vector<void*> results;
  results.reserve(planned.main.results.size());
  for (const Layout& layout : planned.main.results)
    results.push_back(outputs.emplace_back(layout).data());
  detail::ReadyProgram(std::move(planned), std::vector<std::shared_ptr<const Tensor>>(views.size()),
                       {})
      .run(views, results, false, {});
  return outputs;
}

ProgramCase::ProgramCase(std::uint64_t seed, Notation chosen)
    : notation(chosen),
      random(seed),
      usual(dtype_for(notation, random)),
      dtype(notation == Notation::formulas && !is_inexact(usual) && random.chance(0.2)
                ? DType::float64
                : usual),
      written(written_in(notation, usual, dtype, random)),
      source(source_of(written, random)) {
  const bool dense = random.chance(0.5);
  const double constant_share = random.one_of({0.0, 0.4, 0.8});
  const bool is_plain = source.options.semiring == Semiring::sum_product;
  bool is_mixed = false;
  for (const std::string& name : source.inputs) {
    DType own = random.chance(0.3) ? detail::real_of(usual) : usual;
    if (is_plain && random.chance(0.05)) own = any_dtype(random);
    if (const auto range = written.index_ranges.find(name); range != written.index_ranges.end())
      own = index_dtype(range->second, random);
    is_mixed = is_mixed || own != usual;
    call.inputs.push_back(
        random_layout(random, own, written.inputs[name], Role::input, dense || random.chance(0.4)));
    call.is_constant.push_back(random.chance(constant_share));
  }
  if (is_mixed || source.inputs.empty() || dtype != usual) source.options.compute_dtype = dtype;
  try {
    const detail::Formulas bound =
        detail::bind_program(*source.parsed, call.inputs, source.options);
    output_dtypes = bound.output_dtypes;
    for (std::size_t output = 0; output < bound.outputs.size(); ++output) {
      const detail::Value& value = bound.values[bound.outputs[output]];
      if (value.shape != written.assigned[value.name])
        detail::fail(ErrorKind::shape, value.name, " gets the shape ",
                     detail::to_text(value.shape));
    }
  } catch (const Error& error) {
    throw std::runtime_error(
        concat("seed ", seed, " is refused: ", error.what(), "\n", describe()));
  }
  for (const std::string& name : source.outputs) {
    const Dims& shape = written.assigned[name];
    const DType own = output_dtypes[call.outs.size()];
    std::optional<Layout>& out = call.outs.emplace_back();
    int& held = call.held_inputs.emplace_back(-1);
    const auto input = std::ranges::find(source.inputs, name) - source.inputs.begin();
    if (input < std::ssize(source.inputs) && written.inputs[name] == shape && random.chance(0.7)) {
      held = static_cast<int>(input);
      out = call.inputs[held] = random_layout(random, dtype, shape, Role::output, dense);
      call.is_constant[held] = false;
    } else if (random.chance(0.5)) {
      out = random_layout(random, is_plain && random.chance(0.2) ? any_dtype(random) : own, shape,
                          Role::output, dense);
    }
  }
}

std::shared_ptr<const Tensor> ProgramCase::indices_for(std::size_t input, Random& lots) const {
  const auto range = written.index_ranges.find(source.inputs[input]);
  if (range == written.index_ranges.end()) return nullptr;
  return random_indices(call.inputs[input], range->second, lots);
}

std::string ProgramCase::describe() const {
  std::string text = concat(written.text, "  dtype: ", name_of(dtype),
                            "\n  semiring: ", detail::name_of(source.options.semiring), "\n");
  for (std::size_t index = 0; index < call.inputs.size(); ++index) {
    text += concat(call.is_constant[index] ? "  constant " : "  input ", source.inputs[index], ": ",
                   detail::to_text(call.inputs[index]), "\n");
  }
  for (std::size_t index = 0; index < call.outs.size(); ++index) {
    const std::optional<Layout>& out = call.outs[index];
    text += concat("  output ", source.outputs[index], ": ", out ? detail::to_text(*out) : "new",
                   call.held_inputs[index] < 0 ? "\n" : ", in place\n");
  }
  for (const auto& [label, size] : written.sizes)
    text += concat("  size of ", label, ": ", size, "\n");
  const std::optional<std::size_t> limit = source.options.memory_limit;
  return limit ? concat(text, "  memory_limit: ", *limit, "\n") : text;
}

bool ProgramTrial::applies(const ProgramCase& item, Match match) {
  if (item.notation != Notation::products) return true;
  if (item.source.options.semiring != Semiring::sum_product) return match == Match::exact;
  if (match == Match::exact)
    return !is_inexact(item.dtype) ||
           item.written.largest * oracle::compute_epsilon(item.dtype) < 1;
  // No bound survives truncating a rounded sum to an integer.
  return is_inexact(item.dtype) && std::ranges::all_of(item.call.outs, [](const auto& out) {
           return !out || is_inexact(out->dtype());
         });
}

std::map<std::string, View> ProgramTrial::named(const Inputs& inputs) const {
  std::map<std::string, View> views;
  for (const auto& input : inputs) views.emplace(item_.source.inputs[views.size()], *input);
  return views;
}

ProgramTrial::ProgramTrial(const ProgramCase& item, Match match, Data data, Random& random)
    : item_(item), match_(match) {
  for (const Layout& layout : item.call.inputs) {
    const auto indices = item.indices_for(inputs_.size(), random);
    inputs_.push_back(indices                    ? indices
                      : data == Data::cancelling ? cancelling(layout, item, random)
                      : data == Data::special    ? special(layout, item, random)
                                                 : filled(layout, match, random));
  }
  std::vector<DType> dtypes;
  dtypes.reserve(item.call.outs.size());
  for (const std::optional<Layout>& out : item.call.outs)
    dtypes.push_back(out ? out->dtype() : item.output_dtypes[dtypes.size()]);
  expectations_ =
      oracle::expect_outputs(item.written.text, named(inputs_),
                             item.notation == Notation::products ? match : Match::within_bound,
                             item.source.options, dtypes);
}

ProgramTrial::Placed::Placed(const detail::ProgramCall& call, const Inputs& data,
                             std::span<const Layout> layouts, Fence fence)
    : constants(data.size()) {
  for (const Layout& layout : layouts) outs.emplace_back(layout, fence, poison);
  for (int input = 0; input < std::ssize(data); ++input) {
    if (call.is_constant[input]) {
      constants[input] = data[input];
      continue;
    }
    const auto out = std::ranges::find(call.held_inputs, input) - call.held_inputs.begin();
    const bool is_out = out < std::ssize(outs);
    FencedTensor& place =
        is_out ? outs[out] : copies.emplace_back(call.inputs[input], fence, poison);
    oracle::copy_elements(*data[input], place.view());
    if (!is_out) place.make_read_only();
    inputs.emplace_back(place.view());
  }
}

void ProgramTrial::Placed::run(detail::PlannedProgram planned, int threads) const {
  std::vector<void*> results;
  results.reserve(outs.size());
  for (const FencedTensor& out : outs) results.push_back(out.view().data());
  detail::ReadyProgram(std::move(planned), constants, {.threads = threads})
      .run(inputs, results, true, {.threads = threads});
}

bool ProgramTrial::check_stray_index(detail::PlannedProgram planned, int threads,
                                     Random& random) const {
  const auto& ranges = item_.written.index_ranges;
  if (ranges.empty()) return false;
  const auto& [name, range] = *std::next(ranges.begin(), random.between(0, std::ssize(ranges) - 1));
  const std::vector<std::string>& names = item_.source.inputs;
  Inputs inputs = inputs_;
  auto& array = inputs.at(std::ranges::find(names, name) - names.begin());
  if (array->size() == 0) return false;
  array = with_stray_index(*array, range, random);
  const std::optional<std::string> wanted = index_refusal(
      [&] { reference::run_program(item_.written.text, named(inputs), item_.source.options); });

  Placed placed(item_.call, inputs, planned.main.results, Fence::after);
  // A write would now crash.
  for (FencedTensor& out : placed.outs) {
    if (wanted) out.make_read_only();
  }
  const std::optional<std::string> found =
      index_refusal([&] { placed.run(std::move(planned), threads); });
  if (found == wanted) return wanted.has_value();
  throw std::runtime_error(concat("with an index of ", name, " changed, the error is \"",
                                  found.value_or("none"), "\", not \"", wanted.value_or("none"),
                                  '"'));
}

std::vector<Tensor> ProgramTrial::run(detail::PlannedProgram planned, int threads,
                                      Fence fence) const {
  Placed placed(item_.call, inputs_, planned.main.results, fence);
  placed.run(std::move(planned), threads);
  std::vector<Tensor> outputs;
  for (FencedTensor& out : placed.outs) {
    const std::string& name = item_.source.outputs[outputs.size()];
    if (const auto fault = expectations_[outputs.size()].fault_in(out.view()))
      throw std::runtime_error(concat("in ", name, ", ", *fault));
    outputs.push_back(oracle::row_major_copy(out.view()));
    out.fill_elements(poison);
    if (const auto offset = out.changed_byte())
      throw std::runtime_error(
          concat("byte ", *offset, " of ", name, " is no element's, but was written"));
  }
  return outputs;
}

void ProgramTrial::check_gradient(const detail::Target& target, Random& random) const {
  constexpr double room = 0x1p30;  // Leaves 2^23 for the degree and the elements.
  if (match_ != Match::exact || item_.written.largest > room || inputs_.empty() ||
      item_.source.options.semiring != Semiring::sum_product)
    return;
  const std::string& output = item_.source.outputs[0];
  const DType dtype = detail::is_complex(item_.dtype) ? DType::complex128 : DType::float64;
  std::map<std::string, View> forward = named(inputs_);
  std::vector<std::shared_ptr<const Tensor>> directions;
  for (const auto& [name, view] : named(inputs_)) {
    const DType own = detail::is_complex(view.dtype()) ? dtype : DType::float64;
    directions.push_back(filled({own, view.shape()}, match_, random));
    forward.emplace(name + "_t", *directions.back());
  }
  const std::vector<Tensor> tangent = reference::run_program(
      item_.written.tangent_text, forward, {.outputs = {output + "_t"}, .compute_dtype = dtype});

  detail::ProgramSource source = item_.source.gradient({output, item_.source.inputs});
  source.options.compute_dtype = dtype;
  source.options.memory_limit.reset();
  std::vector<std::shared_ptr<const Tensor>> inputs = inputs_;
  const Dims& shape = item_.written.assigned.at(output);
  const auto cotangent = filled({dtype, shape}, match_, random);
  if (!shape.empty()) inputs.push_back(cotangent);
  std::string plan;
  const std::vector<Tensor> gradients = run_plainly(
      source, inputs,
      [&](const auto& derived, const auto& call) { return plan_program(derived, call, target); },
      plan);

  double found = 0;
  for (std::size_t input = 0; input < gradients.size(); ++input)
    found += inner(gradients[input], forward.at(source.inputs[input] + "_t"));
  const double wanted =
      shape.empty() ? oracle::load(tangent[0], 0).real() : inner(*cotangent, tangent[0]);
  if (found != wanted)
    throw std::runtime_error(
        concat("the gradient of ", output, " gives ", found, ", not ", wanted, "\n", plan));
}

}  // namespace einloom::differential
