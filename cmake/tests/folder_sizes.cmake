# Fails if a folder of the libraries and tools under -Droot has too many source files to take in at
# a glance. Headers and folders of tests do not count.
cmake_minimum_required(VERSION 3.22)

set(most 14)

set(patterns "")
foreach(top bench c cli cmake conformance engine examples python reference scripts support)
  list(APPEND patterns ${root}/${top}/*.cpp ${root}/${top}/*.c ${root}/${top}/*.py)
endforeach()
file(GLOB_RECURSE files RELATIVE ${root} ${patterns})
list(FILTER files EXCLUDE REGEX "/tests/")
if(NOT files)
  message(FATAL_ERROR "there are no sources under '${root}'")
endif()

list(TRANSFORM files REPLACE "/[^/]+$" "" OUTPUT_VARIABLE homes)
set(folders ${homes})
list(REMOVE_DUPLICATES folders)
list(LENGTH homes all)
foreach(folder IN LISTS folders)
  set(others ${homes})
  list(REMOVE_ITEM others ${folder})
  list(LENGTH others elsewhere)
  math(EXPR count "${all} - ${elsewhere}")
  if(count GREATER most)
    message(SEND_ERROR "${folder} has ${count} source files, and the limit is ${most}")
  endif()
endforeach()
