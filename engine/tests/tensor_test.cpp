#include <cmath>
#include <einloom/einloom.hpp>
#include <einloom/npy.hpp>
#include <fstream>
#include <numeric>
#include <random>
#include <sstream>

#include "support.hpp"

namespace einloom {
namespace {

using testing::elements;
using testing::Values;

template <class T>
concept CanBeSliced = requires(T&& tensor) { std::forward<T>(tensor).slice(0); };

// A temporary gives no view, which would dangle.
static_assert(!std::is_constructible_v<View, Tensor> &&
              !std::is_constructible_v<View, const Tensor>);
static_assert(!CanBeSliced<Tensor> && CanBeSliced<Tensor&> && CanBeSliced<View>);
static_assert(std::is_convertible_v<const Tensor&, View> &&
              !std::is_convertible_v<const Tensor&, MutableView>);

// `t.slice(0) = t.slice(1)` would copy nothing.
static_assert(!std::is_assignable_v<MutableView, MutableView> &&
              std::is_assignable_v<MutableView&, MutableView>);

Tensor counting(const Dims& shape) {
  Tensor tensor(DType::float64, shape);
  std::iota(tensor.data<double>(), tensor.data<double>() + tensor.size(), 0);
  return tensor;
}

std::string text_of(const auto& tensor) {
  std::ostringstream stream;
  stream << tensor;
  return stream.str();
}

TEST_CASE("elements are read and written with their indices checked", "[tensor]") {
  Tensor tensor = Tensor::zeros(DType::float64, {2, 3});
  tensor.at<double>(1, 2) = 7;
  CHECK(elements(tensor) == Values{0, 0, 0, 0, 0, 7});
  CHECK(View(tensor).transpose().at<double>(2, 1) == 7);
  CHECK(einsum("ij->", tensor).item<double>() == 7);
  CHECK_REFUSED(index, "has no element (2, 0)", tensor.at<double>(2, 0));
  CHECK_REFUSED(index, "has no element (0, -1)", tensor.at<double>(0, -1));
  CHECK_REFUSED(shape, "takes 2 indices, not 1", tensor.at<double>(0));
  CHECK_REFUSED(dtype, "holds float64, not float32", tensor.at<float>(0, 0));
  CHECK_REFUSED(shape, "one element", tensor.item<double>());

  const Tensor heir = std::move(tensor);
  CHECK(heir.at<double>(1, 2) == 7);
  // NOLINTNEXTLINE(bugprone-use-after-move,clang-analyzer-cplusplus.Move): that is the test.
  CHECK_REFUSED(argument, "null data", tensor.at<double>(1, 2));
}

TEST_CASE("a conjugated view gives conjugates", "[tensor]") {
  using Complex = std::complex<float>;
  Complex z[] = {{1, 2}};
  const MutableView conjugated = MutableView(z, {1}).conj();
  CHECK(View(conjugated).at<Complex>(0) == Complex(1, -2));
  CHECK(conjugated.copy().item<Complex>() == Complex(1, -2));
  CHECK(text_of(conjugated) == "[1-2j]");
  CHECK_REFUSED(output, "conjugated", conjugated.at<Complex>(0));
  conjugated.fill(Complex(3, 4));
  CHECK(z[0] == Complex(3, -4));
}

TEST_CASE("slices are views", "[tensor]") {
  Tensor tensor = counting({3, 4});
  CHECK(elements(tensor.slice(1).copy()) == Values{4, 5, 6, 7});
  CHECK(elements(tensor.slice(full_extent, IndexRange{1, 4, 2}).copy()) ==
        Values{1, 3, 5, 7, 9, 11});
  CHECK(elements(tensor.slice(IndexRange{2, -1, -1}, 3).copy()) == Values{11, 7, 3});
  CHECK(tensor.slice(IndexRange{3, 3}).shape() == Dims{0, 4});
  tensor.slice(IndexRange{1, 3}).fill(-1);
  CHECK(einsum("ij->", tensor).item<double>() == 6 - 8);
  CHECK_REFUSED(index, "no index 3", tensor.slice(3));
  CHECK_REFUSED(index, "axis 1, which has size 4", tensor.slice(0, IndexRange{2, 5}));
  CHECK_REFUSED(argument, "step of 0", tensor.slice(IndexRange{0, 1, 0}));
  CHECK_REFUSED(shape, "on 3 axes", tensor.slice(0, 0, 0));
}

TEST_CASE("transposes and reshapes are views, or else refused", "[tensor]") {
  const Tensor tensor = counting({2, 3, 4});
  CHECK(tensor.transpose({2, 0, 1}).at<double>(3, 1, 2) == 23);
  CHECK_REFUSED(shape, "no order", tensor.transpose({0, 0, 1}));
  CHECK_REFUSED(shape, "has 25 elements", tensor.reshape({5, 5}));
  CHECK_REFUSED(shape, "reshape its copy()", tensor.transpose().reshape({24}));
  int viewed = 0;
  for (const View& view : {View(tensor), tensor.transpose({2, 0, 1}), tensor.transpose({1, 0, 2}),
                           tensor.slice(IndexRange{1, -1, -1})}) {
    for (const Dims& shape :
         {Dims{24}, Dims{4, 6}, Dims{2, 1, 12}, Dims{2, 2, 3, 2}, Dims{3, 2, 4}}) {
      try {
        const Tensor reshaped = view.reshape(shape).copy();
        CHECK(elements(reshaped) == elements(view.copy()));
        ++viewed;
      } catch (const Error& error) {
        CHECK(error.kind() == ErrorKind::shape);
      }
    }
  }
  CHECK(viewed == 10);  // As many as NumPy reshapes with no copy.
}

TEST_CASE("filling and assigning lose no value", "[tensor]") {
  Tensor integers(DType::int64, {2});
  integers.fill(INT64_MAX);
  CHECK(integers.at<std::int64_t>(1) == INT64_MAX);
  CHECK_REFUSED(dtype, "0.5", integers.fill(0.5));
  CHECK_REFUSED(dtype, "int64", integers.assign(counting({2})));
  Tensor square = counting({2, 2});
  CHECK_REFUSED(shape, "(2) cannot be assigned", square.assign(integers));
  square.assign(square.transpose());
  CHECK(elements(square) == Values{0, 2, 1, 3});
  square.fill(-0.0);
  CHECK(std::signbit(square.at<double>(1, 1)));
}

TEST_CASE("tensors print as nested lists", "[tensor]") {
  const Tensor tensor = counting({2, 6});
  CHECK(text_of(tensor.slice(full_extent, IndexRange{4, 6}).transpose()) ==
        "[[ 4, 10],\n [ 5, 11]]");
  CHECK(text_of(einsum("ij->", tensor)) == "66");
  CHECK_THAT(text_of(counting({2000})),
             ContainsSubstring("..., 1997, 1998, 1999]\nfloat64 of shape"));
}

TEST_CASE(".npy files are written whole and read back", "[tensor]") {
  const auto file = std::filesystem::temp_directory_path() /
                    ("einloom-" + std::to_string(std::random_device()()) + ".npy");
  CHECK_REFUSED(argument, file.string(), read_npy(file));
  const Tensor tensor = counting({2, 3});
  write_npy(file, tensor.transpose());
  CHECK_REFUSED(argument, "bfloat16", write_npy(file, Tensor::zeros(DType::bfloat16, {1})));
  const Tensor read = read_npy(file);
  CHECK(read.layout() == Layout(DType::float64, {3, 2}));
  CHECK(elements(read) == Values{0, 3, 1, 4, 2, 5});
  std::ofstream(file) << "1, 2, 3";
  CHECK_REFUSED(argument, "not an .npy file", read_npy(file));
  std::filesystem::remove(file);
  CHECK_REFUSED(argument, "cannot write", write_npy(file / "absent.npy", tensor));
}

TEST_CASE("calls nest", "[tensor]") {
  const Tensor x = counting({3});
  CHECK(einsum("i,i", einsum("i,i->i", x, x), x).item<double>() == 9);
  CHECK(einsum("i,i", {einsum("i,i->i", x, x), x}, {.threads = 1}).item<double>() == 9);
  const Program program("y[] = a[i] * b[i]", {{"a", x.layout()}, {"b", x.layout()}});
  CHECK(program.run({x.copy(), x})[0].item<double>() == 5);
  CHECK(program.bind({{"a", x.copy()}}).run({{"b", x.copy()}})[0].item<double>() == 5);
}

}  // namespace
}  // namespace einloom
