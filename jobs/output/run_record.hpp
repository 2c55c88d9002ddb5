// A result's root attributes, which tell how it was made. docs/results.md describes them.
#pragma once

#include "jobs/cli/time_report.hpp"
#include "src/io/hdf5/hdf5_file.hpp"
#include "src/io/hdf5/result_file.hpp"

namespace ff::jobs {

/// The program, its ranks and the job file. They are the same on all ranks.
Attributes job_record(const Context& context);

/// How the run went. Results of release 0.1.0 hold none of this.
struct RunRecord {
  std::optional<Texts> inferred;  ///< the names of the options that the run has set itself
  std::optional<Texts> notes;
  std::optional<Texts> warnings;
  std::optional<TimeSpent> times;

  /// Of the run so far. Only rank 0 has the texts. Collective.
  static RunRecord of(const Context& context);

  /// Leaves out what the file lacks, or holds in another form.
  static RunRecord read(const io::Hdf5File& result);

  [[nodiscard]] Attributes attributes() const;
};

}  // namespace ff::jobs
