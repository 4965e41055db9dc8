#include "emit/maps/assembler.hpp"

#include "choose/maps/cost.hpp"
#include "core/numbers.hpp"
#include "kernels/conversion.hpp"
#include "kernels/maps/scalars.hpp"

namespace einloom::detail {
namespace {

void convert_rows(const TileOp& op, std::byte* const* pointers, std::int64_t rows,
                  std::int64_t count, bool /*continues*/) {
  for (std::int64_t row = 0; row < rows; ++row) {
    static_cast<const Instruction&>(op).convert(
        pointers[op.in[0].pointer] + row * op.in[0].row_bytes,
        pointers[op.out.pointer] + row * op.out.row_bytes, count);
  }
}

void move_tile(const TileOp& op, std::byte* const* pointers, std::int64_t rows, std::int64_t count,
               bool /*continues*/) {
  const auto& own = static_cast<const Instruction&>(op);
  const Move& move = own.moves[(count < own.whole_count ? 1 : 0) + (rows < own.whole_rows ? 2 : 0)];
  move.kernel(move.tables, pointers[op.in[0].pointer], pointers[op.out.pointer],
              *reinterpret_cast<Lookahead*>(pointers[own.lookahead]));
}

/// Room for so many elements of any type that maps compute in, with a size that keeps the
/// alignment.
std::byte* table_of(std::int64_t count, DType type, TableStore& tables) {
  return tables.make<std::byte>(round_up(count * static_cast<std::int64_t>(size_of(type)), 8));
}

}  // namespace

TileValue Assembler::buffer(DType type, Variation shape, std::int64_t element_bytes) {
  if (element_bytes == 0) element_bytes = static_cast<std::int64_t>(size_of(type));
  const std::int64_t count = shape.has_lanes ? tile_.lanes.elements : splat_elements;
  const std::int64_t row_bytes = round_up(count * element_bytes, line_bytes);
  const int pointer = buffers_.add({row_bytes * (shape.has_rows ? tile_.rows.elements : 1)});
  return {{pointer, shape.has_lanes, shape.has_rows ? row_bytes : 0}, type, shape};
}

Instruction& Assembler::append(TileKernel kernel, std::initializer_list<TileValue> inputs,
                               const TileValue& to) {
  Instruction& added = list_.emplace_back();
  added.kernel = kernel;
  added.lookahead = buffers_.first;
  std::ranges::fill(added.in, inputs.begin()->at);
  std::ranges::transform(inputs, added.in, &TileValue::at);
  added.out = to.at;
  added.shape = to.shape;
  return added;
}

TileValue Assembler::call(TileKernel kernel, std::initializer_list<TileValue> inputs,
                          const std::optional<TileValue>& to) {
  Variation shape = inputs.begin()->shape;
  for (const TileValue& input : inputs) shape = shape.with(input.shape);
  const TileValue made = to ? *to : buffer(inputs.begin()->type, shape);
  append(kernel, inputs, made);
  return made;
}

TileValue Assembler::apply(Op op, std::initializer_list<TileValue> inputs,
                           const std::optional<TileValue>& to) {
  const DType type = inputs.begin()->type;
  const TileValue made = call(operation_kernel(*machine_.kernels, type, op), inputs, to);
  list_.back().op = op;
  if (is_linked(op) && is_inexact(type) && !is_complex(type))
    list_.back().role = Instruction::Role::link;
  return made;
}

TileValue Assembler::splat(const TileValue& value, std::int64_t element_bytes) {
  const TileValue made = buffer(value.type, value.shape, element_bytes);
  append(splat_kernel(*machine_.kernels, element_bytes), {value}, made).role =
      Instruction::Role::splat;
  return made;
}

TileValue Assembler::through(ConvertKernel convert, const TileValue& value, DType type,
                             std::int64_t element_bytes) {
  const TileValue made = buffer(type, value.shape, element_bytes);
  append(convert_rows, {value}, made).convert = convert;
  return made;
}

TileValue Assembler::converted(const TileValue& value, DType type) {
  if (value.type == type) return value;
  const ConvertKernel wide = machine_.kernels->conversion(value.type, type);
  return through(wide != nullptr ? wide : convert_kernel(*machine_.kernels, value.type, type),
                 value, type);
}

TileValue Assembler::number(const Coefficient& value, DType type) {
  std::byte* const table = table_of(1, type, tables_);
  visit_dtype(type, [&]<class T>(T) {
    std::construct_at(reinterpret_cast<T*>(table),
                      is_inexact(type) ? convert<T>(value.number) : convert<T>(value.integer));
  });
  const TileValue kept{{buffers_.add({0, table})}, type, {false, false, tile_.loops.size()}};
  return splat(kept, static_cast<std::int64_t>(size_of(type)));
}

TileValue Assembler::in_place(int tensor) const {
  const Variation shape = variation_of(nest_, tile_, tensor);
  return {{tensor, true, tile_.rows.stride_in(nest_, tensor).value_or(0)},
          nest_.tensors[tensor].descriptor.stored,
          shape};
}

void Assembler::move(int tensor, const TileValue& staged, bool is_store) {
  const TileValue outer = in_place(tensor);
  Instruction& added =
      is_store ? append(move_tile, {staged}, outer) : append(move_tile, {outer}, staged);
  added.shape = staged.shape;
  added.whole_count = staged.shape.has_lanes ? tile_.lanes.elements : 0;
  added.whole_rows = staged.shape.has_rows ? tile_.rows.elements : 0;
  Move* const moves = tables_.make<Move>(4);
  added.moves = moves;
  for (int edges = 0; edges < 4; ++edges) {
    const auto chunk_of = [&](const TileSide& side, bool is_at_edge) {
      return !is_at_edge         ? side.chunk
             : side.axes.empty() ? 0
                                 : nest_.axes[side.last()].extent % side.chunk;
    };
    const std::int64_t lanes = chunk_of(tile_.lanes, (edges & 1) != 0);
    const std::int64_t rows = chunk_of(tile_.rows, (edges & 2) != 0);
    std::construct_at(moves + edges);
    if (lanes == 0 || rows == 0) continue;
    Box box = staging_box(nest_, tile_, tensor, staged.at.row_bytes, lanes, rows);
    for (BoxAxis& axis : box.axes) {
      if (is_store) std::swap(axis.from, axis.to);
    }
    box.writes_in_order = is_store;
    moves[edges] = emit_move(box, machine_, tables_);
  }
}

/// The place of the tile's first element, and a table of how far each other one is from that.
TileValue Assembler::places(int counter, DType type) {
  const Variation shape = variation_of(nest_, tile_, counter);
  const TileValue first = buffer(type, {false, false, shape.steady_loops});
  append(place_kernel(type), {in_place(counter)}, first);
  if (!shape.has_lanes && !shape.has_rows) return first;

  const auto offset_of = [&](const TileSide& side, std::int64_t place) {
    std::int64_t offset = 0;
    for (const int axis : side.axes) {
      offset += place % nest_.axes[axis].extent * nest_.axes[axis].stride[counter];
      place /= nest_.axes[axis].extent;
    }
    return offset;
  };
  const std::int64_t count = shape.has_lanes ? tile_.lanes.elements : splat_elements;
  const std::int64_t rows = shape.has_rows ? tile_.rows.elements : 1;
  std::byte* const table = table_of(count * rows, type, tables_);
  visit_dtype(type, [&]<class T>(T) {
    for (std::int64_t at = 0; at < count * rows; ++at) {
      std::construct_at(
          reinterpret_cast<T*>(table) + at,
          convert<T>(offset_of(tile_.lanes, at % count) + offset_of(tile_.rows, at / count)));
    }
  });
  const std::int64_t row_bytes =
      shape.has_rows ? count * static_cast<std::int64_t>(size_of(type)) : 0;
  return apply(Op::add,
               {first, {{buffers_.add({0, table}), shape.has_lanes, row_bytes}, type, shape}});
}

TileValue Assembler::load(int tensor, DType type) {
  const MapTensor& own = nest_.tensors[tensor];
  if (own.is_counter) return places(tensor, type);
  const std::int64_t bytes = own.element_bytes();
  TileValue value = in_place(tensor);
  if (!is_in_reach(nest_, tile_, tensor)) {
    value = buffer(value.type, value.shape, bytes);
    if (!value.shape.has_lanes) value.at.row_bytes = bytes;
    move(tensor, value, false);
  }
  if (!value.shape.has_lanes) value = splat(value, bytes);
  if (own.is_extended) value = through(from_extended_kernel(value.type), value, value.type);
  value = converted(converted(value, own.via(type)), type);
  return own.descriptor.conjugated && is_complex(type) ? apply(Op::conj, {value}) : value;
}

void Assembler::store(TileValue value, Op join) {
  const int result = nest_.result();
  const MapTensor& own = nest_.tensors[result];
  const DType stored = own.descriptor.stored;
  if (join != Op::load) {
    const DType type =
        is_inexact(value.type) ? promote(std::array{value.type, stored}) : value.type;
    value = apply(join, {load(result, type), converted(value, type)});
  }
  const auto is_fresh = [&] {
    const Variation& shape = value.shape;
    return !list_.empty() && list_.back().out.pointer == value.at.pointer &&
           shape.steady_loops == 0 && shape.has_lanes &&
           (shape.has_rows || tile_.rows.axes.empty()) && list_.back().moves == nullptr;
  };
  if (!is_fresh()) value = apply(Op::load, {value}, buffer(value.type));
  value = converted(converted(value, own.via(value.type)), stored);
  if (own.is_extended)
    value = through(to_extended_kernel(stored), value, stored, own.element_bytes());
  if (!is_in_reach(nest_, tile_, result)) return move(result, value, true);
  list_.back().out = in_place(result).at;
}

}  // namespace einloom::detail
