// Equations with words for labels.

#include "einloom/einloom.hpp"
#include "einloom/reference.hpp"
#include "support.hpp"

using namespace einloom;
using namespace einloom::testing;

TEST_CASE("names mean what letters do, on both engines and in plans", "[named]") {
  const Tensor a = small_numbers({2, 3, 4}, 1);
  const Tensor b = small_numbers({2, 5, 4}, 2);
  const auto [words, letters] = GENERATE(table<const char*, const char*>({
      {"batch query dim, batch key dim -> batch query key", "bqd,bkd->bqk"},
      {"...query dim,...key dim->key...query", "...qd,...kd->k...q"},
      {"batch query dim, batch key dim", "bqd,bkd->kq"},
      {"_b x2 größe,\n_b\tx10 größe", "bqd,bkd->kq"},
      {"n nn nnn, n N nnn ->", "bqd,bkd->"},
  }));
  CAPTURE(words);
  const Tensor expected = einsum(letters, a, b);
  const Tensor result = einsum(named(words), a, b);
  CHECK(result.shape() == expected.shape());
  CHECK(elements(result) == elements(expected));
  CHECK(elements(reference::einsum(named(words), a, b)) == elements(expected));
  CHECK(elements(Plan(named(words), {a.layout(), b.layout()}).run({a, b})) == elements(expected));
}

TEST_CASE("the plan cache tells names from letters", "[named]") {
  const Tensor a = small_numbers({2, 3});
  CHECK(einsum("ij", a).rank() == 2);
  CHECK_REFUSED(shape, "its term has 1 label: ij", einsum(named("ij"), a));
}

TEST_CASE("errors use the names, and give positions", "[named]") {
  const Tensor a = small_numbers({2, 3});
  const auto [text, position, message] = GENERATE(table<const char*, std::size_t, const char*>({
      {"row col -> row column", 15, "'column' at position 15 appears in no operand"},
      {"größe col -> col col", 17, "'col' at position 17 is repeated"},
      {"row 2col", 4, "a name is a letter or '_'"},
      {"(row col)", 0, "invalid character '('"},
      {"row.col", 3, "is not part of '...'"},
  }));
  const Equation equation = named(text);
  const Error error = refusal(ErrorKind::equation, [&] { einsum(equation, a); });
  CHECK_THAT(error.what(), ContainsSubstring(message));
  CHECK(error.position() == position);
}

TEST_CASE("other faults of named equations are told", "[named]") {
  const Tensor a = small_numbers({2, 3});
  CHECK_REFUSED(shape, "label 'inner' has size 3 in operand 0 but size 2 in operand 1",
                einsum(named("row inner, inner col"), a, a));
  CHECK_REFUSED(shape, "looks like '->'", einsum(named("row col → col"), a));
  CHECK_REFUSED(argument, "null", named(static_cast<const char*>(nullptr)));
}
