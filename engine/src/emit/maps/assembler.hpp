#pragma once

// Appends the instructions that load, compute and store one tile.

#include "emit/maps/step.hpp"

namespace einloom::detail {

/// What the pointers after the tensors' stand for, before they have places.
struct TileBuffers {
  struct Buffer {
    std::int64_t bytes = 0;
    const std::byte* table = nullptr;
  };
  int first;
  std::vector<Buffer> all = {};

  int add(Buffer buffer) {
    all.push_back(buffer);
    return first + static_cast<int>(all.size()) - 1;
  }
};

/// A tile of elements, and where kernels find it.
struct TileValue {
  TileOperand at;
  DType type;
  Variation shape;
};

class Assembler {
 public:
  Assembler(const MapNest& nest, const MapTile& tile, const Machine& machine, TileBuffers& buffers,
            TableStore& tables, Instructions& list)
      : nest_(nest),
        tile_(tile),
        machine_(machine),
        buffers_(buffers),
        tables_(tables),
        list_(list) {}

  /// Of what differs everywhere.
  static constexpr Variation whole{true, true, 0};

  TileValue buffer(DType type, Variation shape = whole, std::int64_t element_bytes = 0);

  TileValue number(const Coefficient& value, DType type);
  TileValue load(int tensor, DType type);
  TileValue converted(const TileValue& value, DType type);

  /// Into `to`, or else a new buffer.
  TileValue call(TileKernel kernel, std::initializer_list<TileValue> inputs,
                 const std::optional<TileValue>& to = {});
  TileValue apply(Op op, std::initializer_list<TileValue> inputs,
                  const std::optional<TileValue>& to = {});

  /// Writes the result's tile. Unless `join` is `Op::load`, the old one goes into it.
  void store(TileValue value, Op join);

  /// A tensor's tile, if it is in reach.
  TileValue in_place(int tensor) const;

 private:
  Instruction& append(TileKernel kernel, std::initializer_list<TileValue> inputs,
                      const TileValue& to);
  TileValue through(ConvertKernel convert, const TileValue& value, DType type,
                    std::int64_t element_bytes = 0);
  TileValue splat(const TileValue& value, std::int64_t element_bytes);
  void move(int tensor, const TileValue& staged, bool is_store);
  TileValue places(int counter, DType type);

  const MapNest& nest_;
  const MapTile& tile_;
  const Machine& machine_;
  TileBuffers& buffers_;
  TableStore& tables_;
  Instructions& list_;
};

}  // namespace einloom::detail
