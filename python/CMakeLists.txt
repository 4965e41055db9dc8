find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module
  ${SKBUILD_SABI_COMPONENT})
einloom_require(Python_FOUND "Python 3.11 or later, with its headers" python3-dev python python)

execute_process(
  COMMAND ${Python_EXECUTABLE} -c
    "import nanobind, numpy; print(nanobind.cmake_dir(), numpy.get_include(), sep=';', end='')"
  OUTPUT_VARIABLE folders RESULT_VARIABLE failed ERROR_QUIET)
if(failed)
  message(FATAL_ERROR "einloom's Python package needs nanobind and NumPy. Install them with:\n"
    "  ${Python_EXECUTABLE} -m pip install nanobind numpy")
endif()
list(POP_FRONT folders nanobind_DIR numpy_include_dir)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(einloom_python STABLE_ABI NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS
  NB_DOMAIN einloom
  src/arrays.cpp
  src/block_tensors/calls.cpp
  src/block_tensors/tensor.cpp
  src/calls/arguments.cpp
  src/calls/casting.cpp
  src/calls/named.cpp
  src/calls/optimize.cpp
  src/calls/signature.cpp
  src/calls/verdicts.cpp
  src/evaluate.cpp
  src/gil.cpp
  src/hosts/array_cache.cpp
  src/hosts/float_flags.cpp
  src/hosts/foreign.cpp
  src/hosts/resources.cpp
  src/hosts/route.cpp
  src/library.cpp
  src/module.cpp
  src/plan.cpp
  src/program.cpp
  src/result_order.cpp
  src/results.cpp
  src/structure.cpp
  src/views.cpp)
einloom_target(einloom_python)
target_include_directories(einloom_python SYSTEM PRIVATE ${numpy_include_dir})
target_include_directories(einloom_python PRIVATE src)
target_link_libraries(einloom_python PRIVATE einloom)
# Another extension in the process may hold another version of the engine, oneTBB or libstdc++.
target_link_options(einloom_python PRIVATE
  $<$<PLATFORM_ID:Linux>:LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/src/exports.map>)

# With links to the sources beside the extension, this folder of the build can go on PYTHONPATH.
set(package_dir ${CMAKE_CURRENT_BINARY_DIR}/einloom)
set_target_properties(einloom_python PROPERTIES
  OUTPUT_NAME _engine
  LIBRARY_OUTPUT_DIRECTORY $<1:${package_dir}>)
file(MAKE_DIRECTORY ${package_dir})
file(GLOB package_files CONFIGURE_DEPENDS einloom/*.py einloom/*.pyi einloom/py.typed)
foreach(folder _accelerate _dask _elsewhere _numpy _sparse _torch)
  list(APPEND package_files ${CMAKE_CURRENT_SOURCE_DIR}/einloom/${folder})
endforeach()
foreach(file IN LISTS package_files)
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${file} ${package_dir}/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  include(Wheel.cmake)
endif()

# A sanitized extension loads only into a sanitized interpreter.
if(EINLOOM_BUILD_TESTS AND NOT einloom_is_sanitized)
  add_subdirectory(tests)
endif()
