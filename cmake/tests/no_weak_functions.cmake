# The linker keeps any one copy of a weak function. If it kept one compiled for AVX, baseline code
# would crash on older CPUs. So the wide kernel `objects` must define none.

list(FILTER objects INCLUDE REGEX "/einloom_kernels_avx")
if(NOT objects)
  message(FATAL_ERROR "there are no wide kernel objects to check")
endif()

foreach(object IN LISTS objects)
  execute_process(COMMAND ${nm} --defined-only --demangle ${object}
    OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
  if(NOT symbols MATCHES " [tT] ")
    message(FATAL_ERROR "nm shows no functions in ${object}")
  endif()
  string(REGEX MATCHALL "[0-9a-f]+ W [^\n]*\n" weak "${symbols}")
  if(weak)
    message(FATAL_ERROR "${object} defines weak functions:\n" ${weak})
  endif()
  if(symbols MATCHES "_GLOBAL__sub_I")
    message(FATAL_ERROR "${object} has a dynamic initialiser, which would run on every CPU")
  endif()
  message(STATUS "no weak functions in ${object}")
endforeach()
