#include <cstdio>
#include <new>

#include "comm/mpi/session.hpp"
#include "jobs/cli/stop_signals.hpp"
#include "jobs/output/checkpoints.hpp"
#include "jobs/program.hpp"
#include "src/io/hdf5/hdf5_handle.hpp"

namespace {

constexpr int exit_failure = 1;
constexpr int exit_bad_input = 2;
constexpr int exit_stopped = 75;

[[noreturn]] void fail(const ff::Session& session, int exit_code, std::string message) {
  for (std::size_t at = message.find('\n'); at != std::string::npos;
       at = message.find('\n', at + 1)) {
    message.insert(at + 1, "  ");
  }
  session.fail(exit_code, [&] { std::fprintf(stderr, "fourfold: error: %s\n", message.c_str()); });
}

}  // namespace

int main(int argc, char** argv) {
  ff::jobs::catch_stop_signals();
  ff::io::turn_off_hdf5_locks();
  const ff::Session session;
  try {
    ff::jobs::run_program({argv + 1, argv + argc});
  } catch (const ff::jobs::Stopped&) {
    return exit_stopped;
  } catch (const ff::InputError& error) {
    fail(session, exit_bad_input, error.what());
  } catch (const std::bad_alloc&) {
    fail(session, exit_bad_input,
         "the job does not fit in host memory.\nUse more nodes, or a smaller size.");
  } catch (const std::exception& error) {
    fail(session, exit_failure, error.what());
  }
  return 0;
}
