// One call of a command.
#pragma once

#include "api/c/commands/results.hpp"
#include "api/c/keywords.hpp"

namespace ff::api {

class Call {
 public:
  /// `main` names the command's main array. Both tables must outlive this.
  Call(const std::string& command, const std::string& main, const fourfold_table& settings, int gpu,
       void* stream, fourfold_table& result);

  /// Throws InputError, which asks for that keyword, if the array is null. The main array will lie
  /// beside it.
  Source input(const std::string& keyword, Source array);

  /// Sets these settings from the keywords, and refuses any others. Ask for all arrays first.
  template <class... Settings>
  void read(Settings&... settings) {
    Options options;
    (settings.declare(options), ...);
    read_options(options);
  }

  /// Throws InputError if there is a callback, but the method takes no steps.
  void require_steps(bool iterates, std::string_view remedy) const;

  /// Passes on the last lines, and waits for the results.
  void finish();

  Run run;
  Keywords keywords;
  Index seed = 0;
  std::function<void()> before_callback = [] {};
  std::function<void()> after_callback = [] {};

 private:
  void read_options(const Options& own);

  std::string command_;
  Run::Scope scope_{run};
  std::unique_ptr<Follower> follower_;

 public:
  Results results;
};

using Command = void(Call& call);

Command tomo_recon;
Command tomo_center;
Command tomo_align;
Command mri_recon;
Command mri_maps;
Command mri_weights;
Command emc_recon;
Command emc_phase;
Command emc_compare;
Command holo_make;
Command holo_view;

}  // namespace ff::api
