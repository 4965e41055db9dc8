# The consumer gets this build's compiler and flags, so that it can link this build's objects.
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
set(settings "")
foreach(name BUILD_SHARED_LIBS CMAKE_CXX_COMPILER CMAKE_CXX_COMPILER_LAUNCHER CMAKE_CXX_FLAGS
    CMAKE_CXX_FLAGS_${build_type} CMAKE_EXE_LINKER_FLAGS CMAKE_MAKE_PROGRAM CMAKE_PREFIX_PATH
    EINLOOM_WARNINGS_AS_ERRORS EINLOOM_XSIMD_INCLUDE_DIR TBB_DIR)
  string(APPEND settings "set(${name} [==[${${name}}]==] CACHE STRING \"\" FORCE)\n")
endforeach()
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/settings.cmake "${settings}")

function(einloom_packaging_test name origin)
  add_test(NAME packaging.${name} COMMAND ${CMAKE_COMMAND} ${origin} -Dconfig=$<CONFIG>
    -Dbuilt_kernels=${PROJECT_BINARY_DIR}/engine/CMakeFiles
    -Dgenerator=${CMAKE_GENERATOR} -Dsettings=${CMAKE_CURRENT_BINARY_DIR}/settings.cmake
    -Dscratch=${CMAKE_CURRENT_BINARY_DIR}/${name} -P ${CMAKE_CURRENT_SOURCE_DIR}/build_consumer.cmake)
  set_tests_properties(packaging.${name} PROPERTIES LABELS packaging)
endfunction()

einloom_packaging_test(add_subdirectory -Dcheckout=${PROJECT_SOURCE_DIR})
if(EINLOOM_INSTALL)
  einloom_packaging_test(find_package -Dinstall_from=${PROJECT_BINARY_DIR})
  set_tests_properties(packaging.find_package PROPERTIES FIXTURES_SETUP installed)
endif()

add_test(NAME packaging.missing_dependency COMMAND ${CMAKE_COMMAND} -S ${PROJECT_SOURCE_DIR}
  -B ${CMAKE_CURRENT_BINARY_DIR}/missing_dependency -G ${CMAKE_GENERATOR}
  -C ${CMAKE_CURRENT_BINARY_DIR}/settings.cmake -DCMAKE_DISABLE_FIND_PACKAGE_TBB=ON)
set_tests_properties(packaging.missing_dependency PROPERTIES LABELS packaging
  PASS_REGULAR_EXPRESSION "CMake Error.*apt-get install libtbb-dev")
