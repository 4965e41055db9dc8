# Someone else's project, which takes einloom from a source tree if given one, or else installed.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

# oneTBB is all that a user must have.
foreach(package Catch2 CLI11 nlohmann_json xsimd)
  set(CMAKE_DISABLE_FIND_PACKAGE_${package} ON)
endforeach()

if(einloom_checkout)
  add_compile_options(-ffast-math)
  add_subdirectory(${einloom_checkout} einloom)
  add_executable(fast_math_parent fast_math_parent.cpp)
  target_link_libraries(fast_math_parent PRIVATE einloom::einloom einloom::reference)
  # Only for the test's sake: the fast engine takes most of a build's time.
  get_directory_property(targets DIRECTORY ${einloom_checkout}/engine BUILDSYSTEM_TARGETS)
  list(FILTER targets INCLUDE REGEX "^einloom(_kernels_.*)?$")
  set_property(TARGET einloom PROPERTY DISABLE_PRECOMPILE_HEADERS ON)
  set_property(TARGET ${targets} PROPERTY CXX_COMPILER_LAUNCHER
    sh ${einloom_checkout}/cmake/tests/reuse_object.sh ${built_kernels})
else()
  # A project that asks for the first release gets this one.
  find_package(einloom 0.1 REQUIRED)
  find_package(einloom 0.2 REQUIRED)
endif()

add_executable(consumer ../../../examples/matmul.cpp)
target_link_libraries(consumer PRIVATE einloom::einloom einloom::reference)
