// output_NNN.h5 and EMC.log, which Dragonfly's viewer follows during a run. Rank 0 writes them.
#pragma once

#include <fstream>

#include "jobs/emc/files.hpp"
#include "jobs/emc/results.hpp"
#include "jobs/output/outputs.hpp"

namespace ff::jobs {

/// All calls are collective.
class IterationFiles {
 public:
  /// Creates their folders, and throws InputError while another job writes there.
  IterationFiles(const Context& context, const EmcFiles& files, const OutputSettings& output,
                 const emc::Plan& plan);

  /// Call it after Checkpoints::begin. Claims the files, and throws InputError if one of them could
  /// not or may not be written.
  void check();

  /// Writes the start and the log so far, and has the probabilities saved if that is asked for.
  void start(emc::Emc& emc, const History& history, const std::vector<emc::Summary>& summaries);

  /// After each iteration.
  void record(emc::Emc& emc, const History& history);

 private:
  [[nodiscard]] Path name_of(Index iteration) const;
  void check_names();
  void open_log();
  void open(Index iteration);
  void close_current(emc::Emc& emc);
  [[nodiscard]] const emc::Sampling& sampling_of(Index iteration) const;
  bool save_probabilities(std::span<const emc::Probability> own, bool more);
  void log_next(const History& history, const emc::Summary& summary);
  void append_to_log(const std::string& text);

  const Context& context_;
  const EmcFiles& files_;
  const emc::Settings& settings_;
  const OutputSettings& output_;
  const emc::Input& input_;
  Index tag_;
  bool writes_;
  std::list<io::LockFile> locks_;
  std::set<Path> replaceable_;
  Index iteration_ = 0;  ///< the last in the log
  std::optional<io::PendingFile> pending_;
  std::optional<io::ResultFile> file_;
  std::ofstream log_;
};

}  // namespace ff::jobs
