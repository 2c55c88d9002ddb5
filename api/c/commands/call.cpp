#include "api/c/commands/call.hpp"

#include "api/c/runs.hpp"
#include "kernels/core/device.hpp"

namespace ff::api {
namespace {

void refuse_options_of_program(const std::string& command, const Entries& entries) {
  for (const char* const name :
       {"output",        "export",       "export-prefix",     "export-bits",
        "export-range",  "overwrite",    "preview",           "dry-run",
        "config",        "photons-list", "detector-list",     "iteration-files",
        "output-folder", "log",          "save-prob",         "layout",
        "merge",         "chunk-memory", "checkpoint-every",  "resume",
        "split",         "share-gpus",   "independent-tasks", "timeout",
        "quiet",         "comm"}) {
    if (!entries.texts.contains(name) && !entries.arrays.contains(name)) continue;
    throw InputError(
        fmt::format("{} does not take --{}: it is for files, ranks or checkpoints, which only the "
                    "program has.\nDrop it, or run `fourfold {}`.",
                    command, name, command));
  }
}

}  // namespace

Call::Call(const std::string& command, const std::string& main, const fourfold_table& settings,
           int gpu, void* stream, fourfold_table& result)
    : run(run_for(settings, gpu, stream)),
      keywords(command, settings, true),
      command_(command),
      follower_(settings.follow == nullptr ? nullptr
                                           : std::make_unique<Follower>(settings.follow, run)),
      results(result, main, follower_.get()) {
  refuse_options_of_program(command, settings);
  synchronize(run.device());  // threads that read ahead have streams of their own
  if (!follower_) return;
  keywords.fetch = [this](const std::string& name) {
    follower_->ask({fourfold_event::fetch, name.c_str()});
  };
  if (!settings.takes_steps) return;
  run.follower = [this](Index steps, const std::function<void()>& show) {
    show();
    before_callback();
    const bool ends = follower_->ask({.kind = fourfold_event::step, .steps = steps}).ends_method;
    after_callback();
    return ends;
  };
}

Source Call::input(const std::string& keyword, Source array) {
  if (!array) throw InputError(fmt::format("{} needs --{}, an array.", command_, keyword));
  results.main_device = array->info().memory.value_or(Device::cpu);
  return array;
}

void Call::read_options(const Options& own) {
  std::string memory_limit;
  Options options;
  options.adopt(own, {"split"});
  options.add("seed", seed, "");
  options.add("memory-limit", memory_limit, "");
  keywords.apply(options);
  run.memory_limit = parse_bytes(memory_limit, "--memory-limit");
}

void Call::require_steps(bool iterates, std::string_view remedy) const {
  refuse_idle({{"callback", run.follower && !iterates}}, "where no method takes steps", remedy);
}

void Call::finish() {
  synchronize(run.device());
  run.checkpoints->poll();
}

}  // namespace ff::api
