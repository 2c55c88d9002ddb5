// A job's result file, preview and exports.
#pragma once

#include <list>

#include "jobs/job.hpp"
#include "src/io/pending_file.hpp"
#include "src/io/result_file.hpp"

namespace ff::jobs {

struct OutputSettings {
  std::string output;
  Texts exports;
  bool overwrite = false;
  bool preview = true;
  bool dry_run = false;
  Index seed = 0;

  /// Returns the option -o.
  Option& declare(Options& options);
};

/// The array that the preview shows and the exports hold: float32 with three axes.
struct MainArray {
  std::string dataset;
  Shape shape;
};

class Outputs {
 public:
  /// Throws InputError, before any work is done, where a file could not or may not be written.
  /// Collective.
  Outputs(const Context& context, const OutputSettings& settings, std::optional<MainArray> main);

  /// Has `fill` write the datasets, adds the record of the run, makes the other files, and then
  /// gives all of them their names. Collective.
  void write(const std::function<void(io::ResultFile&)>& fill) const;

 private:
  const Context& context_;
  std::optional<MainArray> main_;
  std::list<io::PendingFile> files_;  ///< the exports, the preview and last the result
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// A number that is the same on every rank, and differs between jobs. Collective.
Index job_tag(const Communicator& world);

}  // namespace ff::jobs
