#pragma once

// The moves of the kinds `zip` and `unzip`; see move.hpp.

#include "kernels/copy.hpp"

namespace einloom::detail {
namespace {

template <class Isa, int ElementBytes, int Depth, bool Zips>
class Zipping {
 public:
  [[gnu::flatten]] static void run(const MoveTables& given, const std::byte* source,
                                   std::byte* target, Lookahead& lookahead) {
    const MoveTables tables = given;
    const std::int64_t apart = Zips ? tables.across.first[1].from : tables.across.first[1].to;
    const std::int64_t last = tables.run_bytes - Isa::bytes;
    for_each_hop(tables.outer, source, target, [&](const std::byte* start, std::byte* place) {
      for_each_hop(tables.inner, start, place, [&](const std::byte* from, std::byte* to) {
        for (std::int64_t at = 0; at < tables.run_bytes;) {
          tick(lookahead, tables.lookahead_lines);
          const std::int64_t end = at + zipped_vectors_per_tick * Isa::bytes;
          for (; at < end && at < tables.run_bytes; at += Isa::bytes)
            piece(from, to, at < last ? at : last, apart, std::make_integer_sequence<int, Depth>{});
        }
      });
    });
  }

 private:
  using Lane = std::conditional_t<ElementBytes == 4, float, double>;
  using V = Raw<Lane, Isa::bytes>;

  /// AVX2's cheap shuffles stay within each half of a vector. So there each half has whole records,
  /// and is loaded or stored by itself.
  static constexpr int part_bytes = Isa::bytes == 32 ? 16 : Isa::bytes;
  static constexpr int lanes = Isa::bytes / ElementBytes;
  static constexpr int part_lanes = part_bytes / ElementBytes;
  using Part = Raw<Lane, part_bytes>;

  /// Of the vectors read, the one that has a lane of the vector `Made`, and the lane that it is
  /// there.
  template <int Made>
  static constexpr std::pair<int, int> origin(int lane) {
    const int own = lane % part_lanes;
    const int zipped = Made * part_lanes + own;
    const int place = Zips ? zipped % Depth * part_lanes + zipped / Depth : own * Depth + Made;
    return {place / part_lanes, lane - own + place % part_lanes};
  }

  /// Adds what the vector `Read` has to the lanes found so far.
  template <int Made, int Read>
  struct Next {
    static constexpr int source(int lane) {
      const auto [vector, there] = origin<Made>(lane);
      return vector == Read ? lanes + there : vector > Read ? -1 : Read == 1 ? there : lane;
    }
  };

  template <int Made, int Read = Depth - 1>
  static V made_of(const V (&read)[Depth]) {
    if constexpr (Read == 0) {
      return read[0];
    } else {
      return shuffle<Next<Made, Read>>(made_of<Made, Read - 1>(read), read[Read]);
    }
  }

  static V load_records(const std::byte* from) {
    if constexpr (part_bytes == Isa::bytes) {
      return load_bytes<V>(from);
    } else {
      return [&]<int... Index>(std::integer_sequence<int, Index...> /*lanes*/) {
        return __builtin_shufflevector(load_bytes<Part>(from),
                                       load_bytes<Part>(from + Depth * part_bytes), Index...);
      }(std::make_integer_sequence<int, lanes>{});
    }
  }

  static void store_records(std::byte* to, V made) {
    if constexpr (part_bytes == Isa::bytes) {
      store_bytes(to, made);
    } else {
      [&]<int... Index>(std::integer_sequence<int, Index...> /*lanes*/) {
        store_bytes(to, __builtin_shufflevector(made, made, Index...));
        store_bytes(to + Depth * part_bytes,
                    __builtin_shufflevector(made, made, (part_lanes + Index)...));
      }(std::make_integer_sequence<int, part_lanes>{});
    }
  }

  /// One vector of each run.
  template <int... Run>
  static void piece(const std::byte* from, std::byte* to, std::int64_t at, std::int64_t apart,
                    std::integer_sequence<int, Run...> /*runs*/) {
    if constexpr (Zips) {
      const V read[] = {load_bytes<V>(from + at + Run * apart)...};
      (store_records(to + Depth * at + Run * part_bytes, made_of<Run>(read)), ...);
    } else {
      const V read[] = {load_records(from + Depth * at + Run * part_bytes)...};
      (store_bytes(to + at + Run * apart, made_of<Run>(read)), ...);
    }
  }
};

}  // namespace
}  // namespace einloom::detail
