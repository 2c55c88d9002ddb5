#include "src/emc/phase/settings.hpp"

namespace ff::emc {
namespace {

struct Algorithm {
  std::string name;
  Feedback feedback;
};

/// HIO with beta = 0.9, RAAR with 0.87, and the difference map with 1.
const std::vector<Algorithm>& algorithms() {
  static const std::vector<Algorithm> table{
      {"hio", {1, -0.9F, false}}, {"raar", {0.87F, 1 - 2 * 0.87F, true}}, {"dm", {1, -1, true}}};
  return table;
}

}  // namespace

void PhaseSettings::declare(Options& options) {
  options.heading("Input");
  options.add("mode", mode, "The one mode or class to phase, from 0 (default: each in turn)")
      .within(0, 1e6);
  options
      .add("shells", shells,
           "The first and the last shell to use (default: those that are measured)")
      .shown_as("FIRST:LAST");
  options.add("size", size, "The density's side, in voxels (default: 2.5 times the last shell)")
      .within(8, longest_density_side);
  options.heading("Method");
  options.add("starts", starts, "Random starts, of which the better half is averaged")
      .within(1, 1e4);
  options.add("algorithm", algorithm, "Hybrid input-output, RAAR or the difference map")
      .one_of(names_in(algorithms()));
  options.add("iterations", iterations, "Its steps in each start").within(0, 1e6);
  options.add("er-iterations", er_iterations, "Steps of error reduction after those")
      .within(0, 1e6);
  options
      .add("threshold", threshold,
           "The support holds what is over this share of the blurred peak (default: 0.3,0.15, and "
           "less for a start that then fits badly)")
      .shown_as("FIRST,LAST")
      .length({2})
      .within(1e-4, 1);
  options.add("support-voxels", support_voxels, "Instead, it shrinks to this many voxels")
      .within(1, 1e9);
  options.add("positive", positive, "Keep the density from being negative");
}

void PhaseSettings::complete() {
  refuse_rivals({{"threshold", !threshold.empty()},
                 {"support-voxels", support_voxels.has_value()},
                 {"support", support != nullptr}},
                "the support");
  if (iterations + er_iterations == 0)
    throw InputError("--iterations and --er-iterations are both 0.\nGive one of them some steps.");
}

Feedback PhaseSettings::feedback() const {
  return entry_in(algorithms(), "algorithm", algorithm).feedback;
}

}  // namespace ff::emc
