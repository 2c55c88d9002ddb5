// Jobs that are told to stop, and go on from their checkpoints.
#include <fmt/format.h>

#include "src/io/files/lock_file.hpp"
#include "src/mri/scan/trajectories.hpp"
#include "tests/support/mri_files.hpp"
#include "tests/support/stopping.hpp"

namespace ff::test {
namespace {

class Resuming : public SmallJobTest {
 protected:
  [[nodiscard]] Outcome stop(const Words& job, int ranks = 0) const {
    return run_on(device(), job + resumed, ranks, told_to_stop());
  }

  /// Stops a job that many times, each time on another rank count, and on a GPU machine on the
  /// other back end too. The result must be that of one unbroken run.
  void expect_same(const Words& job, int stops, const Words& datasets, double limit = 2e-5) const {
    SCOPED_TRACE(testing::PrintToString(job));
    ASSERT_THAT(fourfold(job + Words{"-o", "unbroken.h5", "--overwrite"}), Succeeded());
    for (const char* const name : {"out.h5", "out.png", "out.h5.checkpoint"})
      remove(Path(folder / name));
    for (int run = 0; run < stops; ++run) {
      ASSERT_THAT(run_on(run % 2 == 0 ? device() : Device::cpu, job + resumed, (run + 2) % 3 + 1,
                         told_to_stop()),
                  Stopped());
      EXPECT_FALSE(exists(Path(folder / "out.h5")));
    }
    const Outcome last = fourfold(job + resumed);
    ASSERT_THAT(last, Succeeded());
    EXPECT_THAT(last.out, HasSubstr("resuming from out.h5.checkpoint"));
    // Of many series, only the progress is shown.
    if (job[0] != "mri" && std::ranges::count(datasets, "/history/residual") > 0) {
      EXPECT_THAT(last.out, HasSubstr("step(s) are done already"));
    }
    for (const std::string& dataset : datasets) {
      EXPECT_LT(distance(read_array(folder / ("out.h5:" + dataset)),
                         read_array(folder / ("unbroken.h5:" + dataset))),
                limit)
          << dataset;
    }
    for (const std::string& name : folder.names()) {
      EXPECT_THAT(name, testing::Not(testing::ContainsRegex("part")));
      EXPECT_TRUE(job[0] == "emc" || name != "out.h5.checkpoint");
    }
  }

  Words resumed{"-o", "out.h5", "--resume"};
  Words exact{"--precision", "full"};
};

TEST_P(Resuming, TomographysMethods) {
  const Words job = tomo() + exact + Words{"--iterations", "5", "--method"};
  for (const Words& method : {Words{"sirt", "--min", "0"},
                              {"cgls"},
                              {"tv"},
                              {"sirt", "--subsets", "4", "--momentum"},
                              {"tv", "--subsets", "4", "--weights", "transmission"}})
    expect_same(job + method, 3, {"/volume", "/history/residual", "/center"}, 1e-4);
}

TEST_P(Resuming, AConeOnOtherSlabs) {
  const Words cone{"--source-distance", "70", "--detector-distance", "35", "--pixel", "1"};
  const Words job = tomo(cone + Words{"--shape", "20,16,16", "--views", "40"}) + cone + exact +
                    Words{"--iterations", "5", "--split", "slabs", "--method"};
  for (const char* const method : {"cgls", "tv"})
    expect_same(job + Words{method}, 3, {"/volume", "/history/residual"}, 1e-4);
}

TEST_P(Resuming, WhatWasCalibratedAndAligned) {
  const Words sirt{"--iterations", "5", "--method", "sirt"};
  const Words wide =
      tomo({"--shape", "4,40,40", "--views", "40", "--detector", "4,24"}) + exact + sirt;
  expect_same(wide, 2, {"/volume", "/center"}, 1e-4);
  const Words cone{"--source-distance", "60", "--detector-distance", "60", "--pixel", "2"};
  const Words reversed =
      tomo(cone + Words{"--shape", "8,24,24", "--views", "40", "--angle-range", "0,-360"});
  expect_same(reversed + cone + exact + sirt + Words{"--angle-range", "0,360", "--align"}, 2,
              {"/volume", "/shifts", "/direction"}, 1e-2);
  EXPECT_EQ(read_array(folder / "out.h5:/direction"), Values{-1});
}

TEST_P(Resuming, SlabsOfDirectJobs) {
  const Words job = tomo({"--shape", "300,24,24", "--views", "30"}) + exact;
  expect_same(job + Words{"--memory-limit", "1MB"}, 2, {"/volume"});
  expect_same({"tomo", "project", "in.h5:/truth", "--views", "900", "--angle-range", "0,180",
               "--precision", "full"},
              1, {"/projections"});
}

TEST_P(Resuming, APassThatTakesItsViewsInPieces) {
  const Words cone{"--source-distance", "300", "--detector-distance", "100"};
  const Words job =
      tomo(cone + Words{"--shape", "8,32,32", "--views", "700", "--angle-range", "0,360"}) + cone +
      exact;
  const Words limit{"--memory-limit", "700kB"};
  expect_same(job + limit, 3, {"/volume"});
  const Values unbroken = read_array(folder / "unbroken.h5:/volume");

  // Every run gets further, so a job that is stopped again and again comes to its end.
  const Words again = job + limit + Words{"--overwrite"};
  int stops = 0;
  while (stops < 100 && stop(again).exit_code == 75) ++stops;
  EXPECT_THAT(stops, testing::AllOf(testing::Gt(3), testing::Lt(100)));
  EXPECT_LT(distance(read_array(folder / "out.h5:/volume"), unbroken), 2e-5);

  for (const char* const other : {"450kB", "1MB", "1GB"}) {
    ASSERT_THAT(stop(again), Stopped());
    EXPECT_THAT(fourfold(job + resumed + Words{"--memory-limit", other, "--split", "slabs"} +
                             Words{"--overwrite"},
                         2),
                Succeeded());
    EXPECT_LT(distance(read_array(folder / "out.h5:/volume"), unbroken), 2e-5) << other;
  }
}

TEST_P(Resuming, SirtInPasses) {
  const Words job = tomo({"--shape", "150,24,24", "--views", "30"}) + exact +
                    Words{"--method", "sirt", "--iterations", "2", "--memory-limit", "1MB"};
  expect_same(job, 3, {"/volume", "/history/residual"});
}

// With little noise, lambda is so small that the rank count alone moves the answer by 2e-4.
TEST_P(Resuming, MrisMethods) {
  const Words job = mri({"--snr", "2"}) + Words{"--iterations", "4", "--method"};
  for (const char* const method : {"cg", "tv", "wavelet"})
    expect_same(job + Words{method}, 2, {"/image", "/lambda"}, 1e-4);
}

TEST_P(Resuming, MrisSeries) {
  const Values spokes = columns_of(mri::golden_radial(24, 32), 2);
  std::vector<MrdReadout> records;
  for (const int series : {0, 1}) {
    for (MrdReadout readout : readouts_of(complex_noise(1536, series + 1), 2, spokes, 32)) {
      readout.numbers = {{"contrast", series}};
      records.push_back(readout);
    }
  }
  write_mrd(folder / "scan.h5", mrd_xml({32, 32, 1, 64, 64, 5}, {16, 16, 1, 32, 32, 5}), records);
  const Words job{"mri", "recon", "scan.h5", "--espirit-crop", "0", "--method"};
  expect_same(job + Words{"cg", "--iterations", "3", "--split", "coils"}, 5,
              {"/image", "/history/residual", "/history/series"}, 1e-4);
  expect_same(job + Words{"gridding"}, 1, {"/image"}, 1e-4);
}

TEST_P(Resuming, Emc) {
  const Words job =
      emc() + exact +
      Words{"--iterations", "4", "--need-scaling", "--beta", "0.2", "--beta-schedule", "2,2"};
  expect_same(job + Words{"--num-div", "2"}, 3, {"/intens", "/scale"}, 1e-4);
  expect_same(job + Words{"--recon-type", "2d", "--num-modes", "2", "--num-rot", "12"}, 1,
              {"/intens"}, 1e-4);
}

TEST_P(Resuming, AFinishedEmcRunIsExtended) {
  const Words job = emc() + Words{"--beta", "auto", "--num-div", "2", "--iterations"};
  ASSERT_THAT(fourfold(job + Words{"4", "-o", "unbroken.h5"}), Succeeded());
  ASSERT_THAT(fourfold(job + Words{"2", "-o", "out.h5"}), Succeeded());
  const Outcome more = fourfold(job + Words{"4"} + resumed, 2);
  ASSERT_THAT(more, Succeeded());
  EXPECT_EQ(occurrences(more.out, ": rms change"), 2);
  EXPECT_LT(
      distance(read_array(folder / "out.h5:/intens"), read_array(folder / "unbroken.h5:/intens")),
      1e-4);
  EXPECT_EQ(read_array(folder / "out.h5:/history/seconds").size(), 4U);
  EXPECT_THAT(fourfold(job + Words{"3"} + resumed), Refused("has 4 iterations"));
  write_text(folder / "out.h5", "another job's result");
  EXPECT_THAT(fourfold(job + Words{"5"} + resumed), Refused("out.h5 exists"));
}

TEST_P(Resuming, Holograms) {
  const Words job = holo() + Words{"--frames", "2", "--distance", "5mm"};
  expect_same(job, 2, {"/field"});
  expect_same(job + Words{"--encoding", "gerchberg-saxton", "--iterations", "3"}, 5,
              {"/history/residual"}, 1e-4);
  expect_same(job + Words{"--slm", "20,30"}, 2, {"/field"}, 1e-3);
  expect_same(job + Words{"--slm", "20,30", "--encoding", "optimized", "--iterations", "4"}, 2,
              {"/history/residual", "/power"}, 1e-3);
  write_npy(folder / "stack.npy", {2, 1, 20, 24}, Values(960, 0.5));
  expect_same({"holo", "make", "stack.npy", "--depths=-0.2mm,0.2mm", "--encoding", "optimized",
               "--iterations", "4"},
              1, {"/distance", "/history/residual"}, 1e-3);
}

// Those files stay as they are: later releases must open them.
TEST_P(Resuming, FromStoredCheckpointsOfFormat1) {
  std::filesystem::copy(FOURFOLD_SOURCE_DIR "/tests/data/checkpoints_1", Path(folder / "."));
  const std::map<std::string, std::string> datasets{
      {"tomo_sirt", "/volume"}, {"tomo_cgls", "/volume"}, {"tomo_tv", "/volume"},
      {"tomo_fbp", "/volume"},  {"emc", "/intens"},       {"holo_frames", "/field"}};
  for (const auto& [name, dataset] : datasets) {
    SCOPED_TRACE(name);
    const Words job{"run", name + ".toml"};
    // Several ranks go on with the stored parts, through parallel HDF5.
    EXPECT_THAT(fourfold(job + Words{"--resume"}, name == "tomo_fbp" ? 2 : 0).out,
                HasSubstr("resuming from"));
    // A fresh job would pad these sinograms; a resumed one keeps the settings that it was made
    // with.
    Words as_made = name.starts_with("tomo") ? Words{"--pad", "1"} : Words{};
    if (name == "emc") as_made = {"--beta", "auto"};
    EXPECT_LT(distance(read_array(fmt::format("{}.h5:{}", std::string(folder / name), dataset)),
                       result(job + as_made, 0, dataset)),
              1e-4);
  }
}

TEST_P(Resuming, FromAStoredFitOfFormat1WithTheMendedMethod) {
  std::filesystem::copy(FOURFOLD_SOURCE_DIR "/tests/data/checkpoints_1", Path(folder / "."));
  const Words job{"run", "holo_fit.toml"};
  EXPECT_THAT(
      fourfold(job + Words{"--resume"}).out,
      testing::AllOf(HasSubstr("has been mended"), HasSubstr("1 step(s) are done already")));
  EXPECT_EQ(read_array(folder / "holo_fit.h5:/distance"), Values{1.4e-3F});
  const Values errors = read_array(folder / "holo_fit.h5:/history/residual");
  ASSERT_EQ(errors.size(), 3U);
  EXPECT_LT(errors[2], errors[1]);
  // A fresh job has the same start, and differs by its first step.
  const double apart = distance(read_array(folder / "holo_fit.h5:/field"),
                                result(job + Words{"--distance", "1.4mm"}, 0, "/field"));
  EXPECT_GT(apart, 0.01);
  EXPECT_LT(apart, 0.7);
}

// The numbers, and the images in finished_1, are those with which release 0.1.0 finishes these
// jobs. The mended coil maps differ at the rim of these 8 x 8 pixels, which moves all after the
// stored step.
TEST_P(Resuming, FromStoredMriCheckpointsOfFormat1) {
  std::filesystem::copy(FOURFOLD_SOURCE_DIR "/tests/data/checkpoints_1", Path(folder / "."));
  for (const auto& [name, lambda, residuals] :
       {std::tuple<std::string, float, Values>("mri_cg", 3.588693F,
                                               {7.951341F, 4.014345F, 3.636039F}),
        {"mri_tv", 0.1524776F, {3.613778F, 3.070721F, 2.971720F}},
        {"mri_wavelet", 0.1524776F, {3.613778F, 2.996906F, 2.837992F}}}) {
    SCOPED_TRACE(name);
    EXPECT_THAT(fourfold({"run", name + ".toml", "--resume"}).out,
                testing::AllOf(HasSubstr("goes on with the mended coil maps"),
                               HasSubstr("1 step(s) are done already")));
    EXPECT_THAT(read_array(folder / (name + ".h5:/lambda")),
                testing::ElementsAre(testing::FloatEq(lambda)));
    const Values found = read_array(folder / (name + ".h5:/history/residual"));
    EXPECT_FLOAT_EQ(found.at(0), residuals[0]);
    EXPECT_LT(distance(found, residuals), 0.02);
    EXPECT_LT(distance(read_array(folder / (name + ".h5:/image")),
                       read_array(FOURFOLD_SOURCE_DIR "/tests/data/finished_1/" + name + ".npy")),
              0.15);
  }
}

TEST_P(Resuming, WithNoCheckpointStartsAfresh) {
  const Outcome outcome = fourfold(tomo() + resumed);
  EXPECT_THAT(outcome, Succeeded());
  EXPECT_THAT(outcome.out, HasSubstr("starts afresh"));
  EXPECT_THAT(outcome.out,
              testing::ContainsRegex(
                  "time: starting .*, reading .*, computing .*, communication .*, writing "));
}

TEST_P(Resuming, RefusesAnotherJob) {
  const Words job = tomo() + Words{"--method", "sirt", "--iterations", "3"};
  ASSERT_THAT(stop(job), Stopped());
  const std::string saved = read_text(folder / "out.h5.checkpoint");
  EXPECT_THAT(fourfold(job + resumed + Words{"--dry-run"}), Succeeded());
  EXPECT_THAT(fourfold(job + resumed + Words{"--min", "0"}, 2),
              Refused("--min was not given, and is now 0"));
  EXPECT_THAT(fourfold(job + resumed + Words{"--center", "14"}), Refused("--center was"));
  rename(Path(folder / "in.h5"), Path(folder / "moved.h5"));
  EXPECT_THAT(fourfold(holo() + resumed), Refused("it is of tomo recon"));
  EXPECT_THAT(fourfold(tomo({"--shape", "12,32,32", "--views", "40", "--seed", "9"}) +
                       Words(job.begin() + 3, job.end()) + resumed),
              Refused("the input \"data\" was another"));
  EXPECT_EQ(read_text(folder / "out.h5.checkpoint"), saved);

  Words moved = job + resumed + Words{"--no-preview", "--export", "out.npy", "--split", "slabs"};
  moved[2] = "moved.h5";
  EXPECT_THAT(fourfold(moved, 2).out, HasSubstr("1 step(s) are done already"));
}

TEST_P(Resuming, KnowsAFolderByItsFilesAndTheirNames) {
  create_directory(Path(folder / "views"));
  for (int view = 0; view < 6; ++view)
    write_tiff(folder / fmt::format("views/v{}.tif", view), {1, 4, 16}, noise(64, view),
               {"w", true});
  const auto on = [](const std::string& data) {
    return Words{"tomo",        "recon",    data,  "--angle-range", "0,180", "--input",
                 "attenuation", "--center", "7.5", "--method",      "sirt"};
  };
  ASSERT_THAT(stop(on("views")), Stopped());
  rename(Path(folder / "views"), Path(folder / "moved"));
  rename(Path(folder / "moved/v0.tif"), Path(folder / "moved/v6.tif"));
  EXPECT_THAT(fourfold(on("moved") + resumed), Refused("the input v0.tif has changed"));
  rename(Path(folder / "moved/v6.tif"), Path(folder / "moved/v0.tif"));
  EXPECT_THAT(fourfold(on("moved/") + resumed).out, HasSubstr("1 step(s) are done already"));
}

TEST_P(Resuming, OneJobAtATimeWorksOnAResult) {
  const Words job = tomo() + resumed;
  {
    const io::LockFile first_job(folder / "out.h5.checkpoint.lock");
    EXPECT_THAT(fourfold(job, 2), Refused("another job is writing out.h5"));
    EXPECT_THAT(fourfold(job + Words{"--dry-run"}), Succeeded());
    EXPECT_THAT(fourfold(job), Refused("another job is writing out.h5"));
  }
  write_text(folder / "out.h5.checkpoint.lock", "");  // as a killed job leaves it
  EXPECT_THAT(fourfold(job), Succeeded());
  EXPECT_FALSE(exists(Path(folder / "out.h5.checkpoint.lock")));
}

TEST_P(Resuming, RefusesADamagedCheckpoint) {
  const Words job = tomo() + Words{"--method", "cgls", "--iterations", "3"};
  ASSERT_THAT(stop(job), Stopped());
  const Path path = folder / "out.h5.checkpoint";
  const std::string saved = read_text(path);
  std::vector<std::string> damaged{"", saved.substr(0, saved.size() / 2), saved + "x"};
  for (const std::size_t at :
       {std::size_t{3}, std::size_t{60}, saved.size() / 2, saved.size() - 40, saved.size() - 12})
    damaged.emplace_back(saved)[at] ^= 4;
  for (const std::string& content : damaged) {
    write_text(path, content);
    EXPECT_THAT(fourfold(job + resumed, content.size() == saved.size() ? 2 : 0),
                Refused("out.h5.checkpoint is damaged"));
    EXPECT_EQ(read_text(path), content);
  }
  write_text(folder / "out.h5", "an earlier result");
  EXPECT_THAT(fourfold(job + Words{"-o", "out.h5", "--overwrite"}).errors,
              HasSubstr("--resume would go on"));
  EXPECT_FALSE(exists(path));
}

TEST_P(Resuming, RefusesDamagedSlabs) {
  const Words job = tomo({"--shape", "300,24,24", "--views", "30"});
  ASSERT_THAT(stop(job), Stopped());
  std::string parts = read_text(folder / "out.h5.checkpoint.parts");
  parts.at(9000) ^= 1;
  write_text(folder / "out.h5.checkpoint.parts", parts);
  EXPECT_THAT(fourfold(job + resumed, 2), Refused("fails its checksum"));
}

FF_ON_BOTH_DEVICES(Resuming);

}  // namespace
}  // namespace ff::test
