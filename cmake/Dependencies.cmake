# Everything comes from the system: nothing is downloaded.

# Stops, giving the install commands, unless the variable named by `found` is true.
function(einloom_require found name debian conda brew)
  if(NOT ${found})
    message(FATAL_ERROR "einloom needs ${name}, which was not found. Install it with one of:\n"
      "  apt-get install ${debian}\n"
      "  conda install -c conda-forge ${conda}\n"
      "  brew install ${brew}\n"
      "If it is installed somewhere unusual, add that prefix to CMAKE_PREFIX_PATH.")
  endif()
endfunction()

find_package(TBB 2021 CONFIG QUIET COMPONENTS tbb)
einloom_require(TBB_FOUND "oneTBB 2021 or later" libtbb-dev tbb-devel tbb)

# Not find_package: Debian's target links a missing xtl, and no one version request accepts both
# xsimd 8 and 14.
find_path(EINLOOM_XSIMD_INCLUDE_DIR xsimd/xsimd.hpp)
einloom_require(EINLOOM_XSIMD_INCLUDE_DIR xsimd libxsimd-dev xsimd xsimd)

if(EINLOOM_BUILD_TESTS OR EINLOOM_BUILD_TOOLS)
  find_package(nlohmann_json 3.11 CONFIG QUIET)
  einloom_require(nlohmann_json_FOUND "nlohmann-json 3.11 or later"
    nlohmann-json3-dev nlohmann_json nlohmann-json)

  find_package(CLI11 2 CONFIG QUIET)
  einloom_require(CLI11_FOUND "CLI11 2" libcli11-dev cli11 cli11)
endif()

if(EINLOOM_BUILD_TESTS)
  # No version request: Catch2 3 would refuse one for 2.13.
  find_package(Catch2 CONFIG QUIET)
  if(Catch2_FOUND AND Catch2_VERSION VERSION_LESS 2.13)
    set(Catch2_FOUND FALSE)
  endif()
  einloom_require(Catch2_FOUND "Catch2 2.13 or 3" catch2 catch2 catch2)

  find_package(Eigen3 CONFIG QUIET)
  if(NOT Eigen3_FOUND)
    message(STATUS "Eigen was not found, so einloom/eigen.hpp is not tested")
  endif()
endif()
