# All that needs no fast engine.
add_library(einloom_bench_parts STATIC
  check.cpp
  operands.cpp
  report/figures.cpp
  report/html_report.cpp
  report/json_report.cpp
  report/results.cpp
  report/text_report.cpp
  work.cpp)
einloom_target(einloom_bench_parts)
target_include_directories(einloom_bench_parts PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(einloom_bench_parts
  PUBLIC einloom_support PRIVATE nlohmann_json::nlohmann_json)

# Optimising these header-only libraries takes long and gains nothing.
set_source_files_properties(command.cpp model/timings.cpp report/json_report.cpp
  PROPERTIES COMPILE_OPTIONS -O0)

add_library(einloom_bench_command STATIC blas.cpp command.cpp machine.cpp measure.cpp)
einloom_target(einloom_bench_command)
target_link_libraries(einloom_bench_command
  PRIVATE einloom einloom_bench_parts CLI11::CLI11 TBB::tbb ${CMAKE_DL_LIBS})

add_executable(einloom-bench main.cpp)
einloom_target(einloom-bench)
target_link_libraries(einloom-bench PRIVATE einloom_bench_command)

add_library(einloom_model_parts STATIC model/alternatives.cpp model/calibration.cpp
  model/direct.cpp model/fit.cpp model/profile.cpp model/record.cpp model/regret.cpp
  model/replay.cpp model/scaling.cpp model/simulation.cpp model/timings.cpp)
einloom_target(einloom_model_parts)
target_link_libraries(einloom_model_parts
  PUBLIC einloom einloom_bench_parts PRIVATE nlohmann_json::nlohmann_json)

add_executable(einloom-model model/main.cpp)
einloom_target(einloom-model)
set_source_files_properties(model/main.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_compile_definitions(einloom-model PRIVATE
  EINLOOM_WORKLOADS="${CMAKE_CURRENT_SOURCE_DIR}/workloads"
  EINLOOM_TIMINGS="${CMAKE_CURRENT_SOURCE_DIR}/model/timings")
target_link_libraries(einloom-model PRIVATE einloom_model_parts CLI11::CLI11)

add_executable(einloom-small-call small_call.cpp)
einloom_target(einloom-small-call)
target_compile_options(einloom-small-call PRIVATE -O2)
target_link_libraries(einloom-small-call PRIVATE einloom)

if(EINLOOM_BUILD_TESTS)
  add_subdirectory(tests)
endif()

# The interpreter of the Python package's tests has NumPy and pytest, which is all these need.
if(EINLOOM_BUILD_TESTS AND EINLOOM_BUILD_PYTHON)
  find_package(Python 3.11 QUIET COMPONENTS Interpreter)
  add_test(NAME bench.race COMMAND ${Python_EXECUTABLE} -m pytest --quiet -p no:cacheprovider
    ${CMAKE_CURRENT_SOURCE_DIR}/race/tests)
  set_tests_properties(bench.race PROPERTIES LABELS "bench;python" TIMEOUT 600
    ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()
