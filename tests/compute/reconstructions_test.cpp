// The four problems from arrays in memory, in a program without MPI and HDF5.
#include <dlfcn.h>

#include <barrier>
#include <future>
#include <numbers>

#include "kernels/mri/coils/coil_maps.hpp"
#include "src/core/arrays/in_memory.hpp"
#include "src/emc/reconstruct.hpp"
#include "src/emc/simulation.hpp"
#include "src/holo/reconstruct.hpp"
#include "src/mri/reconstruct.hpp"
#include "src/mri/scan/trajectories.hpp"
#include "src/mri/sense.hpp"
#include "src/tomo/reconstruct.hpp"
#include "tests/support/testing.hpp"

namespace ff::test {
namespace {

struct Outcome {
  Values result;
  double error;  ///< relative, from what the result should be
};

template <class T>
Array<T> on_device(const Run& run, const std::vector<T>& values, const Shape& shape) {
  Array<T> array(shape, run.device());
  copy(view_of(values), array);
  return array;
}

/// A Gaussian of width 3 voxels, `shift` voxels off the middle of a square.
double blob(Index side, double shift, Index y, Index x) {
  const double middle = 0.5 * static_cast<double>(side - 1);
  const double radius =
      std::hypot(static_cast<double>(y) - middle, static_cast<double>(x) - middle - shift);
  return std::exp(-radius * radius / 18);
}

/// From the exact line integrals of the blob, about an axis that the plan has to find.
Outcome tomography(const Run& run, int variant) {
  constexpr Index views = 72;
  constexpr Index rows = 6;
  constexpr Index side = 41;
  const double shift = 3 + variant;
  const double center = 21.5 - variant;
  Values integrals;
  for (Index view = 0; view < views; ++view) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(view) / views;
    for (Index pixel = 0; pixel < rows * side; ++pixel) {
      const double off = static_cast<double>(pixel % side) - center - shift * std::cos(angle);
      integrals.push_back(
          static_cast<float>(std::sqrt(18 * std::numbers::pi) * std::exp(-off * off / 18)));
    }
  }
  Values truth;
  for (Index voxel = 0; voxel < rows * side * side; ++voxel)
    truth.push_back(static_cast<float>(blob(side, shift, voxel / side % side, voxel % side)));
  const Array<float> frames = on_device(run, integrals, {views, rows, side});

  tomo::Settings settings;
  settings.scan.angles.range = {0, 360};
  settings.method.name = variant == 0 ? "fbp" : "cgls";
  const tomo::Plan plan = tomo::plan(run, tomo::scan_of(memory_source("frames", frames)), settings);
  const Array<float> volume(plan.shape(), run.device());
  MemorySink sink(volume);
  tomo::reconstruct(run, plan, sink);

  EXPECT_NEAR(plan.settings.geometry.center.value_or(0), center, 0.05);
  EXPECT_EQ(download(frames), integrals);
  return {download(volume), distance(download(volume), truth)};
}

/// With coil maps that ESPIRiT has to find, so that the image takes on the coils' total magnitude.
Outcome magnetic_resonance(const Run& run, int variant) {
  constexpr Index coils = 5;
  constexpr Index side = 32;
  constexpr Index pixels = side * side;
  std::vector<Complex> object;
  object.reserve(pixels);
  for (Index pixel = 0; pixel < pixels; ++pixel) {
    // A disc with a soft edge.
    object.emplace_back(std::tanh(100 * blob(side, variant, pixel / side, pixel % side)));
  }
  const mri::Trajectory positions = mri::golden_radial(55, 2 * side);
  const Index count = std::ssize(positions);
  const Array<mri::KPoint> points = upload(positions, run.device());
  const Array<Complex> maps({coils, 1, side, side}, run.device());
  nufft::draw_ring_of_coils(coils, {0, coils}, maps);
  const Array<Complex> samples({coils, count}, run.device());
  const mri::Nufft transform(mri::NufftSettings{}.grid({1, side, side}, count), points, 4);
  mri::Sense(transform, maps, coils, run.ranks)
      .forward(on_device(run, object, {1, side, side}), samples);

  mri::Settings settings;
  settings.scan.shape = {side, side};
  settings.method.name = variant == 0 ? "cg" : "tv";
  if (variant == 1) settings.method.lambda_relative = 1e-4;  // small, as there is no noise
  const Source trajectory =
      memory_source("trajectory", points.data(), {NumberType::Kind::real, sizeof(double)},
                    {count, 3}, run.device());
  const mri::Plan plan =
      mri::plan(run, mri::scan_of(memory_source("samples", samples), trajectory), settings);
  const Array<Complex> images(plan.shape(), run.device());
  MemorySink sink(images);
  mri::reconstruct(run, plan, sink);

  Values magnitudes;
  for (const Complex value : download(images)) magnitudes.push_back(std::abs(value));
  const std::vector<Complex> sensitivities = download(maps);
  Values truth(pixels);
  for (Index i = 0; i < coils * pixels; ++i)
    truth[i % pixels] =
        std::hypot(truth[i % pixels], std::abs(sensitivities[i] * object[i % pixels]));
  return {magnitudes, distance(magnitudes, truth)};
}

/// From the true intensity, which noisy frames must then keep within the detector's reach.
Outcome diffraction(const Run& run, int variant) {
  constexpr Index side = 17;
  constexpr Index count = 600;
  constexpr double reach = 7;
  const emc::Detector detector = emc::detector_of({{side, side}, {8, 8}, false, 500, 500});
  const emc::ModelGrid grid = emc::grid_of(27, false, false);
  emc::Volumes truth{"truth", 1, grid, intensity_of(emc::Particle::cluster, grid, 2, 12)};
  scale_to_count(truth, detector, 2000);
  const Array<float> frames({count, side * side}, run.device());
  expose_frames(run.device(), truth, detector, emc::draw_shots(count, 1, 0, variant),
                {true, 0, static_cast<std::uint64_t>(variant)},
                [&](const View<const float>& block, Index first) {
                  copy(block, frames.part({first, first + block.extent(0)}));
                });

  emc::Settings settings;
  settings.size = grid.side;
  settings.num_div = {4};
  settings.iterations = 2;
  settings.beta = std::to_string(1);
  const emc::Plan plan = emc::plan(
      run, {{emc::dense_photons(memory_source("frames", frames))}, {detector}, truth}, settings);
  const Array<float> intensity(plan.shape(), run.device());
  MemorySink sink(intensity);
  EXPECT_EQ(emc::reconstruct(run, plan, sink).history.residuals.size(), 2U);

  Values found = download(intensity);
  for (int voxel = 0; voxel < grid.voxels(); ++voxel) {
    const emc::Point q = grid.position(voxel);
    if (std::hypot(q.x, q.y, q.z) > reach) found[voxel] = truth.values[voxel] = 0;
  }
  return {found, distance(found, truth.values)};
}

/// In the ray plane, each hogel has the light of its pixel in all views.
Outcome holography(const Run& run, int variant) {
  constexpr Index grid = 4;
  constexpr Index height = 9;
  constexpr Index width = 11;
  constexpr Index pixels = height * width;
  std::vector<std::uint8_t> levels;
  Values truth(pixels);
  for (const float value : noise(grid * grid * pixels, variant)) {
    const auto level = static_cast<std::uint8_t>(255 * (value + 0.5F));
    truth[levels.size() % pixels] += static_cast<float>(level) / 255;
    levels.push_back(level);
  }
  const Array<std::uint8_t> views = on_device(run, levels, {grid, grid, height, width});

  holo::Settings settings;
  settings.optics.linear = true;
  settings.seed = variant;
  const holo::Plan plan =
      holo::plan(run, holo::light_field_of(memory_source("views", views)), settings);
  const Array<Complex> fields(plan.shape(), run.device());
  MemorySink sink(fields);
  holo::reconstruct(run, plan, sink);

  const std::vector<Complex> field = download(fields);
  Values light(pixels);
  for (Index i = 0; i < std::ssize(field); ++i) {
    light[i / (grid * grid * width) * width + i / grid % width] +=
        static_cast<float>(std::norm(field[i]) / plan.optics.white());
  }
  return {download(as_floats(fields)), distance(light, truth)};
}

struct Problem {
  const char* name;
  Outcome (*solve)(const Run&, int variant);
  double error_limit;
};

constexpr std::array<Problem, 4> problems{{{"tomography", tomography, 0.03},
                                           {"MRI", magnetic_resonance, 0.05},
                                           {"EMC", diffraction, 0.1},
                                           {"holography", holography, 1e-5}}};

struct Solved {
  std::vector<Outcome> outcomes;
  Index peak_bytes;
};

class Reconstructions : public OnDevice {
 protected:
  /// All four, on an executor of its own, with a stream that is not that executor's.
  static Solved solve_all(int variant, const std::function<void()>& before_each) {
    const int gpu = device() == Device::cuda ? 0 : -1;
    const Executor lender({.gpu = gpu});
    const ff::Run run(Executor({.gpu = gpu, .stream = lender.stream()}));
    const Executor::Scope scope(run.executor);
    Solved solved{{}, 0};
    for (const Problem& problem : problems) {
      before_each();
      try {
        solved.outcomes.push_back(problem.solve(run, variant));
      } catch (const std::exception& error) {  // the other thread waits for this one
        ADD_FAILURE() << problem.name << ": " << error.what();
        solved.outcomes.push_back({{}, INFINITY});
      }
    }
    solved.peak_bytes = peak_memory(device());
    return solved;
  }
};
FF_ON_BOTH_DEVICES(Reconstructions);

TEST_P(Reconstructions, OfTwoThreadsAreRightAndAsIfEachWereAlone) {
  std::barrier together(2);
  const auto start = [&](int variant) {
    return std::async(std::launch::async, solve_all, variant, [&] { together.arrive_and_wait(); });
  };
  std::array threads{start(0), start(1)};
  const std::array both{threads[0].get(), threads[1].get()};
  for (const int variant : {0, 1}) {
    const Solved& beside = both.at(variant);
    const Solved alone = solve_all(variant, [] {});
    EXPECT_EQ(beside.peak_bytes, alone.peak_bytes);
    for (std::size_t i = 0; i < problems.size(); ++i) {
      SCOPED_TRACE(fmt::format("{}, variant {}", problems.at(i).name, variant));
      EXPECT_LT(beside.outcomes[i].error, problems.at(i).error_limit);
      // A GPU adds atomically, in an order that varies.
      EXPECT_LE(distance(beside.outcomes[i].result, alone.outcomes[i].result),
                device() == Device::cpu ? 1e-6 : 1e-3);
    }
  }
}

TEST(Compute, HoldsSettingsToTheLimitsOfTheirOptions) {
  const ff::Run run;
  const Array<float> frames = zeros<float>({4, 2, 8}, Device::cpu);
  tomo::Settings settings;
  const auto plan = [&] {
    tomo::plan(run, tomo::scan_of(memory_source("frames", frames)), settings);
  };
  settings.scan.angles.range = {180};
  EXPECT_THAT(refusal(plan), HasSubstr("--angle-range is \"180\", but takes 2 numbers"));
  settings.scan.angles.range = {0, 180};
  settings.method.iterations = 0;
  EXPECT_THAT(refusal(plan), HasSubstr("--iterations is \"0\", but takes values from 1"));
}

TEST(Compute, HasNeitherMpiNorHdf5) {
  EXPECT_NE(dlsym(RTLD_DEFAULT, "fftwf_execute"), nullptr);
  EXPECT_EQ(dlsym(RTLD_DEFAULT, "MPI_Init"), nullptr);
  EXPECT_EQ(dlsym(RTLD_DEFAULT, "H5open"), nullptr);
}

}  // namespace
}  // namespace ff::test
