add_library(einloom_json STATIC node.cpp read.cpp)
einloom_target(einloom_json)
target_include_directories(einloom_json PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(einloom_json PRIVATE nlohmann_json::nlohmann_json)
