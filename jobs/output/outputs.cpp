#include "jobs/output/outputs.hpp"

#include <fmt/ranges.h>

#include <set>

#include "comm/waiting.hpp"
#include "jobs/output/checkpoints.hpp"
#include "jobs/output/run_record.hpp"
#include "src/core/host_plan.hpp"

namespace ff::jobs {
namespace {

void require_hdf5_name(const std::string& output) {
  const std::set<std::string> other_formats{".bmp",  ".cfl",  ".hdr", ".html", ".mrc",
                                            ".nii",  ".npy",  ".ohc", ".png",  ".tif",
                                            ".tiff", ".toml", ".txt"};
  if (!other_formats.contains(lower_case(Path(output).extension())) &&
      output.find(":/") == std::string::npos)
    return;
  throw InputError(
      fmt::format("the result is a whole HDF5 file, which {} would not suggest.\nName "
                  "it like out.h5; --export writes other formats.",
                  output));
}

std::string list_of_files(const std::vector<Path>& files) {
  constexpr std::size_t most_listed = 8;
  Texts names(files.begin(), files.end());
  if (names.size() > most_listed) {
    names[most_listed - 1] = fmt::format("and {} more", names.size() - most_listed + 1);
    names.resize(most_listed);
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace

Option& OutputSettings::declare(Options& options, const std::string& exported) {
  options.heading("Output");
  Option& result =
      options.add("output", output, "The result, an HDF5 file").path().short_name('o').incidental();
  options
      .add("export", exports,
           exported.empty() ? "This command has no array to export"
                            : "Also write " + exported + "; may be repeated")
      .path()
      .unrecorded();
  options
      .add("export-prefix", export_prefix,
           "Put this before each export's file name, as where one job file serves many scans")
      .unrecorded();
  // Repeating a run from its record must not replace the first run's files.
  options.add("overwrite", overwrite, "Replace outputs that exist").unrecorded();
  options.add("preview", preview, "Write a PNG beside the result").incidental();
  options.add("dry-run", dry_run, "Check the job, show each rank's share and memory, and stop")
      .incidental();
  options
      .add("plan-ranks", plan_ranks,
           "With --dry-run, plan for this many ranks without starting them (default: those that "
           "run)")
      .within(1, 4096)
      .unrecorded();
  options.add("seed", seed, "Seed for whatever is random");
  return result;
}

void create_folder(const Path& folder) {
  std::error_code failure;
  if (std::count(folder.begin(), folder.end(), "~") > 0 && !exists(folder, failure)) {
    throw InputError(fmt::format("{} would make a folder called ~.\nWrite your home folder out.",
                                 folder.string()));
  }
  if (!folder.empty()) create_directories(folder, failure);
  if (!failure) return;
  throw InputError(fmt::format("cannot create the folder {}: {}.\nName another.", folder.string(),
                               failure.message()));
}

Outputs::Outputs(const Context& context, const OutputSettings& settings,
                 std::optional<MainArray> main)
    : context_(context),
      main_(std::move(main)),
      tag_(job_tag(context.ranks)),
      result_(settings.output, tag_),
      side_files_(main_, io::owned_tag(tag_, settings.output)) {
  for (Path name : settings.exports)
    side_files_.add_export(
        name.replace_filename(settings.export_prefix + name.filename().string()));
  require_hdf5_name(settings.output);
  if (settings.preview) side_files_.add_preview(Path(settings.output).replace_extension(".png"));

  context.checkpoint_file->begin(settings);
  if (context.ranks.rank() == 0) check(settings);
  context.ranks.barrier();
  if (context.checkpoint_file->finished()) end_as_finished(settings.dry_run);
  if (main_) count_host_memory();
}

void Outputs::count_host_memory() const {
  constexpr Index transfer_bytes = transfer_values * Index{sizeof(Complex)};
  const Index moved = std::min(main_->bytes(), transfer_bytes);
  if (context_.device() != Device::cpu) context_.host->locked += moved;
  if (context_.ranks.rank() == 0) context_.host->add_passing(side_files_.bytes_in_memory(moved));
}

void Outputs::check(const OutputSettings& settings) {
  Checkpoints& checkpoints = *context_.checkpoint_file;
  replaces_ = settings.overwrite || checkpoints.extends_result();
  result_.check(replaces_ || checkpoints.finished());
  std::set<Path> names{weakly_canonical(absolute(result_.target()))};
  for (SideFiles::File& file : side_files_.files()) {
    const Path& name = file.pending.destination();
    file.replaces = settings.overwrite || checkpoints.claimed(name);
    file.pending.check(file.replaces || checkpoints.finished());
    if (settings.overwrite) checkpoints.claim(name);
    if (names.insert(weakly_canonical(absolute(file.pending.target()))).second) continue;
    throw InputError(
        fmt::format("{} is named twice as an output.\nChoose another name; the preview takes the "
                    "result's, with .png.",
                    name.string()));
  }
  if (settings.dry_run) return;
  if (checkpoints.clears_leftovers())
    io::remove_leftovers(side_files_.names(), io::owned_tag(tag_, settings.output));
  if (!checkpoints.finished()) check_room(settings);
}

void Outputs::check_room(const OutputSettings& settings) {
  const bool begun = context_.checkpoint_file->holds(Checkpoints::parts_section);
  std::vector<std::pair<Path, Index>> needs{
      {settings.output, main_ && !begun ? main_->stored_bytes() : 0}};
  for (const SideFiles::File& file : side_files_.files())
    needs.emplace_back(file.pending.destination(), file.bytes);
  io::require_room(needs);
}

void Outputs::end_as_finished(bool dry_run) {
  context_.log.answer("{} is done already", result_.destination().string());
  if (dry_run) throw Finished();
  on_rank_0([&] {
    const std::vector<Path> made = side_files_.restore(result_.target());
    if (!made.empty()) context_.log.note("wrote {}", list_of_files(made));
  });
  context_.checkpoint_file->finish();
  throw Finished();
}

void Outputs::write(const std::function<void(io::ResultFile&)>& fill) {
  if (context_.ranks.rank() == 0) result_.create();
  const std::string identity =
      context_.ranks.allgather_text(context_.checkpoint_file->signature())[0];
  fill_and_close({context_.ranks, result_.temporary()}, identity, fill);
  finish();
}

void Outputs::write_alone(const std::function<void(io::ResultFile&)>& fill) {
  if (context_.ranks.rank() == 0) {
    result_.create();
    fill_and_close(io::ResultFile(result_.temporary()), context_.checkpoint_file->signature(),
                   fill);
  }
  finish();
}

void Outputs::complete(const std::function<void(io::ResultFile&)>& fill) {
  const Communicator& ranks = context_.ranks;
  const std::string identity = context_.checkpoint_file->signature();
  if (main_->described_by_all && ranks.size() > 1) {
    fill_and_close({ranks, result_.temporary(), true}, ranks.allgather_text(identity)[0], fill);
  } else if (ranks.rank() == 0) {
    fill_and_close(io::ResultFile(result_.temporary(), true), identity, fill);
  }
  finish();
}

void Outputs::fill_and_close(io::ResultFile&& file, const std::string& identity,
                             const std::function<void(io::ResultFile&)>& fill) const {
  Attributes record = job_record(context_);
  record[Signature::attribute] = identity;
  file.annotate("/", record);
  fill(file);
  file.close();
}

double Outputs::patience() const {
  constexpr double slowest_export = 1e7;  // bytes per second
  const Index bytes = main_ ? main_->stored_bytes() * (1 + std::ssize(side_files_.files())) : 0;
  return static_cast<double>(bytes) / slowest_export;
}

void Outputs::on_rank_0(const std::function<void()>& write) {
  const ScopedTimer timer(Activity::writing);
  if (context_.ranks.rank() == 0) write();
  const Waiting waiting(patience());
  context_.ranks.barrier();  // until here, the other ranks must not clear temporary files away
}

void Outputs::finish() {
  Checkpoints& checkpoints = *context_.checkpoint_file;
  const RunRecord record = RunRecord::of(context_);
  on_rank_0([&] {
    io::ResultFile result(result_.temporary(), true);
    result.annotate("/", record.attributes());
    result.close();
    side_files_.prepare(result_.temporary());
    for (const SideFiles::File& file : side_files_.files()) {
      if (!exists(file.pending.target())) checkpoints.claim(file.pending.destination());
    }
  });
  checkpoints.before_naming(result_.temporary());
  on_rank_0([&] { result_.commit(replaces_); });
  try {
    const ScopedTimer timer(Activity::writing);
    side_files_.make(result_.target(), context_.ranks, patience());
  } catch (const InputError& error) {
    throw InputError(fmt::format(
        "{}\nThe result is whole, in {}. With --resume and no --overwrite, the same command only "
        "adds the files that are missing.",
        error.what(), result_.destination().string()));
  }
  on_rank_0([] {});
  checkpoints.finish();
  report_time(context_);
  std::vector<Path> names = side_files_.names();
  names.insert(names.begin(), result_.destination());
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  context_.log.note("wrote {} after {}", list_of_files(names), describe_seconds(elapsed.count()));
}

}  // namespace ff::jobs
