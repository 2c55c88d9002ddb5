// The settings of `emc recon`. Each is named after its key in Dragonfly's config.ini, and is unset
// until an option, the config or `complete` gives it a value.
#pragma once

#include "jobs/job.hpp"
#include "src/emc/noise_model.hpp"

namespace ff::jobs {

enum class PointGroup : std::uint8_t { none, icosahedral, octahedral };

struct EmcSettings {
  void declare(Options& options);

  /// Reads the config and the lists, refuses what does not go together, and fills in the defaults.
  /// `options` are those that it has declared.
  void complete(const Options& options, const Console& console);

  [[nodiscard]] emc::Method method() const;

  std::string data;
  Texts photons;
  std::string photons_list;
  Texts detector;
  std::string detector_list;
  std::string blacklist;
  std::optional<emc::Selection> selection;
  std::optional<double> radius;
  std::string wavelength;

  std::optional<bool> flat;
  std::optional<Index> num_div;
  std::optional<Index> num_rot;
  std::string quat;
  std::optional<Index> num_modes;
  std::optional<Index> num_nonrot_modes;
  std::optional<PointGroup> point_group;
  std::optional<Index> axial_sym;
  std::optional<bool> friedel_sym;
  std::optional<Index> size;
  std::string start_model;

  Index iterations = 20;
  std::optional<bool> gaussian;
  std::optional<double> sigma;
  std::string beta;
  std::optional<double> beta_factor;
  std::vector<double> beta_schedule;
  std::optional<double> alpha;
  std::optional<bool> need_scaling;
  std::optional<bool> update_scale;
  std::optional<bool> match_scale;
  std::string scale;
  std::optional<bool> pooled;
  bool full_precision = false;

  std::optional<bool> iteration_files;
  std::string output_folder;
  std::string log;
  std::optional<bool> save_prob;

 private:
  void declare_sampling(Options& options);
  void declare_method(Options& options);
  void complete_files(const Options& options);
  void complete_sampling();
  void complete_method(const Console& console);
};

}  // namespace ff::jobs
