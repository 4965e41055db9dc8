# The kernels of each instruction set, as the list of objects `einloom_kernel_objects`.
#
# Only these sources get wide flags, and they are optimised even in debug builds, so that they emit
# no inline function for the linker to share with baseline code.

# Microkernels are vectorised by hand, and these passes of GCC only slow their build. The list
# has no flag that clang-tidy would refuse. Without scheduling, integer kernels are 14% slower.
# The parameter lets a loop of 24 multiply-adds be unrolled as its pragma asks.
set(microkernel_options "")
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set(microkernel_options -fno-tree-vectorize -fno-tree-vrp -fno-gcse
    --param=max-average-unrolled-insns=160)
endif()
set(families src/kernels/multiply.cpp src/kernels/dot.cpp src/kernels/sweep.cpp
  src/kernels/maps/vectors.cpp src/kernels/grids/vectors.cpp)
set_source_files_properties(${families} PROPERTIES COMPILE_OPTIONS "${microkernel_options}")

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # Interleaves the long functions of several vectors.
  set_property(SOURCE src/kernels/maps/vectors.cpp APPEND PROPERTY COMPILE_OPTIONS -fschedule-insns)
endif()

# The compiler vectorises these.
set(plain_loops src/kernels/maps/loops.cpp src/kernels/indexed/vectors.cpp)
set_source_files_properties(${plain_loops} PROPERTIES COMPILE_OPTIONS -O3)

set(einloom_kernel_objects "")

# einloom_kernels(NAME [EXTENSION] [FLAGS...]) compiles isa/NAME.cpp. Unless that only extends
# another instruction set, it compiles each family too.
function(einloom_kernels name)
  cmake_parse_arguments(PARSE_ARGV 1 set EXTENSION "" "")
  set(target einloom_kernels_${name})
  add_library(${target} OBJECT src/kernels/isa/${name}.cpp)
  if(set_EXTENSION)
    target_compile_options(${target} PRIVATE ${microkernel_options})
  else()
    target_sources(${target} PRIVATE ${families} ${plain_loops})
    string(TOUPPER ${name} upper_name)
    target_compile_definitions(${target} PRIVATE EINLOOM_FOR_${upper_name})
  endif()
  einloom_target(${target})
  target_compile_options(${target} PRIVATE -O2 -ffp-contract=fast -fno-exceptions
    ${einloom_kernel_sanitizer_options} ${set_UNPARSED_ARGUMENTS})
  target_include_directories(${target} PRIVATE include)
  target_include_directories(${target} SYSTEM PRIVATE ${EINLOOM_XSIMD_INCLUDE_DIR})
  set(einloom_kernel_objects ${einloom_kernel_objects} $<TARGET_OBJECTS:${target}> PARENT_SCOPE)
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  set(avx512 -mavx512f -mavx512cd -mavx512dq -mavx512bw -mavx512vl -mfma)
  einloom_kernels(avx512 ${avx512})
  einloom_kernels(avx2 -mavx2 -mfma -mf16c)
  einloom_kernels(baseline)
  einloom_kernels(avx512_vnni EXTENSION ${avx512} -mavx512vnni)
  einloom_kernels(avx512_bf16 EXTENSION ${avx512} -mavx512bf16)
  einloom_kernels(amx EXTENSION ${avx512})
  einloom_kernels(avx2_vnni EXTENSION -mavx2 -mfma -mf16c -mavxvnni)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64|ARM64)$")
  einloom_kernels(neon)
  einloom_kernels(neon_dotprod EXTENSION -march=armv8.2-a+dotprod)
  einloom_kernels(neon_bf16 EXTENSION -march=armv8.2-a+bf16)
else()
  message(FATAL_ERROR "einloom has kernels for x86-64 and 64-bit Arm, not ${CMAKE_SYSTEM_PROCESSOR}")
endif()

# For the tests of the build.
set(einloom_kernel_objects ${einloom_kernel_objects} PARENT_SCOPE)
