if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/differential/CMakeLists.txt)
  add_subdirectory(differential)
endif()
