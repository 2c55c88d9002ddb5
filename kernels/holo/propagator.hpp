// Angular-spectrum propagation, crop(IFFT2(T FFT2(pad(field)))), with the transfer function T of
// transfer.hpp. It takes three passes, which never store or transform a row of zeros: the FFT of
// the field's rows; the FFT of each column, the product with T and the inverse FFT; and the inverse
// FFT of the rows that are kept.
#pragma once

#include <memory>

#include "kernels/holo/transfer.hpp"

namespace ff::holo {

constexpr Index longest_side = 65536;

/// Shapes are [row, column]. The padded plane may have any size from the field's on.
class Propagator {
 public:
  virtual ~Propagator() = default;

  /// The first pass: transforms a field's rows. The result serves any number of calls to `give`.
  virtual void take(const View<const Complex>& field) = 0;

  /// The other two passes: overwrites `field` with the field that was taken, filtered by T.
  void give(const Transfer& transfer, const View<Complex>& field);

  /// The series (see transfer_series.hpp) with which give_by_series applies, on this padded plane,
  /// the T that is defined on a plane of shape `other`.
  [[nodiscard]] Array<Cx> series_of(const Transfer& transfer, const Shape& other) const;
  void give_by_series(const View<const Cx>& series, const View<Complex>& field);

  [[nodiscard]] static Index bytes(const Shape& field, const Shape& padded);

 protected:
  Propagator(Shape field, Shape padded) : field_(std::move(field)), padded_(std::move(padded)) {}

  /// The bins of the vertical and then the horizontal frequencies, as the back end orders them.
  void order_bins(const std::vector<int>& bins, Device device);

  virtual void filter(const TransferTables& tables, Cx* field) = 0;

  Shape field_;
  Shape padded_;

 private:
  Array<int> bins_;
  Array<AxisTerm> terms_;
};

std::unique_ptr<Propagator> plan_propagator(const Shape& field, const Shape& padded, Device device);

std::unique_ptr<Propagator> plan_propagator(Cuda, const Shape& field, const Shape& padded);

}  // namespace ff::holo
