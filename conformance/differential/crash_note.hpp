#pragma once

#include <string>

namespace einloom::differential {

/// Text for standard error, should the program crash. No other thread may be at work.
void set_crash_note(std::string note);

}  // namespace einloom::differential
