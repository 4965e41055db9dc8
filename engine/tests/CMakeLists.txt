# einloom_test_program(NAME SOURCES...). Unoptimised, since Catch2's macros are slow to optimise.
function(einloom_test_program name)
  add_executable(${name} ${ARGN})
  einloom_target(${name})
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE einloom_catch_main)
endfunction()

einloom_test_program(einloom_core_tests layout_test.cpp numbers_test.cpp parser_test.cpp)
target_link_libraries(einloom_core_tests PRIVATE einloom_core)
add_test(NAME core COMMAND einloom_core_tests)

einloom_test_program(einloom_api_tests arenas_test.cpp environment_test.cpp in_place_test.cpp
  limits_test.cpp named_test.cpp plan_test.cpp process_test.cpp program_test.cpp threads_test.cpp views_test.cpp)
target_link_libraries(einloom_api_tests PRIVATE einloom::einloom einloom::reference TBB::tbb)
foreach(topic arenas container huge in_place named plan process program threads views)
  add_test(NAME api.${topic} COMMAND einloom_api_tests [${topic}])
  set_tests_properties(api.${topic} PROPERTIES TIMEOUT 900)
endforeach()
# The portable platform knows of no containers.
set_tests_properties(api.container PROPERTIES LABELS posix)

einloom_test_program(einloom_tensor_tests blocks_test.cpp short_calls_test.cpp tensor_test.cpp)
target_link_libraries(einloom_tensor_tests PRIVATE einloom::einloom)
foreach(topic blocks short tensor)
  add_test(NAME api.${topic} COMMAND einloom_tensor_tests [${topic}])
endforeach()

add_subdirectory(fixed)

add_executable(einloom_exit_test exit_test.cpp)
einloom_target(einloom_exit_test)
target_link_libraries(einloom_exit_test PRIVATE einloom::einloom)
add_test(NAME api.exit COMMAND einloom_exit_test)

# It counts threads in Linux's files. Sanitizers start one of their own.
find_package(OpenMP QUIET COMPONENTS CXX)
if(OpenMP_CXX_FOUND AND CMAKE_SYSTEM_NAME STREQUAL Linux AND NOT CMAKE_CROSSCOMPILING
    AND NOT EINLOOM_PORTABLE_PLATFORM AND NOT einloom_is_sanitized)
  add_executable(einloom_openmp_test openmp_test.cpp)
  einloom_target(einloom_openmp_test)
  target_link_libraries(einloom_openmp_test PRIVATE einloom::einloom OpenMP::OpenMP_CXX TBB::tbb)
  foreach(topic team one_thread region arena modes fork)
    add_test(NAME api.openmp.${topic} COMMAND einloom_openmp_test ${topic})
  endforeach()
endif()

if(Eigen3_FOUND)
  einloom_test_program(einloom_eigen_tests eigen_test.cpp)
  target_link_libraries(einloom_eigen_tests PRIVATE einloom::einloom Eigen3::Eigen)
  add_test(NAME api.eigen COMMAND einloom_eigen_tests)
endif()

einloom_test_program(einloom_plan_tests machine_test.cpp tasks_test.cpp)
target_link_libraries(einloom_plan_tests PRIVATE einloom::einloom)
foreach(topic machine tasks)
  add_test(NAME plan.${topic} COMMAND einloom_plan_tests [${topic}])
endforeach()

einloom_test_program(einloom_formula_tests formulas/parser_test.cpp formulas/passes_test.cpp)
target_include_directories(einloom_formula_tests PRIVATE ${einloom_SOURCE_DIR})
target_link_libraries(einloom_formula_tests PRIVATE einloom::einloom einloom::reference)
add_test(NAME plan.formulas COMMAND einloom_formula_tests)

einloom_test_program(einloom_subscript_tests subscripts/changing_indices_test.cpp
  subscripts/long_sums_test.cpp subscripts/parser_test.cpp subscripts/sizes_test.cpp
  subscripts/threads_test.cpp subscripts/workspace_test.cpp)
target_link_libraries(einloom_subscript_tests PRIVATE einloom::einloom einloom::reference TBB::tbb)
foreach(topic changing long notation threads workspace)
  add_test(NAME api.subscripts.${topic} COMMAND einloom_subscript_tests [${topic}])
endforeach()
# Its race is meant.
if(NOT EINLOOM_SANITIZE_THREADS)
  add_test(NAME api.subscripts.racing COMMAND einloom_subscript_tests [racing])
endif()

add_executable(einloom_race_test EXCLUDE_FROM_ALL race_test.cpp)
einloom_target(einloom_race_test)
target_link_libraries(einloom_race_test PRIVATE einloom::einloom TBB::tbb)
if(EINLOOM_SANITIZE_THREADS)
  # These hold oneTBB's templates too.
  set_source_files_properties(arenas_test.cpp subscripts/threads_test.cpp threads_test.cpp PROPERTIES
    COMPILE_OPTIONS -fno-sanitize=thread)
  add_test(NAME api.race_is_seen COMMAND einloom_race_test)
  set_tests_properties(api.race_is_seen PROPERTIES PASS_REGULAR_EXPRESSION "ThreadSanitizer: data race")
endif()

# Runs the hidden test tagged [VERDICT_VARIABLE] with each value in EINLOOM_VARIABLE.
function(einloom_environment_tests verdict variable)
  foreach(value IN LISTS ARGN)
    set(setting EINLOOM_${variable}=${value})
    add_test(NAME api.${setting} COMMAND einloom_api_tests [${verdict}_${variable}])
    set_tests_properties(api.${setting} PROPERTIES ENVIRONMENT ${setting})
  endforeach()
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  set(foreign_isa neon)
else()
  set(foreign_isa avx2)
endif()
einloom_environment_tests(good ISA baseline)
einloom_environment_tests(bad ISA sse9 ${foreign_isa})
einloom_environment_tests(good PROFILE generic)
einloom_environment_tests(bad PROFILE zen0)
einloom_environment_tests(good THREADS 1)
einloom_environment_tests(bad THREADS many 2x -1 99999999999999999999)

# These need glibc's malloc, which sanitizers replace, and caps on memory, which they exceed.
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__GLIBC__ features.h EINLOOM_HAS_GLIBC)
if(EINLOOM_HAS_GLIBC AND NOT einloom_is_sanitized)
  foreach(topic allocation failed_allocation)
    add_executable(einloom_${topic}_test ${topic}_test.cpp)
    einloom_target(einloom_${topic}_test)
    target_link_libraries(einloom_${topic}_test PRIVATE einloom::einloom einloom::reference)
    add_test(NAME api.${topic} COMMAND einloom_${topic}_test)
  endforeach()
  foreach(topic cache capped)
    add_test(NAME api.${topic} COMMAND einloom_api_tests [${topic}])
  endforeach()
endif()
