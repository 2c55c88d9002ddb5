// Iterative methods on grids of ranks, which are played in turns, against one rank.
#include "src/tomo/spread_projector.hpp"

#include "jobs/bench/turns.hpp"
#include "src/core/arrays/in_memory.hpp"
#include "src/tomo/geometry/angles.hpp"
#include "src/tomo/geometry/ray_geometry.hpp"
#include "src/tomo/methods.hpp"
#include "src/tomo/reconstruct.hpp"
#include "src/tomo/step_model.hpp"
#include "tests/support/tomo.hpp"

namespace ff::test {
namespace {

using namespace tomo;

Geometry cone_of(const Shape& volume, const Shape& frames, const Mounting& mounting) {
  return {volume,
          {1, 1, 1},
          frames[1],
          frames[2],
          circular_views(even_angles(frames[0], 2, 362, false), {}, 0.7, mounting),
          mounting.source_distance > 0 ? Beam::cone : Beam::parallel};
}

Geometry with_rise(Geometry geometry, double rise) {
  const auto views = static_cast<double>(geometry.views.size());
  for (std::size_t i = 0; i < geometry.views.size(); ++i) {
    const double z = rise * (static_cast<double>(i) / views - 0.5);
    geometry.views[i].ray.z += z;
    geometry.views[i].middle.z += z;
  }
  return geometry;
}

std::vector<std::pair<std::string, Geometry>> spread_scans() {
  Geometry fine = cone_of({33, 10, 9}, {36, 50, 16}, {90, 40});
  fine.pixel_samples = fine.voxel_samples = 2;
  Geometry between = cone_of({33, 10, 9}, {20, 40, 14}, {});
  between.voxel.z = 1.1;
  return {{"a cone of 15 degrees", cone_of({35, 12, 11}, {70, 54, 20}, {66, 34})},
          {"a helix", with_rise(cone_of({64, 9, 10}, {100, 14, 18}, {60, 30}), 70)},
          {"tilted and upside down", cone_of({33, 10, 9}, {40, 52, 18}, {90, 40, 0, 0, 183, 2, 1})},
          {"laminography", cone_of({33, 10, 9}, {24, 36, 14}, {.elevation = 25})},
          {"supersampled", fine},
          {"rows between slices", between},
          {"rows on slices", cone_of({33, 10, 9}, {20, 33, 14}, {})},
          {"fewer of everything than ranks", cone_of({3, 6, 5}, {1, 5, 9}, {40, 10})}};
}

Shares shares_on(const Geometry& geometry, GridShape grid) {
  return decompose(geometry, Task::iterate, grid,
                   {{0, std::ssize(geometry.views)}, {0, geometry.volume[0]}});
}

class Spreading : public ProjectorTest {
 protected:
  using Work = std::function<void(SpreadProjector&, const Share&, const RankGrid&)>;

  static void on_each_rank(const Geometry& geometry, GridShape shape, BackProjection back,
                           const Work& work, std::optional<Staging> staging = {}) {
    const Shares shares = shares_on(geometry, shape);
    const Executor& executor = Executor::current();
    take_turns(shape.rows * shape.columns, device(), [&](const Communicator& ranks) {
      const Executor own({executor.gpu(), executor.stream()});
      const Executor::Scope scope(own);
      const RankGrid grid(ranks, shape);
      const Share& share = shares[ranks.rank()];
      SpreadProjector projector(geometry, shares, share.views, grid,
                                {device(), back, Precision::full, staging});
      work(projector, share, grid);
    });
  }

  static Values solve(const Geometry& geometry, const Values& frames, const std::string& name,
                      GridShape shape, std::optional<Staging> staging = {}) {
    Values volume(element_count(geometry.volume), NAN);
    MethodSettings settings;
    settings.name = name;
    settings.method().fill_defaults(settings);
    on_each_rank(
        geometry, shape, settings.back_projection(),
        [&](SpreadProjector& projector, const Share& share, const RankGrid&) {
          const Array<float> data = projector.range().make_vector();
          copy(view_of(tabulate(projection_box(geometry, share),
                                lookup(frames, geometry.projections()))),
               data);
          const Array<float> piece = zeros<float>(projector.domain().shape, data.device());
          MethodSettings own = settings;
          const Log silent;
          const auto method =
              own.method().make({one_subset(projector), data, piece, geometry, own, silent});
          for (int step = 0; step < (name == "cgls" ? 4 : 10); ++step) method->step();
          std::ranges::copy(
              download(piece),
              volume.begin() + share.piece.begin * geometry.volume[1] * geometry.volume[2]);
        },
        staging);
    return volume;
  }
};

TEST_P(Spreading, EveryGridGivesOneRanksAnswer) {
  for (const auto& [name, geometry] : spread_scans()) {
    Projector alone = whole(geometry, Precision::full);
    const Values frames = apply(alone, noise(element_count(geometry.volume), 1), false);
    for (const char* const method : {"sirt", "cgls", "tv"}) {
      const Values expected = solve(geometry, frames, method, {1, 1});
      for (const GridShape grid : {GridShape{4, 2}, {8, 1}, {3, 2}, {1, 7}}) {
        EXPECT_LT(distance(solve(geometry, frames, method, grid), expected), 1e-5)
            << name << ", " << method << " on " << grid.rows << " x " << grid.columns;
      }
    }
  }
}

TEST_P(Spreading, VectorsOnTheHostGiveTheSameAnswer) {
  for (const auto& [name, geometry] : spread_scans()) {
    Projector alone = whole(geometry, Precision::full);
    const Values frames = apply(alone, noise(element_count(geometry.volume), 1), false);
    for (const auto& [method, grid] : {std::pair("cgls", GridShape{1, 1}), {"sirt", {2, 2}}}) {
      EXPECT_LT(distance(solve(geometry, frames, method, grid, Staging{7, 11}),
                         solve(geometry, frames, method, {1, 1})),
                1e-5)
          << name << ", " << method;
    }
  }
}

TEST_P(Spreading, WholeJobsRunWithTheirVectorsOnTheHost) {
  const ff::Run run(Executor::current());
  const Values frames = noise(Index{30} * 40 * 24, 1);
  const Values start = noise(Index{21} * 12 * 12, 2);
  for (const char* const method : {"sirt", "tv"}) {
    Settings settings;
    settings.scan.quantity = Quantity::attenuation;
    settings.scan.angles.range = {0, 360};
    settings.geometry.beam = {BeamShape::cone, 80, 40, {}};
    settings.geometry.center = 11.5;
    settings.shape = {21, 12, 12};
    settings.compute.precision = Precision::full;
    settings.method.name = method;
    settings.method.iterations = 3;
    settings.method.subsets = 4;
    settings.method.pad = 1.5;
    settings.method.start = memory_source("start", view_of(start).reshaped(settings.shape));
    if (settings.method.name == "tv") settings.method.weights = "transmission";
    Plan plan = tomo::plan(
        run, scan_of(memory_source("frames", view_of(frames).reshaped({30, 40, 24}))), settings);
    const auto volume = [&] {
      const Array<float> values(plan.shape(), device());
      MemorySink sink(values);
      reconstruct(run, plan, sink);
      return download(values);
    };
    const Values whole = volume();
    plan.partition.schedule.staging = {8, 5};
    EXPECT_LT(distance(volume(), whole), 1e-5) << method;
  }
}

TEST_P(Spreading, ASlabLeavesZerosOutsideItsBands) {
  for (const auto& [name, geometry] : spread_scans()) {
    const Range views{0, std::ssize(geometry.views)};
    const std::vector<Range> slabs = slices_of(shares_on(geometry, {3, 1}));
    const Bands bands(geometry, slabs, views, 16);
    Projector projector = whole(geometry, Precision::full);
    for (std::size_t slab = 0; slab < slabs.size(); ++slab) {
      Values volume(element_count(geometry.volume));
      const Index plane = geometry.volume[1] * geometry.volume[2];
      std::fill_n(volume.begin() + slabs[slab].begin * plane, slabs[slab].size() * plane, 1.0F);
      Values frames = apply(projector, volume, false);
      EXPECT_GT(std::ranges::max(frames), 1) << name;
      for (const auto& [some, band] : bands.of(slab)) {
        for (Index view = some.begin; view < some.end; ++view) {
          std::fill_n(frames.begin() + (view * geometry.rows + band.begin) * geometry.columns,
                      band.size() * geometry.columns, 0.0F);
        }
      }
      EXPECT_EQ(std::ranges::max(frames), 0) << name << ", slab " << slab;
    }
  }
}

TEST_P(Spreading, SendsAndHoldsWhatTheFormulasSay) {
  const Geometry geometry = cone_of({64, 24, 24}, {128, 96, 36}, {180, 90});
  constexpr GridShape shape{4, 2};
  const Shares shares = shares_on(geometry, shape);
  on_each_rank(
      geometry, shape, BackProjection::voxel_driven,
      [&](SpreadProjector& projector, const Share& share, const RankGrid& grid) {
        const Array<float> piece = zeros<float>(projector.domain().shape, device());
        const Array<float> data = projector.range().make_vector();
        EXPECT_EQ(8 * piece.size(), element_count(geometry.volume));
        EXPECT_EQ(8 * data.size(), element_count(geometry.projections()));
        const Index before = grid.all.traffic().bytes;
        projector.forward(piece, data);
        projector.adjoint(data, piece);

        // Forward it sends the rest of its band, and back its rows in the other bands.
        const Shares slabs = column_of(shares, shape, grid.row.rank());
        const Bands bands(geometry, slices_of(slabs), share.views, 16);
        Index lines = 0;
        for (int slab = 0; slab < shape.rows; ++slab) {
          for (const Chunk& chunk : bands.of(slab)) {
            const Index owned = chunk.lines_in(share.rows);
            lines += slab == grid.column.rank() ? chunk.lines_in(chunk.band) - owned : owned;
          }
        }
        const Index slab_values = element_count(geometry.volume) / shape.rows;
        EXPECT_EQ(grid.all.traffic().bytes - before,
                  4 * (2 * slab_values * (shape.columns - 1) / shape.columns + lines * 36));
        EXPECT_LT(lines, share.views.size() * share.rows.size());

        const Index held = peak_memory(device()) - piece.bytes() - data.bytes();
        const Index planned = SpreadProjector::bytes(geometry, shares, shape, grid.all.rank(),
                                                     {device(), {}, Precision::full});
        EXPECT_THAT(held, testing::AllOf(testing::Le(planned * 11 / 10), testing::Ge(planned / 2)));
      });
}

FF_ON_BOTH_DEVICES(Spreading);

TEST(StagedSchedules, KeepThickSlabsOfALargeConeAndNeedRoomOnTheHost) {
  if (FOURFOLD_WITH_CUDA == 0) GTEST_SKIP() << "this build cannot plan for a GPU";
  const Geometry cone = cone_of({1024, 1024, 1024}, {1440, 1536, 1536}, {2900, 1450});
  const Footprint cgls{Task::iterate, {Device::cuda, BackProjection::matched}, 3, 3};
  const auto staged = [&](Index host) {
    return Schedule::staged(cone, cgls, tomo::Split::automatic, 1, 8'000'000'000, host);
  };
  EXPECT_FALSE(staged(50'000'000'000));
  const Schedule found = staged(100'000'000'000).value();
  EXPECT_GE(found.staging.value().slices, 256);
  EXPECT_LE(found.plans(cone, cgls, 0).at(0).bytes, 8'000'000'000);
  EXPECT_EQ(found.host_bytes(cone, cgls),
            4 * 3 * (element_count(cone.volume) + element_count(cone.projections())));
}

TEST(StepModels, FavourSlabsOnlyWhereSumsOfTheVolumeWouldLeaveANode) {
  const auto seconds = [](const Geometry& geometry, GridShape grid) {
    return modelled_step(geometry, shares_on(geometry, grid), grid, BackProjection::voxel_driven)
        .total();
  };
  const Geometry large = cone_of({2048, 2048, 2048}, {2880, 3072, 3072}, {5800, 2900});
  EXPECT_LT(seconds(large, {8, 8}), 0.7 * seconds(large, {1, 64}));
  EXPECT_LT(seconds(large, {8, 8}), seconds(large, {64, 1}));
  const Geometry small = cone_of({128, 128, 128}, {180, 192, 192}, {360, 180});
  EXPECT_LT(seconds(small, {1, 4}), seconds(small, {4, 1}));
}

}  // namespace
}  // namespace ff::test
