// ESPIRiT's calibration data: a Cartesian centre of k-space, from the samples around the echo.
#pragma once

#include "src/mri/coils/calibration_region.hpp"
#include "src/mri/measurements.hpp"

namespace ff::mri {

class Calibration {
 public:
  /// The centre is at most `region` points wide. `own` are this rank's coils. If the samples lie on
  /// the image's `lattice`, it shrinks to what they fill.
  Calibration(const Shape& image, bool lattice, Index region, Range own, Index coils);

  /// Takes the samples within twice the region. The first call centres that on their echo, which
  /// only gives the object a phase ramp, and leaves the maps as they are.
  void add(const Measured& series);

  /// How far the centre lies from k = 0.
  [[nodiscard]] const Cells& shift() const { return shift_; }

  /// The centre's sides, which are 0 if no sample lies there.
  [[nodiscard]] Shape region() const;

  /// Whether the samples are too sparse around the echo for sound maps.
  [[nodiscard]] bool is_aliased() const { return !lattice_ && has_sparse_centre(offsets_, image_); }

  /// The samples that it has, as a share of those that are ample for that kernel.
  [[nodiscard]] double fullness(Index kernel) const;

  /// The centre [coil, z, y, x] of all coils. A plain adjoint would be too inexact, so it solves
  /// for low-resolution coil images, in the field if there is one, and transforms those.
  /// Collective.
  [[nodiscard]] Array<Complex> k_space(const Communicator& ranks, const FieldOnGrid& field) const;

  /// The peak device memory, for series of at most that many samples.
  [[nodiscard]] Index bytes(Index samples, bool off_resonant) const;

 private:
  void centre_on_echo(const Measured& series);

  /// From the centre. Nothing if it lies outside the window.
  [[nodiscard]] std::optional<Cells> offset_of(const KPoint& k) const;

  /// The window's points that make the centre, on a lattice.
  [[nodiscard]] Box full_box() const;

  /// The samples in that box, and their layout around its middle.
  [[nodiscard]] std::pair<SampleLayout, Array<Complex>> part_in(const Box& box) const;

  Shape image_;
  bool lattice_;
  Index side_;
  Shape window_;  ///< in cells; low-resolution images of this shape cover the same field of view
  Range own_;
  Index coils_;
  bool centred_ = false;
  Cells shift_{};
  std::vector<Cells> offsets_;
  std::vector<double> times_;
  Cells reach_{};                ///< the offsets' largest magnitudes
  Device device_ = Device::cpu;  ///< of the measurements

  /// [own coil, sample]. A lattice may gather any number of repeats, so those wait on the host.
  Array<Complex> samples_;
};

}  // namespace ff::mri
