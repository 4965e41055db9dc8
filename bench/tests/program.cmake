# Runs einloom-bench as a user would, in the current directory.
cmake_minimum_required(VERSION 3.22)

function(expect status pattern)
  execute_process(COMMAND ${BENCH} ${ARGN} RESULT_VARIABLE got OUTPUT_VARIABLE text ERROR_VARIABLE text)
  if(NOT got EQUAL status OR NOT text MATCHES "${pattern}")
    message(FATAL_ERROR "${ARGN}: expected status ${status} and '${pattern}', got ${got}:\n${text}")
  endif()
endfunction()

file(REMOVE report.md report.json)
expect(0 "6 cases, 0 failed" ${WORKLOAD} --rounds 1 --markdown report.md --json report.json)
file(READ report.json json)
string(JSON flops GET "${json}" cases 0 flops)
string(JSON threads GET "${json}" peaks one_thread threads)
file(READ report.md markdown)
math(EXPR matmul_flops "2 * 33 * 47 * 65")
if(NOT flops EQUAL matmul_flops OR NOT threads EQUAL 1 OR NOT markdown MATCHES "\\| ring \\|")
  message(FATAL_ERROR "The reports are wrong:\n${json}\n${markdown}")
endif()

file(WRITE huge.json [[{"cases": [
  {"name": "huge", "equation": "i,j", "shapes": [ [100000000], [100000000] ], "dtype": "int8"},
  {"name": "next", "equation": "i", "shapes": [ [3] ], "dtype": "int8"}]}]])
expect(1 "huge +int32 +- +- .*FAILED.*next +int32 .*ok: all elements" huge.json
  --dtype int32 --rounds 1 --no-reference --no-one-thread --reuse-output)

expect(2 "has \"absent\" in its name" --filter absent ${WORKLOAD})
expect(2 "cannot write" ${WORKLOAD} --json no/such/folder.json)
expect(2 "already the workload" huge.json --json huge.json)
