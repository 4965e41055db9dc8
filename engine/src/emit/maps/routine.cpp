#include "emit/maps/routine.hpp"

#include <map>

#include "choose/maps/cost.hpp"
#include "emit/maps/assembler.hpp"
#include "emit/maps/chaining.hpp"
#include "kernels/maps/scalars.hpp"

namespace einloom::detail {
namespace {

/// By design. Buffers at equal places in their pages would make loads wait for unrelated stores.
constexpr std::int64_t gap_between_buffers = 3 * line_bytes;

Op join_of(Reduction reduction) {
  if (reduction == Reduction::sum) return Op::add;
  if (reduction == Reduction::logsumexp) return Op::logaddexp;
  return reduction == Reduction::max ? Op::maximum : Op::minimum;
}

DType wide_type(DType type) {
  return !is_inexact(type) ? type : is_complex(type) ? DType::complex128 : DType::float64;
}

class RoutineEmitter {
 public:
  RoutineEmitter(const MapNest& nest, const MapTile& tile, const Machine& machine, MapStep& step)
      : nest_(nest),
        tile_(tile),
        kept_(kept_tile(nest, tile)),
        machine_(machine),
        step_(step),
        buffers_{step.tensor_count},
        reduction_(nest.map->reduction) {}

  MapRoutine emit(bool adds) && {
    buffers_.add({});  // For the lookahead.
    Assembler body = assembler(tile_, routine_.body);
    const Summands summands = summands_of(nest_);
    std::vector<TileValue> values;
    for (const MapNode& node : nest_.map->nodes) {
      const bool is_absorbed = std::ranges::count(summands.absorbed, std::ssize(values)) > 0;
      values.push_back(is_absorbed ? TileValue{} : value_of(node, values, body));
    }
    const Op join = adds ? join_of(reduction_) : Op::load;
    if (nest_.reduces()) {
      add_reduction(summands.form, values[summands.first], values[summands.second], join, body);
    } else {
      body.store(values.back(), join);
    }
    drop_splats(routine_.body);
    std::ranges::stable_sort(routine_.body, std::greater(),
                             [](const Instruction& x) { return x.shape.steady_loops; });
    place_buffers();
    for (Instructions* list : {&routine_.body, &routine_.widen[0], &routine_.widen[1],
                               &routine_.join_parts, &routine_.finish})
      make_chains(*list, list == &routine_.body, buffers_.first, step_.tables);
    for (int loop = 0; loop <= tile_.loops.size(); ++loop) {
      const auto is_steady = [&](const Instruction& x) { return x.shape.steady_loops > loop; };
      routine_.starts.push_back(static_cast<int>(std::ranges::count_if(routine_.body, is_steady)));
    }
    return std::move(routine_);
  }

 private:
  Assembler assembler(const MapTile& tile, Instructions& list) {
    return {nest_, tile, machine_, buffers_, step_.tables, list};
  }

  TileValue value_of(const MapNode& node, std::span<const TileValue> earlier, Assembler& body) {
    if (node.factor >= 0) return body.load(node.factor, node.type);
    if (node.op == Op::number) return body.number(node.number, node.type);
    const auto input = [&](int place) {
      return earlier[node.arguments[std::min(place, arity_of(node.op) - 1)]];
    };
    if (node.op == Op::convert) return body.converted(input(0), node.type);
    const TileValue made = body.apply(node.op, {input(0), input(1), input(2)});
    routine_.body.back().is_guarded = node.is_guarded;
    return made;
  }

  void add_reduction(Summand form, TileValue first, TileValue second, Op join, Assembler& body) {
    const DType type = first.type;
    const int result = nest_.result();
    const bool is_along = tile_.lanes.is_reduced(nest_);
    const bool is_logarithm = reduction_ == Reduction::logsumexp;
    Assembler finish = assembler(kept_, routine_.finish);
    const bool is_direct = step_.reduced_tiles == 1 && join == Op::load && !is_logarithm &&
                           nest_.tensors[result].holds(type) && is_in_reach(nest_, kept_, result);
    const TileValue running = is_direct ? finish.in_place(result) : finish.buffer(type);
    const TileValue sums = is_logarithm ? finish.buffer(type) : first;

    TileValue written{running.at, type, Assembler::whole};
    written.at.row_bytes =
        is_along && !kept_.lanes.axes.empty() ? static_cast<std::int64_t>(size_of(type)) : 0;
    if (!first.shape.has_lanes) std::swap(first, second);
    body.call(reduction_kernel(*machine_.kernels, type, {reduction_, form, is_along}),
              {first, second, sums}, written);
    if (!is_along && form != Summand::element)
      routine_.body.back().role = Instruction::Role::sum_of_rows;
    if (is_direct) return;

    const auto so_far = [&](Assembler& list, DType in) {
      if (!is_logarithm) return list.converted(running, in);
      return list.call(machine_.kernels->maps(in == DType::float64, false).logarithm_of_sum,
                       {list.converted(running, in), list.converted(sums, in)});
    };
    if (step_.block_tiles == 0) return finish.store(so_far(finish, type), join);
    const TileValue wide = finish.buffer(wide_type(type));
    const TileValue other = finish.buffer(wide.type);
    routine_.wide = wide.at.pointer;
    routine_.other_wide = other.at.pointer;
    Assembler at_first = assembler(kept_, routine_.widen[0]);
    at_first.apply(Op::load, {so_far(at_first, wide.type)}, wide);
    Assembler later = assembler(kept_, routine_.widen[1]);
    later.apply(join_of(reduction_), {wide, so_far(later, wide.type)}, wide);
    assembler(kept_, routine_.join_parts).apply(join_of(reduction_), {wide, other}, wide);
    finish.store(wide, join);
  }

  /// What lives only within one tile's body gives up its buffer after its last use. A chain
  /// goes through its tile only once, so the next user must have the same rows and lanes.
  void place_buffers() {
    const auto count = std::ssize(buffers_.all);
    std::vector<const Instruction*> last_uses(count);
    for (const Instruction& instruction : routine_.body) {
      for (const TileOperand& input : instruction.in) {
        if (input.pointer >= buffers_.first)
          last_uses[input.pointer - buffers_.first] = &instruction;
      }
    }
    std::vector<bool> is_placed(count);
    std::vector<bool> is_passing(count);
    using Shape = std::tuple<std::int64_t, std::int64_t, bool>;
    std::multimap<Shape, std::size_t> vacant;
    std::vector<Shape> shapes(count);
    std::size_t end = 0;
    routine_.pointers.resize(count);
    const auto place = [&](int number, bool may_reuse) {
      const auto [bytes, table] = buffers_.all[number];
      const auto found = may_reuse ? vacant.find(shapes[number]) : vacant.end();
      routine_.pointers[number] = {found == vacant.end() ? end : found->second, table};
      is_placed[number] = true;
      if (found != vacant.end()) return void(vacant.erase(found));
      if (bytes > 0) end += bytes + (bytes > 4 * gap_between_buffers ? gap_between_buffers : 0);
    };
    for (const Instruction& instruction : routine_.body) {
      const int made = instruction.out.pointer - buffers_.first;
      const bool is_running = nest_.reduces() && &instruction == &routine_.body.back();
      if (made >= 0) {
        is_passing[made] = instruction.shape.steady_loops == 0 && !is_running;
        shapes[made] = {buffers_.all[made].bytes, instruction.out.row_bytes,
                        instruction.out.has_lanes};
        place(made, is_passing[made]);
      }
      for (const TileOperand& input : instruction.in) {
        const int read = input.pointer - buffers_.first;
        if (read < 0 || last_uses[read] != &instruction || !is_passing[read]) continue;
        is_passing[read] = false;
        vacant.emplace(shapes[read], routine_.pointers[read].offset);
      }
    }
    for (int number = 0; number < count; ++number) {
      if (!is_placed[number]) place(number, false);
    }
    step_.scratch_bytes = std::max(step_.scratch_bytes, end);
  }

  const MapNest& nest_;
  const MapTile& tile_;
  MapTile kept_;
  const Machine& machine_;
  MapStep& step_;
  TileBuffers buffers_;
  Reduction reduction_;
  MapRoutine routine_;
};

}  // namespace

MapRoutine emit_routine(const MapNest& nest, const MapTile& tile, bool adds, const Machine& machine,
                        MapStep& step) {
  return RoutineEmitter(nest, tile, machine, step).emit(adds);
}

}  // namespace einloom::detail
