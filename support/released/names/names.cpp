// Uses every released C++ name as a program may, with positional initialisers too.

#include <array>
#include <cassert>
#include <einloom/einloom.hpp>
#include <einloom/fixed.hpp>
#include <einloom/npy.hpp>
#include <einloom/reference.hpp>
#include <einloom/views.hpp>

namespace {

using namespace einloom;

template <auto... values>
constexpr bool counts_from_zero() {
  int next = 0;
  return ((static_cast<int>(values) == next++) && ...);
}

static_assert(counts_from_zero<DType::boolean, DType::int8, DType::int16, DType::int32,
                               DType::int64, DType::uint8, DType::uint16, DType::uint32,
                               DType::uint64, DType::float16, DType::bfloat16, DType::float32,
                               DType::float64, DType::complex64, DType::complex128>());
static_assert(counts_from_zero<ErrorKind::equation, ErrorKind::shape, ErrorKind::dtype,
                               ErrorKind::output, ErrorKind::argument, ErrorKind::limit,
                               ErrorKind::memory, ErrorKind::cancelled>());
static_assert(static_cast<int>(ErrorKind::range) == 8);
static_assert(static_cast<int>(ErrorKind::index) == 9);
static_assert(counts_from_zero<Casting::safe, Casting::same_kind, Casting::unsafe>());
static_assert(counts_from_zero<Order::row_major, Order::column_major, Order::fastest>());
static_assert(
    counts_from_zero<Search::automatic, Search::greedy, Search::optimal, Search::anneal>());
static_assert(counts_from_zero<Objective::time, Objective::flops, Objective::size>());
static_assert(counts_from_zero<Semiring::sum_product, Semiring::max_plus, Semiring::min_plus,
                               Semiring::log>());
static_assert(Float16{.bits = 1}.bits == BFloat16{.bits = 1}.bits);

const std::array<double, 4> numbers{1, 2, 3, 4};
const Layout square(DType::float64, {2, 2});

double only(const Tensor& tensor) { return *tensor.data<double>(); }

void describing_tensors() {
  assert(size_of(DType::int16) == 2 && name_of(DType::int16) == "int16");
  Dims dims(std::vector<int>{2});
  dims.push_back(2);
  assert(dims == Dims(2, 2) && dims.size() == 2 && !dims.empty() && dims[0] == *(dims.end() - 1));
  assert(square == Layout(DType::float64, dims, {2, 1}, false));
  assert(square.dtype() == DType::float64 && square.shape() == dims && square.strides()[0] == 2);
  assert(square.rank() == 2 && square.size() == 4);
  assert(Layout(DType::complex64, {}).conj().conjugated());

  const void* untyped = numbers.data();
  for (const View& a : {View(untyped, square), View(untyped, DType::float64, dims),
                        View(untyped, DType::float64, dims, {2, 1}), View(numbers.data(), dims),
                        View(numbers.data(), dims, {2, 1}), view(numbers, dims)}) {
    assert(a.layout() == square && a.data() == untyped && a.conj().data<double>()[3] == 4);
    assert(a.dtype() == DType::float64 && a.shape() == dims && a.strides()[1] == 1);
    assert(a.rank() == 2 && a.size() == 4);
  }
  std::vector<double> owned(4);
  assert(View(mutable_view(owned)).rank() == view(owned).rank());
  assert(mutable_view(owned, dims).data() == owned.data());
  Tensor tensor(DType::float64, dims);
  assert(MutableView(tensor).data() == tensor.data() && Tensor(square).layout() == square);
}

void einsums() {
  const View a(numbers.data(), square);
  for (const Equation& trace :
       {Equation("ii"), Equation(std::string("ii")), Equation(std::string_view("ii")),
        named("row row"), Equation::from_labels({Equation::Labels{7, 7}}),
        Equation::from_labels({{ellipsis, 7, 7}}, {ellipsis})}) {
    assert(only(einsum(trace, a)) == 5 && only(reference::einsum(trace, a)) == 5);
  }

  const Options options{Layout(DType::float64, {}),
                        Order::row_major,
                        DType::float64,
                        std::size_t{1} << 20,
                        Path{{0, 1}},
                        Search::automatic,
                        Objective::time,
                        std::nullopt,
                        Semiring::sum_product,
                        false};
  assert(options.compute_dtype && !options.search_seconds && !options.strip_exponent);
  assert(options.order == Order{} && options.search == Search{});
  assert(options.minimize == Objective{} && options.semiring == Semiring{});
  const RunOptions twice{Scalar(2.0), 0, 1, {}, [](double) { return true; }, nullptr};
  const RunOptions adding{.alpha = 1,
                          .beta = std::complex(1.0),
                          .threads = 1,
                          .workspace = {},
                          .progress = {},
                          .exponent = nullptr};

  const std::vector<View> pair{a, a};
  Tensor sum = einsum("ij,ij", Operands(pair), options, twice);
  einsum_into("ij,ij", {a, a}, sum, options, adding);
  reference::einsum_into("ij,ij", {a, a}, sum, options, adding);
  const Plan plan("ij,ij", {square, square}, options);
  plan.run({a, a}, sum, adding);
  assert(only(sum) == 150 && only(plan.run({a, a}, twice)) == 60);
  assert(only(reference::einsum("ij,ij", {a, a}, options, twice)) == 60);
  assert(plan.output_layout() == options.output && plan.path() == options.path);
  assert(!plan.explain().empty());
  assert(plan.workspace_bytes() <= options.memory_limit && plan.multiply_adds() > 0);
  assert(plan.sliced().empty() && !isa().empty() && !version().empty());

  std::optional<Error> caught;
  try {
    einsum("i!", a);
  } catch (const std::runtime_error& error) {
    caught = dynamic_cast<const Error&>(error);
  }
  assert(caught && caught->kind() == ErrorKind::equation && caught->position());
  release_memory();
}

void programs() {
  const View a(numbers.data(), square);
  const char* text = "e[] = x[i,j] * y[i,j]";
  const ProgramOptions options{
      .outputs = {"e"}, .compute_dtype = {}, .memory_limit = {}, .search = Search::greedy};
  const Program whole(text, {{"x", square}, {"y", square}}, options);
  const Program step = whole.bind({{"y", a}});
  assert(step.inputs().size() == 1 && step.outputs() == options.outputs);
  assert(!step.explain().empty() && step.workspace_bytes() < SIZE_MAX);
  Tensor energy(step.output_layouts()[0]);
  step.run({{"x", a}}, {{"e", energy}}, RunOptions{});
  assert(only(energy) == 30 && only(step.gradient("e", {"x"}).run({{"x", a}})[0]) == 1);
  reference::run_program_into(text, {{"x", a}, {"y", a}}, {{"e", energy}}, options);
  assert(only(energy) == only(reference::run_program(text, {{"x", a}, {"y", a}}, options)[0]));
}

void casting() {
  const View a(numbers.data(), square);
  const Options options{{},          Order{}, {},         {},    Path{{0}},       Search{},
                        Objective{}, {},      Semiring{}, false, Casting::unsafe, true};
  assert(options.casting == Casting::unsafe && options.path_is_hint);
  std::int32_t whole = 0;
  const MutableView out(&whole, {});
  einsum_into("ij->", {a}, out, options);
  assert(whole == 10);
  const ProgramOptions lossy{{}, {}, {}, Search{}, Casting::unsafe};
  Program("e[] = 0.25 * x[i,j]", {{"x", square}}, lossy).run({{"x", a}}, {{"e", out}});
  assert(whole == 2 && lossy.casting == Casting::unsafe);
}

void subscripts() {
  const ProgramOptions options{.sizes = {{"r", 2}}};
  const Program pool("y[i] = x[0, i + r]", {{"x", square}}, options);
  assert(pool.output_layouts()[0].size() == 1 && options.sizes.at("r") == 2);
}

void handling_tensors() {
  Tensor t = Tensor::zeros(DType::float64, {2, 2});
  t.at<double>(0, 1) = 3;
  t.slice(IndexRange{1, 2, 1}, full_extent).fill(1);
  t.assign(ViewParameter(t.transpose({1, 0})));
  write_npy("names.npy", t.reshape({4}).copy());
  assert(einsum("i->", {read_npy("names.npy")}, {.threads = 1}).item<double>() == 5);
  Fixed<double, 2, 2> f{};
  Program("y[i,j] = 2 * x[i,j]", {{"x", f.layout()}})
      .bind({{"x", t}})
      .run(ProgramInputs{}, ProgramOutputs{f});
  assert(einsum<"ij->">(f + f - 0.5 * f) == 15 && f(1, 0) == 6 && f.extent(0) == f.rank());
}

}  // namespace

int main() {
  describing_tensors();
  einsums();
  programs();
  casting();
  subscripts();
  handling_tensors();
}
