// Fits phase-only frames U to an Objective's amplitudes a by projections:
//   U <- phase(U + S^H ((a / (c b) - 1) S U) / |S|^2),
// where phase(s) = s / |s|. With a unitary S, that gives S U the wanted moduli, goes back, and
// keeps the phase. No step can raise the error.
#pragma once

#include "src/holo/fit/objective.hpp"
#include "src/solve/iteration.hpp"

namespace ff::holo {

class GerchbergSaxton final : public IterativeMethod {
 public:
  /// Starts from the phases of this rank's fields [plane, y, x], and updates them in place. Only
  /// their phases count. The objective must outlive this.
  GerchbergSaxton(Objective& objective, const View<Complex>& fields, Communicator ranks);

  /// Returns the relative error of the amplitudes.
  double step() override;
  void visit(State& state) override;

 private:
  Objective& objective_;
  View<Complex> fields_;
  Communicator ranks_;
};

}  // namespace ff::holo
