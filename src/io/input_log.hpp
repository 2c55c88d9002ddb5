// What the readers tell the job, beside the values that it asks for.
#pragma once

#include <filesystem>
#include <functional>
#include <set>
#include <string>

namespace ff::io {

/// One for the process, so that no file behind a link or a virtual dataset escapes it.
struct InputLog {
  std::set<std::filesystem::path> files;     ///< opened for reading: no output may replace one
  std::set<std::filesystem::path> settings;  ///< those among them that only set options
  std::function<void(const std::string&)> warn = [](const std::string&) {};
};

inline InputLog& input_log() {
  static InputLog log;
  return log;
}

}  // namespace ff::io
