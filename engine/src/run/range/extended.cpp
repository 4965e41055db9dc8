#include "run/range/extended.hpp"

#include <cstring>

#include "core/dtypes.hpp"
#include "core/text.hpp"
#include "kernels/conversion.hpp"

namespace einloom::detail {
namespace {

// By design.
constexpr std::int64_t terms_in_a_block = 1024;  // Of a sum, so that its error grows slowly.
constexpr std::int64_t terms_in_a_task = 1 << 14;

/// In the GEMM, a product whose exponent is this far below 0 is still exact. A sum is right if it
/// lies a float64's digits and a block's length above that.
constexpr std::int64_t least_gemm_exponent = -900;
constexpr double least_gemm_sum = 0x1p-830;

/// The elements of a temporary, or of an operand or a result of any dtype, as extended numbers.
template <std::size_t Parts>
class Elements {
 public:
  using Number = ExtendedNumber<Parts>;

  Elements(std::byte* data, std::int64_t origin, const Descriptor& descriptor, bool is_temporary,
           const KernelSet& kernels)
      : bytes_(static_cast<std::int64_t>(size_of(descriptor.stored)) *
               (is_temporary ? extended_growth : 1)),
        data_(data + origin * bytes_),
        is_temporary_(is_temporary),
        is_conjugated_(descriptor.conjugated),
        is_narrow_(real_of(descriptor.stored) == DType::float32),
        parts_(Parts == 2 && is_complex(descriptor.stored) ? 2 : 1) {
    if (real_of(descriptor.stored) == real_of(descriptor.via) && is_inexact(descriptor.stored) &&
        !is_half(descriptor.stored) && (Parts == 2 || !is_complex(descriptor.stored)))
      return;
    loads_ = {convert_kernel(kernels, descriptor.stored, descriptor.via),
              convert_kernel(kernels, descriptor.via, DType::complex128)};
    stores_ = {convert_kernel(kernels, DType::complex128, descriptor.via),
               convert_kernel(kernels, descriptor.via, descriptor.stored)};
  }

  Number operator[](std::int64_t offset) const {
    const std::byte* const at = data_ + offset * bytes_;
    Number number{};
    if (loads_[0] != nullptr) {
      std::array<double, 2> via;
      std::array<double, 2> wide;
      loads_[0](at, via.data(), 1);
      loads_[1](via.data(), wide.data(), 1);
      for (std::size_t part = 0; part < Parts; ++part) number[part] = normalised(wide[part]);
    } else {
      for (std::size_t part = 0; part < Parts && part < parts_; ++part)
        number[part] = is_narrow_ ? load<float>(at, part) : load<double>(at, part);
    }
    if (Parts == 2 && is_conjugated_) number.back() = -number.back();
    return number;
  }

  /// Its parts are normalised.
  void set(std::int64_t offset, const Number& number) const {
    std::byte* const at = data_ + offset * bytes_;
    if (loads_[0] != nullptr) {
      std::array<double, 2> via;
      std::array<double, 2> wide{};
      for (std::size_t part = 0; part < Parts; ++part) wide[part] = to_double(number[part]);
      stores_[0](wide.data(), via.data(), 1);
      stores_[1](via.data(), at, 1);
      return;
    }
    for (std::size_t part = 0; part < Parts && part < parts_; ++part)
      is_narrow_ ? store<float>(at, part, number[part]) : store<double>(at, part, number[part]);
  }

 private:
  template <class Real>
  Extended load(const std::byte* at, std::size_t part) const {
    if (!is_temporary_) return normalised(reinterpret_cast<const Real*>(at)[part]);
    return reinterpret_cast<const StoredExtended<Real>*>(at)[part];
  }

  template <class Real>
  void store(std::byte* at, std::size_t part, Extended x) const {
    if (is_temporary_) {
      reinterpret_cast<StoredExtended<Real>*>(at)[part] = x;
    } else {
      reinterpret_cast<Real*>(at)[part] = static_cast<Real>(to_double(x));
    }
  }

  std::int64_t bytes_;
  std::byte* data_;
  bool is_temporary_;
  bool is_conjugated_;
  bool is_narrow_;
  std::size_t parts_;

  /// Null unless elements convert on their way.
  std::array<ConvertKernel, 2> loads_{};
  std::array<ConvertKernel, 2> stores_{};
};

/// One row, column or summand of a block.
struct Line {
  std::array<std::int64_t, 2> offsets;  ///< In the first and the second tensor that have it.
  std::int64_t least_exponent;
  std::int64_t largest_exponent;
};

template <std::size_t Parts>
class Runner {
 public:
  using Number = ExtendedNumber<Parts>;

  Runner(const PlacedStep& placed, const ExtendedOperands& operands, const KernelSet& kernels,
         const Team& team)
      : step_(*std::get<std::unique_ptr<ExtendedStep>>(placed.work)),
        operands_(operands),
        team_(team),
        tensors_{elements(placed, side_a, kernels), elements(placed, side_b, kernels),
                 elements(placed, side_c, kernels)},
        summands_(step_.groups[summand_group]),
        term_cycles_(step_.load.cycles / static_cast<double>(step_.outputs.elements) /
                     static_cast<double>(summands_.elements)),
        outputs_per_task_(divide_up(terms_in_a_task, summands_.elements)) {}

  std::int64_t tasks() const {
    if (!step_.gemm) return divide_up(step_.outputs.elements, outputs_per_task_);
    return step_.groups[batch_group].elements * blocks(row_group) * blocks(column_group);
  }

  void run(std::int64_t task, const Worker& worker) const {
    std::int64_t largest = Extended::exponent_of_zero;
    step_.gemm ? run_block(task, worker, largest) : run_elements(task, worker.pace, largest);
    if (operands_.power == nullptr) return;
    std::atomic<std::int64_t>& all = operands_.power->largest;
    for (std::int64_t seen = all; largest > seen && !all.compare_exchange_weak(seen, largest);)
      continue;
  }

 private:
  Elements<Parts> elements(const PlacedStep& placed, Side side, const KernelSet& kernels) const {
    return {operands_.tensors[side], step_.origin[side], step_.descriptors[side],
            placed.places[side].is_temporary(), kernels};
  }

  std::int64_t blocks(Group group) const {
    return divide_up(step_.groups[group].elements, step_.block[group]);
  }

  /// A real factor scales each part alone, as it does in the kernels.
  static Number scaled(const Number& number, std::complex<double> factor) {
    if constexpr (Parts == 2) {
      if (factor.imag() != 0)
        return number * Number{normalised(factor.real()), normalised(factor.imag())};
    }
    return factor == 1.0 ? number : number * normalised(factor.real());
  }

  void finish(const Number& sum, std::int64_t offset, std::int64_t& largest) const {
    Number value = scaled(sum * operands_.factor, operands_.alpha);
    if (operands_.beta != 0.0) value = value + scaled(tensors_[side_c][offset], operands_.beta);
    for (Extended& part : value) {
      part = normalised(part.mantissa, part.exponent);
      if (operands_.strips_exponent && std::abs(part.exponent) == Extended::max_exponent) {
        fail(ErrorKind::range,
             "a number has left the range of strip_exponent, which ends at 2 to the power of plus "
             "or minus ",
             Extended::max_exponent);
      }
      if (operands_.power == nullptr || !std::isnormal(part.mantissa)) continue;
      largest = std::max(largest, part.exponent);
      part.exponent -= operands_.power->taken_out;
    }
    tensors_[side_c].set(offset, value);
  }

  Number term(std::int64_t a, std::int64_t b) const {
    return step_.has_a ? tensors_[side_a][a] * tensors_[side_b][b] : tensors_[side_b][b];
  }

  Number sum_of(std::int64_t a, std::int64_t b, std::int64_t begin, std::int64_t end) const {
    const Offsets& stride = summands_.loops[0].stride;
    Number sum{};
    summands_.for_each_run(begin, end, [&](const Offsets& at, std::int64_t count) {
      for (std::int64_t index = 0; index < count; ++index)
        sum = sum + term(a + at[side_a] + index * stride[side_a],
                         b + at[side_b] + index * stride[side_b]);
    });
    return sum;
  }

  void run_elements(std::int64_t task, Pace& pace, std::int64_t& largest) const {
    const Walk& outputs = step_.outputs;
    const Offsets& stride = outputs.loops[0].stride;
    const std::int64_t first = task * outputs_per_task_;
    const auto run = [&](const Offsets& at, std::int64_t count) {
      for (std::int64_t index = 0; index < count; ++index) {
        const std::int64_t a = at[side_a] + index * stride[side_a];
        const std::int64_t b = at[side_b] + index * stride[side_b];
        Number sum = term(a, b);
        for (std::int64_t begin = 1; begin < summands_.elements; begin += terms_in_a_block) {
          const std::int64_t end = std::min(begin + terms_in_a_block, summands_.elements);
          sum = sum + sum_of(a, b, begin, end);
          if (!pace.advance(static_cast<double>(end - begin) * term_cycles_)) return;
        }
        finish(sum, at[side_c] + index * stride[side_c], largest);
      }
      pace.advance(static_cast<double>(count) * term_cycles_);
    };
    outputs.for_each_run(first, std::min(first + outputs_per_task_, outputs.elements), run);
  }

  /// Lists the lines of one block along a group, in the memory from `lines` on.
  std::span<Line> lines_of(Group group, std::int64_t block, const Offsets& base,
                           Line* lines) const {
    const Walk& walk = step_.groups[group];
    const std::array sides{group == column_group ? side_b : side_a,
                           group == summand_group ? side_b : side_c};
    const std::int64_t begin = block * step_.block[group];
    Line* next = lines;
    walk.for_each_run(begin, std::min(begin + step_.block[group], walk.elements),
                      [&](const Offsets& at, std::int64_t count) {
                        for (std::int64_t index = 0; index < count; ++index, ++next) {
                          for (int which = 0; which < 2; ++which) {
                            const Side side = sides[which];
                            next->offsets[which] =
                                base[side] + at[side] + index * walk.loops[0].stride[side];
                          }
                        }
                      });
    return {lines, next};
  }

  /// Packs a block of a or b as float64s, each line divided by its own largest power of two.
  void pack(Side side, std::span<Line> lines, std::span<const Line> summands, double* block) const {
    const auto [batch, m, n, k] = step_.block;
    std::fill_n(block, Parts * k * (side == side_a ? m : n), 0.0);
    for (Line& line : lines) {
      const auto for_each_part = [&](const auto& visit) {
        for (const Line& summand : summands) {
          const Number number = tensors_[side][line.offsets[0] + summand.offsets[side]];
          const std::int64_t place =
              side == side_a ? (&line - lines.data()) * k + (&summand - summands.data())
                             : (&summand - summands.data()) * n + (&line - lines.data());
          for (std::size_t part = 0; part < Parts; ++part)
            visit(number[part], block[Parts * place + part]);
        }
      };
      line.least_exponent = Extended::max_exponent;
      line.largest_exponent = -Extended::max_exponent;
      for_each_part([&](Extended x, double&) {
        if (x.mantissa == 0) return;
        line.least_exponent = std::min(line.least_exponent, x.exponent);
        line.largest_exponent = std::max(line.largest_exponent, x.exponent);
      });
      for_each_part([&](Extended x, double& packed) {
        packed = x.mantissa * small_power_of_two(x.exponent - line.largest_exponent);
      });
    }
  }

  void multiply(const PerSide<double*>& blocks, const Worker& worker) const {
    const Step& gemm = *step_.gemm;
    Pass pass{};
    pass.operands.a = reinterpret_cast<std::byte*>(blocks[gemm.swaps ? side_b : side_a]);
    pass.operands.b = reinterpret_cast<std::byte*>(blocks[gemm.swaps ? side_a : side_b]);
    pass.operands.c = reinterpret_cast<std::byte*>(blocks[side_c]);
    pass.operands.alpha = {1, 0, 1};
    pass.operands.update = Update::assign;
    TileRunner(gemm, pass, worker.scratch, worker.pace).run({0, gemm.tasks()});
  }

  void run_block(std::int64_t task, const Worker& worker, std::int64_t& largest) const {
    const auto [batch, m, n, k] = step_.block;
    auto* const a =
        reinterpret_cast<double*>(worker.scratch + round_up(step_.gemm->scratch_bytes, line_bytes));
    double* const b = a + Parts * m * k;
    double* const c = b + Parts * k * n;
    auto* const sums = reinterpret_cast<Number*>(c + Parts * m * n);
    auto* const lines = reinterpret_cast<Line*>(sums + m * n);

    Offsets base{};
    const std::int64_t in_batch = blocks(row_group) * blocks(column_group);
    step_.groups[batch_group].for_each_run(task / in_batch, task / in_batch + 1,
                                           [&](const Offsets& at, std::int64_t) { base = at; });
    const std::span rows = lines_of(row_group, task % in_batch / blocks(column_group), base, lines);
    base[side_c] = 0;
    const std::span columns = lines_of(column_group, task % blocks(column_group), base, lines + m);
    const auto for_each_element = [&](const auto& visit) {
      for (const Line& row : rows) {
        for (const Line& column : columns)
          visit(row, column, (&row - rows.data()) * n + (&column - columns.data()));
      }
    };

    std::fill_n(sums, m * n, Number{});
    for (std::int64_t block = 0; block < blocks(summand_group); ++block) {
      const std::span summands = lines_of(summand_group, block, {}, lines + m + n);
      pack(side_a, rows, summands, a);
      pack(side_b, columns, summands, b);
      multiply({a, b, c}, worker);
      if (team_.is_stopped()) return;
      for_each_element([&](const Line& row, const Line& column, std::int64_t place) {
        const std::int64_t exponent = row.largest_exponent + column.largest_exponent;
        bool is_right =
            row.least_exponent + column.least_exponent - exponent >= least_gemm_exponent;
        Number sum;
        for (std::size_t part = 0; part < Parts; ++part) {
          sum[part] = normalised(c[Parts * place + part], exponent);
          is_right = is_right || std::abs(c[Parts * place + part]) >= least_gemm_sum;
        }
        if (!is_right)
          sum = sum_of(row.offsets[0], column.offsets[0], block * k,
                       block * k + std::ssize(summands));
        sums[place] = sums[place] + sum;
      });
      worker.pace.advance(static_cast<double>(m * n * k) * term_cycles_);
    }
    for_each_element([&](const Line& row, const Line& column, std::int64_t place) {
      finish(sums[place], row.offsets[1] + column.offsets[1], largest);
    });
  }

  const ExtendedStep& step_;
  const ExtendedOperands& operands_;
  const Team& team_;
  PerSide<Elements<Parts>> tensors_;
  const Walk& summands_;
  double term_cycles_;
  std::int64_t outputs_per_task_;
};

}  // namespace

void run_extended_step(const PlacedStep& placed, const ExtendedOperands& operands,
                       const KernelSet& kernels, Team& team, const Worker& worker) {
  const auto run = [&](const auto& runner) {
    team.share_tasks(placed.load(), runner.tasks(), worker,
                     [&](std::int64_t task, const Worker& by) { runner.run(task, by); });
  };
  std::get<std::unique_ptr<ExtendedStep>>(placed.work)->is_complex
      ? run(Runner<2>(placed, operands, kernels, team))
      : run(Runner<1>(placed, operands, kernels, team));
}

}  // namespace einloom::detail
