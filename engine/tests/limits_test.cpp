// The largest inputs. Tests with a cap on memory or time each need a process of their own.

#include <sys/mman.h>
#include <sys/resource.h>

#include <einloom/einloom.hpp>

#include "support.hpp"

using namespace einloom;
using testing::elements;

namespace {

constexpr std::int64_t mib = 1 << 20;

/// For the rest of the process. Running out of processor time kills it.
void cap_process(rlim_t bytes, rlim_t seconds) {
  const rlimit memory{bytes, bytes};
  const rlimit time{seconds, seconds};
  REQUIRE(setrlimit(RLIMIT_DATA, &memory) == 0);
  REQUIRE(setrlimit(RLIMIT_CPU, &time) == 0);
}

/// Zeros that take no memory until they are written.
template <class T>
std::shared_ptr<T[]> sparse_zeros(std::int64_t count) {
  const std::size_t bytes = count * sizeof(T);
  void* mapping = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  REQUIRE(mapping != MAP_FAILED);
#if defined(MADV_HUGEPAGE)
  madvise(mapping, bytes, MADV_HUGEPAGE);  // Far fewer faults.
#endif
  return {static_cast<T*>(mapping), [bytes](T* start) { munmap(start, bytes); }};
}

std::string repeated(const std::string& text, int times) {
  std::string all;
  for (int time = 0; time < times; ++time) all += text;
  return all;
}

const double one = 1;
const RunOptions two_threads{.threads = 2};

}  // namespace

TEST_CASE("an operand of more than 2^31 elements is read to its end", "[huge]") {
  constexpr std::int64_t columns = (1 << 30) + 3;
  const auto values = sparse_zeros<float>(2 * columns);
  values[0] = 1;
  values[columns] = 2;
  values[std::int64_t{1} << 31] = 4;
  values[2 * columns - 1] = 8;
  const View flat(values.get(), {2 * columns});
  const View rows(values.get(), {2, columns});
  const View pairs(values.get(), {columns, 2});
  CHECK(*einsum("i,i->", flat, flat).data<float>() == 85);
  CHECK(elements<float>(einsum("ij->i", rows)) == std::vector<float>{1, 14});
  CHECK(elements<float>(einsum("ki,kj", pairs, pairs)) == std::vector<float>{17, 0, 0, 68});
}

TEST_CASE("a result of more than 2^31 elements is written to its end", "[huge]") {
  constexpr std::int64_t side = 46'349;
  const auto values = sparse_zeros<std::int8_t>(side * side);
  values[side * side - 2] = 7;
  const Tensor result = einsum("ij->ji", View(values.get(), {side, side}));
  CHECK(result.data<std::int8_t>()[side * side - 1 - side] == 7);
  CHECK(*einsum("ij->", result).data<std::int8_t>() == 7);
}

TEST_CASE("inputs at the limits run, and past them are refused, in 512 MiB", "[.capped]") {
  cap_process(512 * mib, 120);
  const View scalar(&one, {});
  const auto value = [](const Equation& equation, const std::vector<View>& operands) {
    return *einsum(equation, operands, {}, two_threads).data<double>();
  };

  CHECK(value("...->", {View(&one, std::vector(64, 1))}) == 1);
  CHECK_REFUSED(limit, "65", value("...->", {View(&one, std::vector(65, 1))}));

  const double identity[] = {1, 0, 0, 1};
  const View matrix(identity, {2, 2});
  std::vector<Equation::Labels> chain(100'000);
  for (std::int64_t link = 0; link < std::ssize(chain); ++link) chain[link] = {link, link + 1};
  CHECK(value(Equation::from_labels(chain), std::vector(100'000, matrix)) == 1);
  CHECK(value(repeated("ij,", 99'999) + "ij->", std::vector(100'000, matrix)) == 2);
  CHECK_REFUSED(limit, "100001", value(repeated(",", 100'000), std::vector(100'001, scalar)));

  CHECK(value(repeated(" ", mib), {scalar}) == 1);
  CHECK_REFUSED(limit, "1048577", value(repeated(" ", mib + 1), {scalar}));
  CHECK_REFUSED(limit, "1048576", value(repeated("i", mib), {scalar}));

  const View endless(&one, {std::int64_t{1} << 40}, {0});
  CHECK_REFUSED(limit, "1099511627776", value("i,j", {endless, endless}));
  CHECK_REFUSED(memory, "8796093022208", value("i", {endless}));
  // The machine may well have this much, but the process cannot get it.
  CHECK_REFUSED(memory, "1073741824", value("i", {View(&one, {128 * mib}, {0})}));
  CHECK(value("ii", {matrix}) == 2);
}

TEST_CASE("the plan cache stays within 64 MiB over a million shapes", "[.cache]") {
  cap_process(64 * mib, 600);
  const std::vector<double> ones(100 * 100, 1);
  int wrong = 0;
  for (int shape = 0; shape < 1'000'000; ++shape) {
    const int length = 1 + shape / 10'000;
    const View a(ones.data(), {1 + shape % 100, length});
    const View b(ones.data(), {length, 1 + shape / 100 % 100});
    wrong += *einsum("ik,kj", {a, b}, {}, {.threads = 1}).data<double>() != length;
  }
  CHECK(wrong == 0);
}
