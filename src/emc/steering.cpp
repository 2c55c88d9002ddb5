#include "src/emc/steering.hpp"

#include <cmath>

namespace ff::emc {

double Steering::progress(Index done) const {
  return std::lerp(head_start, 1.0, static_cast<double>(done) / static_cast<double>(horizon));
}

double Steering::pixel_exponent(Index done) const {
  return std::lerp(0.3, 1.3, std::clamp((progress(done) - 0.6) / 0.3, 0.0, 1.0));
}

void Steering::steer(Index done, double information, double most, double most_gain) {
  const double first = std::min(2.0, most / 3);
  const double target = std::lerp(first, std::max(most - 0.5, 2 * first),
                                  std::pow(std::min(progress(done) / 0.88, 1.0), 2));
  const double factor = information > 0 ? std::sqrt(target / information) : HUGE_VAL;
  gain = std::min(gain * std::clamp(factor, 0.25, 1.5), most_gain);
}

void Steering::visit(State& state) {
  state.value("horizon", horizon);
  state.value("head start", head_start);
  state.value("gain", gain);
}

}  // namespace ff::emc
