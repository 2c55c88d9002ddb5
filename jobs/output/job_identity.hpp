// What decides a job's answer: its command, its settings and the content of its inputs.
#pragma once

#include <future>
#include <map>
#include <set>

#include "comm/communicator.hpp"
#include "src/core/arrays/array_source.hpp"
#include "src/core/options.hpp"

namespace ff::jobs {

class JobIdentity {
 public:
  /// Takes the present settings, and the inputs that have been opened so far. It reads those at
  /// once on a thread of its own, or with std::launch::deferred when they are needed.
  JobIdentity(const std::string& command, const Options& options, std::launch when);
  JobIdentity(const JobIdentity&) = delete;
  JobIdentity& operator=(const JobIdentity&) = delete;
  ~JobIdentity() = default;

  [[nodiscard]] const std::string& text() const { return text_.get(); }

  /// How this job differs from the one that had that text, if it does. Options that the earlier one
  /// did not know do not count, nor do the `ignored` ones.
  [[nodiscard]] std::optional<std::string> difference_from(const std::string& earlier,
                                                           const Texts& ignored = {}) const;

 private:
  [[nodiscard]] std::string compose() const;

  std::map<std::string, std::string> settings_;
  std::map<std::string, std::string> released_values_;
  std::map<std::string, Texts> paths_;  ///< by option
  std::set<Path> inputs_;
  std::set<Path> numbered_;  ///< apart, since not every checkpoint lists them
  std::shared_future<std::string> text_;
};

/// What a result records of the job that made it, so that this job knows it again.
struct Signature {
  static constexpr const char* attribute = "identity";

  std::string identity;
  std::map<std::string, double> inferred;
  Index extent = 0;  ///< of a job that can be extended

  /// Reads a result's signature. Nothing for a file that is absent, or is not a result with one.
  static std::optional<Signature> of_result(const Path& path);
  [[nodiscard]] std::string text() const;
};

/// Throws InputError where an input has changed since some rank opened it. Collective.
void require_unchanged_inputs(const Communicator& world);

}  // namespace ff::jobs
