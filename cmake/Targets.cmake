# Warnings and the language level, which every target of the project shares.
function(einloom_strict target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow
    $<$<BOOL:${EINLOOM_WARNINGS_AS_ERRORS}>:-Werror>)
  # Clang 19 blames the caller for a deprecated call inside libstdc++ 12's std::stable_sort.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
endfunction()

# A target that may include the engine's private headers.
function(einloom_target target)
  einloom_strict(${target})
  target_include_directories(${target} PRIVATE ${einloom_SOURCE_DIR}/engine/src)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
endfunction()
