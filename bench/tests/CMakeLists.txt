set(workloads ${PROJECT_SOURCE_DIR}/bench/workloads)

add_executable(einloom_bench_tests check_test.cpp fit_test.cpp many_cores_test.cpp
  replay_test.cpp report_test.cpp workloads_test.cpp)
einloom_target(einloom_bench_tests)
target_compile_options(einloom_bench_tests PRIVATE -O0)
target_compile_definitions(einloom_bench_tests PRIVATE EINLOOM_WORKLOADS="${workloads}"
  EINLOOM_TIMINGS="${PROJECT_SOURCE_DIR}/bench/model/timings")
target_link_libraries(einloom_bench_tests PRIVATE einloom_bench_parts einloom_model_parts einloom_catch_main)
# The simulated cores start so many threads that their IDs repeat. GCC 12's LeakSanitizer then takes
# a live oneTBB worker for a finished thread, and its memory for a leak, so they run apart.
add_test(NAME bench.many_cores COMMAND einloom_bench_tests "[many cores]")
add_test(NAME bench.parts COMMAND einloom_bench_tests "~[many cores]")
set_tests_properties(bench.many_cores bench.parts PROPERTIES LABELS bench)

if(TARGET einloom-bench)
  add_test(NAME bench.program COMMAND ${CMAKE_COMMAND}
    "-DBENCH=${CMAKE_CROSSCOMPILING_EMULATOR};$<TARGET_FILE:einloom-bench>"
    -DWORKLOAD=${workloads}/small.json -P ${CMAKE_CURRENT_SOURCE_DIR}/program.cmake)
  set_tests_properties(bench.program PROPERTIES LABELS bench)
endif()

add_test(NAME bench.replay COMMAND einloom-model replay)
set_tests_properties(bench.replay PROPERTIES LABELS bench)

# Only what is printed counts here, and no time.
add_test(NAME bench.model COMMAND einloom-model model small --rounds 1 --profile arm)
set_tests_properties(bench.model PROPERTIES LABELS bench FAIL_REGULAR_EXPRESSION "not run"
  PASS_REGULAR_EXPRESSION "The profile arm.* cases: .* regret is [0-9.]+, and [0-9.]+ at worst")
