add_library(einloom_workload STATIC workload.cpp)
einloom_target(einloom_workload)
target_include_directories(einloom_workload PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(einloom_workload PUBLIC einloom_core PRIVATE einloom_json)
