#include "kernels/holo/phase_fit.hpp"

#include "kernels/core/elementwise.hpp"

namespace ff::holo {

void ray_targets(const FittedViews& views, const RayAnalysis& analysis, Slopes travel,
                 Slopes widest, const View<float>& targets) {
  for_each(
      targets.device(), targets.size(),
      loops::RayTargets{views, analysis.down(), analysis.across(), travel, widest, targets.data()});
}

void focal_target(const FittedViews& views, Slopes disparity, const Shape& border,
                  const View<float>& target) {
  ensure(target.size() == element_count(views.plane()), "a target has the hologram's size");
  for_each(target.device(), target.size(),
           loops::FocalTarget{views, disparity, static_cast<int>(border[0]),
                              static_cast<int>(border[1]), target.data()});
}

void sum_intensities(const View<const Complex>& waves, const View<float>& sums) {
  ensure(waves.size() == sums.size() * waves.extent(1), "each pixel needs its sum");
  for_each(sums.device(), sums.size(),
           loops::SumIntensities{cx(waves), waves.extent(1), waves.extent(2) * waves.extent(3),
                                 sums.data()});
}

Agreement agreement_of(const View<const float>& targets, const View<const float>& sums,
                       Index frames) {
  ensure(targets.size() == sums.size(), "each sum needs its target");
  const Sums<4> totals =
      sum_over(sums.device(), sums.size(),
               loops::AgreementTerm{targets.data(), sums.data(), 1 / static_cast<float>(frames)});
  const double count = std::max(totals.at[0], 1.0);
  return {count, totals.at[1] / count, totals.at[2] / count, totals.at[3] / count};
}

void weigh_misfit(const View<const float>& targets, Index frames, double even, double pull,
                  const View<float>& sums) {
  for_each(sums.device(), sums.size(),
           loops::WeighMisfit{targets.data(), 1 / static_cast<float>(frames),
                              static_cast<float>(even), static_cast<float>(pull), sums.data()});
}

void show_phases(const View<const float>& turns, const PhaseLevels& levels, float blend,
                 const View<Complex>& fields) {
  ensure(turns.size() == fields.size(), "each pixel needs its phase");
  for_each(turns.device(), turns.size(),
           loops::ShowPhases{turns.data(), levels, blend, cx(fields)});
}

void draw_turns(std::uint64_t seed, std::uint64_t stream, const View<float>& turns) {
  for_each(turns.device(), turns.size(), loops::DrawTurns{seed, stream, turns.data()});
}

void take_step(Device device, Index count, const AdamStep& step) {
  for_each(device, count, step);
}

}  // namespace ff::holo
