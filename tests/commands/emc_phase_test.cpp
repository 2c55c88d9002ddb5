// From an intensity to a density.
#include <numbers>

#include "tests/support/emc_program.hpp"
#include "tests/support/stopping.hpp"

namespace ff::test {
namespace {

class EmcPhase : public SimulatedFramesTest {
 protected:
  void SetUp() override {
    SimulatedFramesTest::SetUp();
    if (!IsSkipped()) simulate({"--frames", "1"});
  }

  Words phase{"emc", "phase", "frames.h5:/truth", "--shells", "2:11"};
  Words brief = phase + Words{"--starts", "5", "--iterations", "20", "--er-iterations", "5"};
};
FF_ON_BOTH_DEVICES(EmcPhase);

// The iteration is chaotic: with the seed or FFTW's build, one run's correlation varies by 0.04.
TEST_P(EmcPhase, EachAlgorithmFindsTheParticle) {
  constexpr int seeds = 4;
  for (const char* algorithm : {"hio", "raar", "dm"}) {
    SCOPED_TRACE(algorithm);
    const Words job = phase + Words{"--algorithm", algorithm, "--starts", "8", "--seed"};
    double correlation = 0;
    for (int seed = 0; seed < seeds; ++seed) {
      EXPECT_GT(result(job + Words{std::to_string(seed)}, 0, "/prtf").at(0), 0.9);
      correlation += correlation_with_truth("2:10") / seeds;
    }
    EXPECT_GT(correlation, 0.8);
  }
}

// Filled minima make one of the twelve atoms the brightest, and the support would shrink to it.
TEST_P(EmcPhase, LowersTheThresholdWhereTheSupportWouldCollapse) {
  simulate({"--frames", "1", "--particle", "icosahedron"}, "40", "5");
  Values intensity = read_array(folder / "frames.h5:/truth");
  const auto shell_of = [](Index i) {
    return static_cast<std::size_t>(std::hypot(i / 57 / 57 - 28, i / 57 % 57 - 28, i % 57 - 28));
  };
  std::vector<std::pair<float, float>> sums(50);
  for (Index i = 0; i < std::ssize(intensity); ++i) {
    sums[shell_of(i)].first += intensity[i];
    ++sums[shell_of(i)].second;
  }
  for (Index i = 0; i < std::ssize(intensity); ++i)
    intensity[i] += 0.5F * sums[shell_of(i)].first / sums[shell_of(i)].second;
  write_npy(folder / "filled.npy", {57, 57, 57}, intensity);
  const Words job{"emc", "phase", "filled.npy", "--shells", "3:19", "--starts", "6"};
  std::ignore = result(job + Words{"--threshold", "0.3,0.15"}, 0, "/density");
  EXPECT_LT(correlation_with_truth("3:19"), 0.5);
  std::ignore = result(job, 2, "/density");
  EXPECT_GT(correlation_with_truth("3:19"), 0.75);
}

// Short runs, since the iteration is chaotic. The sides cover each radix, and a prime's fallback.
TEST_P(EmcPhase, RanksAndDevicesAgreeAtAnySide) {
  for (const auto& [side, algorithm] :
       {std::pair("24", "hio"), {"26", "hio"}, {"28", "raar"}, {"30", "dm"}, {"64", "hio"}}) {
    SCOPED_TRACE(side);
    const Words job =
        phase + Words{"--starts", "3",      "--iterations", "4",           "--er-iterations",
                      "2",        "--size", side,           "--algorithm", algorithm};
    ASSERT_THAT(run_on(Device::cpu, job + Words{"-o", "one.h5", "--overwrite"}, 0), Succeeded());
    EXPECT_LT(distance(result(job, 2, "/density"), read_array(folder / "one.h5:/density")), 1e-2);
    EXPECT_LT(
        distance(read_array(folder / "out.h5:/errors"), read_array(folder / "one.h5:/errors")),
        1e-2);
  }
}

TEST_P(EmcPhase, ResumesAndExports) {
  const Words job = brief + Words{"--memory-limit", "4MB"};
  const Values whole = result(job, 0, "/density");
  ASSERT_THAT(run_on(device(), job + Words{"-o", "out.h5", "--overwrite"}, 0, told_to_stop()),
              Stopped());
  EXPECT_LT(distance(result(job + Words{"--resume", "--export", "out.mrc"}, 0, "/density"), whole),
            1e-3);
  Values exported = read_array(folder / "out.mrc");
  Values stored = read_array(folder / "out.h5:/density");
  std::ranges::sort(exported);
  std::ranges::sort(stored);
  EXPECT_EQ(exported, stored);
}

// Three unequal points have no centre of symmetry, and their masses survive a shift or a half turn.
TEST_P(EmcPhase, PhasesAPattern) {
  constexpr int side = 65;
  constexpr double box = 64;
  Values pattern;
  pattern.reserve(std::size_t{side} * side);
  for (int x = -side / 2; x <= side / 2; ++x) {
    for (int y = -side / 2; y <= side / 2; ++y) {
      const auto wave = [&](double mass, int a, int b) {
        return std::polar(mass, 2 * std::numbers::pi * (a * x + b * y) / box);
      };
      pattern.push_back(
          static_cast<float>(std::norm(wave(4, 0, 0) + wave(3, 8, 1) + wave(2, 2, 9)) *
                             std::exp(-(x * x + y * y) / 100.0)));
    }
  }
  write_npy(folder / "pattern.npy", {side, side}, pattern);
  const Values density =
      result({"emc", "phase", "pattern.npy", "--shells", "1:30", "--size", "64"}, 2, "/density");
  ASSERT_EQ(density.size(), 64U * 64);
  const Index peak = std::ranges::max_element(density) - density.begin();
  const auto beside = [&](Index step) { return density.at(peak + step) / density[peak]; };
  const Index hand = beside(8 * 64 + 1) > beside(-8 * 64 - 1) ? 1 : -1;
  EXPECT_NEAR(beside(hand * (8 * 64 + 1)), 0.75, 0.08);
  EXPECT_NEAR(beside(hand * (2 * 64 + 9)), 0.5, 0.08);
  EXPECT_NEAR(beside(-hand * (8 * 64 + 1)), 0, 0.08);
}

TEST_P(EmcPhase, NamesBadInput) {
  write_npy(folder / "zeros.npy", {9, 9, 9}, Values(Index{9} * 9 * 9));
  const Words out{"-o", "out.h5"};
  EXPECT_THAT(fourfold(Words{"emc", "phase", "zeros.npy"} + out, 2), Refused("no measured shells"));
  EXPECT_THAT(fourfold(brief + out + Words{"--support", "zeros.npy"}),
              Refused("but the density is"));
  EXPECT_THAT(fourfold(brief + out + Words{"--mask", "zeros.npy"}), Refused("but the intensity"));
  EXPECT_THAT(fourfold(brief + out + Words{"--size", "20"}), Refused("cannot hold shell 11"));
  EXPECT_THAT(fourfold(brief + out + Words{"--mode", "1"}), Refused("1 mode(s)"));
}

}  // namespace
}  // namespace ff::test
