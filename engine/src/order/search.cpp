#include "order/search.hpp"

#include "order/greedy.hpp"

namespace einloom::detail {

Tree search_order(const Network& network, const SearchRequest& /*request*/) {
  if (network.inputs.size() == 1) return {};
  if (network.inputs.size() == 2) return {{0, 1}};
  return greedy_order(network);
}

}  // namespace einloom::detail
