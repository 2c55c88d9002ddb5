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

  /// Takes the steps in both ways, on every grid of the ranks. Tensor cores get ten times the
  /// limit.
  void expect_agreement(int steps = 1, double limit = 1e-4) {
    if (device() == Device::cuda && !plain.method.full_precision) limit *= 10;
    FrameFiles files{{}, {}, std::vector<bool>(plain.scales.size(), true), !plain.method.sigma};
    for (const Exposure& exposure : plain.exposures) {
      Doubles all;
      for (const Doubles& frame : exposure.frames)
        all.insert(all.end(), frame.begin(), frame.end());
      files.files.push_back(dense_photons(table_source(
          "frames", all, {std::ssize(exposure.frames), std::ssize(exposure.frames[0])})));
      files.detectors.push_back(exposure.detector);
    }
    const Values start = to_floats(plain.model);
    const Doubles scales = plain.scales;
    Doubles changes;
    for (int step = 0; step < steps; ++step) {
      plain.step();
      changes.push_back(plain.rms_change);
    }
    for (const GridShape grid : grids_of(mpi_world().size())) {
      SCOPED_TRACE(testing::Message() << grid.rows << " x " << grid.columns);
      const FrameSet frames = files.load({mpi_world(), grid});
      // With no room, the frames pass in several blocks.
      Blocking plan(device(), plain.grid, plain.sampling, frames.sizes_of_share(), grid.columns, 0);
      if (with_spares)
        plan.spares = Merger::spares_for(device(), plain.grid, plain.sampling.modes());
      Emc run(device(), plan, plain.sampling, frames, plain.method);
      run.start(plain.method, start, scales);
      for (const double change : changes) EXPECT_NEAR(run.step() / change, 1, 10 * limit);
      if (grid.rows == 1) summary = run.summary();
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

  [[nodiscard]] static Rounding on_gpu(Rounding rounding) {
    return device() == Device::cuda ? rounding : Rounding::none;
  }

  PlainEmc plain{{}, {some_rotations(75)}, {}, {}, {}, {}};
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

class EmcSparseUpdate : public OnDevice {};
FF_ON_BOTH_DEVICES(EmcSparseUpdate);

TEST_P(EmcSparseUpdate, IsTheProductOverTheCut) {
  constexpr Index frames = 9;
  constexpr Index hypotheses = 301;
  constexpr int pixels = 77;
  constexpr float cut = 0.3F;
  const Values probabilities = noise(frames * hypotheses, 1);
  const Values counts = noise(frames * pixels, 2);
  const Values factors = noise(frames, 3);
  std::vector<Index> starts{0};
  std::vector<Entry> entries;
  Doubles right(hypotheses * pixels);
  for (Index frame = 0; frame < frames; ++frame) {
    for (int pixel = 0; pixel < pixels; pixel += static_cast<int>(1 + frame)) {
      entries.push_back({pixel, counts[frame * pixels + pixel]});
      for (Index hypothesis = 0; hypothesis < hypotheses; ++hypothesis) {
        const double p = probabilities[frame * hypotheses + hypothesis];
        if (p > cut)
          right[hypothesis * pixels + pixel] += p * factors[frame] * entries.back().value;
      }
    }
    starts.push_back(std::ssize(entries));
  }
  const Array<float> sums = upload(Values(right.size()), device());
  add_sparse({upload(starts, device()).data(), upload(entries, device()).data(), frames},
             upload(factors, device()),
             upload(probabilities, device()).reshaped({frames, hypotheses}), cut,
             sums.reshaped({hypotheses, pixels}));
  EXPECT_LT(distance(download(sums), to_floats(right)), 1e-6);
}

}  // namespace
}  // namespace ff::test
