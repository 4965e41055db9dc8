# Builds and runs consumer/ in `scratch`, configured by the cache script `settings`.
# With `install_from`, that build is installed first; otherwise `checkout` is a subdirectory, and
# the objects under `built_kernels` stand in for compiling its fast engine.

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

file(REMOVE_RECURSE ${scratch})
if(install_from)
  run(${CMAKE_COMMAND} --install ${install_from} --config ${config} --prefix ${scratch}/staged)
  # Moved, to show that the package holds no absolute path.
  file(RENAME ${scratch}/staged ${scratch}/prefix)
  set(origin -Deinloom_ROOT=${scratch}/prefix)
else()
  set(origin -Deinloom_checkout=${checkout} -Dbuilt_kernels=${built_kernels})
endif()

cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/consumer -B ${scratch}/build -G ${generator}
  -C ${settings} ${origin} -DCMAKE_BUILD_TYPE=${config}
  -DCMAKE_RUNTIME_OUTPUT_DIRECTORY=$<1:${scratch}/bin>)
run(${CMAKE_COMMAND} --build ${scratch}/build --config ${config} --parallel ${cores})
run(${scratch}/bin/consumer)
if(checkout)
  run(${scratch}/bin/fast_math_parent)
elseif(EXISTS ${scratch}/prefix/bin/einloom)
  run(${scratch}/prefix/bin/einloom check --case matmul)
endif()
