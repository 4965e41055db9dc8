#pragma once

#include "order/network.hpp"

namespace einloom::detail {

struct SearchRequest {};

Tree search_order(const Network& network, const SearchRequest& request);

}  // namespace einloom::detail
