# Fails if two files of the library under -Droot define a type of one name in one namespace. That
# breaks the one-definition rule, and no compiler sees both. -Dctags is Universal Ctags.
cmake_minimum_required(VERSION 3.22)

file(GLOB_RECURSE files RELATIVE ${root}
  ${root}/engine/*.[ch]pp ${root}/reference/*.[ch]pp ${root}/c/src/*.[ch]pp ${root}/python/src/*.[ch]pp)
if(NOT files)
  message(FATAL_ERROR "there are no sources under '${root}'")
endif()

# Classes, enumerations, structs and unions. Ctags gives each file's unnamed namespace its own name.
execute_process(COMMAND ${ctags} --quiet --options=NONE -x --kinds-C++=cgsu --extras=-{anonymous}
    "--_xformat=%{scopeKind}|%{scope}::%{name}|%{C++.specialization}|%{input}" ${files}
  WORKING_DIRECTORY ${root} OUTPUT_VARIABLE table COMMAND_ERROR_IS_FATAL ANY)

# Only types directly in a namespace count, and a specialization is no new name.
string(REGEX MATCHALL "\n(namespace)?\\|[^|\n]+\\|\\|[^\n]+" rows "\n${table}")
if(NOT rows)
  message(FATAL_ERROR "${ctags} found no types under '${root}'")
endif()
foreach(row IN LISTS rows)
  string(REGEX MATCH "\\|([^|]+)\\|\\|(.+)" row "${row}")
  set(type ${CMAKE_MATCH_1})
  set(file ${CMAKE_MATCH_2})
  string(REPLACE ":" "." key "home.${type}")
  # One file may have a definition for each branch of an #if.
  if(DEFINED ${key} AND NOT "${${key}}" STREQUAL file)
    message(SEND_ERROR "${type} is defined twice:\n  ${${key}}\n  ${file}")
  endif()
  set(${key} ${file})
endforeach()
