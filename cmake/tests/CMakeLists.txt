# Tests of the build itself and of the documentation.
include(DocExamples.cmake)

# Sanitizers add symbols and link flags of their own.
if(EINLOOM_SANITIZE OR CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  return()
endif()

if(NOT CMAKE_CROSSCOMPILING)
  include(Packaging.cmake)
endif()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64" AND CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  add_test(NAME kernels.no_weak_functions COMMAND ${CMAKE_COMMAND} -Dnm=${CMAKE_NM}
    "-Dobjects=$<TARGET_OBJECTS:einloom_kernels>" -P ${CMAKE_CURRENT_SOURCE_DIR}/no_weak_functions.cmake)
endif()
