// The MRI operator in a field f, in Hz, for samples at the times t:
//   (A x)[c, j] = V^-1/2 sum_n S[c, n] x[n] exp(-2 pi i (k[j] . n + f[n] t[j]))
// It is one plain transform for each term of the FieldFactors. A transform's error is a factor on
// each pixel's part in each sample, and the same in all terms, so it only adds to the sum's own.
#pragma once

#include "src/mri/field_factors.hpp"
#include "src/mri/nufft.hpp"

namespace ff::mri {

class OffResonantNufft final : public Transform {
 public:
  OffResonantNufft(const Grid& grid, const View<const KPoint>& trajectory,
                   const FieldFactors& factors, int coil_batch);

  void forward(const View<const Complex>& images, const View<const Complex>& maps,
               const View<Complex>& samples) const override;
  void adjoint(const View<const Complex>& samples, const View<const float>& weights,
               const View<const Complex>& maps, const View<Complex>& images) const override;

  /// A^H w A. With L terms, a Toeplitz form would take L^2 kernels.
  void normal(const View<const Complex>& from, const View<const float>& weights,
              const View<const Complex>& maps, const View<Complex>& to) const;

  [[nodiscard]] const Shape& image() const override { return plain_.image(); }
  [[nodiscard]] Index samples() const override { return plain_.samples(); }
  [[nodiscard]] Device device() const override { return plain_.device(); }

  /// The peak device memory, as for Nufft, where a batch of coils has that many `images`.
  static Index bytes(const Grid& grid, Index samples, int coil_batch, Index images);

 private:
  OffResonantNufft(const Grid& grid, const View<const KPoint>& trajectory,
                   const FieldFactors& factors, int coil_batch,
                   const std::vector<std::uint32_t>& order);

  [[nodiscard]] View<const float> profile(Index term) const {
    return profiles_.part({term, term + 1});
  }

  /// The forward transform of a batch of `count` coils into term_samples_, without the carrier.
  [[nodiscard]] View<Complex> sum_terms(const nufft::CoilImages<const Complex>& coils,
                                        Index count) const;

  /// Its adjoint.
  void spread_terms(const View<const Complex>& sums, const View<const float>& weights,
                    const nufft::CoilImages<Complex>& coils) const;

  /// The term's profile at the samples, times any weights. It is valid until the next call.
  [[nodiscard]] View<const float> weights_of(Index term, const View<const float>& weights) const;

  /// Room for one term of images of that shape.
  [[nodiscard]] View<Complex> term_images(const Shape& shape) const;

  Array<std::uint32_t> order_;  ///< the terms hold their samples in the order of gridding
  Nufft plain_;
  std::vector<Cx> coefficients_;
  Array<float> profiles_;
  Array<nufft::TermPoint> sample_points_;
  Array<nufft::TermPoint> voxel_points_;
  Array<Complex> term_samples_;  ///< of one coil batch
  Array<float> term_weights_;
  Array<float> sampled_profiles_;       ///< of as many terms as a batch has coils
  mutable Array<Complex> term_images_;  ///< grows at its first use
};

class OffResonantNormal final : public NormalTransform {
 public:
  /// Both must outlive this.
  OffResonantNormal(const OffResonantNufft& transform, View<const float> weights)
      : transform_(transform), weights_(std::move(weights)) {}

  void apply(const View<const Complex>& from, const View<const Complex>& maps,
             const View<Complex>& to) const override {
    transform_.normal(from, weights_, maps, to);
  }

 private:
  const OffResonantNufft& transform_;
  View<const float> weights_;
};

}  // namespace ff::mri
