#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

namespace einloom {

enum class ErrorKind : std::uint8_t {
  equation,   ///< The equation or program is malformed.
  shape,      ///< The operands do not fit the equation, each other or the plan.
  dtype,      ///< A wrong element type, or an alpha or beta the compute dtype cannot hold.
  output,     ///< `out` has the wrong shape or layout, or overlaps itself.
  argument,   ///< A bad option, pointer, path or environment variable.
  limit,      ///< A rank, count or size past what einloom supports.
  memory,     ///< Memory cannot be allocated, or the memory limit cannot be met.
  cancelled,  ///< The progress callback asked to stop.
  range,      ///< An overflow on the way to a result that is in range could not be undone.
  index,      ///< An index array holds a place that its tensor does not have.
};

/// What every refused call throws. The message names the cause.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message, std::optional<std::size_t> position = {})
      : std::runtime_error(message), kind_(kind), position_(position) {}

  ErrorKind kind() const noexcept { return kind_; }

  /// Where the fault lies in the text, in code points from 0, if it has one place.
  std::optional<std::size_t> position() const noexcept { return position_; }

 private:
  ErrorKind kind_;
  std::optional<std::size_t> position_;
};

}  // namespace einloom
