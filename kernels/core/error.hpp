#pragma once

#include <stdexcept>

namespace ff {

/// A fault that the user can mend. Its text says what was found and what to do; the exit code is 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The work does not fit in the memory of its device.
class OutOfMemory : public InputError {
 public:
  using InputError::InputError;
};

/// Guards an invariant of the program itself, in every build type.
inline void ensure(bool holds, const char* invariant) {
  if (!holds) throw std::logic_error(invariant);
}

}  // namespace ff
