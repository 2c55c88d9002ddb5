// Propagates several fields to several planes each, as propagator.hpp does, and back. A field's
// spectrum serves all planes, and on the way back their spectra are summed before the one inverse
// transform.
#pragma once

#include <memory>

#include "kernels/holo/transfer.hpp"

namespace ff::holo {

/// The transfer functions to a Fan's planes, on its device.
struct FanTables {
  Array<AxisTerm> terms;
  Array<TransferTables> planes;
};

/// Fields are [frame, y, x], and their waves on the planes are [plane, frame, y, x].
class Fan {
 public:
  struct Size {
    Shape field;
    Shape padded;  ///< with no prime factor over 5
    Index planes;
    Index frames;  ///< the most in one call
  };

  virtual ~Fan() = default;

  [[nodiscard]] FanTables tabulate(const std::vector<Transfer>& transfers) const;

  virtual void forward(const FanTables& tables, const View<const Complex>& fields,
                       const View<Complex>& waves) = 0;

  /// The adjoint. The last planes are first multiplied by `weights` [plane, y, x], which may be
  /// empty. The fields may take the place of the first plane's waves.
  virtual void adjoint(const FanTables& tables, const View<const Complex>& waves,
                       const View<const float>& weights, const View<Complex>& fields) = 0;

  [[nodiscard]] static Index bytes(const Size& size, Device device);

 protected:
  explicit Fan(Size size) : size_(std::move(size)) {}

  /// The frames that the GPU takes in one launch: enough to fill it.
  [[nodiscard]] static Index frames_together(const Size& size);

  Size size_;
  Array<int>
      bins_;  ///< of the vertical and then the horizontal frequencies, in the back end's order
};

std::unique_ptr<Fan> plan_fan(const Fan::Size& size, Device device);

std::unique_ptr<Fan> plan_fan(Cuda, const Fan::Size& size);

}  // namespace ff::holo
