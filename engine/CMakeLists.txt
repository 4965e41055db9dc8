if(EINLOOM_PORTABLE_PLATFORM OR NOT UNIX)
  set(system_sources src/platform/portable.cpp)
else()
  set(system_sources cpu.cpp files.cpp limits.cpp system.cpp threads.cpp)
  list(TRANSFORM system_sources PREPEND src/platform/posix/)
endif()

add_library(einloom_core
  ${system_sources}
  src/core/casting.cpp
  src/core/dtypes.cpp
  src/core/equation.cpp
  src/core/files/npy.cpp
  src/core/files/npy_file.cpp
  src/core/files/whole_file.cpp
  src/core/geometry.cpp
  src/core/layout.cpp
  src/core/memory.cpp
  src/core/overlap.cpp
  src/core/parser.cpp
  src/core/printing.cpp
  src/core/program/expressions.cpp
  src/core/program/readings.cpp
  src/core/program/statements.cpp
  src/core/program/subscripts.cpp
  src/core/program/tokens.cpp
  src/core/scaling.cpp
  src/core/subviews.cpp
  src/core/tensor.cpp
  src/core/text.cpp
  src/core/unicode.cpp
  src/ir/formulas.cpp
  src/ir/maps/builder.cpp
  src/ir/maps/map.cpp
  src/ir/maps/typing.cpp
  src/ir/problem.cpp
  src/ir/statement.cpp
  src/ir/subscripts/accesses.cpp
  src/ir/subscripts/checks.cpp
  src/ir/subscripts/sizes.cpp
  src/platform/cpu.cpp)
einloom_target(einloom_core)
target_link_libraries(einloom_core PRIVATE ${CMAKE_DL_LIBS} -pthread)
target_include_directories(einloom_core PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)

include(${einloom_SOURCE_DIR}/cmake/Kernels.cmake)

add_library(einloom
  ${einloom_kernel_objects}
  src/api/api.cpp
  src/api/binding.cpp
  src/api/cache.cpp
  src/api/einsum_plans.cpp
  src/api/host.cpp
  src/api/program.cpp
  src/api/program_plans.cpp
  src/api/tensors.cpp
  src/choose/blocks.cpp
  src/choose/bucketing.cpp
  src/choose/buffers.cpp
  src/choose/candidates.cpp
  src/choose/cost.cpp
  src/choose/decision.cpp
  src/choose/formats.cpp
  src/choose/forms.cpp
  src/choose/indexed/nest.cpp
  src/choose/indexed/scheme.cpp
  src/choose/legal.cpp
  src/choose/maps/cost.cpp
  src/choose/maps/nest.cpp
  src/choose/maps/tiling.cpp
  src/choose/moves.cpp
  src/choose/nest.cpp
  src/choose/policies.cpp
  src/choose/scheme.cpp
  src/choose/tiling.cpp
  src/emit/buffers.cpp
  src/emit/indexed/step.cpp
  src/emit/lookahead.cpp
  src/emit/loops.cpp
  src/emit/maps/assembler.cpp
  src/emit/maps/chaining.cpp
  src/emit/maps/fetching.cpp
  src/emit/maps/routine.cpp
  src/emit/maps/step.cpp
  src/emit/moves.cpp
  src/emit/shapes.cpp
  src/emit/sharing.cpp
  src/emit/slots.cpp
  src/emit/step.cpp
  src/emit/triangle.cpp
  src/emit/walk.cpp
  src/kernels/conversion.cpp
  src/kernels/dispatch.cpp
  src/kernels/indexed/scalars.cpp
  src/kernels/maps/scalars.cpp
  src/kernels/matrix_check.cpp
  src/machine/profiles.cpp
  src/order/annealing.cpp
  src/order/chain.cpp
  src/order/cutter.cpp
  src/order/exact.cpp
  src/order/label_sets.cpp
  src/order/network.cpp
  src/order/objective.cpp
  src/order/path.cpp
  src/order/rounds.cpp
  src/order/search.cpp
  src/order/simplifying.cpp
  src/order/sliced.cpp
  src/order/starts/bisection.cpp
  src/order/starts/dissection.cpp
  src/order/starts/elimination.cpp
  src/order/starts/greedy.cpp
  src/order/starts/sweep.cpp
  src/plan/explain.cpp
  src/plan/extended.cpp
  src/plan/fetching.cpp
  src/plan/figures.cpp
  src/plan/fitting.cpp
  src/plan/hidden_terms.cpp
  src/plan/in_place.cpp
  src/plan/indexed/step.cpp
  src/plan/logarithms.cpp
  src/plan/lower.cpp
  src/plan/maps/attempts.cpp
  src/plan/maps/step.cpp
  src/plan/planner.cpp
  src/plan/program_planner.cpp
  src/plan/repeated.cpp
  src/plan/steps.cpp
  src/plan/storage.cpp
  src/rewrite/factoring.cpp
  src/rewrite/gradient.cpp
  src/rewrite/keys.cpp
  src/rewrite/maps/adjoints.cpp
  src/rewrite/maps/contractions.cpp
  src/rewrite/maps/cutting.cpp
  src/rewrite/maps/expansion.cpp
  src/rewrite/maps/joining.cpp
  src/rewrite/maps/recomputation.cpp
  src/rewrite/maps/sharing.cpp
  src/rewrite/orders.cpp
  src/rewrite/products.cpp
  src/rewrite/rewrite.cpp
  src/rewrite/simplify.cpp
  src/rewrite/subscripts/fusing.cpp
  src/rewrite/subscripts/tables.cpp
  src/rewrite/subscripts/ties.cpp
  src/run/all_or_nothing.cpp
  src/run/copies.cpp
  src/run/execute.cpp
  src/run/indexed/checks.cpp
  src/run/indexed/kept_tables.cpp
  src/run/indexed/partition.cpp
  src/run/indexed/sorting.cpp
  src/run/indexed/tables.cpp
  src/run/indexed/tiles.cpp
  src/run/invoke.cpp
  src/run/maps/tiles.cpp
  src/run/mirror.cpp
  src/run/range/exponents.cpp
  src/run/range/extended.cpp
  src/run/range/losses.cpp
  src/run/range/magnitudes.cpp
  src/run/range/old_values.cpp
  src/run/range/range_guard.cpp
  src/run/range/stripped.cpp
  src/run/ready_program.cpp
  src/run/scratch.cpp
  src/run/semirings/hidden_terms.cpp
  src/run/semirings/log_tiles.cpp
  src/run/semirings/logarithms.cpp
  src/run/shared_tiles.cpp
  src/run/short_run.cpp
  src/run/team.cpp
  src/run/threads/openmp_executor.cpp
  src/run/threads/region.cpp
  src/run/threads/search_host.cpp
  src/run/threads/task_queue.cpp
  src/run/threads/tbb_executor.cpp
  src/run/threads/thread_limits.cpp
  src/run/tiles.cpp
  src/run/staged_constants.cpp
  src/schedule/programs/aliases.cpp
  src/schedule/arrange.cpp
  src/schedule/branches.cpp
  src/schedule/classes.cpp
  src/schedule/fusion.cpp
  src/schedule/graph.cpp
  src/schedule/grouping.cpp
  src/schedule/operands.cpp
  src/schedule/programs/program_graph.cpp
  src/schedule/schedule.cpp
  src/schedule/slicing.cpp
  src/schedule/staging.cpp
  src/schedule/tensors.cpp
  src/schedule/programs/term_order.cpp
  src/schedule/waves.cpp)
add_library(einloom::einloom ALIAS einloom)
einloom_target(einloom)
target_link_libraries(einloom PUBLIC einloom_core PRIVATE TBB::tbb)
set_source_files_properties(src/api/api.cpp PROPERTIES
  COMPILE_DEFINITIONS EINLOOM_VERSION="${PROJECT_VERSION}")
if(EINLOOM_SANITIZE_THREADS)
  # It holds oneTBB's templates, whose synchronisation ThreadSanitizer cannot see.
  set_source_files_properties(src/run/threads/tbb_executor.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
endif()

# Reading these takes about two fifths of the time of each file. But ccache caches nothing that uses
# a precompiled header unless told to be sloppy, and clang-tidy cannot read GCC's.
if(NOT CMAKE_CXX_COMPILER_LAUNCHER AND NOT CMAKE_EXPORT_COMPILE_COMMANDS AND NOT einloom_is_sanitized)
  target_precompile_headers(einloom PRIVATE <algorithm> <array> <atomic> <bit> <chrono> <cmath>
    <complex> <functional> <map> <memory> <mutex> <numeric> <optional> <ranges> <span> <sstream>
    <string> <unordered_map> <vector>)
endif()
