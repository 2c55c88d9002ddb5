#include "jobs/output/checkpoints.hpp"

#include <sstream>

#include "comm/time_account.hpp"
#include "jobs/cli/stop_signals.hpp"
#include "jobs/cli/time_report.hpp"
#include "kernels/core/device.hpp"
#include "src/io/files/pending_file.hpp"

namespace ff::jobs {
namespace {

constexpr const char* finished_section = "finished";

std::string first_line(const std::string& text) {
  return text.substr(0, text.find(".\n"));
}

std::string claim_on_content(const Path& path) {
  const io::SharedFile file(path, io::SharedFile::Mode::read);
  return fmt::format("the result with checksum {:x}", file.checksum_of(0, file.size()));
}

void remove_file(const Path& path) {
  std::error_code ignored;
  if (is_regular_file(path, ignored)) remove(path, ignored);
}

}  // namespace

void CheckpointSettings::declare(Options& options) {
  options
      .add("checkpoint-every", interval,
           "Save the state this often, as well as on the signals USR1, TERM and INT")
      .shown_as("SECONDS")
      .within(0, 1e9)
      .incidental();
  options
      .add("resume", resume,
           "Go on from the result's checkpoint, if there is one; a job that is done says so")
      .unrecorded();
}

Checkpoints::Checkpoints(const Context& context, CheckpointSettings settings, std::string command,
                         const Options& options)
    : context_(context),
      settings_(settings),
      command_(std::move(command)),
      options_(options),
      lock_(context) {}

bool Checkpoints::is_there(const Path& file) const {
  std::error_code ignored;
  const bool found = context_.ranks.rank() == 0 && is_regular_file(file, ignored);
  return context_.ranks.broadcast(found ? 1 : 0) != 0;
}

void Checkpoints::open(const OutputSettings& outputs, Index extent) {
  output_ = outputs.output;
  path_ = outputs.output + ".checkpoint";
  extent_ = extent;
  lock_.take(output_, outputs.dry_run);
  // They are to become the result, so new ones start on its disk.
  parts_ = path_.string() + ".parts";
  if (!is_there(parts_)) parts_ = io::target_of(output_).string() + ".checkpoint.parts";
  const bool has_result = is_there(output_);
  if (is_there(path_)) {
    if (settings_.resume) {
      read_earlier();
    } else if (!has_result || (outputs.overwrite && !is_of_finished_run())) {
      context_.log.warn("the job starts afresh, and will replace {}; --resume would go on from it",
                        path_.string());
      save_on_interrupt(false);  // whoever heeds that warning wants the checkpoint to stay
    }
  }
  if (settings_.resume && has_result && (!outputs.overwrite || lost_parts_))
    result_ = Signature::of_result(output_);
}

void Checkpoints::extend(Index extent, Texts adjustable) {
  extent_ = extent;
  adjustable_ = std::move(adjustable);
}

bool Checkpoints::is_of_finished_run() const {
  try {
    return io::CheckpointReader(path_).has_section(finished_section);
  } catch (const InputError&) {
    return false;
  }
}

void Checkpoints::read_earlier() {
  const ScopedTimer timer(Activity::reading);
  earlier_.emplace(path_);
  lost_parts_ = holds(parts_section) && !is_there(parts_);
  if (lost_parts_) return earlier_.reset();
  std::istringstream names(earlier_text("outputs"));
  for (std::string name; std::getline(names, name, '\0');) earlier_claims_.insert(name);
  claims_ = earlier_claims_;
  if (!holds("warnings")) return;
  // What was inferred is not sought again, so its warnings would be missing from the result.
  std::string warnings;
  earlier_->section = "warnings";
  earlier_->bytes("lines", warnings);
  for (const std::string& line : split(warnings, std::string(1, '\0')))
    context_.transcript->warnings.add(line);
}

std::string Checkpoints::earlier_text(const std::string& name) {
  std::string text;
  earlier_->section = "job";
  earlier_->bytes(name, text);
  return text;
}

bool Checkpoints::has_inferred(const std::string& name) const {
  // With lost parts, a result that is another job's is replaced, and must not lend its values.
  return holds("inferred " + name) || (result_ && !lost_parts_ && result_->inferred.contains(name));
}

double Checkpoints::earlier_inferred(const std::string& name) {
  if (!holds("inferred " + name)) return result_->inferred.at(name);
  double value = 0;
  earlier_->section = "inferred " + name;
  earlier_->value("value", value);
  return value;
}

double Checkpoints::inferred(const std::string& name, const std::function<double()>& find) {
  const double value = has_inferred(name) ? earlier_inferred(name) : find();
  if (holds("inferred " + name)) context_.log.note("{}: {:g}, from the checkpoint", name, value);
  return inferred_[name] = value;
}

std::vector<double> Checkpoints::inferred_list(const std::string& name, Index count,
                                               const std::function<std::vector<double>()>& find) {
  const auto name_at = [&](Index i) { return fmt::format("{} {}", name, i); };
  const bool known = has_inferred(name_at(count - 1));
  std::vector<double> values = known ? std::vector<double>(count) : find();
  for (Index i = 0; i < count; ++i) {
    if (known) values[i] = earlier_inferred(name_at(i));
    inferred_[name_at(i)] = values.at(i);
  }
  return values;
}

std::string Checkpoints::claim_on(const Path& file) const {
  const auto full = [](const Path& path) { return absolute(path).lexically_normal(); };
  return full(file).lexically_relative(full(path_).parent_path());
}

void Checkpoints::claim(const Path& file) {
  if (!path_.empty()) claims_.insert(claim_on(file));
}

bool Checkpoints::claimed(const Path& file) const {
  return !earlier_claims_.empty() && earlier_claims_.contains(claim_on(file));
}

bool Checkpoints::extends_result() const {
  return earlier_ && extent_ > 0 && is_regular_file(output_) &&
         earlier_claims_.contains(claim_on_content(output_));
}

void Checkpoints::begin(const OutputSettings& outputs) {
  last_saved_ = steady_seconds();
  output_ = outputs.output;
  lock_.take(output_, outputs.dry_run);
  if (context_.ranks.rank() == 0) {
    identity_.emplace(command_, options_,
                      outputs.dry_run ? std::launch::deferred : std::launch::async);
    for (const Path& own : {path_, parts_}) io::refuse_input_as_output(own);
    const std::optional<std::string> difference =
        earlier_ ? identity_->difference_from(earlier_text("identity"), adjustable_) : std::nullopt;
    if (difference) {
      throw InputError(
          fmt::format("{} is the checkpoint of another job: {}.\nUndo that; or delete it, or drop "
                      "--resume, to start afresh.",
                      path_.string(), *difference));
    }
    if (const auto change =
            earlier_ ? identity_->difference_from(earlier_text("identity")) : std::nullopt)
      context_.log.note("the job goes on with other settings: {}", *change);
    if (path_.empty() && settings_.resume && !outputs.overwrite)
      result_ = Signature::of_result(output_);
    finished_ = has_made_result(outputs);
    if (!outputs.dry_run) clear_leftovers();
  }
  finished_ = context_.ranks.broadcast(finished_ ? 1 : 0) != 0;
  if (finished_ || !settings_.resume || path_.empty()) return;
  if (earlier_) {
    context_.log.note("resuming from {}", path_.string());
  } else if (lost_parts_) {
    context_.log.warn("{} is missing, so the job starts afresh", parts_.string());
  } else {
    context_.log.note("there is no {}, so the job starts afresh", path_.string());
  }
}

bool Checkpoints::has_made_result(const OutputSettings& outputs) const {
  if (!result_ || result_->extent != extent_) return false;
  const std::optional<std::string> difference = identity_->difference_from(result_->identity);
  if (!difference || outputs.overwrite) return !difference;
  throw InputError(
      fmt::format("{} exists, and is the result of another job: {}.\nChoose another name, or "
                  "replace it with --overwrite.",
                  output_.string(), *difference));
}

void Checkpoints::clear_leftovers() const {
  if (!clears_leftovers()) return;
  io::remove_leftovers({output_, output_.string() + ".checkpoint"});
  if (path_.empty()) return;
  // New parts must not meet a checkpoint that counts on the old ones.
  if (lost_parts_) remove_file(path_);
  if (earlier_ ? !holds(parts_section) : !exists(path_)) remove_file(parts_);
}

std::string Checkpoints::signature() const {
  return identity_ ? Signature{identity_->text(), inferred_, extent_}.text() : "";
}

bool Checkpoints::holds(const std::string& section) const {
  return earlier_ && earlier_->has_section(section);
}

CheckpointSection Checkpoints::keep(const std::string& section, const Visit& visit) {
  if (holds(section)) {
    const ScopedTimer timer(Activity::reading);
    earlier_->section = section;
    visit(*earlier_);
  }
  const auto place = sections_.emplace(sections_.end(), section, visit);
  return {nullptr, [this, place](void*) { sections_.erase(place); }};
}

void Checkpoints::poll() {
  if (path_.empty()) return;
  const std::vector<double> votes = context_.ranks.allreduce_each(
      {asked_to_stop() ? 1.0 : 0.0,
       steady_seconds() - last_saved_ >= settings_.interval ? 1.0 : 0.0});
  if (votes[0] == 0) return votes[1] == 0 ? void() : save_or_warn();
  if (const auto failure = save()) throw InputError("the job was told to stop, and " + *failure);
  report_time(context_);
  context_.log.answer("stopped on a signal; --resume goes on from {}", path_.string());
  throw Stopped();
}

bool Checkpoints::would_stop() const {
  return !path_.empty() && asked_to_stop();
}

void Checkpoints::save_or_warn() {
  if (const auto failure = save())
    warn_once(first_line(*failure) + "; the job goes on, and any earlier checkpoint stays");
}

std::optional<std::string> Checkpoints::save() {
  synchronize(context_.device());
  const ScopedTimer timer(Activity::writing);
  const Communicator& world = context_.ranks;
  std::string identity = world.rank() == 0 ? identity_->text() : "";
  require_unchanged_inputs(world);
  // NFS clients remember names, so each save takes a new one, which only rank 0 ever removes.
  io::PendingFile file(path_, job_tag(world));
  if (world.rank() > 0) file.become(file.temporary());
  io::CheckpointWriter writer(world, file.temporary());
  std::string outputs;
  for (const std::string& name : claims_) outputs += name + '\0';
  writer.section = "job";
  writer.bytes("identity", identity);
  writer.bytes("outputs", outputs);
  std::string warnings;
  for (const std::string& line : context_.transcript->warnings.lines()) warnings += line + '\0';
  writer.section = "warnings";
  writer.bytes("lines", warnings);
  for (auto& [name, value] : inferred_) {
    writer.section = "inferred " + name;
    writer.value("value", value);
  }
  for (const auto& [section, visit] : sections_) {
    writer.section = section;
    visit(writer);
  }
  std::optional<std::string> failure = writer.finish();
  if (!failure) {
    earlier_.reset();
    if (world.rank() == 0) file.commit(true);
    save_on_interrupt(true);
  }
  world.barrier();
  last_saved_ = steady_seconds();
  return failure;
}

void Checkpoints::before_naming(const Path& result) {
  require_unchanged_inputs(context_.ranks);
  if (extent_ == 0) return;
  if (context_.ranks.rank() == 0) claims_.insert(claim_on_content(result));
  sections_.emplace_back(finished_section, [&](State& state) { state.value("extent", extent_); });
  if (const auto failure = save())
    context_.log.warn("{}, so this run cannot be extended", first_line(*failure));
}

void Checkpoints::finish() const {
  if (path_.empty() || extent_ > 0 || context_.ranks.rank() > 0) return;
  remove_file(path_);
  remove_file(parts_);
}

}  // namespace ff::jobs
