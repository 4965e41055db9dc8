#pragma once

// Completes a symmetric or Hermitian c from its triangle.

#include "emit/step.hpp"
#include "run/threads/task_queue.hpp"

namespace einloom::detail {

/// Each task fills a band of rows in one batch, and the longest of a batch come first.
std::int64_t mirror_tasks(const Triangle& triangle);
void mirror(const Triangle& triangle, std::byte* c, TaskQueue::Range tasks);

}  // namespace einloom::detail
