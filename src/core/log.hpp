// What a reconstruction has to say. The library prints nothing: its caller listens, or does not.
#pragma once

#include <fmt/format.h>

#include <functional>
#include <memory>
#include <string>

namespace ff {

/// Copies speak to the same listener.
class Log {
 public:
  using Line = std::function<void(const std::string&)>;

  /// Receives the finished fraction of some work, from 0 to 1. It is destroyed when the work ends.
  using Meter = std::function<void(double)>;

  /// Any of these may be absent.
  struct Listener {
    Line note{};     ///< what was found or is being done
    Line warning{};  ///< what the user should check
    Line answer{};   ///< what was asked for, such as a dry run's plan
    std::function<Meter(const std::string& label)> progress{};
  };

  /// A silent log.
  Log();
  explicit Log(Listener listener);

  template <class... Values>
  void note(fmt::format_string<Values...> text, Values&&... values) const {
    if (listener_.note) listener_.note(fmt::format(text, std::forward<Values>(values)...));
  }

  template <class... Values>
  void warn(fmt::format_string<Values...> text, Values&&... values) const {
    if (listener_.warning) listener_.warning(fmt::format(text, std::forward<Values>(values)...));
  }

  template <class... Values>
  void answer(fmt::format_string<Values...> text, Values&&... values) const {
    if (listener_.answer) listener_.answer(fmt::format(text, std::forward<Values>(values)...));
  }

  /// Says nothing where it has said the same before. Threads may call it at once.
  void warn_once(const std::string& text) const;

 private:
  friend class Progress;
  struct Warned;

  Listener listener_;
  std::shared_ptr<Warned> warned_;
};

/// Reports how far long work is, while this lives.
class Progress {
 public:
  Progress(const Log& log, const std::string& label)
      : meter_(log.listener_.progress ? log.listener_.progress(label) : nullptr) {}

  /// `done` runs from 0 to 1.
  void update(double done) const {
    if (meter_) meter_(done);
  }

 private:
  Log::Meter meter_;
};

/// For readers, which are not passed a log: warns through that of this thread's Run.
void warn_once(const std::string& text);

}  // namespace ff
