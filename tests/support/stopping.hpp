// Stops the program on its way.
#pragma once

#include "tests/support/program.hpp"

namespace ff::test {

/// Starts a rank with that signal already pending, so that it stops after its first piece of work.
inline Words told_to_stop(const std::string& signal = "USR1") {
  return {"env", "--block-signal=" + signal, "bash", "-c", "kill -" + signal + " $$; exec \"$@\"",
          "rank"};
}

MATCHER(Stopped, "") {
  return arg.exit_code == 75 && occurrences(arg.out, "--resume goes on from") == 1;
}

}  // namespace ff::test
