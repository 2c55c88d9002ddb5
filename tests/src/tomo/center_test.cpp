#include "src/tomo/calibrate/center.hpp"

#include "src/tomo/formats/scan_file.hpp"
#include "src/tomo/geometry/angles.hpp"
#include "src/tomo/test_objects.hpp"
#include "tests/support/files.hpp"

namespace ff::test {
namespace {

using namespace tomo;

class CenterSearch : public OnDevice {
 protected:
  /// The object is `width` voxels wide, and the detector 200 pixels.
  static Center search(const std::vector<double>& degrees, float center, Index width = 160,
                       float photons = 20000, const std::function<void(Values&)>& damage = {}) {
    const Array<float> frames({std::ssize(degrees), 5, 200}, device());
    project_ellipsoids(absorbing_specimen({20, width, width}), to_radians(degrees), center, -2,
                       frames);
    expose({photons, 0, true, 1, 0}, frames);
    const Array<float> flat = zeros<float>({1, 5, 200}, device());
    expose({photons, 0, false, 1, 0}, flat);
    const Scratch folder;
    Values counts = download(frames);
    if (damage) damage(counts);
    write_npy(folder / "frames.npy", frames.shape(), counts);
    write_npy(folder / "flat.npy", flat.shape(), download(flat));
    Scan scan = open_scan(folder / "frames.npy", {});
    scan.flats = open_scan(folder / "flat.npy", {}).projections;
    scan.degrees = degrees;
    return find_center(scan, {Quantity::counts, {}}, {0, 5}, true, device());
  }
};

TEST_P(CenterSearch, FindsTheAxisFromOppositeViews) {
  std::vector<double> golden(300);
  for (std::size_t i = 0; i < golden.size(); ++i)
    golden[i] = std::fmod(111.246 * static_cast<double>(i), 180);
  for (const auto& degrees : {even_angles(240, 0, 180, false), even_angles(241, 90, -90, true),
                              even_angles(301, 0, 360, false), even_angles(300, 15, 375, false),
                              even_angles(270, 0, 200, false), golden}) {
    const Center center = search(degrees, 108.3F);
    EXPECT_NEAR(center.column, 108.3, 0.1) << degrees.size();
    EXPECT_EQ(center.method, CenterMethod::opposite_views);
    EXPECT_LT(center.mismatch, 0.01);
  }
}

TEST_P(CenterSearch, CopesWithWideSamplesOffsetScansAndNoise) {
  EXPECT_NEAR(search(even_angles(400, 0, 180, false), 91.6F, 400).column, 91.6, 0.25);
  EXPECT_NEAR(search(even_angles(400, 0, 360, false), 21.4F, 400).column, 21.4, 0.25);
  EXPECT_NEAR(search(even_angles(400, 0, 180, false), 95.25F, 160, 300).column, 95.25, 0.25);
}

TEST_P(CenterSearch, IgnoresStuckColumnsAndBlankViews) {
  const std::vector<double> degrees = even_angles(400, 0, 180, false);
  for (const float stuck : {0.0F, 1.0F, NAN}) {
    const auto columns = [&](Values& counts) {
      for (std::size_t i = 60; i < counts.size(); i += 200) counts[i] = counts[i + 1] = stuck;
    };
    EXPECT_NEAR(search(degrees, 108.3F, 160, 20000, columns).column, 108.3, 0.15) << stuck;
  }
  for (const float blank : {0.0F, NAN}) {
    const auto ends = [&](Values& counts) {
      std::fill_n(counts.begin(), 1000, blank);
      std::fill_n(counts.rbegin(), 2000, blank);
    };
    EXPECT_NEAR(search(degrees, 108.3F, 160, 20000, ends).column, 108.3, 0.15) << blank;
  }
}

TEST_P(CenterSearch, FallsBackOnCentroidsAndThenOnTheMiddle) {
  const Center fitted = search(even_angles(100, -70, 70, true), 104.7F);
  EXPECT_EQ(fitted.method, CenterMethod::centroid);
  EXPECT_NEAR(fitted.column, 104.7, 0.1);
  const Center unknown = search(even_angles(100, 0, 60, true), 104.7F);
  EXPECT_EQ(unknown.method, CenterMethod::none);
  EXPECT_EQ(unknown.column, 99.5);
}

FF_ON_BOTH_DEVICES(CenterSearch);

}  // namespace
}  // namespace ff::test
