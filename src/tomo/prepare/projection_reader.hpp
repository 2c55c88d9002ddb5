// Reads parts of a scan as line integrals.
#pragma once

#include "kernels/core/background_copy.hpp"
#include "kernels/tomo/prepare/frame_corrections.hpp"
#include "kernels/tomo/prepare/paganin.hpp"
#include "src/core/arrays/read_plan.hpp"
#include "src/tomo/geometry/geometry.hpp"
#include "src/tomo/prepare/scan.hpp"

namespace ff::tomo {

/// What a scan's projections hold.
enum class Quantity : std::uint8_t { counts, transmission, attenuation, emission };

/// Whether line integrals are the logarithm of such values.
inline bool absorbs(Quantity quantity) {
  return quantity == Quantity::counts || quantity == Quantity::transmission;
}

/// What is done to the frames, in this order.
struct Correction {
  Quantity quantity = Quantity::attenuation;
  std::optional<double> air_level;  ///< stands in for the flats; of emission, it is subtracted
  double least_transmission = 1e-6;
  std::optional<double> zinger_threshold{};  ///< in the file's units
  std::optional<AirColumns> drift{};
  std::optional<Window> window{};  ///< with all columns; by default the whole detector
  std::optional<PaganinStrength> paganin_strength{};  ///< for the window's bins

  std::vector<double> beam_hardening{};  ///< C2 and perhaps C3: b becomes b + C2 b^2 + C3 b^3

  [[nodiscard]] Window window_on(const Scan& scan) const;

  /// Only the steps before the window, for the searches. With no floor under the logarithm, pixels
  /// that saw no beam are filled in like dead ones.
  [[nodiscard]] Correction for_searches() const {
    return {quantity, air_level, 0, zinger_threshold, drift};
  }
};

struct PixelFaults {
  Index pixels = 0;      ///< that were looked at
  Index non_finite = 0;  ///< in the file
  Index zingers = 0;
  Index dead = 0;     ///< their flat is no brighter than their dark
  Index clamped = 0;  ///< raised to the least transmission
  Index zeroed = 0;   ///< set to 0 because their whole row is non-finite or dead

  void add(const PixelFaults& more) {
    pixels += more.pixels;
    non_finite += more.non_finite;
    zingers += more.zingers;
    dead += more.dead;
    clamped += more.clamped;
    zeroed += more.zeroed;
  }
};

/// Reads some rows of a scan's views, and corrects them. `rows` count the window's binned rows. A
/// pixel's value does not depend on which other rows a reader takes.
class ProjectionReader {
 public:
  /// For up to `batch` views at a time. It reads and averages the flats and darks.
  ProjectionReader(const Scan& scan, const Correction& correction, Range rows, Index batch,
                   Device device);

  /// A batch of views that holds about transfer_values pixels.
  static Index usual_batch(const Scan& scan, const Correction& correction, Range rows);

  /// The most memory that it needs beside the frames.
  static Index bytes(const Scan& scan, const Correction& correction, Range rows, Index batch);

  /// The box of the scan's projections that `read` needs.
  static Box box_in_file(const Scan& scan, const Correction& correction, Range views, Range rows);

  /// The reads that making a reader leads to: those of the darks and flats.
  static Reads first_reads(const Scan& scan, const Correction& correction, Range rows, Index batch);

  /// Fills frames [view, row, column]. Non-finite and dead pixels are interpolated along their row.
  /// Only the faults of the `counted` rows are returned. `fetched`, if given, holds the values of
  /// box_in_file, which were read ahead.
  [[nodiscard]] PixelFaults read(Range views, const View<float>& frames, Range counted,
                                 const View<const float>& fetched = {}) const;

 private:
  /// The rows of the file that a range of binned rows depends on.
  struct Reach {
    Reach(const Scan& scan, const Correction& correction, Range rows);

    Window window;
    Range read;       ///< of the file
    Index first_bin;  ///< the file's row at which the bins start
    Index bins;       ///< binned rows: those asked for, or for Paganin's filter all of them
    Index skipped;    ///< rows of bins before those asked for
    bool direct;      ///< the file's rows are those asked for
  };

  [[nodiscard]] Array<float> mean_frame(const Source& frames, double otherwise) const;

  /// Returns how many zingers it replaced.
  Index read_frames(const Source& source, Range numbers, const View<float>& frames, Counted counted,
                    const View<const float>& fetched = {}) const;  // NOLINT(*-use-nodiscard)

  /// Bins the file's rows, which must be finite, applies any Paganin filter, and keeps the rows
  /// that were asked for.
  void resample(const View<const float>& read, const View<float>& frames) const;

  Source projections_;
  Correction correction_;
  Range rows_;
  Reach reach_;
  Shape batch_;  ///< of the file's frames
  Device device_;
  Array<float> with_zingers_;
  Array<float> read_;
  Array<float> binned_;
  std::optional<PaganinFilter> paganin_;
  mutable std::optional<HostBuffer> staging_;  ///< serves all batches on their way to a GPU
  Array<float> dark_;
  Array<float> flat_;
};

}  // namespace ff::tomo
