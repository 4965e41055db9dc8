#pragma once

#include "kernels/maps/functions.hpp"
#include "kernels/maps/links.hpp"

namespace einloom::detail {
namespace {

template <class Isa, class T>
class Chains {
 public:
  [[gnu::flatten]] static void run(const TileOp& op, std::byte* const* pointers, std::int64_t rows,
                                   std::int64_t count, bool /*continues*/) {
    const auto& chain = static_cast<const MapChain&>(op);
    Decoded decoded[max_links];
    Decoded* const end = decoded + chain.link_count;
    for (int index = 0; index < chain.link_count; ++index) {
      const auto& [kind, linking, operand] = chain.links[index];
      decoded[index] = {pointers[operand.pointer], operand.row_bytes,
                        code_of(kind, linking, operand.has_lanes)};
    }
    const std::int64_t bytes = count * static_cast<std::int64_t>(sizeof(T));
    auto& ahead = *reinterpret_cast<Lookahead*>(pointers[chain.lookahead]);
    for (std::int64_t row = 0; row < rows; ++row) {
      std::int64_t at = 0;
      const auto take = [&]<int Width>(Block<Width> block) {
        for (; bytes - at >= (Width == 1 ? 1 : Width * Isa::bytes); at += Width * Isa::bytes) {
          tick(ahead, (chain.lookahead_lines * Width * Isa::bytes + chain_tick_bytes - 1) /
                          chain_tick_bytes);
          block = {row, at, bytes - at};
          block.run(decoded, end);
        }
      };
      if constexpr (Isa::registers > 16) take(Block<16>{});
      take(Block<8>{});
      take(Block<4>{});
      take(Block<2>{});
      take(Block<1>{});
    }
  }

 private:
  using Ops = Vectors<Isa, T>;
  using F = Functions<Isa, T>;
  using V = typename Ops::V;

  struct Decoded {
    std::byte* first;
    std::int64_t row_bytes;
    int code;
  };

  /// Dense, so that one jump finds the work of a link.
  static constexpr int code_of(Op op, Linking linking, bool has_lanes) {
    const int takes =
        2 * static_cast<int>(linking) + (has_lanes && linking < Linking::nothing ? 1 : 0);
    return 8 * static_cast<int>(op) + takes;
  }

  /// So many vectors of one row. A single one may have fewer bytes left.
  template <int Width>
  struct Block {
    std::int64_t row = 0;
    std::int64_t at = 0;
    std::int64_t left = Isa::bytes;

    bool is_partial() const { return Width == 1 && left < Isa::bytes; }

    template <Op Kind, Linking Takes, bool HasLanes>
    void work(const Decoded& link, V (&held)[Width]) const {
      std::byte* first =
          link.first + row * link.row_bytes + (HasLanes || Takes == Linking::store ? at : 0);
      asm("" : "+r"(first));  // Or GCC keeps each vector's offset on the stack, for all links.
      V other = Takes < Linking::nothing && !HasLanes ? F::of(load_bytes<T>(first)) : V{};
#pragma GCC unroll 16
      for (int vector = 0; vector < Width; ++vector) {
        std::byte* const place = first + vector * Isa::bytes;
        V& own = held[vector];
        // Lanes of 1 raise no flag.
        if constexpr (HasLanes)
          other =
              is_partial() ? Ops::padded(Ops::load_first(place, left), left, 1) : Ops::load(place);
        if constexpr (Takes == Linking::store) {
          is_partial() ? Ops::store_first(place, own, left) : Ops::store(place, own);
        } else if constexpr (Takes == Linking::operand_first) {
          own = F::template apply<Kind>(other, own, own);
        } else {
          own = F::template apply<Kind>(own, Takes == Linking::nothing ? own : other, own);
        }
      }
    }

    void run(const Decoded* link, const Decoded* end) const {
      using enum Linking;
      V held[Width] = {};
      // A switch keeps the vectors in registers, where a table of functions would not.
#define EINLOOM_LINK(op, takes, lanes)       \
  case code_of(Op::op, takes, lanes):        \
    work<Op::op, takes, lanes>(*link, held); \
    break
#define EINLOOM_WITH_OPERAND(op, takes) \
  EINLOOM_LINK(op, takes, false);       \
  EINLOOM_LINK(op, takes, true)
      for (; link != end; ++link) {
        switch (link->code) {
          EINLOOM_WITH_OPERAND(load, operand_first);
          EINLOOM_LINK(load, store, false);
          EINLOOM_LINK(negate, nothing, false);
          EINLOOM_LINK(abs, nothing, false);
          EINLOOM_LINK(sqrt, nothing, false);
          EINLOOM_LINK(multiply, nothing, false);
          EINLOOM_WITH_OPERAND(add, operand_last);
          EINLOOM_WITH_OPERAND(subtract, operand_last);
          EINLOOM_WITH_OPERAND(subtract, operand_first);
          EINLOOM_WITH_OPERAND(multiply, operand_last);
          EINLOOM_WITH_OPERAND(divide, operand_last);
          EINLOOM_WITH_OPERAND(divide, operand_first);
          EINLOOM_WITH_OPERAND(less, operand_last);
          EINLOOM_WITH_OPERAND(less, operand_first);
          EINLOOM_WITH_OPERAND(less_equal, operand_last);
          EINLOOM_WITH_OPERAND(less_equal, operand_first);
          EINLOOM_WITH_OPERAND(equal, operand_last);
          EINLOOM_WITH_OPERAND(not_equal, operand_last);
          EINLOOM_WITH_OPERAND(maximum, operand_last);
          EINLOOM_WITH_OPERAND(minimum, operand_last);
          EINLOOM_WITH_OPERAND(scale, operand_last);
          EINLOOM_WITH_OPERAND(scale, operand_first);
          default:
            __builtin_unreachable();
        }
      }
#undef EINLOOM_WITH_OPERAND
#undef EINLOOM_LINK
    }
  };
};

}  // namespace
}  // namespace einloom::detail
