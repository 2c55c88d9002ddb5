// Propagation, synthesis and encodings, against their formulas in float64.
#include <numbers>

#include "jobs/bench/holo/direct_sum.hpp"
#include "kernels/holo/pixels.hpp"
#include "kernels/holo/transfer_series.hpp"
#include "src/holo/modulator/encoder.hpp"
#include "src/holo/synthesis.hpp"
#include "src/holo/views/view_samples.hpp"
#include "tests/support/holo.hpp"

namespace ff::test {
namespace {

using holo::Encoding;
using holo::Hogels;
using holo::Mode;
using holo::Optics;
using std::numbers::pi;

constexpr double float_error = 2e-6;

class Waves : public OnDevice {
 protected:
  [[nodiscard]] static Array<Complex> field_of(const Values& pairs, const Shape& shape) {
    return field_on(device(), pairs, shape);
  }

  [[nodiscard]] static double propagation_error(const Shape& shape, const Shape& padded,
                                                const Travel& travel) {
    const Values start = noise(2 * element_count(shape), 1);
    const Array<Complex> result = field_of(Values(start.size(), NAN), shape);
    const auto propagator = holo::plan_propagator(shape, padded, device());
    propagator->take(field_of(start, shape));
    propagator->give({}, result);
    EXPECT_LT(distance(download(as_floats(result)), start), float_error);
    propagator->give({travel.wavelength,
                      travel.z,
                      {travel.pitch_y},
                      {travel.pitch_x},
                      !travel.physical,
                      travel.physical},
                     result);
    return distance(download(as_floats(result)),
                    pairs_of(propagated(wave_of(start), shape, padded, travel)));
  }

  /// One channel of amplitudes [v, u, y, x].
  [[nodiscard]] static holo::ViewSamples samples_of(const Hogels& hogels, const Values& amplitudes,
                                                    Index channel, Device where = device()) {
    return {hogels, {channel, channel + 1}, {}, upload(amplitudes, where)};
  }

  [[nodiscard]] static Wave arranged(const holo::Rays& rays) {
    const Array<Complex> plane(rays.hogels.plane(), device());
    holo::arrange_rays(rays, plane);
    return wave_of(download(as_floats(plane)));
  }

  /// Of one channel and frame.
  [[nodiscard]] static std::vector<std::uint16_t> levels_of(const Wave& field, const Shape& shape,
                                                            Encoding encoding,
                                                            const holo::Drive& drive) {
    const Array<Complex> fields = field_of(pairs_of(field), {1, shape[0], shape[1]});
    const Optics optics{.hogels = {}, .wavelengths = {532e-9}, .modulator = shape};
    const holo::Code code(encoding);
    const Array<std::uint16_t> levels(code.shape(shape), device());
    holo::Encoder(
        optics, code, {drive}, {1, 1, 1, 0},
        [&](Index own) { return holo::plane_of<const Complex>(fields, own); }, device(),
        Communicator::self())
        .encode<std::uint16_t>(0, levels);
    return download(levels);
  }
};

Wave scaled_to_peak(Wave field) {
  double peak = 0;
  for (const std::complex<double> value : field) peak = std::max(peak, std::abs(value));
  for (std::complex<double>& value : field) value /= peak;
  return field;
}

Optics odd_optics(Mode mode, Hogels hogels, double z) {
  return {mode, hogels, 10e-6, 8e-6, {638e-9, 520e-9, 450e-9}, z};
}

/// Openholo's is worked out with its rows upward, and then turned over.
Wave ray_plane(Mode mode, const Hogels& hogels, const Values& amplitudes, double ratio) {
  const auto entry = [&](int j, int u, int n) {
    const int m = n / 2;
    const double middle = (n - 1) / 2.0;
    return mode == Mode::openholo
               ? std::polar(1.0, -2 * pi * (u + m) * (j - m) / n)
               : std::polar(1 / std::sqrt(n), 2 * pi * ratio * (u - middle) * (j - middle) / n);
  };
  const Index pixels = Index{hogels.height} * hogels.width;
  Wave plane(amplitudes.size());
  for (Index pixel = 0; pixel < pixels; ++pixel) {
    for (int j = 0; j < hogels.across; ++j) {
      for (int v = 0; v < hogels.down; ++v) {
        std::complex<double> sum = 0;
        for (int u = 0; u < hogels.across; ++u) {
          sum += entry(j, u, hogels.across) *
                 double{amplitudes[(v * hogels.across + u) * pixels + pixel]};
        }
        for (int i = 0; i < hogels.down; ++i) {
          const Index row = pixel / hogels.width * hogels.down +
                            (mode == Mode::openholo ? hogels.down - 1 - i : i);
          plane[row * hogels.columns() + pixel % hogels.width * hogels.across + j] +=
              entry(i, v, hogels.down) * sum;
        }
      }
    }
  }
  return plane;
}

// Among them, each radix has every place in a line that it can have. The long ones do not fit in
// a GPU's shared memory, and the others have large prime factors or other paddings.
TEST_P(Waves, LinesOfAnyLengthPropagateAsInFloat64) {
  std::vector<std::pair<Index, Index>> lines{
      {7, 14},   {61, 61},      {77, 154},      {323, 646},     {100, 144},    {50, 160},
      {97, 200}, {8192, 16384}, {14000, 14400}, {20000, 40000}, {15309, 30618}};
  for (const Index length :
       {1,    2,    3,    4,    5,    6,   8,   9,   10,  12,  15,  16,  18,   25,  32,
        45,   64,   81,   100,  125,  144, 162, 225, 243, 256, 288, 384, 512,  625, 1000,
        1728, 2160, 3375, 4096, 6250, 11,  13,  17,  19,  98,  176, 312, 1088, 3672}) {
    lines.emplace_back(length, 2 * length);
  }
  for (const auto& [length, padded] : lines) {
    const Travel travel{520e-9, 0.02, 10e-6, 8e-6, false};
    const Index few = length > 1000 ? 1 : 3;
    EXPECT_LT(propagation_error({few, length}, {few + 1, padded}, travel), float_error) << length;
    EXPECT_LT(propagation_error({length, few}, {padded, few}, travel), float_error) << length;
  }
}

TEST_P(Waves, TheTransferFunctionHoldsFarAwayBackwardAndAtFinePitches) {
  const Shape shape{37, 70};
  for (const bool physical : {false, true}) {
    for (const Travel& travel : {Travel{638e-9, 0.5, 10e-6, 8e-6, physical},
                                 {450e-9, -0.0313, 10e-6, 8e-6, physical},
                                 {638e-9, 3.1e-6, 0.3e-6, 0.25e-6, physical}}) {
      // Near the evanescent waves, the square root magnifies the rounding of its argument.
      EXPECT_LT(propagation_error(shape, {74, 140}, travel),
                travel.pitch_y < 1e-6 ? 3e-5 : float_error)
          << travel.z;
    }
  }
}

TEST_P(Waves, SynthesisFollowsItsFormulasInBothModes) {
  for (const Mode mode : {Mode::physical, Mode::openholo}) {
    for (const auto& [hogels, z] : {std::pair(Hogels{3, 5, 7, 13}, 3e-3),
                                    {{4, 6, 2, 70}, -2e-3},
                                    {{1, 9, 5, 3}, 0.0},
                                    {{7, 8, 3, 37}, 0.0},
                                    {{9, 12, 2, 19}, 0.0},
                                    {{16, 14, 2, 9}, 0.0},
                                    {{17, 17, 1, 11}, 0.0},
                                    {{20, 18, 1, 5}, 0.0},
                                    {{192, 2, 1, 9}, 0.0},
                                    {{33, 35, 1, 3}, 0.0},
                                    {{60, 60, 1, 2}, 0.0},
                                    {{1, 1, 3, 2}, 1e-3}}) {
      const Optics optics = odd_optics(mode, hogels, z);
      const Shape shape = hogels.plane();
      const Values amplitudes = noise(element_count(shape), 2);
      const Array<Complex> field = field_of(Values(2 * amplitudes.size(), NAN), shape);
      holo::Synthesis(optics, device()).make(samples_of(hogels, amplitudes, 1).rays(1), 1, field);
      Wave right = ray_plane(mode, hogels, amplitudes, 450.0 / 520);
      const bool physical = mode == Mode::physical;
      if (z != 0) {
        right = propagated(
            right, shape, physical ? optics.plane_to_hologram() : Shape{2 * shape[0], 2 * shape[1]},
            {520e-9, z, 10e-6, 8e-6, physical});
      }
      EXPECT_LT(distance(download(as_floats(field)), pairs_of(right)), float_error)
          << hogels.across;
    }
  }
}

TEST_P(Waves, OpenholosModeHoldsAtSidesWithLargePrimeFactors) {
  struct Scene {
    Hogels hogels;
    double pitch;
    double z;
    Range terms;  ///< of the series, where 0 is none
  };
  for (const auto& [hogels, pitch, z, terms] : {Scene{{3, 2, 19, 53}, 8e-6, 0.1, {4, 7}},
                                                {{2, 5, 8, 77}, 3.74e-6, -0.5, {10, 31}},
                                                {{3, 1, 401, 1}, 2e-6, 0.2, {31, 129}},
                                                {{1, 2, 1, 23}, 8e-6, 1e-6, {1, 3}},
                                                {{2, 2, 19, 23}, 0.3e-6, 1e-6, {0, 1}}}) {
    const Optics optics{Mode::openholo, hogels, 1.25 * pitch, pitch, {520e-9}, z};
    const int found = series_terms(optics.to_hologram(0)).value_or(0);
    EXPECT_TRUE(terms.begin <= found && found < terms.end) << found << " terms at " << z;
    const Shape shape = hogels.plane();
    const Values amplitudes = noise(element_count(shape), 2);
    const Array<Complex> field = field_of(Values(2 * amplitudes.size(), NAN), shape);
    holo::Synthesis(optics, device()).make(samples_of(hogels, amplitudes, 0).rays(0), 0, field);
    const Wave right =
        propagated(ray_plane(Mode::openholo, hogels, amplitudes, 1), shape,
                   {2 * shape[0], 2 * shape[1]}, {520e-9, z, 1.25 * pitch, pitch, false});
    EXPECT_LT(distance(download(as_floats(field)), pairs_of(right)), float_error) << z;
  }
}

// On white noise, the worst case. Beyond the critical distance, twofold padding is the yardstick.
TEST_P(Waves, ThePhysicalPlaneComesCloseToAHugeOne) {
  const Hogels hogels{1, 1, 1, 288};
  const Values amplitudes = noise(288, 3);
  for (const double share : {0.25, 0.9, 2.0, 4.0}) {
    Optics optics{Mode::physical, hogels, 1e-2, 8e-6, {520e-9}, 0};
    optics.distance = share * optics.critical_distance();
    const Array<Complex> field(hogels.plane(), device());
    holo::Synthesis(optics, device()).make(samples_of(hogels, amplitudes, 0).rays(0), 0, field);
    const auto padded_to = [&](Index width) {
      return pairs_of(propagated({amplitudes.begin(), amplitudes.end()}, {1, 288}, {1, width},
                                 {520e-9, optics.distance, 1e-2, 8e-6, true}));
    };
    const Values right = padded_to(8192);
    EXPECT_LT(distance(download(as_floats(field)), right),
              share < 1 ? 0.03 : distance(padded_to(576), right) / 2)
        << share;
  }
}

TEST_P(Waves, SynthesisHasItsAdjoint) {
  for (const Mode mode : {Mode::physical, Mode::openholo}) {
    const Optics optics = odd_optics(mode, {5, 3, 9, 71}, 4e-3);
    const Shape shape = optics.hogels.plane();
    const Values x = noise(2 * element_count(shape), 4);
    const Values y = noise(2 * element_count(shape), 5);
    const Array<Complex> there = field_of(x, shape);
    const Array<Complex> back = field_of(y, shape);
    holo::Synthesis synthesis(optics, device());
    synthesis.forward(0, there);
    synthesis.adjoint(0, back);
    const Values image = download(as_floats(there));
    EXPECT_NEAR(inner(image, y), inner(x, download(as_floats(back))),
                1e-7 * std::sqrt(inner(image, image) * inner(y, y)));
    EXPECT_GT(inner(image, image), 0.5 * inner(x, x));
  }
}

TEST_P(Waves, OneLitViewLeavesAtOneAngleInAllColours) {
  const Hogels hogels{8, 8, 4, 4};
  const Optics optics = odd_optics(Mode::physical, hogels, 0);
  Values amplitudes(1024);
  std::fill_n(&amplitudes[Index{1 * 8 + 6} * 16], 16, 1);  // above and to the right
  for (Index channel = 0; channel < 3; ++channel) {
    const Array<Complex> field(hogels.plane(), device());
    holo::Synthesis(optics, device())
        .make(samples_of(hogels, amplitudes, channel).rays(channel), channel, field);
    const Wave wave = wave_of(download(as_floats(field)));
    const double sine_per_radian = optics.wavelengths[channel] / (2 * pi);
    EXPECT_NEAR(std::arg(wave[1] / wave[0]) * sine_per_radian / 8e-6, 2.5 * 450e-9 / 64e-6, 1e-7);
    EXPECT_NEAR(std::arg(wave[32] / wave[0]) * sine_per_radian / 10e-6, -2.5 * 450e-9 / 80e-6,
                1e-7);
  }
}

TEST_P(Waves, EachRayHasItsOwnPhaseOnEitherBackEnd) {
  for (const Hogels& hogels : {Hogels{5, 4, 21, 23}, {40, 40, 1, 7}}) {
    const Values ones(element_count(hogels.plane()), 1);
    const holo::ViewSamples views = samples_of(hogels, ones, 1);
    const Wave rays = arranged(views.rays(1, 0, 0));
    const auto likeness = [&](const Wave& other, Index lag) {
      std::complex<double> sum = 0;
      for (Index i = lag; i < std::ssize(rays); ++i) sum += std::conj(rays[i - lag]) * other[i];
      return std::abs(sum) / static_cast<double>(rays.size());
    };
    EXPECT_NEAR(likeness(rays, 0), 1, 1e-5);
    EXPECT_LT(likeness(Wave(rays.size(), 1), 0), 0.04);
    for (const Index lag : {Index{1}, Index{hogels.across}, Index{4} * hogels.across,
                            hogels.columns(), hogels.columns() * hogels.down}) {
      EXPECT_LT(likeness(rays, lag), 0.04) << lag;
    }
    EXPECT_LT(likeness(arranged(views.rays(1, 1, 0)), 0), 0.04);
    EXPECT_LT(likeness(arranged(views.rays(1, 0, 1)), 0), 0.04);
    EXPECT_LT(likeness(arranged(samples_of(hogels, ones, 2).rays(2, 0, 0)), 0), 0.04);

    const Array<Complex> on_cpu(hogels.plane(), Device::cpu);
    holo::arrange_rays(samples_of(hogels, ones, 1, Device::cpu).rays(1, 0, 0), on_cpu);
    EXPECT_LT(distance(pairs_of(rays), download(as_floats(on_cpu))), float_error);
  }
}

TEST_P(Waves, AShiftedRayPlaneInterpolatesIntensities) {
  const Hogels hogels{1, 3, 1, 4};
  holo::ViewSamples views = samples_of(hogels, {1, 2, 3, 4, 1, 2, 3, 4, 1, 2, 3, 4}, 0);
  views.shift = 0.25;
  const Wave rays = arranged(views.rays(0));
  Values intensities;
  for (const std::complex<double> ray : rays)
    intensities.push_back(static_cast<float>(std::norm(ray)));
  EXPECT_LT(distance(intensities, {1.75, 1, 1, 5.25, 4, 3.25, 10.75, 9, 7.75, 16, 16, 14.25}),
            1e-6);
}

TEST_P(Waves, TheBenchmarksDirectSumIsRight) {
  for (const Mode mode : {Mode::physical, Mode::openholo}) {
    const Optics optics = odd_optics(mode, {3, 4, 5, 6}, 0.02);
    const Values amplitudes = noise(360, 6);
    const holo::ViewSamples views = samples_of(optics.hogels, amplitudes, 0, Device::cpu);
    const Wave right =
        propagated(ray_plane(mode, optics.hogels, amplitudes, 450.0 / 638), {15, 24},
                   optics.plane_to_hologram(), {638e-9, 0.02, 10e-6, 8e-6, mode == Mode::physical});
    const Wave found = holo::direct_pixels({views.rays(0), optics.hogel_matrix(holo::Axis::down, 0),
                                            optics.hogel_matrix(holo::Axis::across, 0),
                                            optics.to_hologram(0), optics.plane_to_hologram()},
                                           {0, 177, 359});
    EXPECT_LT(distance(pairs_of(found), pairs_of({right[0], right[177], right[359]})), 1e-7);
  }
}

TEST_P(Waves, APhaseWrapsRoundAndIsNeverStretched) {
  Wave field;
  for (const double turns : {0.0, 0.1, 0.26, -0.26, 0.49, -0.01})
    field.push_back(std::polar(3.0, 2 * pi * turns));
  field.emplace_back(-0.0, -0.0);
  using testing::ElementsAre;
  EXPECT_THAT(levels_of(field, {1, 7}, Encoding::phase, {}),
              ElementsAre(0, 26, 67, 189, 125, 253, 0));
  EXPECT_THAT(levels_of(field, {1, 7}, Encoding::phase, {10, -1}),
              ElementsAre(0, 922, 758, 266, 522, 10, 0));
  EXPECT_THAT(levels_of(field, {1, 7}, Encoding::phase, {2, 1, {9, 400, 7, 6}}),
              ElementsAre(9, 9, 400, 6, 7, 9, 9));
}

TEST_P(Waves, AmplitudeCodesShareOneScale) {
  const Wave field{{2, 0}, {0, -1}, {-2, 0}, {0.6, 0.8}};
  using testing::ElementsAre;
  const holo::Drive drive{10};
  EXPECT_THAT(levels_of(field, {2, 2}, Encoding::amplitude, drive),
              ElementsAre(1023, 512, 1023, testing::AnyOf(511, 512)));
  EXPECT_THAT(levels_of(field, {2, 2}, Encoding::real, drive), ElementsAre(1023, 512, 0, 665));
  EXPECT_THAT(levels_of(field, {2, 2}, Encoding::imaginary, drive),
              ElementsAre(512, 256, 512, 716));
  EXPECT_THAT(levels_of(field, {2, 2}, Encoding::interference, drive),
              ElementsAre(1023, 320, 0, 473));
}

TEST_P(Waves, BurckhardtsSubPixelsAndTwoPhasesAddUpToTheField) {
  const Shape shape{5, 300};
  const Wave field = scaled_to_peak(wave_of(noise(3000, 7)));
  const auto thirds = levels_of(field, shape, Encoding::burckhardt, {16});
  const auto phases = levels_of(field, shape, Encoding::double_phase, {16});
  for (Index i = 0; i < 1500; ++i) {
    std::complex<double> sum = 0;
    for (int k = 0; k < 3; ++k)
      sum += std::polar(thirds[3 * i + k] / 65535.0 * 2 / std::sqrt(3), 2 * pi * k / 3);
    ASSERT_LT(std::abs(sum - field[i]), 1e-4);
    ASSERT_EQ(*std::min_element(&thirds[3 * i], &thirds[3 * i] + 3), 0);
    // Seen from the field's own phase, the code's is acos |U| to one side or the other.
    const std::complex<double> offset =
        std::polar(1.0, 2 * pi * phases[i] / 65536 - std::arg(field[i]));
    ASSERT_NEAR(offset.real(), std::abs(field[i]), 1e-4);
    ASSERT_GE(offset.imag() * ((i / 300 + i % 300) % 2 == 0 ? 1 : -1), -1e-4);
  }
}

TEST_P(Waves, BurchsCarrierComesOffAgain) {
  const Shape shape{24, 7};
  const Wave field = wave_of(noise(336, 8));
  const auto levels = levels_of(field, shape, Encoding::burch, {16});
  Wave order = filtered({levels.begin(), levels.end()}, shape, shape,
                        [](double fy, double) { return fy > 0 ? 4 / 65535.0 : 0; });
  for (Index row = 0; row < 24; ++row) {
    for (Index x = 0; x < 7; ++x)
      order[row * 7 + x] *= std::polar(1.0, -pi / 2 * static_cast<double>(row));
  }
  const Wave band =
      filtered(field, shape, shape, [](double fy, double) { return std::abs(fy) < 0.25 ? 1 : 0; });
  EXPECT_LT(distance(pairs_of(order), pairs_of(scaled_to_peak(band))), 1e-4);
}

TEST_P(Waves, SideBandsKeepHalfTheSpectrumOfEvenAndOddPlanes) {
  for (const Shape& shape : {Shape{6, 14}, {7, 9}}) {
    const Wave field = wave_of(noise(2 * element_count(shape), 9));
    for (const Encoding side : {Encoding::side_band_left, Encoding::side_band_right,
                                Encoding::side_band_top, Encoding::side_band_bottom}) {
      const Wave half = scaled_to_peak(filtered(field, shape, shape, [&](double fy, double fx) {
        const bool sideways = side <= Encoding::side_band_right;
        const bool first = sideways ? fx < 0 : fy > 0 || fy == -0.5;
        return first == (side == Encoding::side_band_left || side == Encoding::side_band_top) ? 1
                                                                                              : 0;
      }));
      const auto levels = levels_of(field, shape, side, {16});
      for (std::size_t i = 0; i < half.size(); ++i)
        ASSERT_NEAR(levels[i], (1 + half[i].real()) / 2 * 65535, 0.6);
    }
  }
}

FF_ON_BOTH_DEVICES(Waves);

}  // namespace
}  // namespace ff::test
