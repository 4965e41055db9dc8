#include "command.hpp"

int main(int argc, char** argv) {
  return einloom::bench::run_command({"einloom-bench"}, argc, argv);
}
