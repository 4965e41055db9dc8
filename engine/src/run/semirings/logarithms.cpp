#include "run/semirings/logarithms.hpp"

#include <cmath>

#include "run/semirings/log_tiles.hpp"

namespace einloom::detail {
namespace {

constexpr std::int64_t chunk_elements = 1024;  // By design: stays in L1.

struct Findings {
  bool has_lost = false;
  bool may_have_nan = false;  ///< Whether some maximum is NaN or inf.
};

template <class T>
class LogRunner {
 public:
  LogRunner(const LogPass& pass, const LogOperands& operands, const KernelSet& kernels)
      : pass_(pass),
        operands_(operands),
        exp_(kernels.exp[sizeof(T) / 8]),
        log_(kernels.log[sizeof(T) / 8]),
        stride_(pass.walk.loops[0].stride),
        tensors_{access(side_a, kernels), access(side_b, kernels), access(side_c, kernels)} {}

  Findings run(std::int64_t begin, std::int64_t end) {
    for (; begin < end; begin += chunk_elements) {
      const std::int64_t stop = std::min(end, begin + chunk_elements);
      T* const dense = reinterpret_cast<T*>(operands_.dense) + begin;
      pass_.side == side_c ? finish(dense, begin, stop) : exponentiate(dense, begin, stop);
    }
    return found_;
  }

 private:
  static constexpr T nothing = -std::numeric_limits<T>::infinity();

  Access<T> access(Side side, const KernelSet& kernels) const {
    return {operands_.tensors[side], pass_.descriptors[side].stored, kernels};
  }

  /// Adds `sign` times the maxima of a or b along a run.
  void add_maxima(Side side, T sign, const Offsets& at, std::int64_t count,
                  T* __restrict to) const {
    const int tensor = LogPass::maxima_of(side);
    const T* maxima = reinterpret_cast<const T*>(operands_.tensors[tensor]) + at[tensor];
    const std::int64_t stride = stride_[tensor];
    if (stride == 0) {
      for (std::int64_t index = 0; index < count; ++index) to[index] += sign * *maxima;
    } else {
      for (std::int64_t index = 0; index < count; ++index)
        to[index] += sign * maxima[index * stride];
    }
  }

  /// A maximum that is not finite spoils only its own row or column, which is then summed again.
  void exponentiate(T* dense, std::int64_t begin, std::int64_t end) const {
    const Side side = pass_.side;
    T* to = dense;
    pass_.walk.for_each_run(begin, end, [&](const Offsets& at, std::int64_t count) {
      if (const T* from = tensors_[side].plain(at[side]); from != nullptr && stride_[side] == 1) {
        std::copy_n(from, count, to);
      } else {
        for (std::int64_t index = 0; index < count; ++index)
          to[index] = tensors_[side][at[side] + index * stride_[side]];
      }
      add_maxima(side, -1, at, count, to);
      to += count;
    });
    exp_(dense, dense, end - begin);
  }

  void finish(T* products, std::int64_t begin, std::int64_t end) {
    const T least = least_sound_sum<T>(pass_.tiles.groups[summand_group].elements);
    const auto repeats = static_cast<T>(operands_.log_repeats);
    std::array<T, chunk_elements> logarithms;
    std::array<T, chunk_elements> shifts;
    log_(products, logarithms.data(), end - begin);
    T* values = logarithms.data();
    pass_.walk.for_each_run(begin, end, [&](const Offsets& at, std::int64_t count) {
      std::fill_n(shifts.data(), count, repeats);
      if (pass_.has_a) add_maxima(side_a, 1, at, count, shifts.data());
      add_maxima(side_b, 1, at, count, shifts.data());
      const auto is_sound = [&](std::int64_t index) {
        return (products[index] >= least) &
               (std::abs(shifts[index]) <= std::numeric_limits<T>::max());
      };
      int all_sound = 1;
      for (std::int64_t index = 0; index < count; ++index) {
        values[index] += shifts[index];
        all_sound &= is_sound(index);
      }
      if (all_sound == 0) {
        // A lost element is stored as an empty sum, which its terms then replace or add to.
        int any_lost = 0;
        int any_wild = 0;
        for (std::int64_t index = 0; index < count; ++index) {
          const bool is_kept = is_sound(index);
          const bool is_lost = !is_kept & (shifts[index] != nothing);
          values[index] = is_kept ? values[index] : nothing;
          products[index] = is_lost ? T{lost_mark} : T{0};
          any_lost |= is_lost;
          any_wild |= !(shifts[index] < -nothing);
        }
        found_.has_lost |= any_lost != 0;
        found_.may_have_nan |= any_wild != 0;
      }
      store(values, at[side_c], count);
      values += count;
      products += count;
    });
  }

  void store(const T* values, std::int64_t first, std::int64_t count) const {
    const Access<T>& c = tensors_[side_c];
    if (T* to = c.plain(first); to != nullptr && stride_[side_c] == 1 && !operands_.adds) {
      std::copy_n(values, count, to);
      return;
    }
    for (std::int64_t index = 0; index < count; ++index)
      c.update(first + index * stride_[side_c], values[index], operands_.adds);
  }

  const LogPass& pass_;
  const LogOperands& operands_;
  ConvertKernel exp_;
  ConvertKernel log_;
  const Offsets& stride_;
  PerSide<Access<T>> tensors_;
  Findings found_;
};

}  // namespace

void run_log_pass(const LogPass& pass, LogOperands operands, const KernelSet& kernels, Team& team,
                  const Worker& worker) {
  std::atomic<bool> has_lost = false;
  std::atomic<bool> may_have_nan = false;
  team.share_elements(
      pass.load, pass.walk.elements, worker, [&](std::int64_t begin, std::int64_t end) {
        const Findings found = pass.arithmetic == DType::float32
                                   ? LogRunner<float>(pass, operands, kernels).run(begin, end)
                                   : LogRunner<double>(pass, operands, kernels).run(begin, end);
        if (found.has_lost) has_lost = true;
        if (found.may_have_nan) may_have_nan = true;
      });
  if (!has_lost || team.is_stopped()) return;

  operands.lacks_nan = !may_have_nan;
  const std::int64_t tiles = pass.tiles.count();
  if (!pass.tiles.parallel || tiles == 1)
    return run_log_tiles(pass, operands, kernels, {0, tiles}, worker.scratch, worker.pace);
  const Burst burst;
  team.share(team.threads_for(pass.tiles.cycles, tiles, burst), tiles, {},
             [&](const Worker& by, TaskQueue::Seat seat) {
               for (auto range = seat.take(); range.begin < range.end && !team.is_stopped();
                    range = seat.take())
                 run_log_tiles(pass, operands, kernels, range, by.scratch, by.pace);
             });
}

}  // namespace einloom::detail
