#include "src/mri/coils/coil_mixing.hpp"

#include <fmt/format.h>

#include <Eigen/Cholesky>

#include "kernels/core/background_copy.hpp"
#include "kernels/core/matrix.hpp"
#include "kernels/solve/vector_ops.hpp"

namespace ff::mri {
namespace {

/// Calls visit(array, box, offset among a coil's values) for blocks of some coils of all arrays.
template <class Visit>
void for_each_coil_block(const std::vector<Source>& arrays, Range coils, Visit visit) {
  Index start = 0;
  for (const Source& array : arrays) {
    const Shape shape(array->shape().begin() + 1, array->shape().end());
    for_each_block(shape, transfer_values / array->shape()[0], [&](Box box, Index offset) {
      box.insert(box.begin(), coils);
      visit(array, box, start + offset);
    });
    start += element_count(shape);
  }
}

/// Blocks share one vector, since fresh pages would cost more than the reading.
/// Returns the values' energy.
double read_finite(const ArraySource& array, const Box& box, Index offset,
                   std::vector<Complex>& values) {
  values.resize(element_count(shape_of(box)));
  array.read(box, values.data());
  // No squares of float32 overflow a sum in float64.
  const View<const float> parts = as_floats(view_of(values));
  if (const double energy = dot(parts, parts); std::isfinite(energy)) return energy;
  const auto bad = std::find_if(values.begin(), values.end(), [](Complex value) {
    return !std::isfinite(value.real()) || !std::isfinite(value.imag());
  });
  const Index count = std::ssize(values) / box[0].size();
  throw InputError(fmt::format(
      "{} holds {} in coil {} at sample {}, which would spread to every voxel.\nMend that value, "
      "or set it to 0.",
      array.name(), std::isnan(bad->real()) || std::isnan(bad->imag()) ? "NaN" : "infinity",
      box[0].begin + (bad - values.begin()) / count, offset + (bad - values.begin()) % count));
}

void scale_all(std::vector<Complex>& values, double factor) {
  for (Complex& value : values) value = Complex(std::complex<double>(value) * factor);
}

using EigenMatrix =
    Eigen::Matrix<std::complex<double>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Eigen::Map<const EigenMatrix> as_eigen(const CoilMatrix& matrix) {
  return {matrix.values.data(), matrix.rows, matrix.columns};
}

CoilMatrix from_eigen(const EigenMatrix& values) {
  CoilMatrix matrix(values.rows(), values.cols());
  std::copy_n(values.data(), values.size(), matrix.values.begin());
  return matrix;
}

/// L with L L^H = covariance. |L(c, c)|^2 is the variance of channel c that those before it leave
/// unexplained.
EigenMatrix cholesky(const EigenMatrix& covariance, const std::string& name) {
  const Eigen::VectorXd variances = covariance.diagonal().real();
  const auto is_dead = [&](Index channel) { return variances[channel] <= 1e-8 * variances.mean(); };
  // The factor of the first channels, where each of them has noise of its own.
  const auto factor_of = [&](Index channels) -> std::optional<EigenMatrix> {
    const Eigen::LLT<EigenMatrix> factors(covariance.topLeftCorner(channels, channels));
    for (Index channel = 0; channel < channels; ++channel) {
      if (factors.info() != Eigen::Success || is_dead(channel) ||
          std::norm(factors.matrixLLT()(channel, channel)) <= 1e-5 * variances[channel])
        return std::nullopt;
    }
    return factors.matrixL().toDenseMatrix();
  };
  if (std::optional<EigenMatrix> lower = factor_of(covariance.rows())) return *std::move(lower);
  Range suspects{0, covariance.rows()};
  while (suspects.size() > 1) {
    const Index middle = (suspects.begin + suspects.end) / 2;
    (factor_of(middle) ? suspects.begin : suspects.end) = middle;
  }
  throw InputError(
      fmt::format("channel {} (counted from 0) {} in {}, so the scan cannot be whitened.\nRemove "
                  "that channel, or give --no-whiten.",
                  suspects.begin,
                  is_dead(suspects.begin) ? "is dead: it has no noise"
                                          : "only repeats the noise of those before it",
                  name));
}

}  // namespace

CoilMatrix CoilMatrix::identity(Index size) {
  CoilMatrix matrix(size, size);
  for (Index i = 0; i < size; ++i) matrix(i, i) = 1;
  return matrix;
}

Array<Complex> CoilMatrix::on(Device device, Range some, double factor) const {
  std::vector<Complex> rounded;
  for (Index i = some.begin * columns; i < some.end * columns; ++i)
    rounded.emplace_back(factor * values[i]);
  Array<Complex> array({some.size(), columns}, device);
  copy(view_of(rounded), array);
  return array;
}

Reads channel_reads(const std::vector<Source>& arrays, Range channels) {
  Reads reads;
  for_each_coil_block(arrays, channels, [&](const Source& array, const Box& box, Index) {
    reads.push_back({array, box});
  });
  return reads;
}

Reads survey_reads(const std::vector<Source>& arrays, const Communicator& ranks) {
  const Reads all = channel_reads(arrays, {0, arrays.at(0)->shape()[0]});
  Reads own;
  for (std::size_t block = ranks.rank(); block < all.size(); block += ranks.size())
    own.push_back(all[block]);
  return own;
}

Survey survey(const std::vector<Source>& arrays, bool with_covariance, const Communicator& ranks) {
  const Index coils = arrays.at(0)->shape()[0];
  std::vector<double> sums(with_covariance ? 2 * coils * coils : 0);
  std::vector<double> energies(arrays.size());
  const ReadPlan plan(survey_reads(arrays, ranks));
  Index block = 0;
  std::vector<Complex> values;
  for_each_coil_block(arrays, {0, coils}, [&](const Source& array, const Box& box, Index offset) {
    if (block++ % ranks.size() != ranks.rank()) return;
    const double energy = read_finite(*array, box, offset, values);
    energies[&array - arrays.data()] += energy;
    if (!with_covariance || energy == 0) return;
    scale_all(values, 1 / std::sqrt(energy));  // or float32 could not hold the squares
    const View<const Complex> matrix =
        view_of(values).reshaped({coils, std::ssize(values) / coils});
    const Array<Complex> product({coils, coils}, Device::cpu);
    multiply({matrix}, adjoint_of(matrix), product);
    const float* const parts = as_floats(product).data();
    for (Index i = 0; i < 2 * coils * coils; ++i) sums[i] += energy * parts[i];
  });
  sums = ranks.allreduce_each(sums);
  Survey found{ranks.allreduce_each(energies),
               with_covariance ? CoilMatrix(coils, coils) : CoilMatrix()};
  for (std::size_t i = 0; i < found.covariance.values.size(); ++i) {
    found.covariance.values[i] = {sums[2 * i], sums[2 * i + 1]};
  }
  return found;
}

double unit_near(double magnitude) {
  return magnitude > 0 ? std::exp2(std::clamp(std::round(std::log2(magnitude)), -126.0, 126.0)) : 1;
}

CoilMatrix noise_covariance(const Scan& scan, const Noise& scans, const Communicator& ranks) {
  const ArraySource& noise = *scans.samples;
  const Index count = element_count(noise.shape()) / noise.shape()[0];
  if (noise.shape()[0] != scan.coils || count <= scan.coils) {
    throw InputError(
        fmt::format("the noise in {} has {} channels of {} samples, but {} has {} "
                    "coils.\nWhitening needs those "
                    "channels, and more samples than that. Give other --noise, or --no-whiten.",
                    noise.name(), noise.shape()[0], count, scan.name, scan.coils));
  }
  double factor = 1 / static_cast<double>(count);
  if (scan.header && scans.dwell > 0 && scan.dwell > 0) {
    factor *= scans.dwell / scan.dwell / scan.header->noise_bandwidth;
  }
  CoilMatrix covariance = survey({scans.samples}, true, ranks).covariance;
  for (std::complex<double>& value : covariance.values) value *= factor;
  return covariance;
}

CoilMixing::CoilMixing(Index channels)
    : matrix_(CoilMatrix::identity(channels)), inverse_(matrix_) {}

void CoilMixing::whiten(const CoilMatrix& covariance, const std::string& name) {
  ensure(!mixed_, "whitening comes first");
  gain_ = 1 / std::sqrt(as_eigen(covariance).diagonal().real().mean());
  const EigenMatrix lower = gain_ * cholesky(as_eigen(covariance), name);
  inverse_ = from_eigen(lower);
  matrix_ = from_eigen(
      lower.triangularView<Eigen::Lower>().solve(EigenMatrix::Identity(coils(), coils())));
  mixed_ = true;
}

double CoilMixing::compress(const CoilMatrix& covariance, Index coils) {
  const Index all = matrix_.rows;
  const CoilMatrix mixed =
      from_eigen(as_eigen(matrix_) * as_eigen(covariance) * as_eigen(matrix_).adjoint());
  const double energy = as_eigen(mixed).trace().real();
  const Array<Complex> vectors = mixed.on(Device::cpu, {0, all}, energy > 0 ? 1 / energy : 0);
  const std::vector<float> shares = diagonalize(vectors);
  CoilMatrix strongest(coils, all);
  for (Index row = 0; row < coils; ++row) {
    std::copy_n(vectors.data() + (all - 1 - row) * all, all, &strongest(row, 0));
  }
  matrix_ = from_eigen(as_eigen(strongest) * as_eigen(matrix_));
  inverse_ = from_eigen(as_eigen(inverse_) * as_eigen(strongest).adjoint());
  mixed_ = true;
  return energy > 0 ? std::accumulate(shares.end() - coils, shares.end(), 0.0) : 1;
}

void CoilMixing::load(const std::vector<Source>& arrays, Range own, double factor,
                      const View<Complex>& to) const {
  if (own.empty()) return;
  const Device device = to.device();
  const Index length = to.size() / own.size();
  const Range channels = channels_for(own);
  const ReadPlan plan(channel_reads(arrays, channels));
  const Index longest = std::min(length, transfer_values / channels.size());
  const Array<Complex> rows = matrix_.on(device, own);
  const Array<Complex> raw({channels.size(), mixed_ ? longest : 0}, device);
  const Array<Complex> mixed({own.size(), mixed_ ? longest : 0}, device);
  // Locking its pages pays only where it is filled several times.
  const HostBuffer buffer(channels.size() * longest * Index{sizeof(Complex)},
                          length > 3 * longest ? device : Device::cpu);
  const auto scale = [&](const View<Complex>& values) {
    if (factor != 1) axpby(static_cast<float>(factor), as_floats(values), 0, as_floats(values));
  };
  for_each_coil_block(arrays, channels, [&](const Source& array, const Box& box, Index offset) {
    const Index count = element_count(shape_of(box)) / channels.size();
    View<Complex> block = buffer.as<Complex>({channels.size(), count});
    array->read(box, block.data());
    if (mixed_) {
      copy(block, raw.reshaped(block.shape()));
      scale(raw.reshaped(block.shape()));
      multiply({rows}, {raw.reshaped(block.shape())}, mixed.reshaped({own.size(), count}));
      block = mixed.reshaped({own.size(), count});
    }
    for (Index coil = 0; coil < own.size(); ++coil) {
      copy(block.part({coil, coil + 1}),
           to.flat().part(Range{0, count}.shifted(coil * length + offset)));
    }
  });
  if (!mixed_) scale(to);
  if (std::isfinite(dot(as_floats(to), as_floats(to)))) return;
  std::vector<Complex> values;  // to name the value that is at fault
  for_each_coil_block(arrays, channels, [&](const Source& array, const Box& box, Index offset) {
    read_finite(*array, box, offset, values);
  });
}

}  // namespace ff::mri
