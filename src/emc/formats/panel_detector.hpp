// A geometry's panels in space, with their pixels binned.
#pragma once

#include "src/core/log.hpp"
#include "src/emc/formats/panel_layout.hpp"

namespace ff::emc {

/// In metres; nothing where the geometry has neither it nor the energy. The geometry must hold
/// numbers, and not datasets, as it must for the next.
std::optional<double> wavelength_of(const Geom& geom);

class PlacedPanels {
 public:
  /// Throws InputError on a panel that does not lie behind the sample.
  PlacedPanels(const Geom& geom, const PanelLayout& layout, Index bin);

  /// The pixels' mean z, in binned pixels of the first panel.
  [[nodiscard]] double distance() const { return depth_ * scale_; }

  /// For the pixels as the file has them: what the geometry rules out, without its masks and flags,
  /// and what lies within `stop_radius` pixels of the beam or in a nearer panel's shadow. Throws
  /// InputError where two panels are in one place.
  [[nodiscard]] std::vector<Mask> masks(const Log& log, double stop_radius) const;

  /// Its pixels are good, but for those that lie in no panel.
  [[nodiscard]] Detector detector(double ewald_radius, Polarization polarization) const;

  /// The binned pixel that each of the file's is part of, or -1.
  [[nodiscard]] std::vector<int> targets() const;

  /// Each panel's, with units from the geometry unless they are given.
  [[nodiscard]] std::vector<Response> responses(std::optional<double> units,
                                                std::optional<double> wavelength) const;

  /// The panels as the sample sees them, looking along the beam: [y, x], with y falling.
  [[nodiscard]] Shape picture_shape() const { return picture_; }
  [[nodiscard]] std::vector<double> assemble(const std::vector<double>& values) const;

 private:
  /// In metres from the sample. Steps are the file's pixels.
  struct Plate {
    Vector3 corner;
    Vector3 fs;
    Vector3 ss;
    std::array<double, 2> least;  ///< these two bound x / z and y / z
    std::array<double, 2> most;

    [[nodiscard]] Vector3 at(double i, double j) const;
  };

  Index shade(std::size_t panel, std::size_t other, std::vector<Mask>& masks) const;

  const Geom& geom_;
  const PanelLayout& layout_;
  Index bin_;
  PanelLayout binned_;
  std::vector<Plate> plates_;
  double scale_;  ///< binned pixels per metre
  double depth_ = 0;
  std::array<double, 2> least_{HUGE_VAL, HUGE_VAL};
  double picture_scale_ = 0;  ///< pixels per unit of x / z
  Shape picture_;
};

}  // namespace ff::emc
