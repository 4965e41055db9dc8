include(CheckLanguage)
enable_language(C)
# One that was missing may have been installed since.
if(NOT CMAKE_Fortran_COMPILER)
  unset(CMAKE_Fortran_COMPILER CACHE)
endif()
check_language(Fortran)

function(einloom_c_flags target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -pedantic
    $<$<COMPILE_LANGUAGE:C>:-std=c99>
    # gfortran reads the length of a `message` that is not allocated yet, and warns of itself.
    $<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-std=f2018 -Wno-maybe-uninitialized>
    $<$<BOOL:${EINLOOM_WARNINGS_AS_ERRORS}>:-Werror>)
endfunction()

# A program that checks its own results.
function(einloom_c_test name source library)
  string(REPLACE . _ target ${name})
  add_executable(${target} ${source})
  einloom_c_flags(${target})
  target_link_libraries(${target} PRIVATE ${library})
  add_test(NAME ${name} COMMAND ${target})
endfunction()

# A block of the manual, for the caller's `suffix` and `library`.
include(${PROJECT_SOURCE_DIR}/cmake/tests/DocBlocks.cmake)
function(einloom_c_doc_test name page line code)
  file(CONFIGURE OUTPUT ${name}.${suffix} CONTENT "@code@" @ONLY)
  einloom_c_test(docs.${name}.${suffix} ${CMAKE_CURRENT_BINARY_DIR}/${name}.${suffix} ${library})
endfunction()
function(einloom_c_doc_tests language suffix library)
  einloom_doc_blocks(${PROJECT_SOURCE_DIR}/docs/c.md ${language} einloom_c_doc_test)
endfunction()

einloom_c_doc_tests(c c einloom::c)
einloom_c_test(c.interface interface_test.c einloom::c)
einloom_c_test(example.c ${PROJECT_SOURCE_DIR}/examples/matmul.c einloom::c)

if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF" AND NOT einloom_is_sanitized)
  add_test(NAME c.exports COMMAND ${CMAKE_COMMAND} -Dnm=${CMAKE_NM}
    -Dlibrary=$<TARGET_FILE:einloom_c> -Dheader=${PROJECT_SOURCE_DIR}/c/include/einloom.h
    -P ${CMAKE_CURRENT_SOURCE_DIR}/exports.cmake)
endif()

# ISO_Fortran_binding.h lies among GCC's own headers.
if(CMAKE_Fortran_COMPILER AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT CMAKE_CROSSCOMPILING)
  include(CheckIncludeFile)
  check_include_file(ISO_Fortran_binding.h einloom_has_descriptors)
endif()
if(NOT einloom_has_descriptors)
  message(STATUS "There is no gfortran of the C compiler's, so the Fortran module is not tested")
  return()
endif()
enable_language(Fortran)
add_library(einloom_fortran STATIC ../fortran/einloom.f90 ../fortran/descriptors.c)
einloom_c_flags(einloom_fortran)
target_link_libraries(einloom_fortran PUBLIC einloom::c)
einloom_c_doc_tests(fortran f90 einloom_fortran)
einloom_c_test(c.fortran module_test.f90 einloom_fortran)
einloom_c_test(c.fortran_programs program_test.f90 einloom_fortran)
einloom_c_test(example.fortran ${PROJECT_SOURCE_DIR}/examples/fock.f90 einloom_fortran)

# On the prefix that packaging.find_package installs and moves.
find_program(EINLOOM_PKG_CONFIG pkg-config)
if(EINLOOM_PKG_CONFIG AND EINLOOM_INSTALL AND NOT einloom_is_sanitized)
  include(GNUInstallDirs)
  add_test(NAME packaging.pkg_config COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/with_pkg_config.sh
    ${PROJECT_BINARY_DIR}/cmake/tests/find_package/prefix/${CMAKE_INSTALL_LIBDIR}/pkgconfig
    ${PROJECT_SOURCE_DIR}/examples . ${CMAKE_C_COMPILER} ${CMAKE_Fortran_COMPILER})
  set_tests_properties(packaging.pkg_config PROPERTIES LABELS packaging FIXTURES_REQUIRED installed)
endif()
