# einsum<> needs each equation and shape when it is compiled, so a program writes those calls.
add_executable(einloom_fixed_writer write_calls.cpp)
einloom_target(einloom_fixed_writer)
target_link_libraries(einloom_fixed_writer PRIVATE einloom_conformance_runner)

set(topics documented broadcasting equations)
list(TRANSFORM topics REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/conformance/cases/\\1.json")
add_custom_command(OUTPUT calls.cpp COMMAND einloom_fixed_writer calls.cpp ${topics}
  DEPENDS einloom_fixed_writer ${topics})

add_executable(einloom_fixed_conformance main.cpp ${CMAKE_CURRENT_BINARY_DIR}/calls.cpp)
einloom_target(einloom_fixed_conformance)
target_compile_options(einloom_fixed_conformance PRIVATE -O1)
target_link_libraries(einloom_fixed_conformance PRIVATE einloom_conformance_runner)

foreach(file IN LISTS topics)
  cmake_path(GET file STEM LAST_ONLY topic)
  add_test(NAME conformance.${topic}.fixed COMMAND einloom_fixed_conformance ${file})
  set_tests_properties(conformance.${topic}.fixed PROPERTIES LABELS "conformance;fixed")
endforeach()
set_tests_properties(conformance.documented.fixed PROPERTIES
  PASS_REGULAR_EXPRESSION "13 of 13 cases ran, and 0 failed")
