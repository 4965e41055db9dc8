# Link this and include "catch.hpp" to write a test program.
add_library(einloom_catch_main STATIC main.cpp)
einloom_strict(einloom_catch_main)
string(REGEX MATCH "^[0-9]+" catch_major "${Catch2_VERSION}")
target_compile_definitions(einloom_catch_main PUBLIC EINLOOM_CATCH_MAJOR=${catch_major})
target_include_directories(einloom_catch_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(einloom_catch_main PUBLIC Catch2::Catch2)

# Catch2 2 is compiled here, where optimising it takes longer than all it saves.
target_compile_options(einloom_catch_main PRIVATE -O0)
