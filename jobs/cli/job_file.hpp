// Job files: TOML with the key `command`, and the command's option names as the other keys.
#pragma once

#include <filesystem>

#include "src/core/options.hpp"

namespace ff::jobs {

class JobFile {
 public:
  explicit JobFile(std::filesystem::path path);

  [[nodiscard]] const std::string& command() const { return command_; }

  /// Throws InputError on a key that is no option. Paths are relative to the file,
  /// unless they begin with ~ or file://.
  void apply(const Options& options) const;

 private:
  std::filesystem::path path_;
  std::string command_;
  std::vector<std::pair<std::string, Texts>> settings_;
};

/// A job file with every setting, and absolute paths.
std::string job_text(const std::string& command, const Options& options);

/// One key's values in such a text; none if it is absent, or the text is damaged.
Texts setting_in(const std::string& job, const std::string& key);

/// An option's value as that file would hold it; empty where it is not set.
std::string value_text(const Option& option);

}  // namespace ff::jobs
