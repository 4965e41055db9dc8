# What bench, cli and conformance share. None of them uses another, and this needs no fast engine.
add_library(einloom_support STATIC
  json/node.cpp
  json/read.cpp
  oracle/bounded.cpp
  oracle/elements.cpp
  oracle/expectation.cpp
  oracle/formulas.cpp
  oracle/program.cpp
  oracle/semirings.cpp
  workload/workload.cpp)
einloom_target(einloom_support)
target_include_directories(einloom_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} PRIVATE ..)
target_link_libraries(einloom_support PUBLIC einloom_reference PRIVATE nlohmann_json::nlohmann_json)

if(EINLOOM_BUILD_TESTS)
  add_executable(einloom_support_tests tests/oracle_test.cpp tests/whole_file_test.cpp
    tests/workload_test.cpp)
  einloom_target(einloom_support_tests)
  target_compile_options(einloom_support_tests PRIVATE -O0)
  target_compile_definitions(einloom_support_tests
    PRIVATE EINLOOM_RELEASED="${CMAKE_CURRENT_SOURCE_DIR}/released")
  target_link_libraries(einloom_support_tests PRIVATE einloom_support einloom_catch_main)
  add_test(NAME support COMMAND einloom_support_tests)
endif()
