# Tests of the build itself and of the documentation.
include(DocExamples.cmake)
include(Layout.cmake)

add_test(NAME includes.order COMMAND ${CMAKE_COMMAND} -Droot=${PROJECT_SOURCE_DIR}
  -P ${CMAKE_CURRENT_SOURCE_DIR}/include_order.cmake)

# The check must refuse a tree in which `file` includes `header`, which lies at `target`.
function(einloom_planted_include name file header target)
  set(root ${CMAKE_CURRENT_BINARY_DIR}/includes/${name})
  file(WRITE ${root}/${file} "#include \"${header}\"\n")
  file(WRITE ${root}/${target} "")
  add_test(NAME includes.refuses_${name} COMMAND ${CMAKE_COMMAND} -Droot=${root}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/include_order.cmake)
  set_tests_properties(includes.refuses_${name} PROPERTIES PASS_REGULAR_EXPRESSION "${file} includes")
endfunction()
einloom_planted_include(backwards engine/src/choose/a.cpp api/b.hpp engine/src/api/b.hpp)
einloom_planted_include(library engine/src/emit/a.cpp tbb/b.h elsewhere/tbb/b.h)
einloom_planted_include(binding python/src/a.cpp run/b.hpp engine/src/run/b.hpp)
einloom_planted_include(system cli/a.cpp sys/b.h elsewhere/sys/b.h)
einloom_planted_include(tool bench/a.cpp ../cli/b.hpp cli/b.hpp)

# Sanitizers add symbols and link flags of their own.
if(einloom_is_sanitized)
  return()
endif()

if(NOT CMAKE_CROSSCOMPILING)
  include(Packaging.cmake)
endif()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64" AND CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  add_test(NAME kernels.no_weak_functions COMMAND ${CMAKE_COMMAND} -Dnm=${CMAKE_NM}
    "-Dobjects=${einloom_kernel_objects}" -P ${CMAKE_CURRENT_SOURCE_DIR}/no_weak_functions.cmake)
endif()
