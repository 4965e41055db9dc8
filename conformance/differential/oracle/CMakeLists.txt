add_library(einloom_oracle STATIC elements.cpp expectation.cpp)
einloom_target(einloom_oracle)
target_include_directories(einloom_oracle PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(einloom_oracle PUBLIC einloom_reference)
