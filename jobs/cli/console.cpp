#include "jobs/cli/console.hpp"

#include <unistd.h>

#include <chrono>
#include <cmath>
#include <filesystem>

#include "src/core/text.hpp"

namespace ff::jobs {
namespace {

/// mpirun gives its ranks a pseudo-terminal even where it writes to a log, so ask about its own
/// streams there.
bool writes_to_terminal() {
  if (std::getenv("OMPI_COMM_WORLD_SIZE") == nullptr) return isatty(STDOUT_FILENO) != 0;
  const auto is_terminal = [](int stream) {
    std::error_code unknown;
    const std::string target =
        std::filesystem::read_symlink(fmt::format("/proc/{}/fd/{}", getppid(), stream), unknown);
    return target.starts_with("/dev/pts/") || target.starts_with("/dev/tty");
  };
  return is_terminal(STDOUT_FILENO) && is_terminal(STDERR_FILENO);
}

constexpr const char* clear_line = "\r\x1b[K";

void print_line(std::FILE* stream, const std::string& line) {
  std::fputs((line + '\n').c_str(), stream);
  std::fflush(stream);
}

class ProgressDisplay {
 public:
  explicit ProgressDisplay(std::string label) : label_(std::move(label)) {}
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;

  ~ProgressDisplay() {
    if (!drawn_ || !bar_) return;
    std::fputs(clear_line, stdout);
    std::fflush(stdout);
  }

  void update(double done) {
    const double elapsed =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
    if (elapsed < next_time_ || done <= 0 || done >= 1) return;
    // In a log file, lines come ever more rarely: from every 2 seconds to every minute.
    next_time_ = elapsed + (bar_ ? 0.1 : std::clamp(elapsed / 2, 2.0, 60.0));
    const std::string text = progress_line(label_, done, elapsed, bar_);
    std::fputs((bar_ ? std::string(clear_line) + text : text + '\n').c_str(), stdout);
    std::fflush(stdout);
    drawn_ = true;
  }

 private:
  std::string label_;
  bool bar_ = writes_to_terminal();
  bool drawn_ = false;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double next_time_ = 1;
};

}  // namespace

Log console(bool speaks, bool quiet, const std::shared_ptr<Transcript>& transcript) {
  if (!speaks) return {};
  Log::Listener listener{.note =
                             [=](const std::string& line) {
                               transcript->notes.add(line);
                               if (!quiet) print_line(stdout, line);
                             },
                         .warning =
                             [=](const std::string& line) {
                               transcript->warnings.add(line);
                               print_line(stderr, "fourfold: warning: " + line);
                             },
                         .answer =
                             [=](const std::string& line) {
                               transcript->notes.add(line);
                               print_line(stdout, line);
                             }};
  if (!quiet) {
    listener.progress = [](const std::string& label) {
      return std::bind_front(&ProgressDisplay::update, std::make_shared<ProgressDisplay>(label));
    };
  }
  return Log(std::move(listener));
}

std::string progress_line(const std::string& label, double done, double elapsed, bool bar) {
  constexpr int width = 30;
  const std::string drawn =
      bar ? fmt::format(" [{:-<{}}]", std::string(static_cast<std::size_t>(done * width), '#'),
                        width)
          : ":";
  return fmt::format("{}{} {:.0f} %, {} left", label, drawn, std::floor(100 * done),
                     describe_seconds(elapsed * (1 - done) / done));
}

}  // namespace ff::jobs
