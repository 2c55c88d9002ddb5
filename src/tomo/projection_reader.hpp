// Reads parts of a scan as line integrals.
#pragma once

#include "src/tomo/scan.hpp"

namespace ff::tomo {

/// What a scan's projections hold.
enum class Quantity : std::uint8_t { counts, transmission, attenuation };

/// Counts where they are integers or come with flats or darks; otherwise attenuation.
Quantity usual_quantity(const Scan& scan);

/// The counts of the open beam: the median of the brighter edge of the detector, over some views.
double estimate_air_level(const Scan& scan);

/// Whether the middle view is brighter at its edges than on the whole, as counts and transmissions
/// are and line integrals are not.
bool has_bright_edges(const Scan& scan);

struct Correction {
  Quantity quantity = Quantity::attenuation;
  std::optional<double> air_level;  ///< stands in for the flats
  double least_transmission = 1e-6;
};

struct PixelFaults {
  Index non_finite = 0;  ///< in the file
  Index dead = 0;        ///< their flat is no brighter than their dark
  Index clamped = 0;     ///< raised to the least transmission
  Index zeroed = 0;      ///< non-finite or dead, like all of their row

  void add(const PixelFaults& more, Index times = 1) {
    non_finite += times * more.non_finite;
    dead += times * more.dead;
    clamped += times * more.clamped;
    zeroed += times * more.zeroed;
  }
};

class ProjectionReader {
 public:
  /// Reads and averages the flats and darks of these rows.
  ProjectionReader(const Scan& scan, const Correction& correction, Range rows, Device device);

  /// The most memory that it needs beside the frames.
  static Index bytes(Index rows, Index columns);

  /// Fills frames [view, row, column]. Non-finite and dead pixels are interpolated along their row.
  PixelFaults read(Range views, const View<float>& frames) const;

 private:
  [[nodiscard]] Array<float> mean_frame(const io::Source& frames, double otherwise) const;

  io::Source projections_;
  Correction correction_;
  Range rows_;
  Device device_;
  Array<float> dark_;
  Array<float> flat_;
};

}  // namespace ff::tomo
