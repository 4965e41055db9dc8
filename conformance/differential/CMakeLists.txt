add_library(einloom_portable_kernels STATIC portable_kernels.cpp)
einloom_target(einloom_portable_kernels)
target_include_directories(einloom_portable_kernels SYSTEM PRIVATE ${EINLOOM_XSIMD_INCLUDE_DIR})
target_compile_options(einloom_portable_kernels PRIVATE -O1 ${einloom_kernel_sanitizer_options})
target_link_libraries(einloom_portable_kernels PUBLIC einloom)

add_executable(einloom-differential
  block_sparse/random_call.cpp
  block_sparse/trial.cpp
  broken_tail.cpp
  call.cpp
  checker.cpp
  crash_note.cpp
  fenced_tensor.cpp
  formula_gradient.cpp
  main.cpp
  program_trial.cpp
  random_equation.cpp
  random_formulas.cpp
  random_program.cpp
  subscripts/index_data.cpp
  subscripts/paths.cpp
  subscripts/patterns.cpp
  subscripts/random_subscripts.cpp
  subscripts/sizing.cpp
  subscripts/tensors.cpp
  trial.cpp
  wide_arena.cpp)
einloom_target(einloom-differential)
target_include_directories(einloom-differential PRIVATE . ..)
target_link_libraries(einloom-differential PRIVATE
  einloom einloom_portable_kernels einloom_support CLI11::CLI11 TBB::tbb)
# Optimising CLI11 takes long and gains nothing.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
# Under ASan, GCC 12 warns of its own <regex>.
set_source_files_properties(program_trial.cpp PROPERTIES COMPILE_OPTIONS
  $<$<AND:$<CXX_COMPILER_ID:GNU>,$<BOOL:${EINLOOM_SANITIZE}>>:-Wno-maybe-uninitialized>)

add_executable(einloom_kernel_tests kernels/functions_test.cpp kernels/matrix_unit_test.cpp
  kernels/streams_test.cpp kernels/underflow_test.cpp wide_arena.cpp)
target_include_directories(einloom_kernel_tests PRIVATE .)
einloom_target(einloom_kernel_tests)
target_compile_options(einloom_kernel_tests PRIVATE -O0)
target_link_libraries(einloom_kernel_tests PRIVATE
  einloom_portable_kernels einloom_support einloom_catch_main TBB::tbb)

add_test(NAME differential.kernels COMMAND einloom_kernel_tests)
add_test(NAME differential.random COMMAND einloom-differential)
add_test(NAME differential.narrow COMMAND einloom-differential --narrow --cases 400)
add_test(NAME differential.programs COMMAND einloom-differential --programs)
add_test(NAME differential.formulas COMMAND einloom-differential --formulas --cases 300)
add_test(NAME differential.subscripts COMMAND einloom-differential --subscripts --cases 300)
add_test(NAME differential.blocks COMMAND einloom-differential --blocks --cases 250)
add_test(NAME differential.workload COMMAND einloom-differential
  --workload ${PROJECT_SOURCE_DIR}/support/released/v1/workload.json)
add_test(NAME differential.workload_v2 COMMAND einloom-differential
  --workload ${PROJECT_SOURCE_DIR}/support/released/v2/workload.json)
add_test(NAME differential.catches_broken_tail COMMAND einloom-differential --break-tail)
set_tests_properties(differential.catches_broken_tail PROPERTIES PASS_REGULAR_EXPRESSION
  "FAILED seed [0-9]+.*kernels broken-tail.*element \\(.*\\) is .*, expected .*, tolerance")
set_tests_properties(differential.kernels differential.random differential.narrow
  differential.programs differential.formulas differential.subscripts differential.blocks
  differential.workload differential.workload_v2 differential.catches_broken_tail PROPERTIES LABELS differential)
