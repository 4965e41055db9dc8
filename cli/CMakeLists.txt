add_executable(einloom_cli
  explain.cpp input.cpp loops.cpp main.cpp program.cpp reports.cpp results.cpp run.cpp terminal.cpp)
einloom_target(einloom_cli)
set_target_properties(einloom_cli PROPERTIES OUTPUT_NAME einloom)
target_link_libraries(einloom_cli
  PRIVATE einloom einloom_bench_command einloom_conformance_runner einloom_support CLI11::CLI11)

# Where `einloom check` finds the suite: once installed, and in the build tree.
include(GNUInstallDirs)
file(RELATIVE_PATH to_cases ${CMAKE_INSTALL_FULL_BINDIR}
  ${CMAKE_INSTALL_FULL_DATADIR}/einloom/conformance)
set_source_files_properties(reports.cpp PROPERTIES
  COMPILE_DEFINITIONS EINLOOM_CASES_FROM_PROGRAM="${to_cases}")
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/conformance/cases ${CMAKE_CURRENT_BINARY_DIR}/einloom-cases
  SYMBOLIC)

# These only make text. Optimising them takes long and gains nothing.
set_source_files_properties(explain.cpp loops.cpp main.cpp program.cpp terminal.cpp
  PROPERTIES COMPILE_OPTIONS -O0)

# fuzz/ is a project of its own. This target only shows its sources to clang-tidy.
add_library(einloom_fuzz_sources OBJECT EXCLUDE_FROM_ALL
  fuzz/equation.cpp fuzz/npy.cpp fuzz/program.cpp)
einloom_target(einloom_fuzz_sources)
target_link_libraries(einloom_fuzz_sources PRIVATE einloom_core)

# The interpreter of the Python package's tests has NumPy and pytest, which is all these need.
if(EINLOOM_BUILD_TESTS AND EINLOOM_BUILD_PYTHON)
  find_package(Python 3.11 QUIET COMPONENTS Interpreter)
  file(GLOB test_files CONFIGURE_DEPENDS tests/test_*.py)
  foreach(file IN LISTS test_files)
    string(REGEX REPLACE ".*/test_(.*)\\.py" "cli.\\1" name ${file})
    add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} -m pytest --quiet -p no:cacheprovider ${file})
    set_tests_properties(${name} PROPERTIES LABELS "cli;python" TIMEOUT 600
      ENVIRONMENT "EINLOOM_PROGRAM=$<TARGET_FILE:einloom_cli>;CXX=${CMAKE_CXX_COMPILER}")
  endforeach()
endif()
