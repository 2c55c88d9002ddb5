// Reconstructions of frames that have a background.
#include "tests/support/emc_program.hpp"
#include "tests/support/files.hpp"

namespace ff::test {
namespace {

class EmcBackground : public SimulatedFramesTest {
 protected:
  Words recon{"emc", "recon", "frames.h5"};
};
FF_ON_BOTH_DEVICES(EmcBackground);

TEST_P(EmcBackground, NoiseLeadsNearlyAsFarAsTheTruthAndFurtherThanIgnoringIt) {
  simulate({"--frames", "800", "--photons", "600", "--background", "600"});
  const Words job = recon + Words{"--num-div", "2"};
  std::ignore = result(job + Words{"--start-model", "frames.h5"}, 0, "/intens");
  const double from_truth = correlation_with_truth("3:10");
  const Values scales = result(job, 2, "/scale");
  EXPECT_LT(distance(scales, read_array(folder / "frames.h5:/true_scale")), 0.15);
  const double from_noise = correlation_with_truth("3:10");
  EXPECT_GT(from_noise, from_truth - 0.05);
  std::ignore = result(job + Words{"--background", "none"}, 0, "/intens");
  EXPECT_GT(from_noise, correlation_with_truth("3:10") + 0.2);
}

TEST_P(EmcBackground, ATransposedOneIsRefused) {
  simulate({"--frames", "200", "--background", "300"}, "20");
  const Values background = read_array(folder / "frames.h5:/background");
  Values turned(background.size());
  for (std::size_t i = 0; i < turned.size(); ++i) turned[i] = background[i % 20 * 20 + i / 20];
  write_npy(folder / "b.npy", {20, 20}, turned);
  EXPECT_THAT(run_on(device(), recon + Words{"--background", "b.npy", "-o", "out.h5"}, 2),
              Refused("it may be transposed"));
}

TEST_P(EmcBackground, DragonflysKeysAndFormsGiveOneModel) {
  simulate({"--frames", "100", "--background", "200"}, "14");
  const Words few{"--iterations", "2", "--precision", "full"};
  const Values wanted =
      result(recon + few + Words{"--num-div", "1", "--beta", "auto"}, 0, "/intens");
  const Values background = read_array(folder / "frames.h5:/background");
  std::string halves;
  std::string swapped;
  for (const float value : background) {
    const auto bytes = std::bit_cast<std::array<char, 8>>(double{value} / 2);
    halves.append(bytes.begin(), bytes.end());
    swapped.append(bytes.rbegin(), bytes.rend());
  }
  write_text(folder / "b.bin", halves);
  write_text(folder / "swapped.BIN", swapped);
  write_text(folder / "list.txt", "swapped.BIN\r\n\r\n");
  write_npy(folder / "twice.npy", {100}, Values(100, 2));
  for (const std::string key : {"background_file = b.bin", "background_list = list.txt"}) {
    write_text(folder / "config.ini",
               "[emc]\nin_photons_file = frames.h5\nnum_div = 1\nbgscale_file = twice.npy\n" + key);
    const Values found =
        result(Words{"emc", "recon", "config.ini", "--no-iteration-files"} + few, 3, "/intens");
    // Halving the background moves the levels by a tenth of their spacing.
    EXPECT_LT(distance(found, wanted), 0.02) << key;
  }
  EXPECT_GT(distance(result(recon + few +
                                Words{"--num-div", "1", "--beta", "auto", "--background", "b.bin"},
                            0, "/intens"),
                     wanted),
            0.05);
}

}  // namespace
}  // namespace ff::test
