if(EINLOOM_PORTABLE_PLATFORM OR NOT UNIX)
  set(system_sources src/platform/portable.cpp)
else()
  set(system_sources cpu.cpp files.cpp limits.cpp system.cpp threads.cpp)
  list(TRANSFORM system_sources PREPEND src/platform/posix/)
endif()

add_library(einloom_core
  ${system_sources}
  src/platform/cpu.cpp
  src/core/casting.cpp
  src/core/dtypes.cpp
  src/core/equation.cpp
  src/core/formulas.cpp
  src/core/geometry.cpp
  src/core/layout.cpp
  src/core/memory.cpp
  src/core/overlap.cpp
  src/core/parser.cpp
  src/core/problem.cpp
  src/core/program_parser.cpp
  src/core/scaling.cpp
  src/core/tensor.cpp
  src/core/text.cpp
  src/core/unicode.cpp)
einloom_target(einloom_core)
target_link_libraries(einloom_core PRIVATE ${CMAKE_DL_LIBS} -pthread)
target_include_directories(einloom_core PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)

# One file for each instruction set. Only these get wide flags, and they are optimised even in debug
# builds, so that they emit no inline function for the linker to share with baseline code.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  add_library(einloom_kernels OBJECT
    src/kernels/isa_avx512.cpp src/kernels/isa_avx2.cpp src/kernels/isa_baseline.cpp
    src/kernels/isa_avx512_vnni.cpp src/kernels/isa_avx512_bf16.cpp)
  set_source_files_properties(src/kernels/isa_avx2.cpp PROPERTIES
    COMPILE_OPTIONS "-mavx2;-mfma;-mf16c")
  set(avx512 -mavx512f -mavx512cd -mavx512dq -mavx512bw -mavx512vl -mfma)
  set_source_files_properties(src/kernels/isa_avx512.cpp PROPERTIES COMPILE_OPTIONS "${avx512}")
  foreach(extension vnni bf16)
    set_source_files_properties(src/kernels/isa_avx512_${extension}.cpp PROPERTIES
      COMPILE_OPTIONS "${avx512};-mavx512${extension}")
  endforeach()
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64|ARM64)$")
  add_library(einloom_kernels OBJECT
    src/kernels/isa_neon.cpp src/kernels/isa_neon_dotprod.cpp src/kernels/isa_neon_bf16.cpp)
  foreach(extension dotprod bf16)
    set_source_files_properties(src/kernels/isa_neon_${extension}.cpp PROPERTIES
      COMPILE_OPTIONS -march=armv8.2-a+${extension})
  endforeach()
else()
  message(FATAL_ERROR "einloom has kernels for x86-64 and 64-bit Arm, not ${CMAKE_SYSTEM_PROCESSOR}")
endif()
einloom_target(einloom_kernels)
target_compile_options(einloom_kernels PRIVATE
  -O2 -ffp-contract=fast ${einloom_kernel_sanitizer_options})
target_include_directories(einloom_kernels PRIVATE include)
target_include_directories(einloom_kernels SYSTEM PRIVATE ${EINLOOM_XSIMD_INCLUDE_DIR})

add_library(einloom
  $<TARGET_OBJECTS:einloom_kernels>
  src/kernels/conversion.cpp
  src/kernels/dispatch.cpp
  src/machine/profiles.cpp
  src/order/annealing.cpp
  src/order/bisection.cpp
  src/order/chain.cpp
  src/order/cutter.cpp
  src/order/dissection.cpp
  src/order/elimination.cpp
  src/order/exact.cpp
  src/order/greedy.cpp
  src/order/label_sets.cpp
  src/order/network.cpp
  src/order/objective.cpp
  src/order/path.cpp
  src/order/rounds.cpp
  src/order/search.cpp
  src/order/simplifying.cpp
  src/order/sliced.cpp
  src/order/sweep.cpp
  src/choose/blocks.cpp
  src/choose/buffers.cpp
  src/choose/candidates.cpp
  src/choose/cost.cpp
  src/choose/decision.cpp
  src/choose/feeds.cpp
  src/choose/forms.cpp
  src/choose/legal.cpp
  src/choose/moves.cpp
  src/choose/nest.cpp
  src/choose/policies.cpp
  src/choose/scheme.cpp
  src/choose/stand_in.cpp
  src/choose/tiling.cpp
  src/algebra/factoring.cpp
  src/algebra/gradient.cpp
  src/algebra/keys.cpp
  src/algebra/orders.cpp
  src/algebra/products.cpp
  src/algebra/rewrite.cpp
  src/algebra/simplify.cpp
  src/graph/arrange.cpp
  src/graph/branches.cpp
  src/graph/classes.cpp
  src/graph/fusion.cpp
  src/graph/graph.cpp
  src/graph/grouping.cpp
  src/graph/operands.cpp
  src/graph/program_graph.cpp
  src/graph/schedule.cpp
  src/graph/slicing.cpp
  src/graph/staging.cpp
  src/graph/tensors.cpp
  src/graph/term_order.cpp
  src/graph/waves.cpp
  src/emit/buffers.cpp
  src/emit/lookahead.cpp
  src/emit/loops.cpp
  src/emit/moves.cpp
  src/emit/shapes.cpp
  src/emit/sharing.cpp
  src/emit/slots.cpp
  src/emit/step.cpp
  src/emit/triangle.cpp
  src/emit/walk.cpp
  src/plan/explain.cpp
  src/plan/extended.cpp
  src/plan/fetching.cpp
  src/plan/figures.cpp
  src/plan/fitting.cpp
  src/plan/hidden_terms.cpp
  src/plan/in_place.cpp
  src/plan/logarithms.cpp
  src/plan/lower.cpp
  src/plan/planner.cpp
  src/plan/program_planner.cpp
  src/plan/steps.cpp
  src/plan/storage.cpp
  src/plan/repeated.cpp
  src/run/all_or_nothing.cpp
  src/run/copies.cpp
  src/run/crew.cpp
  src/run/execute.cpp
  src/run/exponents.cpp
  src/run/extended.cpp
  src/run/hidden_terms.cpp
  src/run/invoke.cpp
  src/run/log_tiles.cpp
  src/run/logarithms.cpp
  src/run/losses.cpp
  src/run/magnitudes.cpp
  src/run/mirror.cpp
  src/run/old_values.cpp
  src/run/openmp_executor.cpp
  src/run/range_guard.cpp
  src/run/ready_program.cpp
  src/run/scratch.cpp
  src/run/search_host.cpp
  src/run/stripped.cpp
  src/run/task_queue.cpp
  src/run/tbb_executor.cpp
  src/run/thread_limits.cpp
  src/run/threads.cpp
  src/run/tiles.cpp
  src/api/api.cpp
  src/api/binding.cpp
  src/api/cache.cpp
  src/api/host.cpp
  src/api/program.cpp
  src/api/program_plans.cpp
  src/api/einsum_plans.cpp)
add_library(einloom::einloom ALIAS einloom)
einloom_target(einloom)
target_link_libraries(einloom PUBLIC einloom_core PRIVATE TBB::tbb)
set_source_files_properties(src/api/api.cpp PROPERTIES
  COMPILE_DEFINITIONS EINLOOM_VERSION="${PROJECT_VERSION}")
if(EINLOOM_SANITIZE_THREADS)
  # It holds oneTBB's templates, whose synchronisation ThreadSanitizer cannot see.
  set_source_files_properties(src/run/tbb_executor.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
endif()
