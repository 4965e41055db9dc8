#pragma once

#include <functional>
#include <memory>

namespace einloom::differential {

/// A TBB arena of more threads than the machine need have.
class WideArena {
 public:
  static constexpr int threads = 5;

  WideArena();
  ~WideArena();

  void execute(const std::function<void()>& work);

  /// Whether any thread but the caller's has entered.
  bool workers_joined() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace einloom::differential
