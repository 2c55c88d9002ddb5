// A real heart, spiral and head, with exact answers and BART's, within the limits that the
// reference data states.
#include <cstring>

#include "tests/support/mri_program.hpp"

namespace ff::test {
namespace {

class MriReferences : public DeviceCommandTest {
 protected:
  static constexpr Index ny = 168;
  static constexpr Index nx = 184;

  void SetUp() override {
    DeviceCommandTest::SetUp();
    FF_NEEDS_DATA(data_file("mri/cardiac_mrd.h5"));
  }

  static std::string file(const std::string& name) { return data_file("mri/" + name); }
  static Complexes reference(const std::string& name) {
    return read_complex(file("cardiac_" + name));
  }
  static Words heart(const std::string& command) {
    return {"mri", command, file("cardiac_ksp"), "--traj", file("cardiac_traj")};
  }
  static Words with_maps(const std::string& command) {
    return heart(command) + Words{"--maps", file("cardiac_maps")};
  }

  [[nodiscard]] Complexes image(const Words& arguments, int ranks = 0) const {
    return to_complex(result(arguments, ranks, "/image"));
  }

  /// Zero where the first coil's map is.
  static Complexes where_mapped(Complexes values) {
    const Complexes maps = reference("maps");
    for (std::size_t i = 0; i < values.size(); ++i) values[i] *= maps[i] == Complex() ? 0 : 1;
    return values;
  }

  /// The magnitudes where the L2 image exceeds a tenth of its maximum.
  static Values over_body(const Complexes& values) {
    const Complexes l2 = reference("l2");
    float peak = 0;
    for (const Complex value : l2) peak = std::max(peak, std::abs(value));
    Values body;
    for (std::size_t i = 0; i < l2.size(); ++i) {
      if (std::abs(l2[i]) > peak / 10) body.push_back(std::abs(values.at(i)));
    }
    return body;
  }
};
FF_ON_BOTH_DEVICES(MriReferences);

TEST_P(MriReferences, OperatorsMeetTheTolerance) {
  const auto odd = [](const std::string& dataset) { return file("odd3d.h5:/" + dataset); };
  for (const char* const tolerance : {"1e-3", "1e-5"}) {
    const Words exactness{"--tolerance", tolerance};
    const double limit = std::stod(tolerance);
    EXPECT_LT(distance(image(with_maps("adjoint") + exactness), reference("adjoint")), limit);
    const Words options = exactness + Words{"--traj",           odd("k"), "--traj-units",
                                            "cycles-per-pixel", "--maps", odd("maps")};
    EXPECT_LT(distance(result(Words{"mri", "forward", odd("image")} + options, 0, "/samples"),
                       read_array(odd("forward"))),
              limit);
    EXPECT_LT(distance(image(Words{"mri", "adjoint", odd("samples")} + options),
                       read_complex(odd("adjoint"))),
              limit);
  }
}

TEST_P(MriReferences, CgSenseConvergesToTheSolution) {
  const Words cg = with_maps("recon") + Words{"--lambda", "0.1"};
  EXPECT_LT(distance(image(cg), reference("l2")), 2e-3);
  for (const auto& [steps, error] :
       {std::pair("10", 7.0e-2), {"20", 8.8e-3}, {"30", 1.1e-3}, {"50", 1.7e-5}}) {
    const double found =
        distance(image(cg + Words{"--tolerance", "1e-5", "--iterations", steps}), reference("l2"));
    EXPECT_THAT(found / error, testing::AllOf(testing::Gt(1.0 / 3), testing::Lt(3))) << steps;
  }
  EXPECT_NEAR(read_array(folder / "out.h5:/history/residual").back() / std::sqrt(2.998033e-3),
              0.2962, 1e-4);
}

TEST_P(MriReferences, IsmrmrdGivesTheSameOnFourRanks) {
  const Words recon{
      "mri",      "recon", file("cardiac_mrd.h5"), "--no-whiten", "--maps", file("cardiac_maps"),
      "--lambda", "0.1",   "--tolerance",          "1e-5"};
  EXPECT_LT(distance(image(recon, 4), reference("l2")), 5e-5);
}

TEST_P(MriReferences, TotalVariationReachesBartsMinimum) {
  const Complexes x = image(with_maps("recon") + Words{"--method", "tv", "--lambda", "3e-6"});
  EXPECT_LT(distance(where_mapped(x), where_mapped(reference("tv"))), 1.5e-2);
  write_cfl(folder / "x", {nx, ny}, x);
  const Complexes seen = to_complex(result({"mri", "forward", "x", "--traj", file("cardiac_traj"),
                                            "--maps", file("cardiac_maps"), "--tolerance", "1e-5"},
                                           0, "/samples"));
  const Complexes data = reference("ksp");
  double objective = 0;
  for (std::size_t i = 0; i < data.size(); ++i) objective += std::norm(seen[i] - data[i]) / 2;
  for (Index i = 0; i < ny * nx; ++i) {
    objective += 3e-6 * std::hypot(std::abs(x[i] - x[i / nx * nx + (i + nx - 1) % nx]),
                                   std::abs(x[i] - x[(i + (ny - 1) * nx) % (ny * nx)]));
  }
  EXPECT_LE(objective, 1.3301e-4);
}

TEST_P(MriReferences, WaveletsResembleBarts) {
  const Complexes x = image(with_maps("recon") + Words{"--method", "wavelet", "--lambda", "3e-6"});
  EXPECT_LT(distance(where_mapped(x), where_mapped(reference("wavelet"))), 0.15);
}

TEST_P(MriReferences, OwnMapsMatchBarts) {
  const Words espirit{"--espirit-region", "20",  "--espirit-crop", "0.9",
                      "--delays",         "off", "--pad",          "1"};
  const Complexes own = to_complex(result(heart("maps") + espirit, 0, "/maps"));
  const Complexes barts = reference("maps");
  Complexes products(ny * nx);
  for (std::size_t i = 0; i < barts.size(); ++i)
    products[i % products.size()] += conj(own[i]) * barts[i];
  const Values body = over_body(products);
  ASSERT_EQ(body.size(), 9455U);
  EXPECT_GE(std::accumulate(body.begin(), body.end(), 0.0) / 9455, 0.997);
  EXPECT_LT(distance(over_body(image(heart("recon") + espirit + Words{"--lambda", "0.1"})),
                     over_body(reference("l2"))),
            5e-2);
}

TEST_P(MriReferences, CompressionKeepsItsShareOfTheEnergy) {
  for (const auto& [coils, energy, moved] :
       {std::tuple("8", "0.95918", 0.058), {"6", "0.90624", 0.111}, {"4", "0.80504", 0.161}}) {
    const Outcome outcome =
        fourfold(with_maps("recon") +
                 Words{"--lambda", "0.1", "--virtual-coils", coils, "-o", "out.h5", "--overwrite"});
    EXPECT_THAT(outcome.out, HasSubstr(std::string("keep ") + energy));
    EXPECT_NEAR(distance(read_complex(folder / "out.h5:/image"), reference("l2")), moved, 1e-3);
  }
}

// Whitening with this file's invented noise weighs the channels otherwise than the reference does.
TEST_P(MriReferences, TheRawScanIsWhitenedAndOriented) {
  const Complexes x =
      image({"mri", "recon", file("cardiac_mrd.h5"), "--delays", "off", "--export", "out.nii"});
  EXPECT_LT(distance(over_body(x), over_body(reference("l2"))), 0.12);
  Values affine(12);
  std::memcpy(affine.data(), &read_text(folder / "out.nii").at(280), 48);
  EXPECT_LT(distance(affine, {-1.2F, 0, -6.4F, 100.4F, -1.6F, 0, 4.8F, 167.2F, 0, 2, 0, -138}),
            1e-6);
}

TEST_P(MriReferences, TheHeartsDelaysAreFound) {
  const Words options{"--shape",  "168,184", "--virtual-coils", "8",
                      "--lambda", "0.1",     "--iterations",    "25"};
  const Values residuals = result(heart("recon") + options, 0, "/history/residual");
  EXPECT_LT(residuals.back() / residuals.front(), 0.15);
  const Values delays = read_array(folder / "out.h5:/delays");
  EXPECT_THAT(delays, testing::Pointwise(testing::FloatNear(0.04),
                                         {-0.322F, -0.006F, -0.088F, -0.102F, -0.275F}));

  Complexes k = reference("traj");
  for (Index first = 0; first < std::ssize(k); first += 768) {
    const float dx = (k[first + 765] - k[first]).real() / 255 / nx;
    const float dy = (k[first + 766] - k[first + 1]).real() / 255 / ny;
    for (Index i = first; i < first + 768; i += 3) {
      k[i] += nx * (0.8F * dx + 0.1F * dy);
      k[i + 1] += ny * (0.1F * dx + 0.5F * dy);
    }
  }
  write_cfl(folder / "moved", {3, 256, 25}, k);
  EXPECT_THAT(
      result(Words{"mri", "recon", file("cardiac_ksp"), "--traj", "moved"} + options, 0, "/delays"),
      testing::Pointwise(testing::FloatNear(0.02), {delays[0] - 0.8F, delays[1] - 0.5F,
                                                    delays[2] - 0.1F, delays[3], delays[4]}));
}

TEST_P(MriReferences, AChangingContrastIsNoDelay) {
  for (const char* const scan : {"dynamic.h5:/contrast", "dynamic.h5:/inversion"}) {
    EXPECT_EQ(
        result({"mri", "maps", file(scan), "--traj", file("dynamic.h5:/k"), "--shape", "48,48"}, 0,
               "/delays"),
        Values(5));
  }
}

TEST_P(MriReferences, ANarrowHeartIsSolvedOnAWiderField) {
  const Words narrow{"mri",         "recon",   file("cardiac_mrd.h5"),
                     "--no-whiten", "--shape", "128,128",
                     "--delays",    "off"};
  EXPECT_LT(magnitude_error(image(narrow), image(narrow + Words{"--pad", "2"})), 0.12);
}

TEST_P(MriReferences, TheSpiralIsWholeAndItsFieldMapSharpensIt) {
  const auto part = [](const std::string& dataset) { return file("spiral_b0.h5:/" + dataset); };
  const Words spiral{"mri", "recon", part("samples"), "--traj", part("k"), "--shape", "128,128"};
  Values erased = magnitudes(image(spiral));
  for (float& value : erased) value = value == 0 ? 1 : 0;
  EXPECT_EQ(inner(erased, read_array(part("body"))), 0);
  EXPECT_LT(
      distance(magnitudes(image(spiral + Words{"--field-map", part("field"), "--dwell", "10us"})),
               read_array(part("reference"))),
      0.15);
}

TEST_P(MriReferences, TheFoldedHeadGetsTwoSetsOfMaps) {
  EXPECT_LT(distance(magnitudes(image({"mri", "recon", file("folded")})),
                     read_array(file("folded_rss.npy"))),
            0.04);
}

TEST_P(MriReferences, CalibrationLinesAndAThinRing) {
  const auto fault = [](const std::string& name) { return file("../../faults/mri/" + name); };
  FF_NEEDS_DATA(Path(fault("thin_k.npy")));
  EXPECT_LT(distance(magnitudes(image({"mri", "recon", fault("lines_calibration.h5")})),
                     read_array(fault("lines_truth.npy"))),
            0.02);
  EXPECT_LT(distance(magnitudes(image({"mri", "recon", fault("thin_samples.npy"), "--traj",
                                       fault("thin_k.npy"), "--shape", "64,64"})),
                     read_array(fault("thin_truth.npy"))),
            0.21);
}

}  // namespace
}  // namespace ff::test
