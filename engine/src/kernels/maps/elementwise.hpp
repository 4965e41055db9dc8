#pragma once

#include "kernels/maps/tile.hpp"
#include "kernels/vector.hpp"

namespace einloom::detail {
namespace {

/// The vectors that a long function works on at once, since each waits on its own last step.
template <class Isa>
inline constexpr int side_by_side = Isa::registers / 8;

/// Walks along one row of an operand, a vector at a time.
template <class Isa, class T>
struct Cursor {
  using Ops = Vectors<Isa, T>;

  const std::byte* at;
  std::int64_t step;

  Cursor(const TileOperand& operand, std::byte* const* pointers, std::int64_t row)
      : at(pointers[operand.pointer] + row * operand.row_bytes),
        step(operand.has_lanes ? Isa::bytes : 0) {}

  typename Ops::V next() { return Ops::load((at += step) - step); }
  typename Ops::V last(std::int64_t bytes) const { return Ops::load_first(at, bytes); }
};

/// `out = Function(in...)`. The result may lie where an input does.
template <class Isa, class T, auto Function, int Arity>
[[gnu::flatten]] void elementwise(const TileOp& given, std::byte* const* pointers,
                                  std::int64_t rows, std::int64_t count, bool /*continues*/) {
  using Ops = Vectors<Isa, T>;
  using V = typename Ops::V;
  const TileOp op = given;
  for (std::int64_t row = 0; row < rows; ++row) {
    Cursor<Isa, T> x(op.in[0], pointers, row);
    Cursor<Isa, T> y(op.in[Arity > 1 ? 1 : 0], pointers, row);
    Cursor<Isa, T> z(op.in[Arity > 2 ? 2 : 0], pointers, row);
    std::byte* to = pointers[op.out.pointer] + row * op.out.row_bytes;
    std::int64_t left = count * static_cast<std::int64_t>(sizeof(T));
    for (; left >= side_by_side<Isa> * Isa::bytes; left -= side_by_side<Isa> * Isa::bytes) {
      V made[side_by_side<Isa>];
#pragma GCC unroll 4
      for (V& next : made)
        next = Function(x.next(), Arity > 1 ? y.next() : V{}, Arity > 2 ? z.next() : V{});
#pragma GCC unroll 4
      for (const V next : made) Ops::store((to += Isa::bytes) - Isa::bytes, next);
    }
    for (; left > 0; left -= Isa::bytes, to += Isa::bytes) {
      const bool is_whole = left >= Isa::bytes;
      // Lanes of 1 take no function's slow path, and raise no flag.
      const auto read = [&](Cursor<Isa, T>& from) {
        return is_whole ? from.next() : Ops::padded(from.last(left), left, 1);
      };
      const V made = Function(read(x), Arity > 1 ? read(y) : V{}, Arity > 2 ? read(z) : V{});
      is_whole ? Ops::store(to, made) : Ops::store_first(to, made, left);
    }
  }
}

template <class Isa, class T>
void splat(const TileOp& given, std::byte* const* pointers, std::int64_t rows,
           std::int64_t /*count*/, bool /*continues*/) {
  const TileOp op = given;
  const std::byte* from = pointers[op.in[0].pointer];
  std::byte* to = pointers[op.out.pointer];
  for (; rows > 0; --rows, from += op.in[0].row_bytes, to += op.out.row_bytes) {
    const auto value = Vectors<Isa, T>::broadcast(load_bytes<T>(from));
#pragma GCC unroll 8
    for (std::size_t at = 0; at < splat_elements * sizeof(T); at += Isa::bytes)
      store_bytes(to + at, value);
  }
}

}  // namespace
}  // namespace einloom::detail
