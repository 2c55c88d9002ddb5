// Each problem's grids of ranks give one rank's answer, and divide the memory.
#include "src/io/hdf5/ragged.hpp"
#include "src/mri/scan/trajectories.hpp"
#include "tests/support/emc.hpp"
#include "tests/support/mri_files.hpp"
#include "tests/support/mri_scenes.hpp"
#include "tests/support/program.hpp"
#include "tests/support/stopping.hpp"

namespace ff::test {
namespace {

class Scaling : public SmallJobTest {
 protected:
  /// Runs the job alone, as alone.h5.
  void run_alone(const Words& job) const {
    ASSERT_THAT(fourfold(job + Words{"-o", "alone.h5", "--overwrite"}), Succeeded());
  }

  void expect_alike(const Words& datasets, double limit) const {
    for (const std::string& dataset : datasets) {
      EXPECT_LE(distance(read_array(folder / ("out.h5:" + dataset)),
                         read_array(folder / ("alone.h5:" + dataset))),
                limit)
          << dataset;
    }
  }

  [[nodiscard]] std::string printed(const Words& job, int ranks) const {
    const Outcome outcome = fourfold(job + Words{"-o", "out.h5", "--overwrite"}, ranks);
    EXPECT_THAT(outcome, Succeeded());
    return outcome.out + outcome.errors;
  }

  [[nodiscard]] double planned(const Words& job, int ranks) const {
    return bytes_after(printed(job + Words{"--dry-run", "--plan-ranks", std::to_string(ranks)}, 0),
                       "rank 0: [^;]*; ");
  }

  /// Writes a radial scan of 6 coils, whose slices have those numbers of frames. Every frame has
  /// its own brightness and noise, and the last of a slice is the brightest.
  [[nodiscard]] Words series_of(const std::vector<int>& frames) const {
    EXPECT_THAT(fourfold({"mri", "simulate", "--shape", "24,24", "--coils", "6", "--readouts", "40",
                          "--samples", "48", "-o", "in.h5", "--overwrite"}),
                Succeeded());
    const Complexes clean = read_complex(folder / "in.h5:/samples");
    const Values spokes = columns_of(mri::golden_radial(40, 48), 2);
    std::vector<MrdReadout> records;
    for (int slice = 0; slice < std::ssize(frames); ++slice) {
      for (int frame = 0; frame < frames[slice]; ++frame) {
        Complexes samples = complex_noise(std::ssize(clean), 10 * slice + frame + 1);
        for (std::size_t i = 0; i < samples.size(); ++i)
          samples[i] = 0.1F * samples[i] + static_cast<float>(1 + frame + slice) * clean[i];
        for (MrdReadout readout : readouts_of(samples, 6, spokes, 48)) {
          readout.numbers = {{"slice", slice}, {"repetition", frame}};
          records.push_back(readout);
        }
      }
    }
    write_mrd(folder / "scan.h5", mrd_xml({24, 24, 1, 48, 48, 5}, {}), records);
    return {"mri", "recon", "scan.h5", "--iterations", "8"};
  }

  Words exact{"--precision", "full"};
};
FF_ON_BOTH_DEVICES(Scaling);

TEST_P(Scaling, MriDividesSlicesSeriesAndCoils) {
  const Words datasets{"/image", "/lambda", "/history/residual", "/history/series"};
  const Words job = series_of({2, 2});
  run_alone(job);
  EXPECT_THAT(printed(job, 8),
              HasSubstr("2 share(s) of the slices x 2 of their series x 2 of the coils"));
  expect_alike(datasets, 1e-3);
  EXPECT_THAT(printed(job + Words{"--split", "coils"}, 2),
              testing::Not(HasSubstr("of the slices")));
  expect_alike(datasets, 1e-3);

  // Rounds that are not full, more ranks than series, and teams that end early.
  const Words uneven = series_of({3, 1, 2});
  for (const auto& [method, ranks] : {std::pair("cg", 2), {"tv", 3}, {"cg", 7}}) {
    const Words own = uneven + Words{"--method", method, "--split", "series"};
    run_alone(own);
    EXPECT_THAT(printed(own, ranks), HasSubstr("x 1 of the coils"));
    expect_alike(datasets, 1e-3);
  }
}

TEST_P(Scaling, MriGroupsTakeGivenMapsAndGrid) {
  const Words job = series_of({3});
  for (const Words& own : {job + Words{"--maps", "in.h5:/maps"},
                           Words{"mri", "recon", "scan.h5", "--method", "gridding"}}) {
    run_alone(own);
    EXPECT_THAT(printed(own, 3), HasSubstr("x 3 of their series"));
    expect_alike({"/image"}, 1e-3);
  }
}

TEST_P(Scaling, MriResumesOnOtherTeams) {
  const Words job = series_of({3, 4, 2});
  run_alone(job);
  const Words resumed = job + Words{"-o", "out.h5", "--resume"};
  // Within a series; after a round of teams; and after one of a team's groups.
  ASSERT_THAT(run_on(device(), resumed, 1, told_to_stop()), Stopped());
  ASSERT_THAT(run_on(device(), resumed, 3, told_to_stop()), Stopped());
  ASSERT_THAT(run_on(device(), resumed + Words{"--split", "series"}, 2, told_to_stop()), Stopped());
  const Outcome last = fourfold(resumed, 4);
  ASSERT_THAT(last, Succeeded());
  EXPECT_THAT(last.out, HasSubstr("5 of the 9 parts"));
  expect_alike({"/image", "/lambda", "/history/residual", "/history/series"}, 1e-3);
}

TEST_P(Scaling, MriGroupsStopWithinALongRound) {
  const Words job = mri() + Words{"--method", "tv",     "--iterations", "1000000",
                                  "--split",  "series", "-o",           "out.h5"};
  EXPECT_THAT(run_on(device(), job + Words{"--timeout", "8"}, 2, told_to_stop()), Stopped());
}

TEST_P(Scaling, EmcDividesFrames) {
  const Words datasets{"/intens",      "/scale",        "/likelihood",
                       "/occupancies", "/inter_weight", "/history/mutual_info"};
  const Words job =
      emc() + exact + Words{"--num-div", "1", "--iterations", "2", "--num-modes", "2"};
  for (const Words& method :
       {Words{"--starts", "2"}, {"--beta", "0.3", "--need-scaling", "--selection", "odd_only"}}) {
    run_alone(job + method);
    EXPECT_THAT(printed(job + method + Words{"--split", "frames"}, 3), HasSubstr("wrote"));
    expect_alike(datasets, 2e-4);
  }
  const Words resumed = job + Words{"-o", "out.h5", "--overwrite", "--resume", "--split"};
  run_alone(job);
  remove(Path(folder / "out.h5.checkpoint"));
  remove(Path(folder / "out.h5"));
  ASSERT_THAT(run_on(device(), resumed + Words{"frames"}, 2, told_to_stop()), Stopped());
  EXPECT_THAT(fourfold(resumed + Words{"rotations"}, 3).out,
              HasSubstr("1 step(s) are done already"));
  expect_alike(datasets, 2e-4);
}

TEST_P(Scaling, EmcSavesTheProbabilitiesOfAllSharesOfFrames) {
  ASSERT_THAT(fourfold({"emc", "simulate", "--side", "16", "--speckles", "2", "--frames", "2", "-o",
                        "in.h5"}),
              Succeeded());
  const Words job = Words{"emc", "recon", "in.h5"} + exact +
                    Words{"--num-div",         "1",           "--iterations",    "1",
                          "--iteration-files", "--save-prob", "--output-folder", "."};
  const auto saved = [&](int ranks) {
    std::ignore = printed(job + Words{"--split", "frames"}, ranks);
    io::RaggedBlock rows;
    io::RaggedIntegers(io::Hdf5File(folder / "output_001.h5"), "/probabilities/place")
        .read({0, 2}, rows);
    return io::Rows<std::int32_t>{{rows[0].begin(), rows[0].end()},
                                  {rows[1].begin(), rows[1].end()}};
  };
  const io::Rows<std::int32_t> alone = saved(0);
  EXPECT_THAT(alone, testing::Each(testing::Not(testing::IsEmpty())));
  EXPECT_EQ(saved(3), alone);
}

TEST_P(Scaling, HologramsDoNotGrowWithIndependentFrames) {
  const Words job = holo() + Words{"--distance", "5mm", "--encoding", "burch", "--frames"};
  const double need = planned(job + Words{"2"}, 1);
  EXPECT_EQ(planned(job + Words{"2000"}, 1), need);
  const Words many = job + Words{"25"};
  EXPECT_LE(bytes_after(printed(many, 0), "peak memory "), 1.01 * need);
  rename(Path(folder / "out.h5"), Path(folder / "alone.h5"));
  for (const int ranks : {2, 6}) {
    std::ignore = printed(many, ranks);
    expect_alike({"/field", "/encoded", "/power"}, 1e-6);
  }
}

TEST_P(Scaling, AllRanksWriteTheSameExportsAsOne) {
  const auto expect_same_files = [&](const Words& job, const Words& exports, const Words& files) {
    // The second run finds the result, and only adds its exports.
    for (const int ranks : {3, 0}) {
      Words names{"--export-prefix", std::to_string(ranks)};
      for (const std::string& name : exports) names = names + Words{"--export", name};
      EXPECT_THAT(
          fourfold(job + names + Words{"-o", "out.h5", ranks > 0 ? "--overwrite" : "--resume"},
                   ranks),
          Succeeded());
    }
    for (const std::string& name : files) {
      EXPECT_THAT(read_text(folder / ("0" + name)).size(), testing::Gt(100U));
      EXPECT_TRUE(read_text(folder / ("3" + name)) == read_text(folder / ("0" + name))) << name;
    }
  };
  const Words stacks{"v.npy", "v.mrc", "v.tif"};
  expect_same_files(tomo(), stacks, stacks);
  expect_same_files(mri() + Words{"--iterations", "2"}, {"i.nii", "i.cfl"}, {"i.nii", "i.cfl"});
  expect_same_files(holo() + Words{"--distance", "5mm", "--frames", "4"}, {"f.png", "f.ohc"},
                    {"f_0.png", "f_1.png", "f_2.png", "f_3.png", "f_3.ohc"});
}

TEST_P(Scaling, VectorsThatAreTooLargeForAGpuLieOnTheHost) {
  const Words cone{"--source-distance", "600", "--detector-distance", "100"};
  const Words job =
      tomo(cone + Words{"--shape", "100,96,96", "--views", "150", "--angle-range", "0,360"}) +
      cone + Words{"--iterations", "3", "--method"};
  const Words limit{"--memory-limit", "8MB"};
  if (device() == Device::cpu) {
    EXPECT_THAT(fourfold(job + Words{"cgls", "-o", "out.h5"} + limit), Refused("would do"));
    return;
  }
  for (const auto& [method, ranks] : {std::pair(Words{"cgls"} + exact, 0),
                                      {{"sirt", "--subsets", "4"}, 0},
                                      {Words{"tv", "--weights", "transmission"} + exact, 2}}) {
    run_alone(job + method);
    const std::string text = printed(job + method + limit, ranks);
    EXPECT_THAT(text, HasSubstr("staging: "));
    EXPECT_LE(bytes_after(text, "peak memory "), 8e6);
    expect_alike({"/volume", "/history/residual"}, method[0] == "sirt" ? 1e-3 : 1e-4);
  }
}

}  // namespace
}  // namespace ff::test
