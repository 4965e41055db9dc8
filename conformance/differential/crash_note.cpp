#include "crash_note.hpp"

#include <unistd.h>

#include <array>
#include <csignal>
#include <mutex>
#include <utility>

// Null unless a sanitizer is linked in.
#if defined(__linux__)
extern "C" [[gnu::weak]] void __sanitizer_set_death_callback(void (*callback)());
#endif

namespace einloom::differential {
namespace {

std::string current_note;
std::array<struct sigaction, NSIG> earlier_actions;

void print_note() {
  [[maybe_unused]] const auto written =
      write(STDERR_FILENO, current_note.data(), current_note.size());
}

void on_crash(int signal) {
  print_note();
  // On return the fault happens again, and meets the earlier handler.
  sigaction(signal, &earlier_actions[signal], nullptr);
}

void install_handlers() {
#if defined(__linux__)
  if (__sanitizer_set_death_callback != nullptr) __sanitizer_set_death_callback(print_note);
#endif
  struct sigaction action{};
  action.sa_handler = on_crash;
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) {
    sigaction(signal, &action, &earlier_actions[signal]);
  }
}

}  // namespace

void set_crash_note(std::string note) {
  static std::once_flag installed;
  std::call_once(installed, install_handlers);
  current_note = std::move(note);
}

}  // namespace einloom::differential
