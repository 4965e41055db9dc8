# Whole jobs, by hand and with einloom, for `./dev bench cpp`. This is a project of its own, so
# that einloom's build, tests and clang-tidy need no OpenBLAS.
cmake_minimum_required(VERSION 3.21)
project(einloom_cpp_jobs CXX)

find_package(einloom REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(OpenMP REQUIRED)

# The OpenMP build, whichever is the system's default: the pthread one would fight the jobs' loops.
find_library(OPENBLAS openblas-openmp/libopenblas.so REQUIRED)
find_path(OPENBLAS_INCLUDE openblas-openmp/cblas.h REQUIRED)

foreach(job block_dmrg convolution finite_elements fixed_sizes kernel_sum material_point mp2
    small_calls transformer triples)
  add_executable(${job} ${job}.cpp)
  target_compile_features(${job} PRIVATE cxx_std_20)
  target_compile_definitions(${job} PRIVATE NDEBUG)
  target_compile_options(${job} PRIVATE -O3 -march=native -fno-math-errno -Wall -Wextra)
  target_include_directories(${job} SYSTEM PRIVATE ${OPENBLAS_INCLUDE}/openblas-openmp)
  target_link_libraries(${job} PRIVATE einloom::einloom Eigen3::Eigen OpenMP::OpenMP_CXX ${OPENBLAS})
endforeach()
