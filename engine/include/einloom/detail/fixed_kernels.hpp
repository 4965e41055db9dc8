#pragma once

// The loops of one step of a fixed-size einsum. Built-in scalars run in the compiler's own vectors,
// as wide as the flags allow. Only once all is inlined and unrolled do small tensors stay in
// registers. Lambdas would say the loops more briefly, but take twice as long to compile.

#include <cstring>
#include <utility>

#include "einloom/detail/fixed_plan.hpp"
#include "einloom/detail/fixed_scalars.hpp"
#include "einloom/dtype.hpp"

namespace einloom::detail::fixed {

#if defined(__AVX512F__)
inline constexpr std::int64_t vector_bytes = 64;
#elif defined(__AVX__)
inline constexpr std::int64_t vector_bytes = 32;
#else
inline constexpr std::int64_t vector_bytes = 16;
#endif

// By design.
inline constexpr std::int64_t most_sums = 12;  // In registers.
inline constexpr std::int64_t unrolled_rounds =
    16;  // A step is unrolled up to so many products for each.

/// The offset in one tensor of a turn of some loops.
constexpr std::int64_t offset_in(std::int64_t Loop::* tensor, const Loop* first, const Loop* end,
                                 std::int64_t turn) {
  std::int64_t offset = 0;
  for (; first != end; turn /= first->count, ++first)
    offset += turn % first->count * first->*tensor;
  return offset;
}

/// For constant expressions, which have no vectors. Without a tensor b, `b` is not read.
template <class A, class B, class C>
constexpr void run_plainly(const Step& step, const A* a, const B* b, C* c) {
  const Loop* const summed = step.loops + step.outer_loops;
  for (std::int64_t element = 0; element < step.size; ++element) {
    const std::int64_t row = element / step.lanes.count;
    for (std::int64_t turn = 0; turn < step.summands; ++turn) {
      const auto in = [&](std::int64_t Loop::* tensor) {
        return element % step.lanes.count * step.lanes.*tensor +
               row % step.rows.count * step.rows.*tensor +
               offset_in(tensor, step.loops, summed, row / step.rows.count) +
               offset_in(tensor, summed, step.loops + step.all_loops, turn);
      };
      const C term = [&] {
        if constexpr (std::is_same_v<A, C>) {
          if (step.b == no_tensor) return a[in(&Loop::a)];
        }
        return times<C>(a[in(&Loop::a)], b[in(&Loop::b)]);
      }();
      C& sum = c[in(&Loop::c)];
      sum = turn == 0 ? term : plus(sum, term);
    }
  }
}

/// `Used` elements in a vector, whose other lanes repeat the last and so raise no flag of their
/// own.
template <class T, std::int64_t Used,
          class = std::make_index_sequence<std::bit_ceil(std::size_t{Used})>>
struct Pack;

template <class T, std::int64_t Used, std::size_t... Index>
struct Pack<T, Used, std::index_sequence<Index...>> {
  using Lane = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>,
                                           std::type_identity<T>>::type;
  using Value [[gnu::vector_size(sizeof...(Index) * sizeof(T))]] = Lane;

  template <std::int64_t Stride, bool Singly>
  [[gnu::always_inline]] static Value load(const T* from) {
#if defined(__x86_64__)
    if constexpr (Singly && Stride == 1) {
      T second = from[1];
      asm("" : "+x"(second));  // Or the compiler joins the two loads.
      return Value{from[0], second};
    }
#endif
    if constexpr (Stride == 1 && Used == sizeof...(Index)) {
      Value all;
      std::memcpy(&all, from, sizeof all);
      return all;
    } else {
      return Value{
          static_cast<Lane>(from[(Index < Used ? std::int64_t{Index} : Used - 1) * Stride])...};
    }
  }

  [[gnu::always_inline]] static void store(T* to, Value all) {
    if constexpr (Used == sizeof...(Index)) {
      std::memcpy(to, &all, sizeof all);
    } else {
      ((Index < Used ? void(to[Index] = static_cast<T>(all[Index])) : void()), ...);
    }
  }

  /// Adds its halves until so many lanes are left.
  template <std::int64_t Left>
  [[gnu::always_inline]] static auto folded(Value all) {
    if constexpr (Left == Used) {
      return all;
    } else if constexpr (Used == 2) {
      return static_cast<T>(all[0] + all[1]);
    } else {
      using Half = Pack<T, Used / 2>;
      typename Half::Value halves[2];
      std::memcpy(halves, &all, sizeof all);
      return Half::template folded<Left>(halves[0] + halves[1]);
    }
  }

  /// Lane i is the total of vector i, if there are as many vectors as lanes.
  template <std::int64_t Vectors = Used>
  [[gnu::always_inline]] static Value totals(const Value* each) {
    if constexpr (Vectors == 1) {
      return *each;
    } else {
      const Value x = totals<Vectors / 2>(each);
      const Value y = totals<Vectors / 2>(each + Vectors / 2);
      return __builtin_shufflevector(x, y, (2 * Index)...) +
             __builtin_shufflevector(x, y, (2 * Index + 1)...);
    }
  }
};

template <class T>
struct Pack<T, 1, std::index_sequence<0>> {
  using Value = T;

  template <std::int64_t Stride, bool Singly, class Any>
  [[gnu::always_inline]] static const Any& load(const Any* from) {
    return *from;
  }
  [[gnu::always_inline]] static void store(T* to, const T& value) { *to = value; }
};

/// How a step's loops are blocked, for one type of c.
struct Blocking {
  /// The elements of c in each vector, and the vectors and rows of a block of sums.
  std::int64_t width = 1;
  std::int64_t vectors = 1;
  std::int64_t rows = 1;

  /// Above 1 if the vectors run along the innermost sum instead.
  std::int64_t dot_width = 1;
  bool unrolls = false;
};

/// `room` is for sums in registers.
constexpr Blocking blocking_of(const Step& step, std::int64_t widest, std::int64_t room) {
  const Loop lanes = step.lanes;
  const Loop rows = step.rows;
  const Loop sum = step.loops[step.outer_loops];
  Blocking made;
  // Lanes that lie apart are worth gathering only for several rows.
  if (lanes.count > 1 && (lanes.a <= 1 || (rows.a == 0 && rows.count > 1)) &&
      (lanes.b <= 1 || (rows.b == 0 && rows.count > 1))) {
    made.width = std::min(widest, lanes.count);
    // Three doubles would take slow shuffles across the halves of a vector, and two and one take
    // none.
    if (made.width == 3 && widest * 8 == vector_bytes) made.width = 2;
  } else if (step.summands > 1 && sum.count >= 4 && sum.a <= 1 && sum.b <= 1) {
    made.dot_width = std::min(
        widest, static_cast<std::int64_t>(std::bit_floor(static_cast<std::size_t>(sum.count))));
  }
  const std::int64_t across = lanes.count / made.width;
  made.vectors = std::min(across, rows.count >= 4 && across != 3
                                      ? 2
                                      : std::clamp<std::int64_t>(room / rows.count, 1, 8));
  made.rows = std::clamp<std::int64_t>(room / made.vectors, 1, rows.count);
  made.unrolls = step.size / made.width * step.summands / made.dot_width <= unrolled_rounds * room;
  return made;
}

template <const Step& step, class A, class B, class C>
class Kernel {
  static constexpr bool has_vectors =
      is_one_of<C, float, double> || (std::is_integral_v<C> && (sizeof(C) == 4 || sizeof(C) == 8));

  /// Scalars of a class may each take several registers.
  static constexpr Blocking blocking =
      blocking_of(step, has_vectors ? vector_bytes / std::int64_t{sizeof(C)} : 1,
                  std::is_class_v<C> ? most_sums / 3 : most_sums);

 public:
  static constexpr bool unrolls = blocking.unrolls;

  [[gnu::always_inline]] static void run(const A* a, const B* b, C* c) {
    constexpr std::int64_t whole = rows.count / blocking.rows;
    constexpr std::int64_t left = rows.count % blocking.rows;
    run_rows<blocking.rows, whole, 0>(a, b, c);
    if constexpr (left > 0) run_rows<left, 1, rows.count - left>(a, b, c);
  }

  static void run_apart(const A* a, const B* b, C* __restrict c) { run(a, b, c); }

 private:
  static constexpr Loop lanes = step.lanes;
  static constexpr Loop rows = step.rows;

  /// A pragma takes no template's argument. So a loop is written as two, and one has a single turn.
  template <std::int64_t Turns>
  static constexpr std::int64_t unrolled = unrolls ? Turns : 1;
  template <std::int64_t Turns>
  static constexpr std::int64_t rolled = unrolls ? 1 : Turns;

  /// As `offset_in`, with every divisor a constant.
  template <std::int64_t Loop::* tensor, std::size_t First, std::size_t End = step.all_loops>
  [[gnu::always_inline]] static std::int64_t offset([[maybe_unused]] std::int64_t turn) {
    constexpr Loop loop = step.loops[First];
    if constexpr (First + 1 >= End) {
      return First < End ? turn * (loop.*tensor) : 0;
    } else {
      return turn % loop.count * (loop.*tensor) + offset<tensor, First + 1, End>(turn / loop.count);
    }
  }

  template <std::int64_t Used, std::int64_t StrideOfA, std::int64_t StrideOfB>
  [[gnu::always_inline]] static typename Pack<C, Used>::Value term(const A* a, const B* b) {
    using Lanes = Pack<C, Used>;
    // A pair in a row of three may lie across two stores of a recent copy, and would wait for both.
    constexpr bool singly = Used == 2 && lanes.count == 3 && std::is_same_v<C, double>;
    if constexpr (step.b == no_tensor) {
      return Lanes::template load<StrideOfA, singly>(a);
    } else {
      return times<typename Lanes::Value>(Lanes::template load<StrideOfA, singly>(a),
                                          Lanes::template load<StrideOfB, singly>(b));
    }
  }

  /// So many blocks of rows, from the row `First` on.
  template <std::int64_t Rows, std::int64_t Blocks, std::int64_t First>
  [[gnu::always_inline]] static void run_rows(const A* a, const B* b, C* c) {
    constexpr std::int64_t width = blocking.width;
    constexpr std::int64_t span = blocking.vectors * width;
    constexpr std::int64_t across = lanes.count / span;
    constexpr std::int64_t left = lanes.count % span;
    constexpr std::int64_t turns = step.size / lanes.count / rows.count * Blocks;
    for (std::int64_t slow = 0; slow < rolled<turns>; ++slow) {
#pragma GCC unroll 192
      for (std::int64_t fast = 0; fast < unrolled<turns>; ++fast) {
        const std::int64_t outer = (slow + fast) / Blocks;
        const std::int64_t row = First + (slow + fast) % Blocks * Rows;
        const A* const x = a + offset<&Loop::a, 0, step.outer_loops>(outer) + row * rows.a;
        const B* const y = b + offset<&Loop::b, 0, step.outer_loops>(outer) + row * rows.b;
        C* const z = c + offset<&Loop::c, 0, step.outer_loops>(outer) + row * rows.c;
        for (std::int64_t at = 0; at < across * span; at += span)
          run_block<Rows, blocking.vectors, width>(x + at * lanes.a, y + at * lanes.b, z + at);
        if constexpr (constexpr std::int64_t at = across * span; left >= width)
          run_block<Rows, left / width, width>(x + at * lanes.a, y + at * lanes.b, z + at);
        if constexpr (constexpr std::int64_t at = lanes.count - left % width; left % width > 0)
          run_block<Rows, 1, left % width>(x + at * lanes.a, y + at * lanes.b, z + at);
      }
    }
  }

  /// Of one of a block's sums, which are numbered row by row.
  template <std::int64_t Loop::* tensor, std::int64_t Vectors, std::int64_t Used = 1>
  [[gnu::always_inline]] static std::int64_t place(std::int64_t sum) {
    constexpr std::int64_t down = rows.*tensor;
    constexpr std::int64_t along = Used * lanes.*tensor;
    return sum / Vectors * down + sum % Vectors * along;
  }

  template <std::int64_t Rows, std::int64_t Vectors, std::int64_t Used>
    requires(blocking.dot_width == 1 && std::is_default_constructible_v<C>)
  [[gnu::always_inline]] static void run_block(const A* a, const B* b, C* c) {
    constexpr std::int64_t count = Rows * Vectors;
    typename Pack<C, Used>::Value sums[count];
#pragma GCC unroll 16
    for (std::int64_t sum = 0; sum < count; ++sum) {
      sums[sum] = term<Used, lanes.a, lanes.b>(a + place<&Loop::a, Vectors, Used>(sum),
                                               b + place<&Loop::b, Vectors, Used>(sum));
    }
    if constexpr (step.summands > 1) {
      for (std::int64_t slow = 0; slow < rolled<step.summands - 1>; ++slow) {
#pragma GCC unroll 192
        for (std::int64_t fast = 1; fast < 1 + unrolled<step.summands - 1>; ++fast) {
          const A* const x = a + offset<&Loop::a, step.outer_loops>(slow + fast);
          const B* const y = b + offset<&Loop::b, step.outer_loops>(slow + fast);
#pragma GCC unroll 16
          for (std::int64_t sum = 0; sum < count; ++sum) {
            sums[sum] = plus(sums[sum],
                             term<Used, lanes.a, lanes.b>(x + place<&Loop::a, Vectors, Used>(sum),
                                                          y + place<&Loop::b, Vectors, Used>(sum)));
          }
        }
      }
    }
#pragma GCC unroll 16
    for (std::int64_t sum = 0; sum < count; ++sum)
      Pack<C, Used>::store(c + place<&Loop::c, Vectors, Used>(sum), sums[sum]);
  }

  template <std::int64_t Rows, std::int64_t Vectors, std::int64_t Used>
    requires(!std::is_default_constructible_v<C>)
  [[gnu::always_inline]] static void run_block(const A* a, const B* b, C* c) {
#pragma GCC unroll 16
    for (std::int64_t sum = 0; sum < Rows * Vectors; ++sum) {
      const A* const x = a + place<&Loop::a, Vectors>(sum);
      const B* const y = b + place<&Loop::b, Vectors>(sum);
      C all = term<1, 0, 0>(x, y);
      for (std::int64_t turn = 1; turn < step.summands; ++turn) {
        all = plus(all, term<1, 0, 0>(x + offset<&Loop::a, step.outer_loops>(turn),
                                      y + offset<&Loop::b, step.outer_loops>(turn)));
      }
      c[place<&Loop::c, Vectors>(sum)] = all;
    }
  }

  /// With the vectors along the innermost sum. A few dots each keep several chains of additions.
  template <std::int64_t Rows, std::int64_t Columns, std::int64_t Used>
    requires(blocking.dot_width > 1)
  [[gnu::always_inline]] static void run_block(const A* a, const B* b, C* c) {
    constexpr std::int64_t width = blocking.dot_width;
    constexpr std::int64_t dots = Rows * Columns;
    constexpr Loop inner = step.loops[step.outer_loops];
    constexpr std::int64_t runs = step.summands / inner.count;
    constexpr std::int64_t vectors = inner.count / width;
    constexpr std::int64_t chains =
        std::clamp<std::int64_t>(runs * vectors / 4, 1, (7 + dots) / dots);
    constexpr std::int64_t rounds = (runs * vectors + chains - 1) / chains;
    using Lanes = Pack<C, width>;
    typename Lanes::Value sums[chains][dots];
#pragma GCC unroll 16
    for (std::int64_t sum = 0; sum < chains * dots; ++sum)
      sums[sum / dots][sum % dots] = -typename Lanes::Value{};
    for (std::int64_t slow = 0; slow < rolled<rounds>; ++slow) {
#pragma GCC unroll 192
      for (std::int64_t fast = 0; fast < unrolled<rounds> * chains; ++fast) {
        const std::int64_t turn = slow * chains + fast;
        if (runs * vectors % chains > 0 && turn >= runs * vectors) continue;
        const std::int64_t at = (runs > 1 ? turn % vectors : turn) * width;
        const A* const x =
            a + offset<&Loop::a, step.outer_loops + 1>(turn / vectors) + at * inner.a;
        const B* const y =
            b + offset<&Loop::b, step.outer_loops + 1>(turn / vectors) + at * inner.b;
#pragma GCC unroll 16
        for (std::int64_t dot = 0; dot < dots; ++dot) {
          sums[fast % chains][dot] += term<width, inner.a, inner.b>(
              x + place<&Loop::a, Columns>(dot), y + place<&Loop::b, Columns>(dot));
        }
      }
    }
#pragma GCC unroll 16
    for (std::int64_t sum = dots; sum < chains * dots; ++sum)
      sums[0][sum % dots] += sums[sum / dots][sum % dots];

    // As many dots as 16 bytes hold are added up together.
    constexpr std::int64_t group = 16 / sizeof(C);
    typename Pack<C, group>::Value narrow[dots];
    C totals[dots];
#pragma GCC unroll 16
    for (std::int64_t dot = 0; dot < dots; ++dot) {
      narrow[dot] = Lanes::template folded<group>(sums[0][dot]);
      if (dot >= dots / group * group) {
        totals[dot] = Pack<C, group>::template folded<1>(narrow[dot]);
      } else if (const std::int64_t first = dot + 1 - group; first % group == 0) {
        Pack<C, group>::store(totals + first, Pack<C, group>::totals(narrow + first));
      }
    }
    if constexpr (constexpr std::int64_t tail = inner.count % width; tail > 0) {
      for (std::int64_t run = 0; run < runs; ++run) {
#pragma GCC unroll 192
        for (std::int64_t turn = 0; turn < tail * dots; ++turn) {
          const std::int64_t at = vectors * width + turn / dots;
          const A* const x = a + offset<&Loop::a, step.outer_loops + 1>(run) + at * inner.a;
          const B* const y = b + offset<&Loop::b, step.outer_loops + 1>(run) + at * inner.b;
          const std::int64_t dot = turn % dots;
          totals[dot] = plus(totals[dot], term<1, 0, 0>(x + place<&Loop::a, Columns>(dot),
                                                        y + place<&Loop::b, Columns>(dot)));
        }
      }
    }
#pragma GCC unroll 16
    for (std::int64_t dot = 0; dot < dots; ++dot) c[place<&Loop::c, Columns>(dot)] = totals[dot];
  }
};

}  // namespace einloom::detail::fixed
