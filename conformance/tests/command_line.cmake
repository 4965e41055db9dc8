# Runs einloom-conformance as a user would, on the manual's example and on spoilt copies of it.
cmake_minimum_required(VERSION 3.22)

function(expect status pattern)
  execute_process(COMMAND ${RUNNER} ${ARGN}
    RESULT_VARIABLE result OUTPUT_VARIABLE output ERROR_VARIABLE output)
  # Catch2 wraps long lines.
  string(REGEX REPLACE "[ \n]+" " " output "${output}")
  if(NOT result STREQUAL status OR NOT output MATCHES "${pattern}")
    message(SEND_ERROR "${ARGN}: expected status ${status} and '${pattern}', got ${result}: ${output}")
  endif()
endfunction()

set(ENV{EINLOOM_ISA} baseline)

file(READ ${SOURCE_DIR}/docs/conformance.md manual)
string(REGEX MATCH "```json\n([^`]*)```" example "${manual}")
set(example "${CMAKE_MATCH_1}")
file(WRITE mine.json "${example}")
expect(0 "1 cases on reference.*1 cases on baseline.*All tests passed" mine.json)
expect(0 "^matrix_vector ik,k->i reference ok baseline ok float32 \\(2\\) 5 14 $"
  --list-results mine.json)
expect(0 "<testsuite" mine.json -- --reporter junit)

string(ASCII 239 187 191 byte_order_mark)
string(REPLACE "\n" "\r\n" windows "${byte_order_mark}${example}")
file(WRITE windows.json "${windows}")
expect(0 "All tests passed" windows.json)

string(REPLACE "[5, 14]" "[5, 15]" wrong "${example}")
file(WRITE wrong.json "${wrong}")
expect(1 "wrong.json:4: .*on baseline.* is 14, expected 15" --engine fast wrong.json)
expect(1 "reference FAILED baseline FAILED.*expected 15" --list-results wrong.json)

file(WRITE empty.json "")
expect(2 "empty.json:1: the file is empty" mine.json empty.json)
expect(2 "missing.json: cannot be read" missing.json)
expect(2 "no case file")
expect(2 "no case is named 'other'" --case other mine.json)
expect(2 "--engine cannot be 'quick'" --engine quick mine.json)
expect(2 "--case needs a value" mine.json --case)
expect(2 "unknown option --fast" --fast mine.json)

# No CPU has both, so one is skipped. The other, if the CPU has it, is not the set in use.
foreach(set avx2 neon)
  execute_process(COMMAND ${RUNNER} --require-isa ${set} mine.json
    RESULT_VARIABLE result OUTPUT_VARIABLE output)
  list(APPEND statuses ${result})
endforeach()
if(NOT statuses MATCHES "^(1;77|77;1|77;77)$")
  message(SEND_ERROR "requiring avx2 and neon while on baseline gave ${statuses}")
endif()

set(ENV{EINLOOM_ISA} sse9)
expect(2 "EINLOOM_ISA is 'sse9'" mine.json)
