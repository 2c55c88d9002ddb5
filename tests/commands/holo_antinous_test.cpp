// Holograms of a rendered scene with known depths, by its focal planes, its views and its detail.
#include "kernels/holo/window.hpp"
#include "src/core/arrays/srgb.hpp"
#include "src/holo/formats/light_field_file.hpp"
#include "tests/support/holo.hpp"
#include "tests/support/program.hpp"

namespace ff::test {
namespace {

struct Figures {
  double focal;  ///< in dB, as is the next
  double views;
  double detail;
};

class Antinous : public DeviceCommandTest {
 protected:
  static constexpr Index height = 180;
  static constexpr Index width = 216;
  static constexpr Index edge = 18;

  void SetUp() override {
    DeviceCommandTest::SetUp();
    FF_NEEDS_DATA(data_file("holo/antinous"));
    const holo::ViewReader read = holo::open_light_field(data_file("holo/antinous"), {}, {}).open();
    for (Index view = 0; view < 81; ++view) {
      for (const std::uint8_t level : read(view).bytes)
        light_.push_back(static_cast<float>(linear_from_srgb(level / 255.0)));
    }
    true_map = read_array(map_file);
  }

  Figures figures(const Words& settings) {
    EXPECT_THAT(fourfold(Words{"holo", "make", data_file("holo/antinous"), "--ray-plane", "0",
                               "--no-preview", "-o", "holo.h5", "--overwrite"} +
                         settings),
                Succeeded());
    const Values planes = result(
        {"holo", "view", "holo.h5", "--bin", "1", "--depths=-3.248mm,-1.083mm,1.083mm,2.165mm"}, 0,
        "/intensity");
    Values wanted;
    for (const Index disparity : {-3, -1, 1, 2})
      std::ranges::copy(shifted_and_added(disparity), std::back_inserter(wanted));
    return {amplitude_psnr(inside(planes), inside(wanted)), views_psnr(),
            detail({planes.end() - height * width, planes.end()})};
  }

  void expect_at_least(const Words& settings, Figures least) {
    SCOPED_TRACE(testing::PrintToString(settings));
    const Figures found = figures(Words{"--slm", "180,216"} + settings);
    EXPECT_GT(found.focal, least.focal);
    EXPECT_GT(found.views, least.views);
    EXPECT_GT(found.detail, least.detail);
  }

  std::string map_file = data_file("holo/antinous/gt_disp_lowres.pfm");
  Values true_map;

 private:
  static Values inside(const Values& pictures) {
    return without_edges(pictures, {height, width}, edge);
  }

  [[nodiscard]] Values shifted_and_added(Index disparity) const {
    Values mean(height * width);
    for (Index i = 0; i < 81 * height * width; ++i) {
      const Index view = i / (height * width);
      const Index y =
          std::clamp<Index>(i / width % height - disparity * (view / 9 - 4), 0, height - 1);
      const Index x = std::clamp<Index>(i % width - disparity * (view % 9 - 4), 0, width - 1);
      mean[i % (height * width)] += light_[(view * height + y) * width + x] / 81;
    }
    return mean;
  }

  /// At every second pixel, which is not where the optimiser looks.
  [[nodiscard]] double views_psnr() const {
    const Wave fields = wave_of(read_array(folder / "holo.h5:/field"));
    const double distance = read_array(folder / "holo.h5:/distance")[0];
    const holo::RayWindow window{9, 9, 1.0 / 9};
    Wave taps(81);
    for (int i = 0; i < 81; ++i) taps[i] = std::conj(window.at(i % 9 - 4, i / 9));
    Values shown;
    Values wanted;
    for (auto frame = fields.begin(); frame != fields.end(); frame += height * width) {
      const Wave plane = propagated({frame, frame + height * width}, {height, width}, {320, 360},
                                    {532e-9, -distance, 8e-6, 8e-6, true});
      std::size_t ray = 0;
      for (Index pixel = edge * width; pixel < (height - edge) * width; pixel += 2) {
        if (pixel / width % 2 == 1 || pixel % width < edge || pixel % width >= width - edge)
          continue;
        Wave rows(81);  // [s, u]
        for (Index i = 0; i < 729; ++i)
          rows[i / 9] += taps[i % 81] * plane[pixel + (i / 81 - 4) * width + i % 9 - 4];
        for (Index view = 0; view < 81; ++view, ++ray) {
          std::complex<double> sum = 0;
          for (Index s = 0; s < 9; ++s) sum += taps[view / 9 * 9 + s] * rows[s * 9 + view % 9];
          if (ray == wanted.size()) wanted.push_back(light_[view * height * width + pixel]);
          shown.resize(wanted.size());
          shown[ray] += static_cast<float>(std::norm(sum));
        }
      }
    }
    return amplitude_psnr(shown, wanted);
  }

  /// With the middle view, where the scene lies in that plane, between Gaussians of 1 and 3 pixels.
  [[nodiscard]] double detail(const Values& plane) const {
    const auto fine = [&](const float* picture) {
      Wave amplitudes(height * width);
      std::transform(picture, picture + height * width, amplitudes.begin(),
                     [](float value) { return std::sqrt(value); });
      const Wave band =
          filtered(amplitudes, {height, width}, {height, width}, [](double fy, double fx) {
            const double exponent = -2 * M_PI * M_PI * (fy * fy + fx * fx);
            return std::exp(exponent) - std::exp(9 * exponent);
          });
      Values values(band.size());
      for (std::size_t i = 0; i < band.size(); ++i)
        values[i] = std::abs(true_map[i] - 2) < 0.3 ? static_cast<float>(band[i].real()) : NAN;
      values = inside(values);
      std::erase_if(values, [](float value) { return std::isnan(value); });
      return values;
    };
    return correlation(fine(plane.data()), fine(&light_[40 * height * width]));
  }

  Values light_;
};

TEST_P(Antinous, OverlapAddIsSharpWithAMap) {
  expect_at_least({"--frames", "8", "--disparity", "none"}, {20.3, 19.2, 0.5});
  expect_at_least({"--no-random-phase", "--disparity", map_file}, {22, 0, 0.97});
  expect_at_least({"--frames", "8", "--disparity", map_file}, {20.6, 18.7, 0.85});
  EXPECT_EQ(read_array(folder / "holo.h5:/disparity"), true_map);
  expect_at_least({"--frames", "8"}, {20.6, 18.7, 0.85});
  const Values found = read_array(folder / "holo.h5:/disparity");
  const double close =
      std::inner_product(found.begin(), found.end(), true_map.begin(), 0.0, std::plus(),
                         [](float a, float b) { return std::abs(a - b) < 0.3 ? 1 : 0; });
  EXPECT_GT(close / (height * width), 0.9);
}

TEST_P(Antinous, OptimizedFramesMeetTheirFigures) {
  expect_at_least({"--frames", "8", "--encoding", "optimized"}, {22.5, 22.7, 0.87});
  expect_at_least({"--frames", "8", "--bits", "2"}, {20.6, 19.7, 0.78});
}

TEST_P(Antinous, GerchbergSaxtonIsNoWorseThanPhase) {
  const Words job{"--bin", "9", "--frames", "8", "--encoding"};
  const Figures plain = figures(job + Words{"phase"});
  const Figures fitted = figures(job + Words{"gerchberg-saxton"});
  EXPECT_GT(fitted.focal, std::max(plain.focal, 19.9));
  EXPECT_GT(fitted.views, plain.views);
}

FF_ON_BOTH_DEVICES(Antinous);

}  // namespace
}  // namespace ff::test
