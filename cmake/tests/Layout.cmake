# The checks of folders and type names, on the checkout and on planted trees.
set(planted ${CMAKE_CURRENT_BINARY_DIR}/layout)
file(REMOVE_RECURSE ${planted})
find_program(EINLOOM_CTAGS NAMES ctags-universal universal-ctags uctags)

# With a further argument, the check must refuse the tree at `root` with that message.
function(einloom_layout_test name script root)
  add_test(NAME layout.${name} COMMAND ${CMAKE_COMMAND} -Droot=${root} -Dctags=${EINLOOM_CTAGS}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/${script}.cmake)
  if(ARGN)
    set_tests_properties(layout.${name} PROPERTIES PASS_REGULAR_EXPRESSION "CMake Error.*${ARGN}")
  endif()
endfunction()

foreach(number RANGE 1 14)
  foreach(file full/cli/${number}.cpp full/cli/${number}.hpp full/cli/tests/${number}.py
      full/cli/tests/more${number}.py crowded/cli/${number}.cpp)
    file(WRITE ${planted}/${file} "")
  endforeach()
endforeach()
file(WRITE ${planted}/crowded/cli/15.py "")
einloom_layout_test(folders folder_sizes ${PROJECT_SOURCE_DIR})
einloom_layout_test(folders_accepts_14 folder_sizes ${planted}/full)
einloom_layout_test(folders_refuses_15 folder_sizes ${planted}/crowded "cli has 15 source files")

if(NOT EINLOOM_CTAGS)
  message(STATUS "Universal Ctags was not found, so type names are not checked")
  return()
endif()

foreach(tree twice apart)
  file(WRITE ${planted}/${tree}/engine/a.hpp [[
namespace a::b {
enum class Group { one };
template <class T>
struct Box {};
namespace {
struct Local {};
}
}
]])
endforeach()
file(WRITE ${planted}/twice/engine/b.cpp "namespace a {\nnamespace b {\nstruct Group {};\n}\n}\n")
file(WRITE ${planted}/apart/engine/b.cpp [[
namespace a {
struct Group {};
namespace b {
enum class Group;
template <>
struct Box<int> {
  struct Group {};
};
namespace {
struct Local {};
}
}
}
]])
einloom_layout_test(types type_names ${PROJECT_SOURCE_DIR})
einloom_layout_test(types_accepts_other_scopes type_names ${planted}/apart)
einloom_layout_test(types_refuses_twice type_names ${planted}/twice "a::b::Group is defined twice")
