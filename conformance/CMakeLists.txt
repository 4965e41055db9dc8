add_library(einloom_conformance_runner STATIC
  runner/blocks.cpp
  runner/case.cpp
  runner/check.cpp
  runner/command.cpp
  runner/element.cpp
  runner/engine.cpp
  runner/outcome.cpp
  runner/programs.cpp
  runner/read_tensor.cpp
  runner/retired.cpp
  runner/storage.cpp)
einloom_target(einloom_conformance_runner)
target_include_directories(einloom_conformance_runner PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(einloom_conformance_runner PUBLIC einloom einloom_support)

# The `einloom` program needs only the above.
if(NOT EINLOOM_BUILD_TESTS)
  return()
endif()

set(kernel_sets baseline avx2 avx512 neon)

add_executable(einloom-conformance runner/main.cpp)
einloom_target(einloom-conformance)
target_link_libraries(einloom-conformance PRIVATE einloom_conformance_runner einloom_catch_main)
# Catch2 2 is compiled in this file, where optimising it takes longer than all it saves.
set_source_files_properties(runner/main.cpp PROPERTIES COMPILE_OPTIONS -O0)

file(GLOB case_files CONFIGURE_DEPENDS cases/*.json)
foreach(file IN LISTS case_files)
  cmake_path(GET file STEM LAST_ONLY topic)
  add_test(NAME conformance.${topic}.reference
    COMMAND einloom-conformance --engine reference ${file})
  set_tests_properties(conformance.${topic}.reference PROPERTIES LABELS "conformance;reference")

  foreach(set IN LISTS kernel_sets)
    add_test(NAME conformance.${topic}.${set}
      COMMAND einloom-conformance --engine fast --require-isa ${set} ${file})
    set_tests_properties(conformance.${topic}.${set} PROPERTIES
      ENVIRONMENT EINLOOM_ISA=${set} SKIP_RETURN_CODE 77 LABELS "conformance;${set}")
  endforeach()
endforeach()

add_test(NAME conformance.released
  COMMAND einloom-conformance ${PROJECT_SOURCE_DIR}/support/released/v1/conformance.json
    ${PROJECT_SOURCE_DIR}/support/released/v2/conformance.json
    ${PROJECT_SOURCE_DIR}/support/released/v2/lossy.json
    ${PROJECT_SOURCE_DIR}/support/released/v3/conformance.json
    ${PROJECT_SOURCE_DIR}/support/released/v4/conformance.json
    ${PROJECT_SOURCE_DIR}/support/released/v5/conformance.json
    ${PROJECT_SOURCE_DIR}/support/released/v6/conformance.json)
set_tests_properties(conformance.released PROPERTIES LABELS conformance)

add_subdirectory(fixed)
add_subdirectory(tests)

add_subdirectory(differential)
