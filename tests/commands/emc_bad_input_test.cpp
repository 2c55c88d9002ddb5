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
  expect_config_refused("background_file = b.h5", "background_file asks for a background");
  expect_config_refused("bgscale_file = b.dat", "bgscale_file asks for a background");
  expect_config_refused("output_folder = ./~/out", "a folder called ~");
  expect_config_refused("num_div = 8 4", "num_div asks for coarse-to-fine");
  expect_config_refused("start_model_file = absent.h5", "cannot read absent.h5", 2);
  expect_config_refused("alpha = 0,5", "config.ini: alpha is \"0,5\"");
  expect_config_refused("beta = 0,5", "beta is \"0,5\"");
  expect_config_refused("need_scaling = 2", "need_scaling is \"2\"");
  expect_config_refused("num_div 4", "line 4");
  expect_config_refused("num_div = 4\nin_quat_file = q.dat", "both num_div and a quaternion file");
  expect_config_refused("beta = adaptive\nneed_scaling = 0", "always finds each frame's scale");
  expect_config_refused("radius = 0.1", "no good pixel");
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
