// einsum<> against plain loops of the same fixed sizes, in their best order, on one thread. Each
// call loads its operands from L1 or L2, and stores its result. The seconds are for one call.
#include <einloom/fixed.hpp>

#include "race.hpp"

namespace {

using einloom::einsum;
using einloom::Fixed;

#define FOR(i, n) for (int i = 0; i < (n); ++i)

template <int n>
auto sum(const auto& term) {
  auto all = term(0);
  FOR(k, n - 1) all += term(k + 1);
  return all;
}

template <class A, class B>
race::Result measure(const auto& compute) {
  using C = decltype(compute(std::declval<A>(), std::declval<B>()));
  using T = typename A::value_type;
  constexpr int items = 1 + (16 << 10) / (sizeof(A) + sizeof(B) + sizeof(C));
  constexpr int passes = 20;
  const race::Array<> numbers = race::random(items * (A::size() + B::size()));
  const race::Array<T> in(numbers.begin(), numbers.end());
  race::Array<T> out(items * sizeof(C) / sizeof(T));
  race::Result result = race::measure(out, [&] {
    const auto* const a = reinterpret_cast<const A*>(in.data());
    const auto* const b = reinterpret_cast<const B*>(a + items);
    C* const c = reinterpret_cast<C*>(out.data());
    FOR(pass, passes) FOR(item, items) {
      new (c + item) C(compute(a[item], b[item]));
      asm volatile("" ::: "memory");
    }
  });
  result.seconds /= items * passes;
  return result;
}

race::Contestants contestants;

template <class A, class B>
void enter(const std::string& name, const auto& by_einloom, const auto& by_loops) {
  contestants[name + "/einloom"] = [=] { return measure<A, B>(by_einloom); };
  contestants[name + "/loops"] = [=] { return measure<A, B>(by_loops); };
}

#define BY(equation, ...) [](const auto& a, const auto& b) { return einsum<equation>(__VA_ARGS__); }

template <class T, int n>
void enter_products(const std::string& suffix) {
  using M = Fixed<T, n, n>;
  using V = Fixed<T, n>;
  enter<M, M>("product_" + suffix, BY("ik,kj->ij", a, b), [](const M& a, const M& b) {
    M c;
    FOR(i, n) {
      T row[n];
      FOR(j, n) row[j] = a(i, 0) * b(0, j);
      FOR(k, n - 1) FOR(j, n) row[j] += a(i, k + 1) * b(k + 1, j);
      FOR(j, n) c(i, j) = row[j];
    }
    return c;
  });
  enter<M, M>("transposed_" + suffix, BY("ik,jk->ij", a, b), [](const M& a, const M& b) {
    M c;
    FOR(i, n) FOR(j, n) c(i, j) = sum<n>([&](int k) { return a(i, k) * b(j, k); });
    return c;
  });
  enter<M, V>("vector_" + suffix, BY("ik,k->i", a, b), [](const M& a, const V& b) {
    V c;
    FOR(i, n) c(i) = sum<n>([&](int k) { return a(i, k) * b(k); });
    return c;
  });
}

template <class T, int n>
void enter_tensors(const std::string& suffix) {
  using V = Fixed<T, n>;
  using M = Fixed<T, n, n>;
  using Cube = Fixed<T, n, n, n>;
  using Four = Fixed<T, n, n, n, n>;
  enter<Four, M>("elastic_" + suffix, BY("ijkl,kl->ij", a, b), [](const Four& a, const M& b) {
    M c;
    FOR(ij, n * n) {
      c.values[ij] = sum<n * n>([&](int kl) { return a.values[ij * n * n + kl] * b.values[kl]; });
    }
    return c;
  });
  enter<M, M>("rotation_" + suffix, BY("ia,ab,jb->ij", a, b, a), [](const M& a, const M& b) {
    M t, c;
    FOR(i, n) FOR(j, n) t(i, j) = sum<n>([&](int k) { return a(i, k) * b(k, j); });
    FOR(i, n) FOR(j, n) c(i, j) = sum<n>([&](int k) { return t(i, k) * a(j, k); });
    return c;
  });
  enter<Cube, M>("mode_" + suffix, BY("ikl,jk->ijl", a, b), [](const Cube& a, const M& b) {
    Cube c;
    FOR(i, n) FOR(j, n) FOR(l, n) c(i, j, l) = sum<n>([&](int k) { return a(i, k, l) * b(j, k); });
    return c;
  });
  enter<V, V>("outer_" + suffix, BY("i,j->ij", a, b), [](const V& a, const V& b) {
    M c;
    FOR(i, n) FOR(j, n) c(i, j) = a(i) * b(j);
    return c;
  });
  enter<M, M>("inner_" + suffix, BY("ij,ij->", a, b), [](const M& a, const M& b) {
    return sum<n * n>([&](int ij) { return a.values[ij] * b.values[ij]; });
  });
}

}  // namespace

int main(int argc, char** argv) {
  enter_products<double, 2>("2");
  enter_products<double, 3>("3");
  enter_products<float, 3>("3f");
  enter_products<float, 4>("4f");
  enter_products<double, 6>("6");
  enter_products<double, 16>("16");
  enter_tensors<double, 3>("3");
  enter_tensors<float, 5>("5f");
  return race::run(argc, argv, contestants);
}
