#include "src/holo/fit/optimiser.hpp"

namespace ff::holo {

Optimiser::Optimiser(Objective& objective, const Modulator& modulator, const Share& share,
                     Course course, const View<Complex>& fields, Communicator ranks)
    : objective_(objective),
      share_(share),
      steps_(course.steps),
      fields_(fields),
      ranks_(std::move(ranks)),
      turns_(fields.shape(), fields.device()),
      means_(zeros<float>(fields.shape(), fields.device())),
      squares_(zeros<float>(fields.shape(), fields.device())) {
  for (const Drive& drive : modulator) {
    responses_.push_back(upload(drive.turns, fields.device()));
    levels_.push_back({drive.levels(), responses_.back().data()});
  }
  for (Index own = 0; own < share.size(); ++own)
    draw_turns(course.seed, 3 * share.frame(own) + share.channel(own), plane_of(turns_, own));
}

void Optimiser::show(float blend) const {
  for (Index channel = 0; channel < std::ssize(levels_); ++channel) {
    const Range planes = share_.planes_of(channel);
    show_phases(turns_.part(planes), levels_[channel], blend, fields_.part(planes));
  }
}

// The phases that are shown approach the modulator's levels over four fifths of the run, and their
// gradient moves the free ones. The step falls from 0.6 rad to 0 along a half cosine.
double Optimiser::step() {
  const double progress = static_cast<double>(done_) / static_cast<double>(steps_);
  const auto count = static_cast<double>(++done_);
  const double radians = 0.3 * (1 + std::cos(M_PI * progress));
  const auto length =
      static_cast<float>(radians / (2 * M_PI) / (1 - std::pow(AdamStep::keeps_mean, count)));
  const auto square_scale = static_cast<float>(1 / (1 - std::pow(AdamStep::keeps_square, count)));
  show(static_cast<float>(std::min(progress / 0.8, 1.0)));
  return objective_
      .descend(fields_,
               [&](const Objective::Slope& slope) {
                 take_step(fields_.device(), slope.gradients.size(),
                           {cx(fields_.part(slope.planes)), cx(slope.gradients),
                            turns_.part(slope.planes).data(), means_.part(slope.planes).data(),
                            squares_.part(slope.planes).data(), length, square_scale});
               })
      .relative_error();
}

void Optimiser::visit(State& state) {
  const Space space = Space::stacked(turns_.shape(), turns_.device(), ranks_);
  state.value("steps", done_);
  state.array("turns", turns_, space);
  state.array("means", means_, space);
  state.array("squares", squares_, space);
}

Index Optimiser::bytes(const Optics& optics, const Share& share) {
  return 3 * share.size() * element_count(optics.plane()) * Index{sizeof(float)};
}

}  // namespace ff::holo
