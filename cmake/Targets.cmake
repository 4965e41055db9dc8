# Warnings and the language level, which every target of the project shares.
function(einloom_strict target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow
    $<$<BOOL:${EINLOOM_WARNINGS_AS_ERRORS}>:-Werror>)
  # Clang 19 blames the caller for a deprecated call inside libstdc++ 12's std::stable_sort.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
endfunction()

# These come after a parent project's flags, and undo any that would break IEEE arithmetic.
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-fno-cx-limited-range EINLOOM_HAS_CX_LIMITED_RANGE)
set(einloom_ieee_options -fno-fast-math)
if(EINLOOM_HAS_CX_LIMITED_RANGE)
  list(APPEND einloom_ieee_options -fno-cx-limited-range
    $<$<CXX_COMPILER_ID:Clang>:-Wno-overriding-option>)
endif()

# A target that may include the engine's private headers.
function(einloom_target target)
  einloom_strict(${target})
  target_include_directories(${target} PRIVATE ${einloom_SOURCE_DIR}/engine/src)
  target_compile_options(${target} PRIVATE ${einloom_ieee_options})
  # Or loading it would make the whole process flush subnormal numbers.
  target_link_options(${target} PRIVATE -fno-fast-math $<$<CXX_COMPILER_ID:GNU>:-fno-unsafe-math-optimizations>)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
endfunction()
