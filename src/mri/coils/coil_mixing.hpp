// Noise whitening and coil compression. *Channels* are the receivers as recorded, and *coils* are
// the linear combinations of them that are reconstructed.
#pragma once

#include "comm/communicator.hpp"
#include "src/core/arrays/read_plan.hpp"
#include "src/mri/scan/scan.hpp"

namespace ff::mri {

/// A small row-major matrix on the host.
struct CoilMatrix {
  Index rows = 0;
  Index columns = 0;
  std::vector<std::complex<double>> values;

  CoilMatrix() = default;
  CoilMatrix(Index row_count, Index column_count)
      : rows(row_count), columns(column_count), values(rows * columns) {}
  static CoilMatrix identity(Index size);

  std::complex<double>& operator()(Index row, Index column) {
    return values[row * columns + column];
  }
  std::complex<double> operator()(Index row, Index column) const {
    return values[row * columns + column];
  }

  /// Copies some of its rows, times a factor, to a device in float32.
  [[nodiscard]] Array<Complex> on(Device device, Range some, double factor = 1) const;
};

/// Statistics of the samples y, from one read through all of them.
struct Survey {
  std::vector<double> energies;  ///< the sum of |y|^2 in each array
  CoilMatrix covariance;         ///< the sum of y y^H over the samples, if it was asked for
};

/// Reads arrays [coil, ...], a share on each rank. Throws InputError at a value that is not finite.
Survey survey(const std::vector<Source>& arrays, bool with_covariance, const Communicator& ranks);

/// The reads that `survey` makes on this rank.
Reads survey_reads(const std::vector<Source>& arrays, const Communicator& ranks);

/// The reads that CoilMixing::load makes for those channels.
Reads channel_reads(const std::vector<Source>& arrays, Range channels);

/// A power of two near a magnitude, or 1 for 0. Dividing by it is exact, and keeps the squares
/// of any data within float32.
double unit_near(double magnitude);

/// coils = gain x matrix x channels. The gain is kept apart, so that float32 sees values near 1.
class CoilMixing {
 public:
  explicit CoilMixing(Index channels);

  /// Mixes the channels so that noise of that covariance becomes white, with unit variance. Throws
  /// InputError if a channel is dead or repeats others; messages call the noise `name`.
  void whiten(const CoilMatrix& covariance, const std::string& name);

  /// Keeps the first principal components of data with that covariance. Returns their fraction of
  /// the energy.
  double compress(const CoilMatrix& covariance, Index coils);

  [[nodiscard]] Index coils() const { return matrix_.rows; }
  [[nodiscard]] double gain() const { return gain_; }
  [[nodiscard]] const CoilMatrix& matrix() const { return matrix_; }

  /// From coils back to channels.
  [[nodiscard]] const CoilMatrix& inverse() const { return inverse_; }

  /// Fills `to` [own coil, ...] with factor x matrix x the arrays [channel, ...], joined end to
  /// end. Without mixing, it reads only the channels `own`. Throws InputError at a value that is
  /// not finite.
  void load(const std::vector<Source>& arrays, Range own, double factor,
            const View<Complex>& to) const;

  /// The channels that loading those coils reads. `compressed` says that `compress` is still to
  /// come.
  [[nodiscard]] Range channels_for(Range own, bool compressed = false) const {
    return !own.empty() && (mixed_ || compressed) ? Range{0, matrix_.columns} : own;
  }

  /// The device memory that `load` needs for arrays of that many values in all.
  static Index load_bytes(Index values) {
    return 2 * std::min(values, transfer_values) * Index{sizeof(Complex)};
  }

 private:
  CoilMatrix matrix_;
  CoilMatrix inverse_;
  double gain_ = 1;
  bool mixed_ = false;
};

/// The channels' covariance in a scan's noise measurements, rescaled to the imaging dwell time.
CoilMatrix noise_covariance(const Scan& scan, const Noise& scans, const Communicator& ranks);

}  // namespace ff::mri
