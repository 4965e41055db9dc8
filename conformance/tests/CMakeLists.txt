add_executable(einloom_runner_test runner_test.cpp)
einloom_target(einloom_runner_test)
target_compile_options(einloom_runner_test PRIVATE -O0)
target_link_libraries(einloom_runner_test PRIVATE einloom_conformance_runner einloom_catch_main)
add_test(NAME conformance.runner.checks COMMAND einloom_runner_test)
set_tests_properties(conformance.runner.checks PROPERTIES LABELS conformance)

add_test(NAME conformance.runner.command_line
  COMMAND ${CMAKE_COMMAND}
    "-DRUNNER=${CMAKE_CROSSCOMPILING_EMULATOR};$<TARGET_FILE:einloom-conformance>"
    -DSOURCE_DIR=${PROJECT_SOURCE_DIR}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/command_line.cmake)
set_tests_properties(conformance.runner.command_line PROPERTIES LABELS conformance)
