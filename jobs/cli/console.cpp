#include "jobs/cli/console.hpp"

#include <unistd.h>

#include <array>
#include <cmath>
#include <filesystem>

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

}  // namespace

void Console::print(std::FILE* stream, const std::string& line) {
  std::fputs((line + '\n').c_str(), stream);
  std::fflush(stream);
}

std::string describe_bytes(Index bytes) {
  constexpr std::array units{"B", "kB", "MB", "GB", "TB", "PB", "EB"};
  auto size = static_cast<double>(bytes);
  std::size_t unit = 0;
  while (size >= 999.5) {
    size /= 1000;
    ++unit;
  }
  return fmt::format("{:.3g} {}", size, units.at(unit));
}

std::string describe_seconds(double seconds) {
  const long whole = std::lround(seconds);
  if (whole < 60) return fmt::format("{:.1f} s", seconds);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

Progress::Progress(const Console& console, std::string label)
    : label_(std::move(label)), active_(console.chatty()), bar_(writes_to_terminal()) {}

Progress::~Progress() {
  if (!drawn_ || !bar_) return;
  std::fputs(clear_line, stdout);
  std::fflush(stdout);
}

void Progress::update(double done) {
  const double elapsed =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  if (!active_ || elapsed < next_time_ || done <= 0 || done >= 1) return;
  // In a log, lines come ever more rarely: from every 2 seconds to every minute.
  next_time_ = elapsed + (bar_ ? 0.1 : std::clamp(elapsed / 2, 2.0, 60.0));
  const std::string text = line(label_, done, elapsed, bar_);
  std::fputs((bar_ ? std::string(clear_line) + text : text + '\n').c_str(), stdout);
  std::fflush(stdout);
  drawn_ = true;
}

std::string Progress::line(const std::string& label, double done, double elapsed, bool bar) {
  constexpr int width = 30;
  const std::string drawn =
      bar ? fmt::format(" [{:-<{}}]", std::string(static_cast<std::size_t>(done * width), '#'),
                        width)
          : ":";
  return fmt::format("{}{} {:.0f} %, {} left", label, drawn, std::floor(100 * done),
                     describe_seconds(elapsed * (1 - done) / done));
}

}  // namespace ff::jobs
