// The options of `emc simulate` that say what diffracts.
#pragma once

#include "src/core/arrays/dataset_writer.hpp"
#include "src/core/options.hpp"
#include "src/core/run.hpp"
#include "src/emc/data/molecule.hpp"
#include "src/emc/simulation.hpp"

namespace ff::jobs {

class Particles {
 public:
  void declare(Options& options);

  /// Reads the volume or the structure, if one is named.
  void open(const Log& log);

  /// Of a volume that was read.
  [[nodiscard]] std::optional<emc::ModelGrid> given_grid() const;

  /// Where a structure needs a wavelength and the detector has none, it chooses one. The values
  /// are left for `brighten`.
  emc::Volumes plan(const Run& run, emc::Detector& detector);

  /// Fills in the intensity, in photons.
  void brighten(const Log& log, const emc::Detector& detector, emc::Volumes& truth);

  /// Writes /true_density, where it is known. Call `brighten` first.
  void write_densities(DatasetWriter& file, const emc::Volumes& truth, double edge) const;

 private:
  void suit_molecule(const Run& run, emc::Detector& detector);

  Texts names_;
  std::optional<double> speckles_;
  std::string intensity_;
  std::string structure_;
  std::string assembly_;
  std::optional<double> level_;
  std::optional<double> photons_;
  std::optional<double> fluence_;

  std::vector<emc::Particle> built_in_;
  std::optional<emc::Volumes> given_;
  std::optional<emc::Molecule> molecule_;
  std::optional<emc::StructureFactors> factors_;
};

}  // namespace ff::jobs
