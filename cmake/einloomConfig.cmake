include(CMakeFindDependencyMacro)
find_dependency(TBB 2021 CONFIG COMPONENTS tbb)

include(${CMAKE_CURRENT_LIST_DIR}/einloomTargets.cmake)
