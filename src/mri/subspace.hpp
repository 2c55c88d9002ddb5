// The MRI operator in a temporal subspace. Its unknowns are the terms a_k, [term, (set,) z, y, x],
// and sample j, which was taken at time t_j, sees the image sum over k of B[k, t_j] a_k. It always
// has maps.
#pragma once

#include "comm/communicator.hpp"
#include "kernels/mri/nufft/term_mixing.hpp"
#include "src/mri/nufft.hpp"
#include "src/mri/scan/basis.hpp"

namespace ff::mri {

class SubspaceTransform final : public Transform {
 public:
  /// `times` has each sample's t_j, and a term has that many `values`.
  SubspaceTransform(std::unique_ptr<Transform> plain, const Basis& basis,
                    const std::vector<Index>& times, Index values, int coil_batch);

  void forward(const View<const Complex>& images, const View<const Complex>& maps,
               const View<Complex>& samples) const override;
  void adjoint(const View<const Complex>& samples, const View<const float>& weights,
               const View<const Complex>& maps, const View<Complex>& images) const override;

  [[nodiscard]] const Shape& image() const override { return plain_->image(); }
  [[nodiscard]] Index samples() const override { return plain_->samples(); }
  [[nodiscard]] Device device() const override { return plain_->device(); }

  /// The peak device memory beside the plain transform's.
  static Index bytes(const Basis& basis, Index samples, Index values, int coil_batch);

 private:
  /// Multiplies samples [coil, sample] by a row of the basis, or by its conjugate.
  void weigh(Index term, bool conjugate, const View<Complex>& samples) const;

  std::unique_ptr<Transform> plain_;
  Index terms_;
  Array<Complex> rows_;  ///< [term, time], and then their conjugates
  Array<Index> times_;
  Array<Complex> factors_;
  Array<Complex> batch_;  ///< one term's samples, of a batch of coils
  Array<Complex> summand_;
};

/// (A^H w A a)_k = sum over c of conj(S_c) crop IFFT(sum over l of T_kl FFT pad(S_c a_l)), where
/// T_kl is Toeplitz's filter for the weights w conj(B[k, t_j]) B[l, t_j]. So its cost does not
/// depend on the number of times.
class SubspaceToeplitz final : public NormalTransform {
 public:
  /// The ranks divide the pairs (k, l) to set it up. Collective.
  SubspaceToeplitz(const Grid& grid, const View<const KPoint>& trajectory,
                   const View<const float>& weights, const Basis& basis,
                   const std::vector<Index>& times, int coil_batch, const Communicator& ranks);

  void apply(const View<const Complex>& from, const View<const Complex>& maps,
             const View<Complex>& to) const override;

  /// The peak device memory, without the trajectory and the weights.
  static Index bytes(const Grid& grid, const Basis& basis, Index samples, int coil_batch);

 private:
  int coil_batch_;
  nufft::TermPairs pairs_;
  nufft::Sides cells_;
  Array<float> filters_;
  nufft::GridTransform transform_;
  Array<Complex> grids_;
};

/// A^H w A as `forward` and then `adjoint`, for a transform with maps whose Toeplitz form
/// is lacking or too large.
class ForwardAndBack final : public NormalTransform {
 public:
  /// The transform and the weights must outlive this. `values` counts those of the unknowns.
  ForwardAndBack(const Transform& transform, const View<const float>& weights, Index values,
                 int coil_batch);

  void apply(const View<const Complex>& from, const View<const Complex>& maps,
             const View<Complex>& to) const override;

  static Index bytes(Index samples, Index values, int coil_batch) {
    return (coil_batch * samples + values) * Index{sizeof(Complex)};
  }

 private:
  const Transform& transform_;
  View<const float> weights_;
  Array<Complex> batch_;
  Array<Complex> summand_;
};

}  // namespace ff::mri
