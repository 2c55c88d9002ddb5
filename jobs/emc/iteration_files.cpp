#include "jobs/emc/iteration_files.hpp"

#include <cerrno>
#include <cstring>

#include "comm/time_account.hpp"
#include "jobs/output/checkpoints.hpp"
#include "jobs/program.hpp"

namespace ff::jobs {
namespace {

constexpr float least_saved_probability = 1e-6F;
constexpr std::string_view other_names =
    "Name a new --output-folder and --log, write no such files with --no-iteration-files";

struct SavedProbability {
  std::int32_t frame;
  std::int32_t hypothesis;
  float value;
};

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
                            input_.sampling.rotations.size(), summary.beta));
}

void IterationFiles::open(Index iteration) {
  if (!writes_ || iteration > *settings_.iterations) return;
  pending_.emplace(name_of(iteration), tag_).create();
  file_.emplace(pending_->temporary());
  if (iteration == 0 || files_.save_prob != true) return;
  const std::vector count{static_cast<std::int32_t>(input_.sampling.count())};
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

void IterationFiles::save_probabilities(const std::vector<Index>& frames,
                                        const std::vector<emc::Hypothesis>& hypotheses,
                                        const View<const float>& probabilities) {
  // Few frames travel at once, since a broad P is as large as it is dense.
  const Index together = ceil_div(transfer_values, input_.sampling.count());
  const Index count = std::ssize(frames);
  const auto most = static_cast<Index>(context_.ranks.max(static_cast<double>(count)));
  for (Index first = 0; first < most; first += together) {
    std::string own;
    const Range part{std::min(first, count), std::min(first + together, count)};
    const std::vector<float> values =
        part.empty() ? std::vector<float>() : download(probabilities.part(part));
    for (Index i = 0; i < part.size(); ++i) {
      const auto frame = static_cast<std::int32_t>(frames[part.begin + i]);
      const float* value = values.data() + i * probabilities.extent(1);
      for (const emc::Hypothesis& hypothesis : hypotheses) {
        const SavedProbability saved{frame, hypothesis.number, *value++};
        if (saved.value > least_saved_probability)
          own.append(reinterpret_cast<const char*>(&saved), sizeof saved);
      }
    }
    const Texts all = context_.ranks.allgather_text(own);
    if (!writes_) continue;
    std::map<Index, std::size_t> row_of;
    std::vector<Index> numbers;
    io::Rows<std::int32_t> places;
    io::Rows<double> rows;
    for (const std::string& bytes : all) {
      SavedProbability saved{};
      for (std::size_t at = 0; at < bytes.size(); at += sizeof saved) {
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
    file_->write_rows("/probabilities/place", numbers, places);
    file_->write_rows("/probabilities/prob", numbers, rows);
  }
}

void IterationFiles::append_to_log(const std::string& text) {
  if (writes_ && !(log_ << text << std::flush)) io::refuse_write(files_.log, std::strerror(errno));
}

}  // namespace ff::jobs
