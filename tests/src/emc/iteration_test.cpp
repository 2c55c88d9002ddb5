// Whole iterations against their formulas, on as many ranks as there are.
#include "comm/mpi/mpi_transport.hpp"
#include "src/core/arrays/in_memory.hpp"
#include "src/emc/data/frame_files.hpp"
#include "src/emc/simulation.hpp"
#include "tests/support/emc.hpp"

namespace ff::test {
namespace {

using namespace emc;

Rotations some_rotations(Index count) {
  Rotations rotations;
  for (const Shot& shot : draw_shots(count, 1, 4, 7))
    rotations.push_back({shot.rotation, shot.fluence});
  double total = 0;
  for (const Rotation& rotation : rotations) total += rotation.weight;
  for (Rotation& rotation : rotations) rotation.weight /= total;
  return rotations;
}

class RanksEmc : public OnDevice {
 protected:
  /// Makes frames of two particles with about that many photons, and a rough start.
  void prepare(double photons, const std::vector<Shape>& panels = {{9, 8}}, Index frames = 70) {
    const bool gaussian = plain.method.sigma.has_value();
    plain.grid = grid_of(side, flat, gaussian);
    Volumes truth{"", 2, grid_of(17, false, false), {}};
    for (const Particle particle : {Particle::cluster, Particle::rod}) {
      const Values values = intensity_of(particle, truth.grid, 1.5, 6);
      truth.values.insert(truth.values.end(), values.begin(), values.end());
    }
    for (const Shape& panel : panels) {
      Exposure& exposure = plain.exposures.emplace_back(Exposure{small_detector(panel), {}});
      if (gaussian) exposure.detector.simplify();
      scale_to_count(truth, exposure.detector, photons);
      if (background > 0) {
        exposure.detector.background = stray_light(exposure.detector, background);
        for (const float value : noise(frames, 8)) exposure.background_scales.push_back(1 + value);
      }
      expose_frames(Device::cpu, truth, exposure.detector, draw_shots(frames, 2, 8, 3),
                    {!gaussian, 0.3F, 3}, [&](const View<const float>& block, Index) {
                      for (Index i = 0; i < block.extent(0); ++i) {
                        const Values frame = download(block.part({i, i + 1}));
                        exposure.frames.emplace_back(frame.begin(), frame.end());
                      }
                    });
      if (flat) exposure.detector.flatten();
    }
    const Values rough = truth.on(plain.grid);
    const Values jitter = noise(plain.sampling.modes() * plain.grid.voxels(), 5);
    for (std::size_t i = 0; i < jitter.size(); ++i)
      plain.model.push_back((rough[i % rough.size()] + 0.05F) * (1 + jitter[i]));
    for (const float value : noise(frames * std::ssize(panels), 6))
      plain.scales.push_back(plain.method.scales_known ? 1 + value : 1);
  }

  /// On that grid of the ranks.
  [[nodiscard]] FrameSet loaded(GridShape grid) const {
    FrameFiles files{{}, {}, std::vector<bool>(plain.scales.size(), true), !plain.method.sigma};
    Doubles scales;
    for (const Exposure& exposure : plain.exposures) {
      Doubles all;
      for (const Doubles& frame : exposure.frames)
        all.insert(all.end(), frame.begin(), frame.end());
      files.files.push_back(dense_photons(table_source(
          "frames", all, {std::ssize(exposure.frames), std::ssize(exposure.frames[0])})));
      files.detectors.push_back(exposure.detector);
      std::ranges::copy(exposure.background_scales, std::back_inserter(scales));
    }
    FrameSet frames = files.load({mpi_world(), grid});
    if (background > 0) frames.scale_backgrounds(scales);
    return frames;
  }

  /// With no room, the frames pass in several blocks. A run that refines does so from a sampling so
  /// coarse that each frame meets all rotations.
  [[nodiscard]] std::unique_ptr<Emc> made_for(const FrameSet& frames, const Method& method) {
    coarse = plain.sampling;
    coarse.rotations = some_rotations(2);
    coarse.symmetry.resize(1);
    const Sampling& first = method.refines_after ? coarse : plain.sampling;
    const Sampling* const fine = method.refines_after ? &plain.sampling : nullptr;
    Blocking plan(device(), plain.grid, first, frames.sizes_of_share(), frames.ranks.row.size(), 0,
                  fine);
    if (with_spares) plan.spares = Merger::spares_for(device(), plain.grid, plain.sampling.modes());
    return std::make_unique<Emc>(device(), plan, first, frames, method, fine);
  }

  /// Takes the steps in both ways, on every grid of the ranks. Tensor cores get ten times the
  /// limit.
  void expect_agreement(int steps = 1, double limit = 1e-4) {
    if (device() == Device::cuda && !plain.method.full_precision) limit *= 10;
    const Values start = to_floats(plain.model);
    const Doubles scales = plain.scales;
    Doubles changes;
    for (int step = 0; step < steps; ++step) {
      plain.step();
      changes.push_back(plain.rms_change);
    }
    for (const GridShape grid : grids_of(mpi_world().size())) {
      SCOPED_TRACE(testing::Message() << grid.rows << " x " << grid.columns);
      if (plain.method.refines_after && grid.columns > 1) continue;
      const FrameSet frames = loaded(grid);
      const std::unique_ptr<Emc> made = made_for(frames, plain.method);
      Emc& run = *made;
      run.start(plain.method, start, scales);
      for (const double change : changes) EXPECT_NEAR(run.step() / change, 1, 10 * limit);
      if (grid.rows == 1 || plain.method.refines_after) summary = run.summary();
      EXPECT_NEAR(run.summary().likelihood / summary.likelihood, 1, limit);
      EXPECT_LT(distance(download(run.model()), to_floats(plain.model)), limit);
      EXPECT_LT(distance(run.weights(), to_floats(plain.weights)), 10 * limit);
      expect_frames(run.results(), limit);
    }
  }

  void expect_frames(const FrameResults& results, double limit) const {
    EXPECT_LT(distance(to_floats(results.scales), to_floats(plain.scales)), limit);
    EXPECT_LT(distance(to_floats(results.likelihoods), to_floats(plain.likelihoods)), limit);
    EXPECT_LT(distance(to_floats(results.information), to_floats(plain.information)), 10 * limit);
    const Index modes = plain.sampling.modes();
    Values occupancies(results.occupancies.size());
    for (Index frame = 0; frame < std::ssize(plain.probabilities); ++frame) {
      const Doubles& p = plain.probabilities[frame];
      const double best = *std::max_element(p.begin(), p.end());
      EXPECT_GT(p.at(results.orientations[frame]), (1 - 30 * limit) * best);
      EXPECT_NEAR(results.best_probabilities[frame], best, 30 * limit);
      for (Index hypothesis = 0; hypothesis < std::ssize(p); ++hypothesis) {
        occupancies[frame * modes + plain.sampling.hypothesis(hypothesis).mode] +=
            static_cast<float>(p[hypothesis]);
      }
    }
    EXPECT_LT(distance(to_floats(results.occupancies), occupancies), 10 * limit);
  }

  /// A local search always pools, and takes its mean of u from other rotations. That only sets the
  /// unit of the new scales, so they stay fixed.
  void refine_at_once() {
    plain.method.refines_after = 0;
    plain.method.pooled = plain.method.scaling = plain.method.scales_known = true;
    plain.method.full_precision = true;
    plain.method.update_scales = plain.method.sigma.has_value();
    plain.rounds_levels = false;
  }

  /// After one step from the rough start, with a sum of 1; and the scales.
  [[nodiscard]] std::pair<Values, Values> outcome_of(const Method& method) {
    const FrameSet frames = loaded({mpi_world().size(), 1});
    const std::unique_ptr<Emc> run = made_for(frames, method);
    run->start(method, to_floats(plain.model), method.scales_known ? plain.scales : Doubles());
    run->step();
    Values model = download(run->model());
    const float sum = std::reduce(model.begin(), model.end());
    for (float& value : model) value /= sum;
    return {model, to_floats(run->results().scales)};
  }

  [[nodiscard]] static Rounding on_gpu(Rounding rounding) {
    return device() == Device::cuda ? rounding : Rounding::none;
  }

  PlainEmc plain{{}, {some_rotations(75)}, {}, {}, {}, {}};
  Sampling coarse;
  double background = 0;
  Index side = 15;
  bool flat = false;
  bool with_spares = true;
  Summary summary;
};
FF_ON_BOTH_DEVICES(RanksEmc);

TEST_P(RanksEmc, PoissonWithBroadProbabilities) {
  prepare(60);
  expect_agreement(2);
  EXPECT_EQ(summary.sparse_share, 0);
  EXPECT_EQ(summary.rounding, on_gpu(Rounding::half));
}

TEST_P(RanksEmc, PoissonInFullPrecision) {
  plain.method.full_precision = true;
  plain.method.beta.start = 0.5;
  prepare(60);
  expect_agreement(2);
  EXPECT_EQ(summary.rounding, Rounding::none);
}

TEST_P(RanksEmc, ScalesFollowTheSchedule) {
  plain.method.scaling = true;
  plain.method.beta = {0.1, 1.5, 3, 2};
  plain.method.alpha = 0.3;
  prepare(60);
  expect_agreement(3);
  EXPECT_NEAR(summary.beta, 0.45, 1e-6);
}

TEST_P(RanksEmc, KnownScalesMayStayFixed) {
  plain.method.scaling = true;
  plain.method.scales_known = true;
  plain.method.update_scales = false;
  plain.method.friedel = false;
  side = 14;
  prepare(60);
  expect_agreement();
}

TEST_P(RanksEmc, BrightFramesGoSparseAndKeepTheirDigits) {
  plain.method.beta.start = 1;
  plain.sampling.rotations = some_rotations(20000);
  prepare(1e5, {{9, 8}}, 12);
  expect_agreement();
  EXPECT_EQ(summary.rounding, on_gpu(Rounding::split));
  if (mpi_world().size() == 1) {
    EXPECT_EQ(summary.sparse_share, 1);
  }
}

TEST_P(RanksEmc, EmptyPartsOfTheModelRepelPhotons) {
  plain.method.beta.start = 0.2;
  prepare(60);
  std::fill_n(plain.model.begin(), plain.model.size() / 3, 0);
  expect_agreement();
}

TEST_P(RanksEmc, ModesCompeteOnTwoDetectors) {
  plain.method.scaling = true;
  plain.sampling.rotating_modes = 3;
  plain.sampling.still_modes = 2;
  prepare(80, {{9, 8}, {7, 9}});
  expect_agreement(2);
}

TEST_P(RanksEmc, PooledSlicesCountByTheirEvidence) {
  plain.method.pooled = true;
  plain.method.scaling = true;
  plain.method.beta.start = 0.3;
  prepare(60);
  expect_agreement(2);
}

TEST_P(RanksEmc, SymmetryMergesEveryImage) {
  plain.sampling.symmetry = icosahedral_group();
  plain.sampling.rotations = some_rotations(9);
  plain.sampling.still_modes = 1;
  prepare(60);
  expect_agreement();
}

TEST_P(RanksEmc, MergingNeedsNoSpareCopies) {
  with_spares = false;
  plain.sampling.symmetry = axial_group(3);
  plain.sampling.rotating_modes = 2;
  prepare(60);
  expect_agreement(2);
}

TEST_P(RanksEmc, SpareCopiesGiveWayToTheBlockOfFrames) {
  const auto plan_in = [&](Index room) {
    return Blocking(device(), grid_of(201, false, false), plain.sampling, {{500, 0, 72, 72}}, 1,
                    room);
  };
  Blocking ample = plan_in(Index{1} << 40);
  EXPECT_EQ(ample.spares, Merger::spares_for(device(), ample.grid, 1));
  ample.spares = 0;
  const Blocking tight = plan_in(ample.bytes(ample.sizes.hypotheses));
  EXPECT_EQ(tight.spares, 0);
  EXPECT_EQ(tight.sizes.block, 500);
}

TEST_P(RanksEmc, ClassesInThePlane) {
  flat = true;
  side = 17;
  plain.method.scaling = true;
  plain.sampling = {in_plane_rotations(11, 1), 3, 0, axial_group(3)};
  prepare(60);
  expect_agreement(2);
}

TEST_P(RanksEmc, SomeRanksMayHaveNoRotationsOrNoFrames) {
  plain.sampling = {some_rotations(1), 2};
  prepare(60, {{9, 8}, {7, 7}}, 2);
  expect_agreement();
}

TEST_P(RanksEmc, GaussianOnAnEvenGridThatCutsTheCorners) {
  plain.method.noise_model = gaussian_model;
  plain.method.sigma = 0.7;
  plain.method.scaling = true;
  plain.method.scales_known = true;
  plain.method.friedel = false;
  side = 6;
  prepare(150);
  expect_agreement(2);
}

TEST_P(RanksEmc, GaussianAtALowTemperature) {
  plain.method.noise_model = gaussian_model;
  plain.method.sigma = 0.1;
  plain.method.friedel = false;
  prepare(150);
  expect_agreement(1, 3e-4);
  EXPECT_EQ(summary.rounding, on_gpu(Rounding::split));
}

TEST_P(RanksEmc, ABackgroundTakesItsShareOfEachPhoton) {
  background = 80;
  plain.method.scaling = plain.method.scales_known = plain.method.pooled = true;
  plain.method.beta.start = 0.7;
  plain.sampling.rotating_modes = 2;
  prepare(60, {{9, 8}, {7, 9}});
  expect_agreement();
}

TEST_P(RanksEmc, ABackgroundNeedsNoScalesAndMayGoSparse) {
  background = 2000;
  plain.method.beta.start = 1;
  plain.sampling.rotations = some_rotations(3000);
  prepare(3000, {{9, 8}}, 12);
  expect_agreement();
  if (device() == Device::cpu) {
    EXPECT_EQ(summary.sparse_share, 1);
  }
}

TEST_P(RanksEmc, ALocalSearchOfEverythingIsAFullOne) {
  refine_at_once();
  plain.method.beta.start = 0.02;
  plain.sampling.rotating_modes = 2;
  plain.sampling.still_modes = 1;
  plain.sampling.symmetry = axial_group(2);
  prepare(60, {{9, 8}, {7, 9}});
  expect_agreement(2);
}

TEST_P(RanksEmc, ALocalSearchTakesEachFramesOwnLevel) {
  background = 80;
  refine_at_once();
  plain.method.beta.start = 0.1;
  prepare(60);
  expect_agreement(2);
}

TEST_P(RanksEmc, ALocalSearchServesTheGaussianModel) {
  plain.method.noise_model = gaussian_model;
  plain.method.sigma = 2;
  plain.method.friedel = false;
  refine_at_once();
  prepare(150);
  expect_agreement();
}

TEST_P(RanksEmc, BothSearchesFindTheSameScalesUnderABackground) {
  background = 80;
  plain.method.scaling = plain.method.scales_known = plain.method.pooled = true;
  plain.method.full_precision = true;
  plain.method.beta.start = 0.1;
  prepare(60);
  // Each frame is then exactly at a level.
  for (Index frame = 0; frame < std::ssize(plain.scales); ++frame)
    plain.scales[frame] =
        plain.exposures[0].background_scales[frame] * std::pow(1.25, frame % 5 - 2);
  const auto [model, scales] = outcome_of(plain.method);
  plain.method.refines_after = 0;
  const auto [local_model, local_scales] = outcome_of(plain.method);
  EXPECT_LT(distance(local_model, model), 1e-4);
  EXPECT_LT(distance(local_scales, scales), 1e-4);
}

TEST_P(RanksEmc, AnAdaptiveRunReportsTheChangeOfItsModel) {
  plain.method.adaptive = plain.method.scaling = plain.method.pooled = true;
  plain.method.alpha = 0.3;
  prepare(60);
  const FrameSet frames = loaded({mpi_world().size(), 1});
  const std::unique_ptr<Emc> run = made_for(frames, plain.method);
  run->start(plain.method, to_floats(plain.model), {});
  for (int step = 0; step < 3; ++step) {
    const Values before = download(run->model());
    const double change = run->step();
    const double rms = std::sqrt(inner(before, before) / static_cast<double>(before.size()));
    EXPECT_NEAR(change / rms / distance(download(run->model()), before), 1, 1e-3);
  }
}

TEST_P(RanksEmc, FreeScalesAgreeInBothSearchesAndUnderAFaintBackground) {
  plain.method.adaptive = plain.method.scaling = plain.method.pooled = true;
  plain.method.full_precision = true;
  prepare(60);
  const auto [model, scales] = outcome_of(plain.method);
  for (const double faint : {0.0, 1e-5}) {
    background = faint;
    Exposure& exposure = plain.exposures[0];
    if (faint > 0) exposure.detector.background = stray_light(exposure.detector, faint);
    exposure.background_scales.assign(exposure.frames.size(), 1);
    for (const std::optional<Index> after : {std::optional<Index>(), {0}}) {
      plain.method.refines_after = after;
      const auto [other_model, other_scales] = outcome_of(plain.method);
      EXPECT_LT(distance(other_model, model), 1e-4) << faint << after.has_value();
      EXPECT_LT(distance(other_scales, scales), 1e-4) << faint << after.has_value();
    }
  }
}

}  // namespace
}  // namespace ff::test
