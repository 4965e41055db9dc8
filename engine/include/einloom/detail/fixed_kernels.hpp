#pragma once

// The loops of one step of a fixed-size einsum. Built-in scalars run in the compiler's own vectors,
// as wide as the flags allow.

#include <cstring>
#include <utility>

#include "einloom/detail/fixed_plan.hpp"
#include "einloom/detail/fixed_scalars.hpp"
#include "einloom/dtype.hpp"

// For lambdas. Only once all is inlined do a step's tensors stay in registers.
#define EINLOOM_INLINED __attribute__((always_inline))

namespace einloom::detail::fixed {

#if defined(__AVX512F__)
inline constexpr std::int64_t vector_bytes = 64;
#elif defined(__AVX__)
inline constexpr std::int64_t vector_bytes = 32;
#else
inline constexpr std::int64_t vector_bytes = 16;
#endif

// By design.
inline constexpr std::int64_t most_unrolled_products = 192;
inline constexpr std::int64_t most_sums = 12;  // In registers.

[[gnu::always_inline]] constexpr Loop advanced(Loop at, const Loop& loop, std::int64_t turns) {
  return {1, at.a + turns * loop.a, at.b + turns * loop.b, at.c + turns * loop.c};
}

template <class C, class A, class B>
constexpr C term_at(const A* a, const B* b, const Loop& at) {
  if constexpr (std::is_void_v<B>) {
    return a[at.a];
  } else {
    return times<C>(a[at.a], b[at.b]);
  }
}

/// For constant expressions, which have no vectors.
template <class A, class B, class C>
constexpr void run_plainly(const Step& step, const A* a, const B* b, C* c) {
  const auto walk = [&](Loop at, std::size_t first, std::size_t end, std::int64_t turn) {
    for (; first < end; turn /= step.loops[first++].count)
      at = advanced(at, step.loops[first], turn % step.loops[first].count);
    return at;
  };
  for (std::int64_t element = 0; element < step.size; ++element) {
    const std::int64_t row = element / step.lanes.count;
    Loop start = advanced({}, step.lanes, element % step.lanes.count);
    start = advanced(start, step.rows, row % step.rows.count);
    start = walk(start, 0, step.outer_loops, row / step.rows.count);
    for (std::int64_t summand = 0; summand < step.summands; ++summand) {
      const Loop at = walk(start, step.outer_loops, step.all_loops, summand);
      const C term = term_at<C>(a, b, at);
      c[at.c] = summand == 0 ? term : plus(c[at.c], term);
    }
  }
}

template <std::int64_t First, std::int64_t End, bool Unrolls, class Body>
[[gnu::always_inline]] inline void repeat(const Body& body) {
  if constexpr (Unrolls) {
#pragma GCC unroll 192
    for (std::int64_t turn = First; turn < End; ++turn) body(turn);
  } else {
    for (std::int64_t turn = First; turn < End; ++turn) body(turn);
  }
}

/// `Used` elements in a vector, whose other lanes repeat the last and so raise no flag of their own.
template <class T, std::int64_t Used>
struct Pack {
  static constexpr std::size_t width = std::bit_ceil(std::size_t{Used});
  using Lane = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>,
                                           std::type_identity<T>>::type;
  using Value [[gnu::vector_size(width * sizeof(T))]] = Lane;

  template <std::int64_t Stride, std::int64_t... Index>
  [[gnu::always_inline]] static Value gather(const T* from,
                                             std::integer_sequence<std::int64_t, Index...>) {
    return Value{static_cast<Lane>(from[(Index < Used ? Index : Used - 1) * Stride])...};
  }

  template <std::int64_t Stride>
  [[gnu::always_inline]] static Value load(const T* from) {
    if constexpr (Stride == 1 && Used == width) {
      Value all;
      std::memcpy(&all, from, sizeof all);
      return all;
    } else {
      return gather<Stride>(from, std::make_integer_sequence<std::int64_t, width>{});
    }
  }

  [[gnu::always_inline]] static void store(T* to, Value all) {
    if constexpr (Used == width) {
      std::memcpy(to, &all, sizeof all);
    } else {
#pragma GCC unroll 16
      for (std::int64_t lane = 0; lane < Used; ++lane) to[lane] = static_cast<T>(all[lane]);
    }
  }

  [[gnu::always_inline]] static T total(Value all) {
    using Half = Pack<T, Used / 2>;
    if constexpr (Used == 2) {
      return static_cast<T>(all[0] + all[1]);
    } else {
      typename Half::Value halves[2];
      std::memcpy(halves, &all, sizeof all);
      return Half::total(halves[0] + halves[1]);
    }
  }
};

template <class T>
struct Pack<T, 1> {
  using Value = T;

  template <std::int64_t Stride, class Any>
  [[gnu::always_inline]] static const Any& load(const Any* from) {
    return *from;
  }
  [[gnu::always_inline]] static void store(T* to, const T& value) { *to = value; }
};

/// B is void where `a` stands alone.
template <const Step& step, class A, class B, class C>
class Kernel {
 public:
  [[gnu::always_inline]] static void run(const A* a, const B* b, C* c) {
    if constexpr (unrolls) {
      run_loops(a, b, c);
    } else {
      run_apart(a, b, c);
    }
  }

 private:
  static constexpr Loop lanes = step.lanes;
  static constexpr Loop rows = step.rows;
  static constexpr Loop inner_sum = step.loops[step.outer_loops];

  static constexpr bool has_vectors = is_one_of<C, float, double> ||
                                      (std::is_integral_v<C> && (sizeof(C) == 4 || sizeof(C) == 8));
  static constexpr std::int64_t widest =
      has_vectors ? vector_bytes / static_cast<std::int64_t>(sizeof(C)) : 1;

  /// Lanes that lie apart are worth gathering only for several rows.
  static constexpr bool fills_lanes =
      lanes.count > 1 && (lanes.a <= 1 || (rows.a == 0 && rows.count > 1)) &&
      (lanes.b <= 1 || (rows.b == 0 && rows.count > 1));
  static constexpr bool is_dot = has_vectors && !fills_lanes && step.summands > 1 &&
                                 inner_sum.count >= 4 && inner_sum.a <= 1 && inner_sum.b <= 1;

  /// The elements of c in each vector.
  static constexpr std::int64_t width = fills_lanes ? std::min(widest, lanes.count) : 1;
  static constexpr std::int64_t dot_width = std::min(
      widest, static_cast<std::int64_t>(std::bit_floor(static_cast<std::size_t>(inner_sum.count))));

  static constexpr bool unrolls =
      step.size / width * step.summands / (is_dot ? dot_width : 1) <=
      most_unrolled_products / (std::is_arithmetic_v<C> ? 1 : 2);

  /// A block of sums. Scalars of a class may each take several registers.
  static constexpr std::int64_t room = std::is_arithmetic_v<C> ? most_sums : most_sums / 3;
  static constexpr std::int64_t block_vectors =
      std::min(lanes.count / width, rows.count >= 4 && lanes.count / width != 3 ? 2
                                    : rows.count > 1                           ? room / rows.count + 1
                                                                               : room * 2 / 3);
  static constexpr std::int64_t block_rows =
      std::clamp<std::int64_t>(room / block_vectors, 1, rows.count);

  template <std::size_t First, std::size_t End>
  [[gnu::always_inline]] static Loop walk(Loop at, std::int64_t turn) {
    constexpr Loop loop = step.loops[First];
    if constexpr (First + 1 >= End) {
      return First >= End ? at : advanced(at, loop, turn);
    } else {
      return walk<First + 1, End>(advanced(at, loop, turn % loop.count), turn / loop.count);
    }
  }

  /// Of `Used` elements along a loop.
  template <std::int64_t Used, Loop Along>
  [[gnu::always_inline]] static typename Pack<C, Used>::Value term(const A* a, const B* b, Loop at) {
    using Lanes = Pack<C, Used>;
    if constexpr (std::is_void_v<B>) {
      return Lanes::template load<Along.a>(a + at.a);
    } else {
      return times<typename Lanes::Value>(Lanes::template load<Along.a>(a + at.a),
                                          Lanes::template load<Along.b>(b + at.b));
    }
  }

  static void run_apart(const A* a, const B* b, C* __restrict c) { run_loops(a, b, c); }

  [[gnu::always_inline]] static void run_loops(const A* a, const B* b, C* c) {
    repeat<0, step.size / lanes.count / rows.count, unrolls>([&](std::int64_t turn) EINLOOM_INLINED {
      const Loop at = walk<0, step.outer_loops>({}, turn);
      repeat<0, rows.count / block_rows, unrolls>([&](std::int64_t block) EINLOOM_INLINED {
        run_rows<block_rows>(a, b, c, advanced(at, rows, block * block_rows));
      });
      if constexpr (constexpr std::int64_t left = rows.count % block_rows; left > 0)
        run_rows<left>(a, b, c, advanced(at, rows, rows.count - left));
    });
  }

  template <std::int64_t Rows>
  [[gnu::always_inline]] static void run_rows(const A* a, const B* b, C* c, Loop at) {
    constexpr std::int64_t span = block_vectors * width;
    constexpr std::int64_t left = lanes.count % span;
    repeat<0, lanes.count / span, unrolls>([&](std::int64_t block) EINLOOM_INLINED {
      run_block<Rows, block_vectors, width>(a, b, c, advanced(at, lanes, block * span));
    });
    if constexpr (left >= width)
      run_block<Rows, left / width, width>(a, b, c, advanced(at, lanes, lanes.count - left));
    if constexpr (left % width > 0)
      run_block<Rows, 1, left % width>(a, b, c, advanced(at, lanes, lanes.count - left % width));
  }

  template <std::int64_t Rows, std::int64_t Vectors, std::int64_t Used>
  [[gnu::always_inline]] static void run_block(const A* a, const B* b, C* c, Loop start) {
    const auto place = [&](std::int64_t sum) EINLOOM_INLINED {
      return advanced(advanced(start, rows, sum / Vectors), lanes, sum % Vectors * Used);
    };
    constexpr std::int64_t count = Rows * Vectors;
    if constexpr (is_dot) {
      run_dots<count>(a, b, c, place);
    } else if constexpr (!std::is_default_constructible_v<C>) {
      repeat<0, count, true>([&](std::int64_t sum) EINLOOM_INLINED {
        C all = term<1, lanes>(a, b, place(sum));
        for (std::int64_t turn = 1; turn < step.summands; ++turn)
          all = plus(all, term<1, lanes>(a, b, summand(place(sum), turn)));
        c[place(sum).c] = all;
      });
    } else {
      typename Pack<C, Used>::Value sums[count];
      repeat<0, count, true>([&](std::int64_t sum) EINLOOM_INLINED {
        sums[sum] = term<Used, lanes>(a, b, place(sum));
      });
      repeat<1, step.summands, unrolls>([&](std::int64_t turn) EINLOOM_INLINED {
        repeat<0, count, true>([&](std::int64_t sum) EINLOOM_INLINED {
          sums[sum] = plus(sums[sum], term<Used, lanes>(a, b, summand(place(sum), turn)));
        });
      });
      repeat<0, count, true>([&](std::int64_t sum) EINLOOM_INLINED {
        Pack<C, Used>::store(c + place(sum).c, sums[sum]);
      });
    }
  }

  [[gnu::always_inline]] static Loop summand(Loop at, std::int64_t turn) {
    return walk<step.outer_loops, step.all_loops>(at, turn);
  }

  /// With the vectors along the innermost sum. A few dots each keep several chains of additions.
  template <std::int64_t Count, class Place>
  [[gnu::always_inline]] static void run_dots(const A* a, const B* b, C* c, const Place& place) {
    constexpr std::int64_t vectors = inner_sum.count / dot_width;
    constexpr std::int64_t runs = step.summands / inner_sum.count;
    constexpr std::int64_t tail = inner_sum.count % dot_width;
    constexpr std::int64_t chains = std::clamp<std::int64_t>(runs * vectors / 4, 1, (7 + Count) / Count);
    constexpr std::int64_t rounds = runs * vectors / chains;
    const auto vector = [&](std::int64_t dot, std::int64_t turn) EINLOOM_INLINED {
      const Loop run = walk<step.outer_loops + 1, step.all_loops>(place(dot), turn / vectors);
      return term<dot_width, inner_sum>(
          a, b, advanced(run, inner_sum, (runs > 1 ? turn % vectors : turn) * dot_width));
    };
    typename Pack<C, dot_width>::Value sums[Count * chains];
    repeat<0, Count * chains, true>(
        [&](std::int64_t sum) EINLOOM_INLINED { sums[sum] = vector(sum % Count, sum / Count); });
    repeat<1, rounds, unrolls>([&](std::int64_t round) EINLOOM_INLINED {
      repeat<0, Count * chains, true>([&](std::int64_t sum) EINLOOM_INLINED {
        sums[sum] += vector(sum % Count, round * chains + sum / Count);
      });
    });
    repeat<0, Count, true>([&](std::int64_t dot) EINLOOM_INLINED {
      repeat<rounds * chains, runs * vectors, true>(
          [&](std::int64_t turn) EINLOOM_INLINED { sums[dot] += vector(dot, turn); });
      repeat<1, chains, true>(
          [&](std::int64_t chain) EINLOOM_INLINED { sums[dot] += sums[chain * Count + dot]; });
      C all = Pack<C, dot_width>::total(sums[dot]);
      repeat<0, runs * tail, unrolls>([&](std::int64_t turn) EINLOOM_INLINED {
        constexpr std::int64_t length = std::max<std::int64_t>(tail, 1);
        const Loop run = walk<step.outer_loops + 1, step.all_loops>(place(dot), turn / length);
        const Loop at = advanced(run, inner_sum, vectors * dot_width + turn % length);
        all = plus(all, term<1, inner_sum>(a, b, at));
      });
      c[place(dot).c] = all;
    });
  }
};

}  // namespace einloom::detail::fixed

#undef EINLOOM_INLINED
