#pragma once

// How many threads a run may ask for.

namespace einloom::detail {

/// EINLOOM_THREADS, or 0 if it is not set. Throws if it is malformed.
int threads_variable();

/// `RunOptions::threads`, or for 0 the first that is set of: the process's limit, EINLOOM_THREADS,
/// and the lesser of the host's limit and the container's quota.
int thread_cap(int requested);

/// For tools that limit all of a process's libraries at once. 0 lifts it.
void set_process_thread_limit(int limit);

/// Throws for a bad request or EINLOOM_THREADS, as `thread_cap` does.
void check_threads(int requested);

}  // namespace einloom::detail
