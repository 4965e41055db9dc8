#pragma once

// Which views compile, for an argument of type `Source`. One that is no reference is a temporary.

#include <utility>

#include "einloom/views.hpp"

namespace einloom::testing {

template <class Source>
concept has_view = requires { einloom::view(std::declval<Source>()); };

template <class Source>
concept has_mutable_view = requires { einloom::mutable_view(std::declval<Source>()); };

template <class Source>
concept has_shaped_view = requires { einloom::view(std::declval<Source>(), Dims{}); } ||
                          requires { einloom::mutable_view(std::declval<Source>(), Dims{}); };

template <class Source>
concept writable = has_view<Source> && has_mutable_view<Source>;

template <class Source>
concept read_only = has_view<Source> && !has_mutable_view<Source>;

template <class Source>
concept refused = !has_view<Source> && !has_mutable_view<Source> && !has_shaped_view<Source>;

}  // namespace einloom::testing
