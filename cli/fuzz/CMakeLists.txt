# The libFuzzer targets, for Clang. A project of its own, so that no kernel is built.
cmake_minimum_required(VERSION 3.22)
project(einloom_fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(engine ${PROJECT_SOURCE_DIR}/../../engine)
include_directories(${engine}/include ${engine}/src)
add_compile_options(-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -Wno-deprecated-declarations
  -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
add_link_options(-fsanitize=fuzzer,address,undefined)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS ${engine}/src/platform/posix/*.cpp
  ${engine}/src/platform/cpu.cpp ${engine}/src/core/*.cpp ${engine}/src/ir/*.cpp)
add_library(core STATIC ${core_sources})
link_libraries(core)

add_executable(fuzz_equation equation.cpp)
add_executable(fuzz_npy npy.cpp)
file(GLOB_RECURSE rewrite_sources CONFIGURE_DEPENDS ${engine}/src/order/*.cpp
  ${engine}/src/rewrite/*.cpp ${engine}/src/schedule/programs/*.cpp)
add_executable(fuzz_program program.cpp indices.cpp ${rewrite_sources} ${engine}/src/choose/nest.cpp
  ${engine}/src/schedule/graph.cpp ${engine}/src/machine/profiles.cpp)
