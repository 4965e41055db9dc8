#pragma once

#include "blocks/pattern.hpp"
#include "order/search.hpp"

namespace einloom::detail::blocks {

struct PairWork {
  double products = 0;
  double pairs = 0;  ///< Of blocks.
};

/// Of multiplying two tensors, found with no list of their pairs.
PairWork work_of(const Pattern& a, const Pattern& b, const Sections& sizes);

/// The cheapest order by the real blocks of every temporary, or nothing if finding it would cost
/// far more than it could save.
std::optional<Tree> cheapest_order(std::vector<Pattern> factors, const Labels& output,
                                   const Sections& sizes, const SearchRequest& request,
                                   const Poll& poll);

}  // namespace einloom::detail::blocks
