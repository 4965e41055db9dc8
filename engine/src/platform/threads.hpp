#pragma once

// What pools of threads need of the system.

#include <cstddef>
#include <vector>

namespace einloom::detail {

/// Whether this many more threads can exist at once, with room left for what they allocate.
bool can_start_threads(int count, std::size_t stack_bytes);

/// Under OMP_PROC_BIND and its like, loading OpenMP binds the thread to one core, which a pool then
/// takes for all that the process may use. This calls `look` with that binding lifted.
void without_openmp_binding(void (*look)());

/// The numbers of the CPUs that the process may run on, whatever OpenMP has bound. Empty where the
/// system does not tell.
std::vector<int> usable_cpus();

/// The address that a name has in the process's global scope, or else for a `library` that is
/// loaded already. Null if it has none. `library` may be null.
void* find_symbol(const char* name, const char* library);

/// How many the process has now, or 0 where the system does not tell.
int process_threads();

}  // namespace einloom::detail
