#pragma once

#include <exception>

#include "einloom/options.hpp"

namespace einloom::detail {

/// For a call that overwrites what it reads. Once it has begun to write, its `progress` callback
/// can no longer stop it: that would leave neither the old values nor the new.
class AllOrNothing {
 public:
  explicit AllOrNothing(const RunOptions& given);
  AllOrNothing(const AllOrNothing&) = delete;
  AllOrNothing& operator=(const AllOrNothing&) = delete;

  /// To run with, in place of those given.
  const RunOptions& options() const { return options_; }

  void begin_writing() { is_writing_ = true; }

  /// Throws what the callback threw meanwhile, if anything.
  void finish() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  bool report(double share);

  const RunOptions& given_;
  RunOptions options_;
  bool is_writing_ = false;
  std::exception_ptr failure_;
};

/// Within a `progress` callback: whether its call is past cancelling, with `out` half written.
bool is_writing_in_place();

}  // namespace einloom::detail
