#include "jobs/bench/mri/exact_penalties.hpp"

#include <Eigen/Eigenvalues>

#include "jobs/bench/mri/probes.hpp"
#include "jobs/bench/relative_error.hpp"

namespace ff::jobs {
namespace {

/// Applies `prox` to the matrix [frame, pixel] of each group of pixels.
double prox_error(const Space& movie, const std::vector<std::vector<Index>>& groups,
                  const View<const Complex>& result,
                  const std::function<Eigen::MatrixXcd(const Eigen::MatrixXcd&)>& prox) {
  const Range own = movie.box[0];
  if (own.empty()) return 0;
  const Index pixels = result.size() / own.size();
  const std::vector<Complex> values = download(result);
  nufft::ExactValues found;
  nufft::ExactValues exact;
  for (const std::vector<Index>& group : groups) {
    Eigen::MatrixXcd matrix(movie.whole[0], std::ssize(group));
    for (Index frame = 0; frame < matrix.rows(); ++frame) {
      for (Index i = 0; i < matrix.cols(); ++i)
        matrix(frame, i) = white_at(1, frame * pixels + group[i]);
    }
    matrix = prox(matrix);
    for (Index frame = own.begin; frame < own.end; ++frame) {
      for (Index i = 0; i < matrix.cols(); ++i) {
        found.emplace_back(values[(frame - own.begin) * pixels + group[i]]);
        exact.push_back(matrix(frame, i));
      }
    }
  }
  return relative_error(found, exact);
}

}  // namespace

double variation_error(const Space& movie, double weight, const View<const Complex>& result) {
  const auto prox = [&](const Eigen::MatrixXcd& given) {
    const Index steps = given.rows() - 1;
    Eigen::MatrixXcd dual = Eigen::MatrixXcd::Zero(steps, given.cols());
    Eigen::MatrixXcd estimate = given;
    for (int i = 0; i < 8; ++i) {
      dual += (estimate.bottomRows(steps) - estimate.topRows(steps)) / 4;
      dual = dual.unaryExpr([&](std::complex<double> value) {
        return value * std::min(1.0, weight / std::abs(value));
      });
      estimate = given;
      estimate.bottomRows(steps) -= dual;
      estimate.topRows(steps) += dual;
    }
    return estimate;
  };
  return prox_error(movie, {probes_among(movie.whole[3] * movie.whole[4])}, result, prox);
}

double low_rank_error(const Space& movie, Index side, double weight,
                      const View<const Complex>& result) {
  std::vector<std::vector<Index>> blocks;
  for (const Range span : split_range({0, std::min(movie.whole[3], movie.whole[4])}, side)) {
    blocks.emplace_back();
    for (Index y = span.begin; y < span.end; ++y) {
      for (Index x = span.begin; x < span.end; ++x) blocks.back().push_back(y * movie.whole[4] + x);
    }
  }
  return prox_error(movie, blocks, result, [&](const Eigen::MatrixXcd& given) -> Eigen::MatrixXcd {
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXcd> gram(given * given.adjoint());
    const Eigen::VectorXd kept =
        1 - weight / gram.eigenvalues().array().max(weight * weight).sqrt();
    return gram.eigenvectors() * kept.asDiagonal() * gram.eigenvectors().adjoint() * given;
  });
}

}  // namespace ff::jobs
