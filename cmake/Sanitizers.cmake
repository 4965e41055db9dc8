if(EINLOOM_SANITIZE)
  # GCC leaves float-cast-overflow out of `undefined`, and einloom promises safe conversions.
  set(einloom_sanitizers -fsanitize=address,undefined,float-cast-overflow)
  add_compile_options(${einloom_sanitizers} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(${einloom_sanitizers})
endif()
