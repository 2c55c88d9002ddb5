// Scans that are large enough for a GPU's tiles, against float64 sums.
#include "kernels/tomo/ray/upright_plan.hpp"

#include "src/solve/cgls.hpp"
#include "src/tomo/geometry/angles.hpp"
#include "src/tomo/geometry/ray_geometry.hpp"
#include "tests/support/tomo.hpp"

namespace ff::test {
namespace {

using namespace tomo;

constexpr upright::TileRoom hopper_room{27000, 132};

Geometry large_scan(const Mounting& mounting, PixelSize pixel = {1, 1}, Vector3 voxel = {1, 1, 1}) {
  return {{121, 170, 189},
          voxel,
          123,
          251,
          circular_views(even_angles(99, 3, 183, false), pixel, 1.3, mounting),
          mounting.source_distance > 0 ? Beam::cone : Beam::parallel};
}

Share whole_of(const Geometry& geometry) {
  return {{0, std::ssize(geometry.views)}, {0, geometry.rows}, {0, geometry.volume[0]}};
}

upright::Plan plan_of(const Geometry& geometry, upright::TileRoom room,
                      BackProjection back = BackProjection::voxel_driven) {
  return upright::plan_tiles(ray_geometry(geometry, whole_of(geometry), back), room);
}

std::vector<std::pair<std::string, Geometry>> upright_scans() {
  Geometry helix = large_scan({500, 200}, {1.1, 0.9}, {0.8, 0.7, 0.9});
  helix.center = {3, -2, 5};
  for (std::size_t i = 0; i < helix.views.size(); ++i) {
    ViewVectors& view = helix.views[i];
    view.ray.z += 0.2 * static_cast<double>(i);
    view.middle.z += 0.2 * static_cast<double>(i);
    view.v = -1 * view.v;
  }
  Geometry fine = large_scan({600, 100});
  fine.pixel_samples = fine.voxel_samples = 2;
  return {{"cone", large_scan({600, 300})},
          {"helix, upside down", helix},
          {"laminography", large_scan({.elevation = 30})},
          {"supersampled", fine},
          {"rolled by 0.01 degrees", large_scan({600, 300, 0, 0, 0.01})},
          {"rolled, pitched and yawed", large_scan({900, 400, 0, 0, -2, 1, 3})},
          {"rolled, and upside down", large_scan({600, 300, 0, 0, 181.5})},
          {"rolled parallel rays", large_scan({.roll = 3})},
          {"rolled near the source", large_scan({250, 170, 0, 0, 0.5})},
          {"near the source, where windows do not fit", large_scan({190, 150})}};
}

TEST(UprightPlans, TakeLargeUprightScansAndEachOfTheirViewsOnce) {
  for (const auto& [name, geometry] : upright_scans()) {
    const upright::Plan plan = plan_of(geometry, hopper_room);
    EXPECT_TRUE(plan.gather_weight) << name;
    std::vector<int> listed;
    for (const auto& places : plan.cast_groups.value_or(upright::CastGroups{}).numbers)
      std::ranges::copy_if(places, std::back_inserter(listed), [](int view) { return view >= 0; });
    std::vector<int> all(geometry.views.size());
    std::iota(all.begin(), all.end(), 0);
    EXPECT_THAT(listed, testing::UnorderedElementsAreArray(all)) << name;
  }
}

std::vector<std::pair<std::string, Geometry>> transposed_scans() {
  auto scans = upright_scans();
  scans.end()[-2].second = large_scan({330, 250, 0, 0, 1});
  scans.back().second = large_scan({330, 250});
  scans.emplace_back("rolled fine voxels", large_scan({1800, 200, 0, 0, 1}, {1.9, 1.9}));
  scans.emplace_back("rolled tall voxels", large_scan({2000, 100, 0, 0, -1}, {1, 1}, {1, 1, 2.4}));
  scans.emplace_back("fine voxels", large_scan({900, 100}, {1.9, 1.9}));
  scans.emplace_back("tall voxels", large_scan({2000, 100}, {1, 1}, {1, 1, 2.4}));
  return scans;
}

TEST(UprightPlans, TransposeUnlessTentsAreTooWideOrRaysTooSteep) {
  const auto transposes = [](const Geometry& geometry) {
    return plan_of(geometry, hopper_room, BackProjection::matched).step_length.has_value();
  };
  for (const auto& [name, geometry] : transposed_scans()) EXPECT_TRUE(transposes(geometry)) << name;
  EXPECT_FALSE(transposes(large_scan({190, 150})));
  EXPECT_FALSE(transposes(large_scan({.elevation = 50})));
}

TEST(UprightPlans, LeaveOtherScansToTextures) {
  Geometry fan = large_scan({600, 300});
  fan.rows = fan.volume[0] = 1;
  const std::vector<std::pair<std::string, Geometry>> others{
      {"fan", fan},
      {"a detector that is rolled by 30 degrees", large_scan({600, 300, 0, 0, 30})},
      {"one that is pitched by 5", large_scan({600, 300, 0, 0, 0, 5})},
      {"laminography in a cone", large_scan({600, 300, 30})}};
  for (const auto& [name, geometry] : others) {
    const upright::Plan plan = plan_of(geometry, hopper_room);
    EXPECT_FALSE(plan.cast_groups || plan.gather_weight) << name;
    EXPECT_FALSE(plan_of(geometry, hopper_room, BackProjection::matched).step_length) << name;
  }
  EXPECT_FALSE(plan_of(large_scan({60, 300}), hopper_room).gather_weight) << "source in the volume";
  EXPECT_FALSE(plan_of(large_scan({600, 300}), {2000, 132}).cast_groups) << "little shared memory";
}

class UprightTiles : public ProjectorTest {
 protected:
  /// Textures would be 2e-3 off.
  static constexpr double limit = 1.4e-3;

  /// Tilted runs round their positions twice, and their segments are straight.
  static double limit_for(bool has_tiles, bool tilted) {
    if (!has_tiles) return 3e-3;
    return tilted ? 1.7e-3 : limit;
  }

  void SetUp() override {
    ProjectorTest::SetUp();
    if (device() == Device::cpu) GTEST_SKIP() << "only a GPU has tiles";
  }

  static upright::Plan own_plan(const Geometry& geometry) {
    return dispatch(device(), [&]<class Backend>(Backend backend) -> upright::Plan {
      if constexpr (std::is_same_v<Backend, Cuda>)
        return plan_of(geometry, upright::tile_room(backend));
      return {};
    });
  }
};

TEST_P(UprightTiles, MatchFloat64AndFloat32OnWhiteNoise) {
  for (const auto& [name, geometry] : upright_scans()) {
    const upright::Plan plan = own_plan(geometry);
    Projector fast = whole(geometry, Precision::fast);
    Projector full = whole(geometry, Precision::full);
    const Values volume = noise(element_count(geometry.volume), 1);
    const Values projections = noise(element_count(geometry.projections()), 2);

    const Values forward = apply(fast, volume, false);
    const Box pixels{{20, 30}, {60, 68}, {0, geometry.columns}};
    const double forward_limit = limit_for(plan.cast_groups.has_value(), plan.casts_tilted);
    EXPECT_LT(distance(tabulate(pixels, lookup(forward, geometry.projections())),
                       exact_forward(geometry, volume, pixels)),
              forward_limit)
        << name;
    EXPECT_LT(distance(forward, apply(full, volume, false)), forward_limit) << name;

    const Values back = apply(fast, projections, true);
    const Box voxels{{60, 68}, {0, 20}, {0, geometry.volume[2]}};
    const double back_limit = limit_for(plan.gather_weight.has_value(), plan.gathers_tilted);
    EXPECT_LT(distance(tabulate(voxels, lookup(back, geometry.volume)),
                       exact_back(geometry, projections, voxels)),
              back_limit)
        << name;
    EXPECT_LT(distance(back, apply(full, projections, true)), back_limit) << name;
  }
}

TEST_P(UprightTiles, TakeMoreColumnsOfViewsThatAreFarApart) {
  for (const Index views : {13, 31}) {
    const Geometry geometry{
        {200, 400, 390},
        {1, 1, 1},
        390,
        1010,
        circular_views(even_angles(views, 3, 363, false), {0.8, 0.8}, 1.3, {1400, 700}),
        Beam::cone};
    EXPECT_LT(plan_of(geometry, hopper_room).cast_groups.value_or(upright::CastGroups{8}).views, 8)
        << views;
    Projector fast = whole(geometry, Precision::fast);
    Projector full = whole(geometry, Precision::full);
    const Values volume = noise(element_count(geometry.volume), 1);
    EXPECT_LT(distance(apply(fast, volume, false), apply(full, volume, false)),
              own_plan(geometry).cast_groups ? limit : 3e-3)
        << views;
  }
}

TEST_P(UprightTiles, TransposeWithTentsOfAnyWidth) {
  for (const auto& [name, geometry] : transposed_scans()) {
    Projector fast = whole(geometry, Precision::fast, BackProjection::matched);
    Projector full = whole(geometry, Precision::full, BackProjection::matched);
    const Values projections = noise(element_count(geometry.projections()), 2);
    const double off = distance(apply(fast, projections, true), apply(full, projections, true));
    EXPECT_LT(off, limit) << name;
    EXPECT_GT(off, 1e-5) << name << " has not taken the tiles";
  }
}

TEST_P(UprightTiles, LetCglsConvergeAsInFullPrecision) {
  const Geometry geometry = large_scan({600, 300});
  Values truth(element_count(geometry.volume));
  for (Index i = 0; i < std::ssize(truth); ++i)
    truth[i] = static_cast<float>((i % 189 / 23 + i / 189 % 170 / 31 + i / (189 * 170) / 17) % 3);
  Projector full = whole(geometry, Precision::full, BackProjection::matched);
  Projector fast = whole(geometry, Precision::fast, BackProjection::matched);
  const Array<float> data = upload(apply(full, truth, false), device());
  const auto solve = [&](Projector& projector) {
    const Array<float> volume = zeros<float>(geometry.volume, device());
    Cgls method(projector, data.reshaped(geometry.projections()), volume, {});
    iterate(method, device(), 60);
    const Values found = download(volume);
    return std::pair(distance(apply(full, found, false), download(data)), distance(found, truth));
  };
  const auto [residual, error] = solve(full);
  EXPECT_THAT(solve(fast), testing::Pair(testing::Lt(1.1 * residual), testing::Lt(1.01 * error)));
}

TEST_P(UprightTiles, KeepTheirAccuracyAtAnyMagnitudeAndBesideAHotValue) {
  const Geometry geometry = large_scan({6e5, 3e5}, {1e3, 1e3}, {1e3, 1e3, 1e3});
  const double allowed = own_plan(geometry).gather_weight ? limit : 3e-3;
  for (const auto& [scale, back] : {std::pair(1e-25F, BackProjection::voxel_driven),
                                    {1e25F, BackProjection::voxel_driven},
                                    {1e-25F, BackProjection::matched},
                                    {1e25F, BackProjection::matched}}) {
    Projector fast = whole(geometry, Precision::fast, back);
    Projector full = whole(geometry, Precision::full, back);
    Values projections = noise(element_count(geometry.projections()), 2);
    for (float& value : projections) value *= scale;
    projections[0] = 1e6F * scale;
    const Box unlit{{40, 80}, {0, geometry.volume[1]}, {0, geometry.volume[2]}};
    EXPECT_LT(distance(tabulate(unlit, lookup(apply(fast, projections, true), geometry.volume)),
                       tabulate(unlit, lookup(apply(full, projections, true), geometry.volume))),
              allowed)
        << scale;
  }
}

FF_ON_BOTH_DEVICES(UprightTiles);

}  // namespace
}  // namespace ff::test
