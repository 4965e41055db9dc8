# Each source is a program that checks its own result.
file(GLOB examples CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS examples)
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  einloom_strict(example_${name})
  target_link_libraries(example_${name} PRIVATE einloom::einloom einloom::reference)
  add_test(NAME example.${name} COMMAND example_${name})
endforeach()
