// EMC's settings. Each is named after its key in Dragonfly's config.ini, and is unset until the
// caller or `complete` gives it a value.
#pragma once

#include "src/core/options.hpp"
#include "src/core/run.hpp"
#include "src/emc/noise_model.hpp"
#include "src/emc/partition.hpp"

namespace ff::emc {

enum class PointGroup : std::uint8_t { none, icosahedral, octahedral };

struct Settings;

/// An entry of the table of methods: a model of the frames' noise.
struct Likelihood {
  std::string name;
  bool counts;  ///< frames hold photon counts, and not any real values
  /// Refuses other models' options, and fills in defaults.
  void (*complete)(Settings&, const Log&);
  MakeNoiseModel noise_model;
};

/// The iterations that refine, unless the run is short.
constexpr Index refining_iterations = 10;

/// The default comes first.
const std::vector<Likelihood>& likelihoods();

struct Settings {
  void declare(Options& options);

  /// Refuses what does not go together, and fills in the defaults.
  void complete(const Log& log, bool has_background);

  /// For a run that is given its rotations: throws InputError if num_div would make them too.
  void refuse_num_div() const;

  [[nodiscard]] const Likelihood& likelihood() const;

  /// The iteration's parameters. Call `complete` first.
  [[nodiscard]] Method method() const;

  /// One for all detectors, or one for each. A null one removes what the detector has.
  std::vector<Source> backgrounds;
  Source background_scales;  ///< of each frame
  Source blacklist;          ///< for each frame, 1 to skip it or 0
  std::optional<Selection> selection;
  std::optional<double> radius;  ///< in voxels; pixels beyond this |q| do not orient frames
  std::string wavelength;

  std::optional<bool> flat;    ///< 2-D classes instead of volumes
  std::vector<Index> num_div;  ///< the final one, and in a run that refines the coarse one
  std::optional<bool> refine;
  Source coarse_rotations;  ///< of an earlier run, from whose model this one refines at once
  bool refines_at_once = false;
  std::optional<Index> num_rot;
  Source quaternions;  ///< as for read_rotations
  std::optional<Index> num_modes;
  std::optional<Index> num_nonrot_modes;
  std::optional<PointGroup> point_group;
  std::optional<Index> axial_sym;
  std::optional<bool> friedel_sym;
  std::optional<Index> size;
  Index seed = 0;  ///< of the random start model, unless a start is given

  std::optional<Index> iterations;
  Index coarse_iterations = 0;  ///< those of them that come before any refining
  Index starts = 1;
  std::string model;  ///< the name of a likelihood
  std::optional<double> sigma;
  std::string beta;
  std::optional<double> beta_factor;
  std::vector<double> beta_schedule;
  std::optional<double> alpha;
  std::optional<bool> need_scaling;
  std::optional<bool> update_scale;
  std::optional<bool> match_scale;
  Source scales;  ///< each frame's first scale, times their attribute "factor" if they have one
  std::optional<bool> pooled;
  bool full_precision = false;
  Split split = Split::automatic;

  /// Where beta is not given, it is Dragonfly's `auto`, as for a config or a checkpoint of release
  /// 0.1.0.
  bool as_dragonfly = false;

  [[nodiscard]] bool is_adaptive() const {
    return likelihood().counts ? beta == "adaptive" : !sigma;
  }

  /// Whether it is the Uppsala EMC's iteration, with its grid and its plain detector.
  [[nodiscard]] bool as_uppsala() const { return !likelihood().counts && sigma; }

 private:
  void declare_sampling(Options& options);
  void declare_method(Options& options);
  void complete_sampling(const Log& log);
  void complete_refining();
};

void warn_of_unread_scales(const Log& log, const std::string& name);

}  // namespace ff::emc
