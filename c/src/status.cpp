#include <array>
#include <cstdio>

#include "handles.hpp"

namespace einloom::c {
namespace {

/// Of a fixed size, so that a lack of memory can be reported too.
thread_local std::array<char, 4096> message{};

einloom_status noted(einloom_status status, const char* text) {
  std::snprintf(message.data(), message.size(), "%s", text);
  return status;
}

einloom_status status_of(ErrorKind kind) {
  static_assert(static_cast<int>(ErrorKind::memory) + 1 == EINLOOM_ERROR_MEMORY);
  if (kind == ErrorKind::range) return EINLOOM_ERROR_RANGE;
  if (kind == ErrorKind::index) return EINLOOM_ERROR_INDEX;
  return kind <= ErrorKind::memory ? static_cast<einloom_status>(static_cast<int>(kind) + 1)
                                   : EINLOOM_ERROR_OTHER;
}

}  // namespace

einloom_status status_of_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return noted(status_of(error.kind()), error.what());
  } catch (const std::bad_alloc&) {
    return noted(EINLOOM_ERROR_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return noted(EINLOOM_ERROR_OTHER, error.what());
  } catch (...) {
    return noted(EINLOOM_ERROR_OTHER, "an exception of an unknown type");
  }
}

}  // namespace einloom::c

const char* einloom_message() { return einloom::c::message.data(); }

const char* einloom_version() { return EINLOOM_VERSION; }

void einloom_release_memory() { einloom::c::guarded(einloom::release_memory); }
