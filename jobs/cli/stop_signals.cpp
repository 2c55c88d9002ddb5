#include "jobs/cli/stop_signals.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <string_view>
#include <tuple>

namespace ff::jobs {
namespace {

std::atomic<bool> had_any = false;
std::atomic<bool> had_term = false;
std::atomic<bool> had_interrupt = false;
std::atomic<bool> term_saves = true;
std::atomic<bool> interrupt_saves = true;

void end_by(int number) {
  std::signal(number, SIG_DFL);
  kill(getpid(), number);
}

void note_signal(int number) {
  had_any = true;
  if (number == SIGTERM) {
    had_term = true;
    if (!term_saves) end_by(number);
  }
  if (number != SIGINT) return;
  if (had_interrupt.exchange(true) || !interrupt_saves || !term_saves) return end_by(number);
  constexpr std::string_view advice =
      "\nfourfold: saving after this step; another Ctrl-C ends the job at once\n";
  if (isatty(STDERR_FILENO) != 0) std::ignore = write(STDERR_FILENO, advice.data(), advice.size());
}

}  // namespace

void catch_stop_signals() {
  sigset_t stops{};
  sigemptyset(&stops);
  for (const int number : {SIGUSR1, SIGTERM, SIGINT}) {
    std::signal(number, note_signal);
    sigaddset(&stops, number);
  }
  // A launcher may have blocked them, so that one which comes early is not lost.
  pthread_sigmask(SIG_UNBLOCK, &stops, nullptr);
}

void end_on_term_or_interrupt() {
  term_saves = false;
  if (had_term) end_by(SIGTERM);
  if (had_interrupt) end_by(SIGINT);
}

void save_on_interrupt(bool saves) {
  interrupt_saves = saves;
  if (had_interrupt && !saves) end_by(SIGINT);
}

bool asked_to_stop() {
  return had_any;
}

}  // namespace ff::jobs
