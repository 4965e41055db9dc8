#pragma once

// From a block's shape to the instance of a kernel template that computes it.

#include "kernels/dot.hpp"
#include "kernels/families.hpp"
#include "kernels/multiply.hpp"
#include "kernels/narrow.hpp"
#include "kernels/sweep.hpp"

namespace einloom::detail {
namespace {

/// `candidate(integral_constant<index>)`, or null if `index` is out of range: a run-time number
/// becomes a template argument.
template <int Count, class Candidate>
auto pick(int index, const Candidate& candidate) {
  return [&]<int... Index>(std::integer_sequence<int, Index...> /*all*/) {
    decltype(candidate(std::integral_constant<int, 0>{})) found = nullptr;
    ((found = index == Index ? candidate(std::integral_constant<int, Index>{}) : found), ...);
    return found;
  }(std::make_integer_sequence<int, Count>{});
}

/// The kernels of one family for the elements `E`, as a table that is filled at compile time.
template <class E, Family Kind>
class Instances {
 public:
  static Microkernel find(const BlockShape& shape) {
    if (shape.arithmetic != E::arithmetic) return nullptr;
    if (shape.rows < 1 || shape.rows > max_block_rows) return nullptr;
    if (shape.columns < 1 || shape.columns > max_block_columns) return nullptr;
    const int kind = (shape.vector_index == VectorIndex::batch ? 2 : 0) + (shape.has_a ? 1 : 0);
    const int place = (shape.rows - 1) * max_block_columns + shape.columns - 1;
    return entry(place * kinds + kind, std::make_integer_sequence<int, count>{});
  }

 private:
  static constexpr int kinds = 4;
  static constexpr int count =
      kinds * (Kind == Family::sweep ? 1 : max_block_rows * max_block_columns);

  template <int... Index>
  static Microkernel entry(int index, std::integer_sequence<int, Index...> /*all*/) {
    static constexpr Microkernel table[]{kernel_at<exists(shape_at(Index)) ? Index : -1>()...};
    return index < count ? table[index] : nullptr;
  }

  static consteval BlockShape shape_at(int index) {
    constexpr VectorIndex usual = Kind == Family::dot ? VectorIndex::summand : VectorIndex::column;
    const int place = index / kinds;
    return {E::arithmetic,
            (index & 2) != 0 ? VectorIndex::batch : usual,
            (index & 1) != 0,
            place / max_block_columns + 1,
            place % max_block_columns + 1,
            Kind == Family::sweep,
            E::format};
  }

  static consteval bool exists(const BlockShape& shape) {
    return family_of(shape) == Kind && has_microkernel(shape, E::Isa::registers);
  }

  template <int Index>
  static consteval Microkernel kernel_at() {
    constexpr BlockShape shape = shape_at(Index);
    if constexpr (Index < 0) {
      return nullptr;
    } else if constexpr (Kind == Family::sweep) {
      return Sweep<E, shape.vector_index, shape.has_a>::run;
    } else if constexpr (E::is_boolean) {
      return Any<E, shape.has_a>::run;
    } else if constexpr (Kind == Family::dot) {
      return Dot<E, shape.has_a, shape.rows, shape.columns>::run;
    } else {
      return Multiply<E, shape.vector_index, shape.has_a, shape.rows, shape.columns>::run;
    }
  }
};

template <class Isa, Family Kind, InputFormat Narrow>
Microkernel find_with_format(const BlockShape& shape) {
  using enum Arithmetic;
  if constexpr (Narrow == InputFormat::plain) {
    return pick<arithmetic_count>(static_cast<int>(shape.arithmetic), [&](auto index) {
      return Instances<Elements<Isa, static_cast<Arithmetic>(index())>, Kind>::find(shape);
    });
  } else if constexpr (depth_of(Narrow) > 1) {
    constexpr Arithmetic sums = Narrow == InputFormat::bfloat16_pairs ? float32 : int32;
    return Instances<Words<Isa, sums, Narrow>, Kind>::find(shape);
  } else {
    return shape.arithmetic == float32 ? Instances<Widened<Isa, float32, Narrow>, Kind>::find(shape)
                                       : Instances<Widened<Isa, int32, Narrow>, Kind>::find(shape);
  }
}

template <class Isa, Family Kind>
Microkernel find_in_family(const BlockShape& shape) {
  return pick<format_count>(static_cast<int>(shape.format), [&](auto index) -> Microkernel {
    constexpr auto format = static_cast<InputFormat>(index());
    if constexpr (Isa::has_format(format)) return find_with_format<Isa, Kind, format>(shape);
    return nullptr;
  });
}

}  // namespace
}  // namespace einloom::detail
