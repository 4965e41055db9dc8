#include "ir/maps/typing.hpp"

#include <cmath>

#include "core/casting.hpp"
#include "core/program/spelling.hpp"

namespace einloom::detail {
namespace {

/// Of what either of two may be.
Typing either(const Typing& first, const Typing& second) {
  return {std::max({first.sort, second.sort, Sort::whole}), std::max(first.bound, second.bound),
          first.grows || second.grows};
}

Typing fractional(const Typing& typing) { return {std::max(typing.sort, Sort::real_valued)}; }

/// Whether it is an input, or was gathered from one.
bool is_given(const Formulas& formulas, int value) {
  const std::vector<Product>& terms = formulas.values[value].terms;
  const bool is_gathered = terms.size() == 1 && !terms[0].ties.empty();
  return formulas.values[is_gathered ? terms[0].factors[0].value : value].input >= 0;
}

[[noreturn]] void refuse_complex(std::string_view name, const Spot& spot) {
  fail_at(ErrorKind::dtype, spot, name, " takes real numbers, but its argument is complex");
}

}  // namespace

DType type_of(const Typing& typing, DType dtype) {
  const DType usual = map_type_for(dtype);
  if (!is_inexact(dtype)) return typing.is_whole() ? DType::int64 : usual;
  if (typing.is_whole() && typing.bound > 0x1p24) return DType::float64;
  return typing.sort == Sort::general ? usual : real_of(usual);
}

DType output_dtype_of(const Typing& typing, DType dtype) {
  if (typing.sort <= Sort::count) return typing.sort == Sort::truth ? DType::boolean : DType::int64;
  // A narrow dtype would soon wrap or round a count or a place.
  if (typing.is_whole() && typing.grows && size_of(dtype) < 4)
    return is_half(dtype) ? DType::float32 : DType::int64;
  return typing.sort == Sort::real ? real_of(dtype) : dtype;
}

Typing added(const Typing& first, const Typing& second) {
  return {std::max({first.sort, second.sort, Sort::count}), first.bound + second.bound,
          first.grows || second.grows};
}

void FormulaTyper::check(const Expression& number) const {
  try {
    coefficient_of("the number", number.number, dtype_);
    if (casting_ != unchecked) check_number("the number", number.number, dtype_);
  } catch (const Error& error) {
    fail_at(error.kind(), number.spot, error.what(), "; ask for a wider dtype for the program");
  }
}

FormulaTyper::Typed FormulaTyper::as(Typed typed, const Typing& typing) {
  if (typed.is_whole() && !typing.is_whole()) {
    if (typed.digits != nullptr) check(*std::exchange(typed.digits, nullptr));
    if (dtype_ == DType::boolean && typed.sort != Sort::truth)
      typed.node = builder_.apply(Op::not_equal, typed.node, builder_.number(0, DType::int64));
    typed.may_exceed = true;
  }
  typed.node = builder_.convert(typed.node, type_of(typing, dtype_));
  static_cast<Typing&>(typed) = typing;
  return typed;
}

/// For what depends on more than the low bits.
FormulaTyper::Typed FormulaTyper::wrapped(Typed typed) {
  if (!std::exchange(typed.may_exceed, false) || is_inexact(dtype_) || dtype_ == DType::boolean)
    return typed;
  typed.node = builder_.convert(builder_.convert(typed.node, dtype_), map_type_for(dtype_));
  return typed;
}

FormulaTyper::Typed FormulaTyper::joined(const Typing& typing, Op op, const Typed& first,
                                         const Typed& second) {
  const bool orders = op == Op::maximum || op == Op::minimum;
  const auto argument = [&](const Typed& x) {
    return (orders ? wrapped(as(x, typing)) : as(x, typing)).node;
  };
  Typed made{typing, builder_.apply(op, argument(first), argument(second))};
  if (typing.is_whole()) {
    const bool is_larger =
        first.digits == nullptr || (second.digits != nullptr && second.bound > first.bound);
    made.digits = is_larger ? second.digits : first.digits;
  }
  made.may_exceed = !typing.is_whole() && !orders;
  return made;
}

FormulaTyper::Typed FormulaTyper::number(const Expression& written) {
  const auto& [value, integer] = written.number;
  if (integer && std::abs(value.real()) < 0x1p63) {
    const Typing typing{Sort::whole, std::abs(value.real())};
    return {typing, builder_.number({value, *integer}, type_of(typing, dtype_)), &written};
  }
  check(written);
  const Typing typing{value.imag() == 0 ? Sort::real_valued : Sort::general};
  return {typing,
          builder_.number(coefficient_of("", written.number, dtype_), type_of(typing, dtype_))};
}

/// In a complex program, the root or the logarithm of a real input may be complex.
Typing FormulaTyper::with_root(const Typed& typed) const {
  const MapNode node = builder_[typed.node];
  const bool stays_real = typed.sort == Sort::real || typed.sort <= Sort::count ||
                          (node.op == Op::number && node.number.number.real() >= 0);
  return stays_real ? fractional(typed) : Typing{Sort::general};
}

FormulaTyper::Typed FormulaTyper::function(Op op, Typed argument, const Spot& spot) {
  if (is_analytic(op)) {
    const bool has_cut = op == Op::sqrt || op == Op::log || op == Op::log1p;
    argument = as(argument, has_cut ? with_root(argument) : fractional(argument));
  }
  const DType type = builder_.type(argument.node);
  if (op == Op::erf && is_complex(type)) refuse_complex(name_of(op), spot);
  if (op == Op::negate && !argument.is_whole() && dtype_ == DType::boolean)
    fail_at(ErrorKind::dtype, spot, "bools cannot be subtracted; ask for another dtype");
  if (op == Op::abs) argument = wrapped(argument);
  if (op == Op::imag && !is_complex(type)) {
    argument.node = builder_.number(0, type);
  } else if (op != Op::real) {
    argument.node = builder_.apply(op, argument.node);
  }
  if (op == Op::negate) argument.sort = std::max(argument.sort, Sort::count);
  argument.may_exceed = !argument.is_whole();
  const bool is_real = op == Op::abs || op == Op::real || op == Op::imag;
  return is_real && is_complex(dtype_) && !argument.is_whole() ? as(argument, {Sort::real})
                                                               : argument;
}

FormulaTyper::Typed FormulaTyper::power(const Expression& written, Typed base, Typed exponent) {
  const MapNode count = builder_[exponent.node];
  const double times = count.number.number.real();
  if (exponent.digits == nullptr || count.op != Op::number || times < 0) {
    const bool is_whole =
        exponent.is_whole() || (count.op == Op::number && std::trunc(times) == times);
    const Typing of_base = is_whole ? fractional(base) : with_root(base);
    // As in NumPy it is the root, which differs from the power at -0 and -inf.
    if (count.op == Op::number && count.number.number == 0.5)
      return function(Op::sqrt, as(base, either(of_base, exponent)), written.spot);
    return joined(either(of_base, exponent), written.op, base, exponent);
  }
  if (base.is_whole())
    base = as(base, {Sort::whole, std::min(std::pow(std::max(base.bound, 1.0), times), 0x1p1000),
                     base.grows});
  // The exponent only counts, so the dtype need not hold it.
  const DType type = builder_.type(base.node);
  base.node = base.is_whole() || !is_inexact(type)
                  ? builder_.raised(base.node, *exponent.digits->number.integer)
                  : builder_.apply(Op::power, base.node, builder_.number(count.number, type));
  base.may_exceed = !base.is_whole();
  return base;
}

FormulaTyper::Typed FormulaTyper::comparison(Op op, Typed first, Typed second) {
  // A place or a count is compared as it is, where a number takes the other side's dtype.
  const auto argument = [&](const Typed& own, const Typed& other) {
    // An input of 16-bit floats has been rounded, and so is a number that it is compared with.
    const MapNode read = builder_[other.node];
    if (is_half(dtype_) && builder_[own.node].op == Op::number &&
        (!own.is_whole() || own.digits != nullptr) && read.op == Op::load &&
        is_given(formulas_, builder_.mention(other.node).value))
      return builder_.convert(builder_.convert(as(own, other).node, dtype_), DType::float32);
    const bool adapts = own.digits != nullptr && builder_[own.node].op == Op::number;
    return wrapped(adapts && !other.is_whole() ? as(own, other) : own).node;
  };
  const int compared = builder_.apply(op, argument(first, second), argument(second, first));
  const Typing truth{Sort::truth, 1};
  return {truth, builder_.convert(compared, type_of(truth, dtype_))};
}

FormulaTyper::Typed FormulaTyper::choice(const Typed& condition, Typed first, Typed second) {
  const Typed zero{{Sort::whole}, builder_.number(0, builder_.type(condition.node))};
  const Typed truth =
      condition.sort == Sort::truth ? condition : comparison(Op::not_equal, condition, zero);
  const Typing typing = either(first, second);
  const Expression* const digits = first.bound > second.bound ? first.digits : second.digits;
  first = as(first, typing);
  second = as(second, typing);
  return {typing, builder_.apply(Op::where, truth.node, first.node, second.node),
          typing.is_whole() ? digits : nullptr, first.may_exceed || second.may_exceed};
}

FormulaTyper::Typed FormulaTyper::arithmetic(const Expression& written, Typed first, Typed second) {
  Op op = written.op;
  Typing typing = either(first, second);
  if (op == Op::add || op == Op::subtract) typing = added(first, second);
  if (op == Op::divide) typing = fractional(typing);
  if (op == Op::multiply)
    typing = {std::max(first.sort, second.sort), std::min(first.bound * second.bound, 0x1p1000),
              typing.grows};
  if (dtype_ == DType::boolean && !typing.is_whole()) {
    if (op == Op::subtract)
      fail_at(ErrorKind::dtype, written.spot, "bools cannot be subtracted; ask for another dtype");
    if (op == Op::add) op = Op::maximum;
  }
  return joined(typing, op, first, second);
}

Typing FormulaTyper::summed_along(const Typing& typing, const Labels& labels) const {
  if (labels.empty()) return typing;
  return {std::max(typing.sort, Sort::count),
          std::min(typing.bound * std::max(builder_.elements_with(labels), 1.0), 0x1p1000), true};
}

FormulaTyper::Typed FormulaTyper::reduction(const Expression& written, Typed inside,
                                            const Labels& labels) {
  const Reduction kind = written.reduction;
  const double count = builder_.elements_with(labels);
  if (count == 0 && kind != Reduction::sum && (kind >= Reduction::argmin || !is_inexact(dtype_))) {
    fail_at(ErrorKind::shape, written.spot, name_of(kind),
            " runs over a label of size 0, so it has no value",
            kind >= Reduction::argmin ? "" : concat(" in ", name_of(dtype_)));
  }
  if (kind == Reduction::sum) {
    inside = as(inside, summed_along(inside, labels));
  } else if (kind == Reduction::logsumexp) {
    inside = as(inside, fractional(inside));
    if (is_complex(builder_.type(inside.node))) refuse_complex(name_of(kind), written.spot);
  } else {
    inside = wrapped(as(inside, either(inside, inside)));
  }
  Typed made = inside;
  if (kind >= Reduction::argmin) made = {{Sort::count, count, true}};
  const DType type = type_of(made, dtype_);
  const Mention mention = builder_.mention(builder_.named(inside.node, formulas_, labels, kind));
  Value& value = formulas_.values[mention.value];
  value.storage =
      made.is_whole() || kind != Reduction::sum ? storage_for(type, dtype_) : std::nullopt;
  // The pieces of a sliced one are joined as logarithms, where each would round its whole size.
  if (kind == Reduction::logsumexp) value.storage = storage_for(DType::float64, dtype_);
  made.node = builder_.read(mention, type);
  made.may_exceed = !made.is_whole();
  return made;
}

FormulaTyper::Typed FormulaTyper::part(const Expression& written, const Relabel& relabel) {
  using Kind = Expression::Kind;
  const auto argument = [&](int place) { return parts_[written.arguments[place]]; };
  if (written.kind == Kind::number) return number(written);
  if (written.kind == Kind::operation) {
    if (written.op == Op::where) return choice(argument(0), argument(1), argument(2));
    if (written.op == Op::power) return power(written, argument(0), argument(1));
    if (is_comparison(written.op)) return comparison(written.op, argument(0), argument(1));
    return arity_of(written.op) == 1 ? function(written.op, argument(0), written.spot)
                                     : arithmetic(written, argument(0), argument(1));
  }
  Mention mention = relabel(written);
  if (written.kind == Kind::reduction) return reduction(written, argument(0), mention.labels);
  if (written.kind == Kind::tensor) {
    const Typing typing = typings_[mention.value];
    // The planner may copy an input into a temporary, which is signed.
    const bool is_as_given =
        formulas_.values[mention.value].input >= 0 && !is_unsigned_integer(dtype_);
    const bool may_exceed = !typing.is_whole() && !is_as_given;
    return {typing, builder_.read(std::move(mention), type_of(typing, dtype_)), nullptr,
            may_exceed};
  }
  const std::int64_t size = builder_.sizes()[mention.labels[0]];
  const Typing typing{Sort::whole, static_cast<double>(size), true};
  if (written.kind == Kind::size)
    return {typing, builder_.number(typing.bound, type_of(typing, dtype_))};
  mention.value = formulas_.counter(size);
  return {typing, builder_.read(std::move(mention), type_of(typing, dtype_), Op::index)};
}

void FormulaTyper::read(const WrittenTerm& term, const Relabel& relabel) {
  for (const Expression& written : term.formula) parts_.push_back(part(written, relabel));
  if (parts_.back().digits != nullptr) check(*parts_.back().digits);
}

Typing FormulaTyper::typing(const Labels& summed) const {
  return summed_along(parts_.back(), summed);
}

Product FormulaTyper::finish(const Typing& typing, const Labels& output, const Labels& summed) {
  return builder_.term(as(parts_.back(), typing).node, output, summed);
}

}  // namespace einloom::detail
