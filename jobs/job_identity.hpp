// What decides a job's answer: its command, its settings and the content of its inputs.
#pragma once

#include <map>
#include <set>

#include "jobs/options.hpp"
#include "src/io/array_source.hpp"

namespace ff::jobs {

class JobIdentity {
 public:
  /// Takes the settings as they are now, and the inputs that have been opened so far.
  JobIdentity(const std::string& command, const Options& options);

  /// The first call reads the inputs.
  const std::string& text();

  /// How this job differs from the one that had that text, if it does. Options that the earlier one
  /// did not know do not count.
  std::optional<std::string> difference_from(const std::string& earlier);

 private:
  std::map<std::string, std::string> settings_;
  std::map<std::string, Texts> paths_;  ///< by option
  std::set<io::Path> inputs_;
  std::string text_;
};

}  // namespace ff::jobs
