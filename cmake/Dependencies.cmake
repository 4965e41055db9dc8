find_package(TBB REQUIRED)
find_path(EINLOOM_XSIMD_INCLUDE_DIR xsimd/xsimd.hpp REQUIRED)
