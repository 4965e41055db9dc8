#pragma once

namespace einloom::cli {

// `einloom bench` and `einloom check`, which read their own command lines. Each returns the exit
// status, and takes the arguments from its own name on.

int run_bench(int argc, char** argv);
int run_check(const char* program, int argc, char** argv);

}  // namespace einloom::cli
