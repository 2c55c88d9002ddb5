#include "jobs/emc/particles.hpp"

#include "src/core/host_plan.hpp"
#include "src/emc/formats/model_files.hpp"
#include "src/emc/formats/structure_file.hpp"
#include "src/emc/phase/moduli.hpp"
#include "src/io/raw/mrc.hpp"

namespace ff::jobs {
namespace {

constexpr double usual_speckles = 4;

emc::Particle particle_named(const std::string& name) {
  const Choices<emc::Particle> known{{"cluster", emc::Particle::cluster},
                                     {"rod", emc::Particle::rod},
                                     {"icosahedron", emc::Particle::icosahedron}};
  for (const auto& [word, particle] : known) {
    if (word == lower_case(name)) return particle;
  }
  throw InputError(
      fmt::format("--particle is \"{}\", but takes cluster, rod or icosahedron.", name));
}

/// Of the voxels that a detector's pixels read.
double reach_with_neighbours(const emc::Detector& detector) {
  return detector.reach(emc::Mask::merged) + 2;
}

}  // namespace

void Particles::declare(Options& options) {
  options.heading("Particle");
  options
      .add("particle", names_,
           "cluster, rod or icosahedron; several make a mixture (default: cluster)")
      .shown_as("WORD");
  options
      .add("speckles", speckles_,
           "Its size, in speckles from the centre to the edge; for a structure, this chooses the "
           "wavelength (default: 4)")
      .within(0.1, 1000);
  options.add("intensity", intensity_, "Instead, a volume [x, y, z], or a mixture [mode, x, y, z]")
      .path();
  options.add("structure", structure_, "Instead, a molecule: PDB, mmCIF, or an MRC map").path();
  options
      .add("assembly", assembly_,
           "Which of its biological assemblies, or none for the atoms as they stand (default: the "
           "first)")
      .shown_as("NAME");
  options.add("level", level_, "A map's values under this become 0 (default: 0)").within(0, 1e30);
  options
      .add("photons", photons_, "Its photons in a frame's good pixels, on average (default: 300)")
      .within(1e-3, 1e9);
  options
      .add("fluence", fluence_, "Instead, the photons per square micrometre that hit a structure")
      .within(1, 1e25);
}

void Particles::open(const Log& log) {
  refuse_rivals({{"particle", !names_.empty()},
                 {"intensity", !intensity_.empty()},
                 {"structure", !structure_.empty()}},
                "the particle");
  refuse_rivals({{"photons", photons_.has_value()}, {"fluence", fluence_.has_value()}},
                "the frames' brightness");
  refuse_idle({{"speckles", speckles_ && !intensity_.empty()}}, "with --intensity",
              "drop --intensity");
  if (!fluence_) photons_ = photons_.value_or(300);
  if (!intensity_.empty()) given_ = emc::read_volumes(intensity_, false, false);
  if (structure_.empty()) {
    return refuse_idle({{"assembly", !assembly_.empty()},
                        {"level", level_.has_value()},
                        {"fluence", fluence_.has_value()}},
                       "without a structure", "add --structure");
  }
  require_file(structure_);
  const bool is_map = io::is_mrc(structure_);
  refuse_idle({{"assembly", is_map && !assembly_.empty()}, {"level", !is_map && level_}},
              is_map ? "on a map" : "on atoms", "name another --structure");
  molecule_ = is_map ? emc::read_map(structure_, level_.value_or(0))
                     : emc::read_atoms(structure_, assembly_);
  log.note("{}: {} {}, {:.6g} electrons; {:.4g} A across, with a radius of gyration of {:.4g} A",
           structure_, molecule_->atoms.size(),
           is_map ? "voxels" : "atoms in assembly " + assembly_, molecule_->electrons(),
           molecule_->diameter(), molecule_->radius_of_gyration());
}

std::optional<emc::ModelGrid> Particles::given_grid() const {
  return given_ ? std::optional(given_->grid) : std::nullopt;
}

// A speckle is 1 / (diameter x voxel) voxels wide, and a voxel is 1 / (wavelength x ewald_rad).
void Particles::suit_molecule(const Run& run, emc::Detector& detector) {
  if (detector.ewald_radius <= 0 || (fluence_ && detector.distance <= 0)) {
    throw InputError(fmt::format(
        "{} has no detd and ewald_rad, which a structure needs.\nAdd them to its first line.",
        detector.name));
  }
  const double edge = detector.reach(emc::Mask::good);
  const double diameter = molecule_.value().diameter();
  refuse_idle({{"speckles", speckles_ && detector.wavelength > 0}}, "where the wavelength is known",
              "drop the wavelength");
  if (detector.wavelength == 0) {
    speckles_ = speckles_.value_or(usual_speckles);
    detector.wavelength = diameter * edge / *speckles_ / detector.ewald_radius;
  }
  const double speckle = detector.wavelength * detector.ewald_radius / diameter;
  run.log.note(
      "at a wavelength of {:.4g} A the edge is at {:.4g} A, and {:.3g} speckles from the centre",
      detector.wavelength, speckle * diameter / edge, edge / speckle);
  if (speckle < 2) {
    run.log.warn(
        "a speckle is only {:.2g} voxels wide, too few to interpolate or to phase; move the "
        "detector further away, or lengthen the wavelength",
        speckle);
  }
  run.host->tables += emc::StructureFactors::bytes(reach_with_neighbours(detector));
}

emc::Volumes Particles::plan(const Run& run, emc::Detector& detector) {
  const double edge = detector.reach(emc::Mask::good);
  if (given_) {
    given_->drop_negatives();
    if (reach_of(given_->grid) >= edge) return *std::move(given_);
    throw InputError(
        fmt::format("{} has a side of {}, but good pixels reach |q| = {:.1f}.\nUse a smaller "
                    "detector, or pad the volume.",
                    given_->name, given_->grid.side, edge));
  }
  const Index side = emc::side_for(detector.reach(emc::Mask::merged));
  if (side > emc::ModelGrid::longest_side || edge == 0) {
    throw InputError(
        fmt::format("{} has no good pixels, or needs a volume with a side over {}.\nUse another.",
                    detector.name, emc::ModelGrid::longest_side));
  }
  if (molecule_) {
    suit_molecule(run, detector);
  } else {
    if (names_.empty()) names_ = {"cluster"};
    speckles_ = speckles_.value_or(usual_speckles);
    for (const std::string& names : names_) {
      for (const std::string& name : split(names, ", ")) built_in_.push_back(particle_named(name));
    }
    if (built_in_.empty()) particle_named(names_[0]);
  }
  const double lengths = detector.wavelength * detector.ewald_radius;
  return {"the particle",
          molecule_ ? 1 : std::ssize(built_in_),
          emc::grid_of(side, false, false),
          {},
          lengths > 0 ? 1 / lengths : 0};
}

void Particles::brighten(const Log& log, const emc::Detector& detector, emc::Volumes& truth) {
  for (const emc::Particle particle : built_in_) {
    std::ranges::copy(
        intensity_of(particle, truth.grid, speckles_.value(), detector.reach(emc::Mask::good)),
        std::back_inserter(truth.values));
  }
  if (molecule_) {
    truth.values = factors_.emplace(*molecule_, truth.voxel_size, reach_with_neighbours(detector))
                       .intensity(truth.grid);
  }
  if (!fluence_) return scale_to_count(truth, detector, photons_.value());
  scale_to_fluence(truth, detector, *fluence_);
  const double count = mean_count_of(truth, detector);
  log.note("a frame's good pixels get {:.5g} photons from it, on average", count);
  if (count > 1e9)
    throw InputError(fmt::format("that is over the limit of 1e9.\nLower --fluence."));
}

void Particles::write_densities(DatasetWriter& file, const emc::Volumes& truth, double edge) const {
  if (given_) return;
  const Range shells{0, static_cast<Index>(edge) + 1};
  const emc::DensityGrid grid{static_cast<int>(emc::density_side(shells)), false};
  std::vector<float> densities = factors_ ? factors_->density(grid, edge) : std::vector<float>();
  for (const emc::Particle particle : built_in_)
    std::ranges::copy(density_of(particle, grid, speckles_.value(), edge),
                      std::back_inserter(densities));
  const double voxel = truth.voxel_size > 0 ? 1 / (truth.voxel_size * grid.side) : 0;
  file.write_whole<float>("/true_density", grid.shape(truth.modes), view_of(densities),
                          emc::density_attributes(voxel, shells));
}

}  // namespace ff::jobs
