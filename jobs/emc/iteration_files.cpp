#include "jobs/emc/iteration_files.hpp"

#include <cerrno>
#include <cstring>

#include "comm/time_account.hpp"
#include "jobs/output/checkpoints.hpp"
#include "jobs/program.hpp"

namespace ff::jobs {
namespace {

constexpr std::string_view other_names =
    "Name a new --output-folder and --log, write no such files with --no-iteration-files";

std::string log_header(const Context& context, const emc::Settings& settings,
                       const emc::Input& input) {
  const emc::PixelSet& pixels = input.frames.groups[0].pixels;
  const int side = input.grid.side;
  return fmt::format(
      "EMC by fourfold {}\n\nData parameters:\n\tnum_data = {}\n\tmean_count = {:f}\n\n"
      "System size:\n\tnum_rot = {}\n\tnum_pix = {}/{}\n\tsystem_volume = {} X {} X {}{}\n\n"
      "Reconstruction parameters:\n\tnum_threads = {}\n\tnum_proc = {}\n\talpha = "
      "{:f}\n\t{}\n\tneed_scaling = {}\n\n"
      "Iter\ttime\trms_change\tinfo_rate\tlog-likelihood\tnum_rot\tbeta\n",
      version(), input.frames.total, input.frames.mean_count(), input.sampling.rotations.size(),
      pixels.good, pixels.places.size(), input.sampling.modes(), side, side,
      input.grid.depth > 1 ? fmt::format(" X {}", side) : "", context.placements[0].threads,
      context.ranks.size(), *settings.alpha,
      settings.sigma ? fmt::format("sigma = {}", *settings.sigma)
                     : "beta = " + (settings.beta.empty() ? "adaptive" : settings.beta),
      *settings.need_scaling ? "yes" : "no");
}

}  // namespace

IterationFiles::IterationFiles(const Context& context, const EmcFiles& files,
                               const OutputSettings& output, const emc::Plan& plan)
    : context_(context),
      files_(files),
      settings_(plan.settings),
      output_(output),
      input_(*plan.input),
      tag_(job_tag(context.ranks)),
      writes_(context.ranks.rank() == 0) {
  if (writes_ && !output.dry_run) {
    create_folder(files.output_folder);
    create_folder(Path(files.log).parent_path());
    if (locks_.emplace_back(Path(files.output_folder) / "output.lock").held_by_another())
      refuse_second_job(files.output_folder);
    if (locks_.emplace_back(io::target_of(files.log).string() + ".lock").held_by_another())
      refuse_second_job(files.log);
  }
  // They take the model and the weights in float64.
  context.host->add_passing(element_count(plan.shape()) *
                            Index{sizeof(emc::Merged) + sizeof(float) + sizeof(double)});
  context.ranks.barrier();
}

Path IterationFiles::name_of(Index iteration) const {
  return Path(files_.output_folder) / fmt::format("output_{:03}.h5", iteration);
}

const emc::Sampling& IterationFiles::sampling_of(Index iteration) const {
  return iteration > settings_.coarse_iterations ? input_.sampling : input_.first_sampling();
}

void IterationFiles::check() {
  if (writes_) check_names();
  context_.ranks.barrier();
}

void IterationFiles::check_names() {
  Checkpoints& checkpoints = *context_.checkpoint_file;
  std::vector<Path> files;
  for (Index iteration = 0; iteration <= *settings_.iterations; ++iteration)
    files.push_back(name_of(iteration));
  files.emplace_back(files_.log);
  std::error_code ignored;
  std::set<Path> names{weakly_canonical(absolute(Path(output_.output)), ignored)};
  for (const Path& name : files) {
    if (!names.insert(weakly_canonical(absolute(name), ignored)).second) {
      throw InputError(fmt::format("{} is named twice as an output.", name.string()));
    }
    if (!exists(absolute(name).parent_path(), ignored)) continue;  // in a dry run
    if (output_.overwrite || checkpoints.claimed(name)) replaceable_.insert(name);
    io::PendingFile(name, tag_).check(replaceable_.contains(name), other_names);
    checkpoints.claim(name);
  }
  if (exists(name_of(*settings_.iterations + 1), ignored)) {
    context_.log.warn("{} and any after it are from an earlier run, and stay",
                      name_of(*settings_.iterations + 1).string());
  }
  if (output_.dry_run) return;
  if (checkpoints.clears_leftovers()) io::remove_leftovers(files);
  if (replaceable_.contains(files[0])) return;
  const Index bytes = 16 * input_.sampling.modes() * input_.grid.voxels();
  io::require_room({{files[0], std::min(bytes, Index{1} << 42) * (*settings_.iterations + 1)}});
}

void IterationFiles::open_log() {
  std::error_code ignored;
  if (!replaceable_.contains(files_.log) && exists(Path(files_.log), ignored))
    io::refuse_existing(files_.log, other_names);
  log_.open(files_.log);
}

void IterationFiles::start(emc::Emc& emc, const History& history,
                           const std::vector<emc::Summary>& summaries) {
  if (summaries.empty()) {
    open(0);
    close_current(emc);
  }
  if (writes_) open_log();
  append_to_log(log_header(context_, settings_, input_));
  for (const emc::Summary& summary : summaries) log_next(history, summary);
  open(iteration_ + 1);
  if (files_.save_prob == true)
    emc.visit_probabilities = std::bind_front(&IterationFiles::save_probabilities, this);
}

void IterationFiles::record(emc::Emc& emc, const History& history) {
  close_current(emc);
  log_next(history, emc.summary());
  open(iteration_ + 1);
}

void IterationFiles::log_next(const History& history, const emc::Summary& summary) {
  const Index step = iteration_++;
  append_to_log(fmt::format("{}\t{:4.2f}\t{:1.4e}\t{:f}\t{:.6e}\t{:<7}\t{:f}\n", iteration_,
                            history.seconds[step] - (step > 0 ? history.seconds[step - 1] : 0),
                            history.residuals[step], summary.information, summary.likelihood,
                            sampling_of(iteration_).rotations.size(), summary.beta));
}

void IterationFiles::open(Index iteration) {
  if (!writes_ || iteration > *settings_.iterations) return;
  pending_.emplace(name_of(iteration), tag_).create();
  file_.emplace(pending_->temporary());
  if (iteration == 0 || files_.save_prob != true) return;
  const std::vector count{static_cast<std::int32_t>(sampling_of(iteration).count())};
  file_->write_whole<std::int32_t>("/probabilities/num_rot", {1}, view_of(count), {});
  file_->create_ragged<std::int32_t>("/probabilities/place", input_.frames.total,
                                     {{"axes", "frame"}});
  file_->create_ragged<double>("/probabilities/prob", input_.frames.total, {{"axes", "frame"}});
}

void IterationFiles::close_current(emc::Emc& emc) {
  const emc::FrameResults& results = emc.results();
  if (!writes_) return;
  const ScopedTimer timer(Activity::writing);
  write_viewer_model(*file_, emc, input_);
  write_frame_results(*file_, results, emc.summary(), input_);
  file_->close();
  pending_->commit(replaceable_.contains(pending_->destination()));
}

bool IterationFiles::save_probabilities(std::span<const emc::Probability> own, bool more) {
  const Texts all =
      context_.ranks.allgather_text({reinterpret_cast<const char*>(own.data()), own.size_bytes()});
  std::map<Index, std::size_t> row_of;
  std::vector<Index> numbers;
  io::Rows<std::int32_t> places;
  io::Rows<double> rows;
  for (const std::string& bytes : all) {
    emc::Probability saved{};
    for (std::size_t at = 0; writes_ && at < bytes.size(); at += sizeof saved) {
      std::memcpy(&saved, &bytes[at], sizeof saved);
      const auto [row, is_new] = row_of.try_emplace(saved.frame, numbers.size());
      if (is_new) {
        numbers.push_back(saved.frame);
        places.emplace_back();
        rows.emplace_back();
      }
      places[row->second].push_back(saved.hypothesis);
      rows[row->second].push_back(saved.value);
    }
  }
  if (!numbers.empty()) {
    file_->write_rows("/probabilities/place", numbers, places);
    file_->write_rows("/probabilities/prob", numbers, rows);
  }
  return context_.ranks.max(more ? 1 : 0) > 0;
}

void IterationFiles::append_to_log(const std::string& text) {
  if (writes_ && !(log_ << text << std::flush)) io::refuse_write(files_.log, std::strerror(errno));
}

}  // namespace ff::jobs
