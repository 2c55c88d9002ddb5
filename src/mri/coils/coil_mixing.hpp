// From the receivers' channels to the coils that are reconstructed: whitening and compression.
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

  /// Some of its rows, times a factor, in float32.
  [[nodiscard]] Array<Complex> on(Device device, Range some, double factor = 1) const;
};

struct Survey {
  std::vector<double> energies;  ///< the sum of |y|^2 in each array
  CoilMatrix covariance;         ///< y y^H, where it was asked for
};

/// Reads arrays [coil, ...], a share on each rank. Throws InputError at a value that is not finite.
Survey survey(const std::vector<Source>& arrays, bool with_covariance, const Communicator& ranks);

/// What this rank reads for that.
Reads survey_reads(const std::vector<Source>& arrays, const Communicator& ranks);

/// What loading some channels of those arrays reads.
Reads channel_reads(const std::vector<Source>& arrays, Range channels);

/// A power of two near a magnitude, or 1 for 0. Dividing by it is exact, and keeps the squares
/// of any data within float32.
double unit_near(double magnitude);

/// coils = gain x matrix x channels. The gain is kept apart, so that float32 sees values near 1.
class CoilMixing {
 public:
  explicit CoilMixing(Index channels);

  /// Gives noise of that covariance unit variance. Throws InputError where a channel is dead or
  /// repeats others; `name` is the noise's.
  void whiten(const CoilMatrix& covariance, const std::string& name);

  /// Keeps the strongest coils of data with that covariance. Returns their share of its energy.
  double compress(const CoilMatrix& covariance, Index coils);

  [[nodiscard]] Index coils() const { return matrix_.rows; }
  [[nodiscard]] double gain() const { return gain_; }
  [[nodiscard]] const CoilMatrix& matrix() const { return matrix_; }

  /// From coils back to channels.
  [[nodiscard]] const CoilMatrix& inverse() const { return inverse_; }

  /// Fills `to` [own coil, ...] with factor x matrix x the arrays [channel, ...], end to end.
  /// Unmixed, it reads only its own channels. Throws InputError at a value that is not finite.
  void load(const std::vector<Source>& arrays, Range own, double factor,
            const View<Complex>& to) const;

  /// The channels that loading those coils reads. Compression will mix them all.
  [[nodiscard]] Range channels_for(Range own, bool compressed = false) const {
    return !own.empty() && (mixed_ || compressed) ? Range{0, matrix_.columns} : own;
  }

  /// On the device, while arrays of that many values in all are loaded and mixed.
  static Index load_bytes(Index values) {
    return 2 * std::min(values, transfer_values) * Index{sizeof(Complex)};
  }

 private:
  CoilMatrix matrix_;
  CoilMatrix inverse_;
  double gain_ = 1;
  bool mixed_ = false;
};

/// The covariance of noise that was measured for a scan, as it is at the imaging dwell time.
CoilMatrix noise_covariance(const Scan& scan, const Noise& scans, const Communicator& ranks);

}  // namespace ff::mri
