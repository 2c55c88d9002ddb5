// Whitening, compression and coil maps.
#include "kernels/mri/coils/coil_maps.hpp"
#include "kernels/solve/vector_ops.hpp"
#include "src/io/open_array.hpp"
#include "src/mri/coils/calibration.hpp"
#include "src/mri/coils/coil_mixing.hpp"
#include "src/mri/coils/espirit.hpp"
#include "src/mri/formats/scan_file.hpp"
#include "src/mri/scan/trajectories.hpp"
#include "tests/support/mri_files.hpp"

namespace ff::test {
namespace {

using mri::CoilMatrix;
using mri::CoilMixing;

class Coils : public OnDevice {
 protected:
  /// Three channels of correlated noise, of which the third is `share` independent.
  [[nodiscard]] Source correlated(float share, float magnitude = 1) const {
    Complexes values = complex_noise(1500, 1);
    for (Index i = 0; i < 500; ++i) {
      values[500 + i] = Complex(0, 2) * values[i] + values[500 + i];
      values[1000 + i] = share * values[1000 + i] + values[i] - values[500 + i];
    }
    for (Complex& value : values) value *= magnitude;
    write_npy(folder / "a.npy", {3, 20, 25}, to_pairs(values), "<c8");
    return io::open_array(folder / "a.npy");
  }

  static CoilMatrix covariance_of(const Source& array) {
    return mri::survey({array}, true, Communicator::self()).covariance;
  }

  /// y y^H of the mixed coils, with the gain.
  static Complexes mixed_covariance(const CoilMixing& mixing, const Source& array) {
    const Index coils = mixing.coils();
    const Array<Complex> mixed({coils, 500}, device());
    for (const Range own : split_range({0, coils}, 2))
      mixing.load({array}, own, mixing.gain(), mixed.part(own));
    const Complexes values = download(mixed);
    Complexes product(coils * coils);
    for (Index i = 0; i < coils * coils * 500; ++i) {
      product[i / 500] +=
          values[i / 500 / coils * 500 + i % 500] * conj(values[i / 500 % coils * 500 + i % 500]);
    }
    return product;
  }

  /// The least |<estimated map, true map>| within a smooth object.
  static double least_agreement(const Shape& shape, const Trajectory& positions, Index coils = 5) {
    const Index voxels = element_count(shape);
    const Array<Complex> maps({coils, shape[0], shape[1], shape[2]}, device());
    nufft::draw_ring_of_coils(coils, {0, coils}, maps);
    const Complexes truth = download(maps);
    Complexes object = complex_noise(voxels, 2);
    std::vector<bool> inside;
    for (Index i = 0; i < voxels; ++i) {
      const auto off = [&](Index index, int axis) {
        return (static_cast<double>(index % shape[axis]) + 0.5) / static_cast<double>(shape[axis]) -
               0.5;
      };
      const double radius =
          std::hypot(off(i, 2), off(i / shape[2], 1), off(i / shape[2] / shape[1], 0));
      object[i] = radius < 0.38 ? object[i] + 1.0F : 0;
      inside.push_back(radius < 0.33);
    }
    const Array<Complex> samples({coils, std::ssize(positions)}, device());
    mri::Nufft(mri::Grid(shape, 2, 6), upload(positions, device()), 4)
        .forward(complex_array(object, shape, device()), maps, samples);

    const mri::EspiritSettings settings{16, 4};
    mri::Calibration calibration(shape, false, settings.region, {0, coils}, coils);
    calibration.add(mri::measured_part({positions}, samples, Communicator::self()));
    const Array<Complex> identity = CoilMatrix::identity(coils).on(device(), {0, coils});
    std::vector<Array<Complex>> centres;
    centres.push_back(calibration.k_space(Communicator::self(), nullptr));
    mri::espirit(centres, settings, {identity, identity}, Communicator::self(), maps,
                 [](double) {});
    const Complexes found = download(maps);
    double least = 1;
    for (Index i = 0; i < voxels; ++i) {
      Complex product = 0;
      for (Index coil = 0; coil < coils; ++coil)
        product += conj(found[coil * voxels + i]) * truth[coil * voxels + i];
      EXPECT_LT(std::abs(product), 1.0001);
      if (inside[i]) least = std::min<double>(least, std::abs(product));
    }
    return least;
  }

  Scratch folder;
};
FF_ON_BOTH_DEVICES(Coils);

TEST_P(Coils, WhitenedNoiseIsWhiteAtAnyMagnitude) {
  for (const float magnitude : {1e-25F, 1.0F, 1e25F}) {
    const Source samples = correlated(0.5, magnitude);
    CoilMixing mixing(3);
    mixing.whiten(covariance_of(samples), "a");
    EXPECT_LT(distance(mixed_covariance(mixing, samples), {1, 0, 0, 0, 1, 0, 0, 0, 1}), 1e-4);
  }
}

TEST_P(Coils, CompressionKeepsThePrincipalComponents) {
  const Source samples = correlated(0);
  const CoilMatrix covariance = covariance_of(samples);
  const double energy = (covariance(0, 0) + covariance(1, 1) + covariance(2, 2)).real();
  CoilMixing mixing(3);
  EXPECT_NEAR(mixing.compress(covariance, 2), 1, 1e-5);
  const Complexes kept = mixed_covariance(mixing, samples);
  EXPECT_NEAR((kept[0] + kept[3]).real() / energy, 1, 1e-5);
  EXPECT_GT(kept[0].real(), kept[3].real());
  EXPECT_LT(std::abs(kept[1]) / energy, 1e-5);
  EXPECT_THAT(refusal([&] { CoilMixing(3).whiten(covariance, "a"); }),
              HasSubstr("channel 2 (counted from 0) only repeats"));
}

TEST_P(Coils, EspiritFindsTheMapsOfSlicesAndVolumes) {
  EXPECT_GT(least_agreement({1, 45, 56}, mri::golden_radial(60, 112)), 0.995);
  EXPECT_GT(least_agreement({12, 21, 26}, random_trajectory(15000, {12, 21, 26}, 3)), 0.99);
}

TEST_P(Coils, EspiritFitsTheCoilsBeyondTheLeadingOnes) {
  EXPECT_GT(
      least_agreement({1, 45, 56}, mri::golden_radial(60, 112), 2 * nufft::most_leading_coils + 5),
      0.995);
}

TEST_P(Coils, TheRealScanIsReadAndWhitenedAsItsNotesSay) {
  const Path file = data_file("mri/cardiac_mrd.h5");
  FF_NEEDS_DATA(file);
  mri::Scan scan = mri::open_scan(file);
  const Array<Complex> samples({12, 6400}, device());
  CoilMixing(12).load(scan.series.at(0).parts, {0, 12}, 1, samples);
  EXPECT_EQ(download(samples), read_complex(data_file("mri/cardiac_ksp")));
  const Complexes k = read_complex(data_file("mri/cardiac_traj"));
  for (Index i = 0; i < 12800; ++i) {
    ASSERT_NEAR(scan.trajectory.values[i],
                k[i / 2 * 3 + i % 2].real() / (i % 2 == 0 ? 184.0 : 168.0), 4e-8);
  }

  for (const double energy : {1.238395e6, 3.135178e6}) {
    CoilMixing mixing(12);
    mixing.whiten(noise_covariance(scan, scan.noise, Communicator::self()), "noise");
    mixing.load(scan.series[0].parts, {0, 12}, mixing.gain(), samples);
    EXPECT_NEAR(dot(as_floats(samples), as_floats(samples)) / energy, 1, 1e-4);
    scan.dwell = 0;  // no correction
  }
  const CoilMatrix noise = noise_covariance(scan, scan.noise, Communicator::self());
  EXPECT_NEAR(noise(0, 0).real() / 8.95446e-10, 1, 1e-4);
  EXPECT_LT(std::abs(noise(1, 0) / std::complex(3.10416e-10, 1.89774e-10) - 1.0), 1e-4);
}

}  // namespace
}  // namespace ff::test
