einloom_test_program(einloom_fixed_tests interface_test.cpp planning_test.cpp)
target_link_libraries(einloom_fixed_tests PRIVATE einloom::einloom einloom::reference)
if(Eigen3_FOUND)
  target_sources(einloom_fixed_tests PRIVATE eigen_test.cpp)
  target_link_libraries(einloom_fixed_tests PRIVATE Eigen3::Eigen)
endif()
add_test(NAME fixed.interface COMMAND einloom_fixed_tests)

# It links nothing. The kernels follow the flags, so it is built for this CPU's widest vectors too.
function(einloom_fixed_kernel_test name)
  add_executable(einloom_fixed_${name} kernels_test.cpp)
  einloom_strict(einloom_fixed_${name})
  target_include_directories(einloom_fixed_${name} PRIVATE ../../include)
  target_compile_options(einloom_fixed_${name} PRIVATE -O2 ${ARGN})
  add_test(NAME fixed.${name} COMMAND einloom_fixed_${name})
endfunction()
einloom_fixed_kernel_test(kernels)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64" AND NOT CMAKE_CROSSCOMPILING
    AND NOT einloom_is_sanitized)
  einloom_fixed_kernel_test(native_kernels -march=native)
  set_tests_properties(fixed.native_kernels PROPERTIES LABELS native)
endif()

add_test(NAME fixed.refusals COMMAND ${CMAKE_COMMAND} -Dcompiler=${CMAKE_CXX_COMPILER}
  -Dinclude=${PROJECT_SOURCE_DIR}/engine/include -P ${CMAKE_CURRENT_SOURCE_DIR}/refusals.cmake)
