cmake_minimum_required(VERSION 3.22)
project(einloom VERSION 0.2.0 DESCRIPTION "Einsum for C++20" LANGUAGES CXX)

option(EINLOOM_BUILD_TESTS "Build the tests and the conformance suite" ${PROJECT_IS_TOP_LEVEL})
option(EINLOOM_BUILD_TOOLS "Build the programs" ${PROJECT_IS_TOP_LEVEL})
option(EINLOOM_BUILD_PYTHON "Build the Python package" OFF)
option(EINLOOM_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})
option(EINLOOM_DOWNLOAD "Download oneTBB and xsimd if they are not found" OFF)
option(EINLOOM_PORTABLE_PLATFORM "Make no system call, as on a system that is not POSIX" OFF)
option(EINLOOM_WARNINGS_AS_ERRORS "Stop at any compiler warning" OFF)
option(EINLOOM_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(EINLOOM_SANITIZE_THREADS "Build with ThreadSanitizer" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

# There are no modules, and scanning for them is slow and needs a tool that Clang may lack.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)
include(cmake/Sanitizers.cmake)

add_subdirectory(engine)
add_subdirectory(reference)

if(EINLOOM_BUILD_TESTS)
  enable_testing()
  add_subdirectory(cmake/catch)
endif()

add_subdirectory(c)

if(EINLOOM_BUILD_TESTS OR EINLOOM_BUILD_TOOLS)
  add_subdirectory(support)
  add_subdirectory(conformance)
endif()

if(EINLOOM_BUILD_TOOLS)
  add_subdirectory(bench)
  add_subdirectory(cli)
endif()

if(EINLOOM_BUILD_TESTS)
  add_subdirectory(engine/tests)
  add_subdirectory(examples)
  add_subdirectory(support/released/names)
  add_subdirectory(cmake/tests)
endif()

if(EINLOOM_BUILD_PYTHON)
  add_subdirectory(python)
endif()

if(EINLOOM_INSTALL)
  include(cmake/Install.cmake)
endif()
