// A job's result file, preview and exports.
#pragma once

#include "jobs/job.hpp"
#include "jobs/output/result_lock.hpp"
#include "jobs/output/side_files.hpp"
#include "src/io/hdf5/result_file.hpp"

namespace ff::jobs {

/// All ranks throw this together, where --resume finds that the job has made its result already.
struct Finished : std::exception {};

struct OutputSettings {
  std::string output;
  Texts exports;
  std::string export_prefix;
  bool overwrite = false;
  bool preview = true;
  bool dry_run = false;
  std::optional<Index> plan_ranks;
  Index seed = 0;

  /// Returns the option -o. `exported` says what --export writes, such as "/image as .npy".
  Option& declare(Options& options, const std::string& exported);
};

class Outputs {
 public:
  /// Throws InputError, before any work is done, where a file could not or may not be written, or
  /// the checkpoint is another job's. Throws Finished. Collective.
  Outputs(const Context& context, const OutputSettings& settings, std::optional<MainArray> main);

  /// Has `fill` write the datasets, adds the record of the run, gives the result its name, and then
  /// makes the other files. Collective.
  void write(const std::function<void(io::ResultFile&)>& fill);

  /// As `write`, but only rank 0 opens the file and calls `fill`.
  void write_alone(const std::function<void(io::ResultFile&)>& fill);

  /// As `write`, for a temporary file that holds the main array already.
  /// MainArray::described_by_all says which ranks call `fill`.
  void complete(const std::function<void(io::ResultFile&)>& fill);

  [[nodiscard]] const MainArray& main() const { return main_.value(); }
  [[nodiscard]] io::PendingFile& result() { return result_; }

 private:
  void check(const OutputSettings& settings);
  void check_room(const OutputSettings& settings);
  void count_host_memory() const;
  [[noreturn]] void end_as_finished(bool dry_run);
  void fill_and_close(io::ResultFile&& file, const std::string& identity,
                      const std::function<void(io::ResultFile&)>& fill) const;

  /// The seconds that a wait is allowed for the files' size.
  [[nodiscard]] double patience() const;

  /// Runs `write` on rank 0, while the other ranks wait.
  void on_rank_0(const std::function<void()>& write);
  void finish();

  const Context& context_;
  std::optional<MainArray> main_;
  Index tag_;
  io::PendingFile result_;
  bool replaces_ = false;
  SideFiles side_files_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Creates a folder and its parents, unless they exist.
void create_folder(const Path& folder);

}  // namespace ff::jobs
