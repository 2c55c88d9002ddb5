// Fits the phases of quantised frames to an Objective, by Adam from random phases.
#pragma once

#include "src/holo/fit/objective.hpp"
#include "src/holo/modulator/modulator.hpp"
#include "src/solve/iteration.hpp"

namespace ff::holo {

class Optimiser final : public IterativeMethod {
 public:
  struct Course {
    Index steps;
    Index seed;
  };

  /// The objective must outlive this. `fields` [plane, y, x] are this rank's, and are overwritten.
  Optimiser(Objective& objective, const Modulator& modulator, const Share& share, Course course,
            const View<Complex>& fields, Communicator ranks);

  /// Returns the relative error of the amplitudes.
  double step() override;
  void visit(State& state) override;

  /// Sets the fields to the modulator's nearest phases, with the modulus 1.
  void quantise() const { show(1); }

  [[nodiscard]] static Index bytes(const Optics& optics, const Share& share);

 private:
  void show(float blend) const;

  Objective& objective_;
  Share share_;
  Index steps_;
  Index done_ = 0;
  View<Complex> fields_;
  Communicator ranks_;
  Array<float> turns_;  ///< [plane, y, x], as are Adam's two moments
  Array<float> means_;
  Array<float> squares_;
  std::vector<Array<float>> responses_;  ///< for each channel, as are the levels
  std::vector<PhaseLevels> levels_;
};

}  // namespace ff::holo
