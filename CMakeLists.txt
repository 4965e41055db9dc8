cmake_minimum_required(VERSION 3.22)
project(einloom VERSION 0.1.0 DESCRIPTION "Einsum for C++20" LANGUAGES CXX)

option(EINLOOM_BUILD_TESTS "Build the tests and the conformance suite" ${PROJECT_IS_TOP_LEVEL})
option(EINLOOM_BUILD_TOOLS "Build the programs" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(engine)
add_subdirectory(reference)
