# Each wrong call must give one short compile error that names its cause.
cmake_minimum_required(VERSION 3.22)

function(expect call pattern)
  file(WRITE refused.cpp "#include <einloom/fixed.hpp>
using namespace einloom;
void f(Fixed<double, 2, 3> a, Fixed<double, 4> v, std::vector<double> list) { ${call}; }
")
  execute_process(COMMAND ${compiler} -std=c++20 -fsyntax-only -I${include} refused.cpp
    OUTPUT_VARIABLE text ERROR_VARIABLE text)
  string(REGEX MATCHALL "error:" errors "${text}")
  string(REGEX MATCHALL "\n" lines "${text}")
  list(LENGTH errors errors)
  list(LENGTH lines lines)
  if(NOT errors EQUAL 1 OR lines GREATER 20 OR NOT text MATCHES "${pattern}")
    message(SEND_ERROR "${call}: expected one short error with '${pattern}', but got:\n${text}")
  endif()
endfunction()

expect([[einsum<"ij->k">(a)]] "an output label appears in no operand")
expect([[einsum<"ij->ii">(a)]] "an output label is repeated")
expect([[einsum<"i$">(a)]] "'\\$'.*invalid character|invalid character.*'\\$'")
expect([[einsum<"ij-i">(a)]] "not part of '->'")
expect([[einsum<"..i">(a)]] "not part of '...'")
expect([[einsum<"ij,j">(a)]] "the number of operands")
expect([[einsum<"ijk">(a)]] "rank differs")
expect([[einsum<"ij,j">(a, v)]] "'j'.*two different sizes|two different sizes.*'j'")
expect([[einsum<"ii">(a)]] "a label has two different sizes")
expect([[einsum<"...,...">(a, v)]] "an axis of '...'")
expect([[einsum<"i">(list)]] "neither a tensor of fixed size nor a scalar")
expect([[a(1)]] "one index for each axis")
