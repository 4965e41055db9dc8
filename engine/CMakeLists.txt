add_library(einloom_core
  src/core/dtypes.cpp
  src/core/equation.cpp
  src/core/geometry.cpp
  src/core/layout.cpp
  src/core/memory.cpp
  src/core/parser.cpp
  src/core/problem.cpp
  src/core/scaling.cpp
  src/core/tensor.cpp
  src/core/text.cpp
  src/core/unicode.cpp)
einloom_target(einloom_core)
target_include_directories(einloom_core PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
