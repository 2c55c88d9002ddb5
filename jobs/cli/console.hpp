// What the program says. Only rank 0 speaks.
#pragma once

#include <fmt/format.h>

#include <chrono>
#include <string>

#include "kernels/core/shape.hpp"

namespace ff::jobs {

class Console {
 public:
  Console(bool speaks, bool quiet) : speaks_(speaks), quiet_(quiet) {}

  /// What the job has found or is doing; --quiet drops it.
  template <class... Values>
  void note(fmt::format_string<Values...> text, Values&&... values) const {
    if (chatty()) print(stdout, fmt::format(text, std::forward<Values>(values)...));
  }

  /// What the command was run for.
  template <class... Values>
  void answer(fmt::format_string<Values...> text, Values&&... values) const {
    if (speaks_) print(stdout, fmt::format(text, std::forward<Values>(values)...));
  }

  template <class... Values>
  void warn(fmt::format_string<Values...> text, Values&&... values) const {
    if (!speaks_) return;
    print(stderr, "fourfold: warning: " + fmt::format(text, std::forward<Values>(values)...));
  }

  [[nodiscard]] bool chatty() const { return speaks_ && !quiet_; }

 private:
  static void print(std::FILE* stream, const std::string& line);

  bool speaks_;
  bool quiet_;
};

/// Such as "1.07 GB".
std::string describe_bytes(Index bytes);

/// Such as "12.3 s", "4 min 05 s" or "2 h 10 min".
std::string describe_seconds(double seconds);

/// Shows how far long work is and the time that remains: as a bar on a terminal, and as a line now
/// and then in a log. Work that ends within a second shows nothing.
class Progress {
 public:
  Progress(const Console& console, std::string label);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// `done` runs from 0 to 1.
  void update(double done);

  /// The line for work that has taken `elapsed` seconds so far.
  static std::string line(const std::string& label, double done, double elapsed, bool bar);

 private:
  std::string label_;
  bool active_;
  bool bar_;
  bool drawn_ = false;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double next_time_ = 1;
};

}  // namespace ff::jobs
