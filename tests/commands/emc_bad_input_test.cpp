// Bad input to the EMC commands gets one message that names the cause, and leaves no file behind.
#include "tests/support/emc.hpp"
#include "tests/support/program.hpp"

namespace ff::test {
namespace {

class EmcBadInput : public CommandTest {
 protected:
  void SetUp() override {
    write_square_detector(folder / "detector.dat", 4);
    write_emc(folder / "a.emc", 16, Values(48, 1));
  }

  void expect_refused(const Words& arguments, const std::string& cause, int ranks = 0) const {
    const Words before = folder.names();
    EXPECT_THAT(fourfold(Words{"emc"} + arguments + Words{"-o", "out.h5"}, ranks), Refused(cause));
    EXPECT_EQ(folder.names(), before) << cause;
  }

  void expect_config_refused(const std::string& line, const std::string& cause,
                             int ranks = 0) const {
    write_text(folder / "config.ini",
               "[emc]\nin_photons_file = a.emc\nin_detector_file = detector.dat\n" + line);
    expect_refused({"recon", "config.ini"}, cause, ranks);
  }

  Words job{"recon", "a.emc", "--detector", "detector.dat", "--num-div", "1"};
};

TEST_F(EmcBadInput, Photons) {
  std::string bytes = read_text(folder / "a.emc");
  write_text(folder / "a.emc", bytes.substr(0, bytes.size() - 1));
  expect_refused(job, "a.emc is truncated", 3);
  bytes[bytes.size() - 4] = 16;
  write_text(folder / "a.emc", bytes);
  expect_refused(job, "frame 2 has photons at the pixel index 16, which is out of range", 2);
  write_emc(folder / "a.emc", 12, Values(48, 1));
  expect_refused(job, "a.emc has frames of 12 pixels, but detector.dat has 16");
  write_emc(folder / "a.emc", 16, Values(48, 0));
  expect_refused(job, "a.emc has no photons", 2);
  write_emc(folder / "a.emc", 16, {});
  expect_refused(job, "a.emc holds no frames");
  write_emc(folder / "a.emc", 16, Values(48, 0.5), 2);
  expect_refused(job, "no photon count");
  write_emc(folder / "a.emc", 16, Values(48, 1e30), 2);
  expect_refused(job + Words{"--model", "gaussian", "--sigma", "1"}, "overflow", 2);
  expect_refused({"recon", "a.emc"}, "holds no detector");
  expect_refused({"recon"}, "needs a config or photons");
}

TEST_F(EmcBadInput, Configs) {
  expect_config_refused("need_scalling = 1",
                        "\"need_scalling\" is not a key of [emc].\n  Did you mean need_scaling?",
                        2);
  expect_config_refused("radius_schedule = 2 5", "radius_schedule asks for a radius that grows");
  expect_config_refused("output_folder = ./~/out", "a folder called ~");
  expect_config_refused("start_model_file = absent.h5", "cannot read absent.h5", 2);
  expect_config_refused("alpha = 0,5", "config.ini: alpha is \"0,5\"");
  expect_config_refused("beta = 0,5", "beta is \"0,5\"");
  expect_config_refused("need_scaling = 2", "need_scaling is \"2\"");
  expect_config_refused("num_div 4", "line 4");
  expect_config_refused("num_div = 4\nin_quat_file = q.dat", "both num_div and a quaternion file");
  expect_config_refused("beta = adaptive\nneed_scaling = 0", "always finds each frame's scale");
  expect_config_refused("radius = 0.1", "no good pixel");
}

TEST_F(EmcBadInput, Backgrounds) {
  const Words with = job + Words{"--background", "b.npy"};
  Values background(16, 0.1F);
  write_npy(folder / "b.npy", {15}, Values(15, 0.1F));
  expect_refused(with, "b.npy has 15 values, but detector.dat has 16 pixels", 2);
  background[5] = -0.5F;
  write_npy(folder / "b.npy", {4, 4}, background);
  expect_refused(with, "b.npy is -0.5 in pixel 5");
  background[5] = NAN;
  write_npy(folder / "b.npy", {16}, background);
  expect_refused(with, "b.npy is nan in pixel 5");
  write_npy(folder / "b.npy", {16}, Values(16, 3));
  expect_refused(with, "has 48 photons in a frame's good pixels, but the frames have only 16", 2);
  expect_refused(with + Words{"--model", "gaussian"}, "belongs to the Poisson model");
  expect_refused(with + Words{"--background", "b.npy"}, "2 backgrounds, but 1 distinct detector");
  write_text(folder / "b.bin", "123456789");
  expect_config_refused("background_file = b.bin", "b.bin has 9 bytes");
  write_text(folder / "s.txt", "1\n0\n1\n");
  expect_config_refused("bgscale_file = s.txt", "--bgscale has no effect without a background");
  expect_refused(with + Words{"--bgscale", "s.txt"}, "gives frame 1 the scale 0");
}

TEST_F(EmcBadInput, Refinements) {
  expect_config_refused("num_div = 4 8", "the second number of num_div is the larger");
  expect_config_refused("num_div = 8 4\nrefine = 0", "refine is off, but");
  expect_config_refused("refine = 1\nfine_div = 8", "only one of fine_div and coarse_div");
  expect_config_refused("recon_type = 2d\nrefine = 1", "2-D classes cannot be refined");
  expect_refused(job + Words{"--refine"}, "finer than the coarse one");
  ASSERT_THAT(fourfold(Words{"emc"} + job + Words{"--iterations", "1", "-o", "coarse.h5"}),
              Succeeded());
  expect_refused(job + Words{"--probs", "coarse.h5"}, "to refine from 60 rotations to 60");
  expect_refused(job + Words{"--probs", "a.emc"}, "a.emc");
}

TEST_F(EmcBadInput, FilesThatDoNotBelongTogether) {
  write_text(folder / "three.txt", "1\n1\n1\n");
  expect_refused(job + Words{"--blacklist", "three.txt"}, "leaves none");
  write_text(folder / "three.txt", "1\n0\n2\n");
  expect_refused(job + Words{"--blacklist", "three.txt"}, "has 2 for frame 2");
  expect_refused(job + Words{"--scale", "three.txt"}, "gives frame 1 the scale 0");
  expect_refused(job + Words{"--detector", "detector.dat"}, "1 photon file(s), but 2 detectors");
  write_npy(folder / "v.npy", {3, 3, 3}, Values(27, 1));
  expect_refused(job + Words{"--start-model", "v.npy"}, "has a side of 3");
  write_npy(folder / "v.npy", {9, 9, 9}, Values(729, 0));
  expect_refused(job + Words{"--start-model", "v.npy"}, "is 0 everywhere");
  expect_refused(job + Words{"--start-model", "v.npy", "--num-modes", "2"}, "has 1 mode(s)");
  expect_refused({"simulate", "--intensity", "v.npy"}, "no photons");
  expect_refused({"compare", "v.npy", "v.npy"}, "no shell");
  expect_refused({"compare", "v.npy", "v.npy", "--shells", "2:9"}, "from 1 to 4");
  expect_refused({"convert", "v.npy"}, "does not give the pixel size");
  expect_refused({"convert", "v.npy", "--pixel", "75"}, "with its unit");
  expect_refused({"convert", "v.npy", "--pixel", "75um", "--distance", "1m"}, "no photons at all",
                 2);
  write_npy(folder / "v.npy", {9, 9, 9}, Values(729, NAN));
  expect_refused(job + Words{"--start-model", "v.npy"}, "NaN");
}

}  // namespace
}  // namespace ff::test
