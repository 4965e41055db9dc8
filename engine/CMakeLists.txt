add_library(einloom_core
  src/core/dtypes.cpp
  src/core/equation.cpp
  src/core/geometry.cpp
  src/core/layout.cpp
  src/core/memory.cpp
  src/core/parser.cpp
  src/core/problem.cpp
  src/core/scaling.cpp
  src/core/tensor.cpp
  src/core/text.cpp
  src/core/unicode.cpp)
einloom_target(einloom_core)
target_include_directories(einloom_core PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)

# One file for each instruction set. Only these get wide flags, and they are optimised even in debug
# builds, so that they emit no inline function for the linker to share with baseline code.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  add_library(einloom_kernels OBJECT
    src/kernels/isa_avx512.cpp src/kernels/isa_avx2.cpp src/kernels/isa_baseline.cpp)
  set_source_files_properties(src/kernels/isa_avx2.cpp PROPERTIES
    COMPILE_OPTIONS "-mavx2;-mfma;-mf16c")
  set_source_files_properties(src/kernels/isa_avx512.cpp PROPERTIES
    COMPILE_OPTIONS "-mavx512f;-mavx512cd;-mavx512dq;-mavx512bw;-mavx512vl;-mfma")
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64|ARM64)$")
  add_library(einloom_kernels OBJECT src/kernels/isa_neon.cpp)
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
  src/order/annealing.cpp
  src/order/elimination.cpp
  src/order/exact.cpp
  src/order/graph.cpp
  src/order/greedy.cpp
  src/order/label_sets.cpp
  src/order/network.cpp
  src/order/objective.cpp
  src/order/path.cpp
  src/order/schedule.cpp
  src/order/search.cpp
  src/order/slicing.cpp
  src/plan/arrange.cpp
  src/plan/blocks.cpp
  src/plan/choice.cpp
  src/plan/cost.cpp
  src/plan/explain.cpp
  src/plan/lookahead.cpp
  src/plan/lower.cpp
  src/plan/moves.cpp
  src/plan/nest.cpp
  src/plan/operands.cpp
  src/plan/placement.cpp
  src/plan/program.cpp
  src/plan/scheme.cpp
  src/plan/slots.cpp
  src/plan/stand_in.cpp
  src/plan/step.cpp
  src/plan/target.cpp
  src/plan/tensors.cpp
  src/plan/tiling.cpp
  src/run/api.cpp
  src/run/cache.cpp
  src/run/execute.cpp
  src/run/invoke.cpp
  src/run/scratch.cpp
  src/run/search_host.cpp
  src/run/task_queue.cpp
  src/run/threads.cpp
  src/run/tiles.cpp)
add_library(einloom::einloom ALIAS einloom)
einloom_target(einloom)
target_link_libraries(einloom PUBLIC einloom_core PRIVATE TBB::tbb)
set_source_files_properties(src/run/api.cpp PROPERTIES
  COMPILE_DEFINITIONS EINLOOM_VERSION="${PROJECT_VERSION}")
