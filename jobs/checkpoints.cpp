#include "jobs/checkpoints.hpp"

#include <sstream>

#include "comm/session.hpp"
#include "comm/time_account.hpp"
#include "jobs/time_report.hpp"
#include "kernels/core/device.hpp"
#include "src/io/pending_file.hpp"

namespace ff::jobs {
namespace {

std::string first_line(const std::string& text) {
  return text.substr(0, text.find(".\n"));
}

std::string claim_on_content(const io::Path& path) {
  const io::WordFile file(path, io::WordFile::Mode::read);
  return fmt::format("the result with checksum {:x}", file.checksum_of(0, file.size()));
}

}  // namespace

void CheckpointSettings::declare(Options& options) {
  options
      .add("checkpoint-every", interval, "Save the state this often, as well as on the signal USR1")
      .shown_as("SECONDS")
      .within(0, 1e9)
      .incidental();
  options.add("resume", resume, "Go on from the result's checkpoint, if there is one").unrecorded();
}

Checkpoints::Checkpoints(const Context& context, CheckpointSettings settings, std::string command,
                         const Options& options)
    : context_(context), settings_(settings), command_(std::move(command)), options_(options) {}

Checkpoints::~Checkpoints() {
  // A rank that fails alone ends rank 0, which then cannot clear the file away.
  std::error_code ignored;
  if (!lock_ && std::uncaught_exceptions() > 0) remove(locked_, ignored);
}

void Checkpoints::open(const OutputSettings& outputs) {
  output_ = outputs.output;
  path_ = outputs.output + ".checkpoint";
  const io::Path lock = path_.string() + ".lock";
  if (context_.world.rank() == 0 && !outputs.dry_run && lock_.emplace(lock).held_by_another()) {
    throw InputError(
        fmt::format("another job is writing {}.\nWait for it or stop it, or choose another name.",
                    outputs.output));
  }
  const auto is_there = [&](const io::Path& file) {
    std::error_code ignored;
    return context_.world.broadcast(is_regular_file(file, ignored) ? 1 : 0) != 0;
  };
  exists_ = is_there(path_);
  if (!outputs.dry_run) locked_ = lock;
  if (!exists_) {
    if (settings_.resume)
      context_.console.note("there is no {}, so the job starts afresh", path_.string());
    return;
  }
  if (!settings_.resume) {
    if (outputs.overwrite || !is_there(output_))
      context_.console.warn(
          "the job starts afresh, and will replace {}; --resume would go on from it",
          path_.string());
    return;
  }
  const Spending spending(Activity::reading);
  earlier_.emplace(path_);
  if (holds(parts_section) && !is_there(parts_path())) {
    context_.console.warn("{} is missing, so the job starts afresh", parts_path().string());
    earlier_.reset();
    return;
  }
  std::istringstream names(earlier_text("outputs"));
  for (std::string name; std::getline(names, name, '\0');) claims_.insert(name);
}

std::string Checkpoints::earlier_text(const std::string& name) {
  std::string text;
  earlier_->section = "job";
  earlier_->bytes(name, text);
  return text;
}

double Checkpoints::inferred(const std::string& name, const std::function<double()>& find) {
  double& value = inferred_["inferred " + name];
  if (!has_inferred(name)) return value = find();
  earlier_->section = "inferred " + name;
  earlier_->value("value", value);
  context_.console.note("{}: {:g}, from the checkpoint", name, value);
  return value;
}

bool Checkpoints::claim(const io::Path& file) {
  if (path_.empty()) return false;
  const auto full = [](const io::Path& path) { return absolute(path).lexically_normal(); };
  // The result itself is claimed only by a run that has finished it.
  if (full(file) == full(output_))
    return earlier_ && extensible && is_regular_file(file) &&
           claims_.contains(claim_on_content(file));
  const std::string name = full(file).lexically_relative(full(path_).parent_path());
  return !claims_.insert(name).second && earlier_;
}

void Checkpoints::begin() {
  if (path_.empty()) return;
  last_saved_ = steady_seconds();
  if (context_.world.rank() == 0) {
    identity_.emplace(command_, options_);
    for (const io::Path& own : {path_, parts_path()}) io::refuse_input_as_output(own);
    const std::optional<std::string> difference =
        earlier_ ? identity_->difference_from(earlier_text("identity")) : std::nullopt;
    if (difference) {
      throw InputError(
          fmt::format("{} is the checkpoint of another job: {}.\nUndo that; or delete it, or drop "
                      "--resume, to start afresh.",
                      path_.string(), *difference));
    }
  }
  context_.world.barrier();
  if (earlier_) context_.console.note("resuming from {}", path_.string());
}

bool Checkpoints::holds(const std::string& section) const {
  return earlier_ && earlier_->has_section(section);
}

Checkpoints::Kept Checkpoints::keep(const std::string& section, Visit visit) {
  if (holds(section)) {
    const Spending spending(Activity::reading);
    earlier_->section = section;
    visit(*earlier_);
  }
  const auto place = sections_.emplace(sections_.end(), section, std::move(visit));
  return {nullptr, [this, place](void*) { sections_.erase(place); }};
}

void Checkpoints::poll() {
  if (path_.empty()) return;
  const std::vector<double> votes =
      context_.world.sum_each({asked_to_stop() ? 1.0 : 0.0,
                               steady_seconds() - last_saved_ >= settings_.interval ? 1.0 : 0.0});
  const bool stops = votes[0] > 0;
  if (!stops && votes[1] == 0) return;
  const std::optional<std::string> failure = save();
  if (failure && stops) throw InputError("the job was told to stop, and " + *failure);
  if (failure)
    io::input_log().warn(first_line(*failure) +
                         "; the job goes on, and any earlier checkpoint stays");
  if (!stops) return;
  report_time(context_);
  context_.console.answer("stopped on a signal; --resume goes on from {}", path_.string());
  throw Stopped();
}

std::optional<std::string> Checkpoints::save() {
  synchronize(context_.device());
  const Spending spending(Activity::writing);
  const Communicator& world = context_.world;
  const io::PendingFile file(path_, 0);
  io::CheckpointWriter writer(world, file.temporary());
  std::string identity = world.rank() == 0 ? identity_->text() : "";
  std::string outputs;
  for (const std::string& name : claims_) outputs += name + '\0';
  writer.section = "job";
  writer.bytes("identity", identity);
  writer.bytes("outputs", outputs);
  for (auto& [section, value] : inferred_) {
    writer.section = section;
    writer.value("value", value);
  }
  for (const auto& [section, visit] : sections_) {
    writer.section = section;
    visit(writer);
  }
  std::optional<std::string> failure = writer.finish();
  if (!failure) earlier_.reset();
  exists_ = exists_ || !failure;
  if (!failure && world.rank() == 0) {
    file.commit();
    io::sync_folder_of(path_);
  }
  world.barrier();  // until here, the other ranks must not clear the temporary file away
  last_saved_ = steady_seconds();
  return failure;
}

void Checkpoints::finish() {
  if (path_.empty()) return;
  if (extensible) {
    const bool reads = context_.world.rank() == 0;
    claims_.insert(context_.world.gather_all(reads ? claim_on_content(output_) : "")[0]);
    if (const auto failure = save())
      context_.console.warn("{}, so this run cannot be extended", first_line(*failure));
    return;
  }
  if (context_.world.rank() > 0) return;
  std::error_code ignored;
  if (exists_) io::sync_folder_of(output_);
  const io::PendingFile half_written(path_, 0);  // by a job that was killed; it goes with this
  for (const io::Path& own : {path_, parts_path()}) {
    if (is_regular_file(own, ignored)) remove(own, ignored);
  }
}

}  // namespace ff::jobs
