// What every command shares: job files, the result's record, previews, info, demo and bench.
#include <png.h>

#include <nlohmann/json.hpp>

#include "kernels/core/device.hpp"
#include "src/io/hdf5/hdf5_file.hpp"
#include "src/io/image/image_file.hpp"
#include "tests/support/program.hpp"

namespace ff::test {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;

class Engine : public CommandTest {
 protected:
  void SetUp() override {
    ASSERT_THAT(fourfold({"tomo", "simulate", "--shape", "9,40,40", "--views", "64", "--no-preview",
                          "-o", scan}),
                Succeeded());
  }

  std::string scan = "it's \"a\" $scan\\ \xC3\xA9.h5";
  Words recon{"tomo", "recon", scan};
};

TEST_F(Engine, TheRecordedJobRepeatsTheRun) {
  create_directory(Path(folder / "run: 1"));
  ASSERT_THAT(fourfold(recon + Words{"--method", "cgls", "--min", "0", "--iterations", "3",
                                     "--overwrite", "--export", "out.npy", "-o", "run: 1/out.h5"},
                       2),
              Succeeded());
  const io::Hdf5File result(folder / "run: 1/out.h5");
  EXPECT_EQ(result.attribute("/", "format_version"), "1");
  EXPECT_EQ(result.attribute("/", "ranks"), "2");
  EXPECT_EQ(occurrences(result.attribute("/", "devices").value_or(""), "CPU"), 2);
  EXPECT_EQ(result.attribute("/volume", "axes"), "z,y,x");
  EXPECT_THAT(result.datasets(),
              ElementsAre("/angles", "/center", "/direction", "/history/residual",
                          "/history/seconds", "/roll", "/vectors", "/volume"));
  const std::string job = result.attribute("/", "job").value_or("");
  EXPECT_THAT(job, ContainsRegex("\ncenter = 19\\.[45]"));
  EXPECT_THAT(job, HasSubstr("\nshape = [9, 40, 40]\n"));

  write_text(folder / "run: 1/job.toml", job);
  EXPECT_THAT(fourfold({"run", "run: 1/job.toml"}), Refused("out.h5 exists"));
  ASSERT_THAT(fourfold({"run", "run: 1/job.toml", "-o", "again.h5"}, 2), Succeeded());
  EXPECT_EQ(read_array(folder / "again.h5:/volume"), read_array(folder / "run: 1/out.h5:/volume"));
}

TEST_F(Engine, JobFilesAreRelativeToTheirFolder) {
  create_directory(Path(folder / "jobs"));
  rename(Path(folder / scan), Path(folder / "jobs/scan.h5"));
  write_text(folder / "jobs/job.toml",
             "\xEF\xBB\xBF# typed on Windows\r\nCommand = 'tomo recon'\r\ndata = "
             "'scan.h5'\r\noutput = 'out.h5'\r\n"
             "Filter = 'Shepp_Logan'\r\nshape = [1, 8, 9]\r\npreview = false\r\nexport = ['a.npy', "
             "'b.npy']\r\n");
  ASSERT_THAT(fourfold({"run", "jobs/job.toml", "--shape", "1,6,7"}), Succeeded());
  EXPECT_FALSE(exists(Path(folder / "jobs/out.png")));
  EXPECT_EQ(read_array(folder / "jobs/b.npy").size(), 42U);
  EXPECT_EQ(read_array(folder / "jobs/a.npy"), read_array(folder / "jobs/out.h5:/volume"));
}

TEST_F(Engine, TheExampleJobsRun) {
  const Path examples = Path(FOURFOLD_SOURCE_DIR) / "jobs/examples";
  FF_NEEDS_DATA(examples);
  std::filesystem::copy(examples, folder.path());
  for (const char* const job :
       {"tomo_simulate.toml", "tomo_fbp.toml", "tomo_cgls.toml", "tomo_corrections.toml",
        "tomo_cone_simulate.toml", "tomo_fdk.toml", "tomo_warp_simulate.toml", "tomo_deform.toml",
        "tomo_estimate_deform.toml", "mri_simulate.toml", "mri_tv.toml", "mri_uptake_simulate.toml",
        "mri_grasp.toml", "emc_simulate.toml", "emc_classes.toml", "holo_simulate.toml",
        "holo_phase_only.toml"}) {
    EXPECT_THAT(fourfold({"run", job}), Succeeded());
  }
}

TEST_F(Engine, ThePreviewShowsTheMiddlePlanes) {
  ASSERT_THAT(fourfold(recon + Words{"-o", "out.h5"}), Succeeded());
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  ASSERT_NE(png_image_begin_read_from_file(&image, (folder / "out.png").c_str()), 0);
  constexpr unsigned zoom = 5;
  ASSERT_EQ(std::pair(image.width, image.height), std::pair(40 * zoom, (40 + 4 + 9) * zoom));
  std::vector<std::uint8_t> grey(std::size_t{image.width} * image.height);
  ASSERT_NE(png_image_finish_read(&image, nullptr, grey.data(), 0, nullptr), 0);
  const Values volume = read_array(folder / "out.h5:/volume");
  const Values slice(volume.begin() + Index{4} * 1600, volume.begin() + Index{5} * 1600);
  std::map<float, std::uint8_t> grey_of_value;
  for (std::size_t i = 0; i < slice.size(); ++i)
    grey_of_value[slice[i]] = grey[(i / 40 * image.width + i % 40) * zoom];
  EXPECT_TRUE(std::is_sorted(grey_of_value.begin(), grey_of_value.end(),
                             [](auto a, auto b) { return a.second < b.second; }));
  EXPECT_THAT(grey, testing::IsSupersetOf({0, 255}));
  EXPECT_GT(grey_of_value.rbegin()->second - grey_of_value.begin()->second, 200);
}

TEST_F(Engine, ADryRunShowsEachShareAndWritesNothing) {
  const Outcome outcome = fourfold(recon + Words{"--dry-run", "-o", "out.h5"}, 3);
  ASSERT_THAT(outcome, Succeeded());
  EXPECT_THAT(outcome.out, ContainsRegex("rank 2 on [^:]*: CPU, [0-9]+ thread"));
  EXPECT_THAT(outcome.out,
              ContainsRegex("rank 2: views 43-63, rows 0-8, slices 0-8; [0-9.]+ [kM]B"));
  EXPECT_EQ(folder.names(), Words{scan});
}

TEST_F(Engine, QuietSaysNothing) {
  const Outcome outcome = fourfold(recon + Words{"--quiet", "-o", "out.h5"}, 2);
  ASSERT_THAT(outcome, Succeeded());
  EXPECT_EQ(outcome.out + outcome.errors, "");
}

TEST_F(Engine, InfoDescribesTheBuildScansAndResults) {
  EXPECT_THAT(fourfold({"info"}, 2).out, HasSubstr("ranks: 2"));
  EXPECT_THAT(fourfold({"info", scan}).out,
              HasSubstr("1 darks, 20 flats and 64 views (0 to 177.188 degrees)"));
  EXPECT_THAT(fourfold({"info", scan + ":/truth"}).out, HasSubstr("9 x 40 x 40 float32"));
  ASSERT_THAT(fourfold(recon + Words{"-o", "out.h5"}), Succeeded());
  EXPECT_THAT(fourfold({"info", "out.h5"}).out, HasSubstr("/volume: 9 x 40 x 40 float32 [z,y,x]"));
}

TEST_F(Engine, WarnsOfAnglesInTheWrongUnit) {
  EXPECT_THAT(
      fourfold(recon + Words{"--angle-range", "0,3.14", "--dry-run", "-o", "out.h5"}).errors,
      HasSubstr("add --radians"));
  EXPECT_THAT(
      fourfold(recon + Words{"--angle-range", "0,180", "--radians", "--dry-run", "-o", "out.h5"})
          .errors,
      HasSubstr("degrees taken for radians"));
}

TEST_F(Engine, WarnsOfScansThatFbpWouldMisread) {
  EXPECT_THAT(
      fourfold(recon + Words{"--angle-range", "0,360", "--center", "3", "-o", "a.h5"}).errors,
      HasSubstr("near the detector's edge"));
  write_npy(folder / "counts.npy", {64, 9, 40}, read_array(folder / (scan + ":/exchange/data")));
  EXPECT_THAT(
      fourfold({"tomo", "recon", "counts.npy", "--angle-range", "0,180", "-o", "b.h5"}).errors,
      HasSubstr("taken for counts"));
}

TEST_F(Engine, WarnsOfOptionsThatUndoEachOther) {
  write_npy(folder / "field.npy", {3, 1, 1, 1}, {1, 0, 0});
  write_npy(folder / "ones.npy", {64, 9, 40}, Values(Index{64} * 9 * 40, 1));
  write_npy(folder / "zeros.npy", {9, 40, 40}, Values(Index{9} * 40 * 40));
  const Words sirt{"--method", "sirt", "--iterations", "1"};
  for (const auto& [options, warning] :
       {std::pair{Words{"--deform", "field.npy", "--rows", "2,5"}, "span only the 3 slice(s)"},
        {{"--deform", "field.npy", "--bin", "2"}, "divided by the bin"},
        {{"--rows", "5,9", "--volume-center", "0,1,1"}, "beyond --rows"},
        {{"--angle-range", "0,360", "--offset-scan", "--center", "5", "--drift", "3"},
         "give --drift 0,3"},
        {{"--rings", "sort", "--ring-window", "31"}, "removes the sample"},
        {sirt + Words{"--projection-mask", "ones.npy"}, "the centre search also sees"},
        {sirt + Words{"--volume-mask", "zeros.npy"}, "zeros.npy is 0 everywhere"}}) {
    const Outcome outcome = fourfold(recon + options + Words{"--overwrite", "-o", "out.h5"});
    EXPECT_THAT(outcome, Succeeded());
    EXPECT_THAT(outcome.errors, HasSubstr(warning));
  }
}

TEST_F(Engine, SlabsThatShareRowsCountTheirFaultsOnce) {
  Values frames(Index{4} * 6 * 8, NAN);
  std::fill_n(frames.begin(), 3 * 6 * 8, 1);
  write_npy(folder / "a.npy", {4, 6, 8}, frames);
  const Outcome outcome = fourfold({"tomo", "backproject", "a.npy", "--angle-range", "0,180",
                                    "--shape", "5,8,8", "--split", "slabs", "-o", "out.h5"},
                                   3);
  EXPECT_THAT(outcome.errors, HasSubstr("48 non-finite"));
  EXPECT_THAT(outcome.errors, HasSubstr("48 of them lie in rows with no usable pixel"));
}

using Showcase = DeviceCommandTest;

TEST_P(Showcase, DemoReportsItsErrorAndLeavesPictures) {
  const Outcome outcome = fourfold({"demo", "--quiet", "."}, 2);
  ASSERT_THAT(outcome, Succeeded());
  EXPECT_THAT(outcome.out,
              ContainsRegex("tomo: 1[0-5]\\.[0-9] % from the truth, and [6-9][0-9]\\."));
  EXPECT_THAT(outcome.out, ContainsRegex("mri: [1-4]\\.[0-9] % from the truth, and [2-9][0-9]\\."));
  EXPECT_THAT(outcome.out,
              ContainsRegex("emc: the density has a mean FSC of 0\\.(8[5-9]|9[0-9]) "));
  EXPECT_THAT(outcome.out,
              ContainsRegex("holo: (2[0-9]|3[0-2])\\.[0-9] % from the truth, and [7-9][0-9]\\."));
  EXPECT_THAT(folder.names(),
              testing::IsSupersetOf({"tomo.png", "tomo.html", "mri.html", "emc.html",
                                     "emc_density.html", "holo_focus.html"}));
  const std::string picture = read_text(folder / "demo.svg");
  EXPECT_EQ(occurrences(picture, "<image "), 12);
  EXPECT_THAT(picture, HasSubstr(">Radial MRI</text>"));
}

TEST_P(Showcase, BenchChecksItsAnswers) {
  ASSERT_THAT(fourfold({"bench", "T1", "--shrink", "16", "--noise", "--json", "times.json"}),
              Succeeded());
  Words operations;
  for (const nlohmann::json& row : nlohmann::json::parse(read_text(folder / "times.json"))) {
    operations.push_back(row.at("operation"));
    EXPECT_EQ(row.at("workload"), "T1");
    EXPECT_GT(row.at("ms"), 0);
    EXPECT_GT(row.at("error"), 0);
    EXPECT_LT(row.at("error"), 5e-4);
    EXPECT_GT(row.at("peak_bytes"), 2 * 4 * 16 * 64 * 64);
    EXPECT_NE(row.at("device"), "");
  }
  EXPECT_THAT(operations, ElementsAre("forward", "back", "sirt", "sirt-subsets"));
  const Outcome others =
      fourfold({"bench", "T2", "T3", "T4", "--shrink", "16", "--odd", "--noise"});
  EXPECT_THAT(others, Succeeded());
  EXPECT_THAT(others.out,
              ContainsRegex("T2 +fdk .*T2 +tv .*T2 +sirt-tilted .*T3 +back-deformed .*T4 +align "));
}

TEST_P(Showcase, BenchChecksTheMriOperators) {
  ASSERT_THAT(fourfold({"bench", "M1", "M2", "M3", "--shrink", "10", "--coils", "3", "--tolerance",
                        "1e-5", "--json", "times.json"}),
              Succeeded());
  Words operations;
  for (const nlohmann::json& row : nlohmann::json::parse(read_text(folder / "times.json"))) {
    operations.push_back(row.at("operation"));
    EXPECT_GT(row.at("error"), 0);
    EXPECT_LT(row.at("error"), 1e-5);
  }
  EXPECT_THAT(operations,
              ElementsAre("forward", "adjoint", "normal", "off-resonance", "forward", "adjoint",
                          "normal", "forward", "adjoint", "normal", "normal-two-sets"));
}

TEST_P(Showcase, BenchChecksWhatMoves) {
  const Outcome outcome =
      fourfold({"bench", "M5", "M6", "T7", "--shrink", "16", "--coils", "2"}, 2);
  EXPECT_THAT(outcome, Succeeded());
  EXPECT_THAT(outcome.out,
              ContainsRegex("M5 +temporal-tv .*M5 +llr .*M6 +subspace .*T7 +estimate-deform "));
}

TEST_P(Showcase, BenchChecksItsHolograms) {
  ASSERT_THAT(
      fourfold({"bench", "H1", "H2", "--shrink", "16", "--grid", "7,9", "--json", "times.json"}),
      Succeeded());
  Words operations;
  for (const nlohmann::json& row : nlohmann::json::parse(read_text(folder / "times.json"))) {
    operations.push_back(row.at("operation"));
    EXPECT_GT(row.at("error"), 0);
    EXPECT_LT(row.at("error"), 2e-6);
  }
  EXPECT_THAT(operations, ElementsAre("field", "physical", "field", "physical"));
}

TEST_P(Showcase, BenchChecksItsModulators) {
  ASSERT_THAT(
      fourfold({"bench", "H3", "--shrink", "24", "--odd", "--grid", "4,5", "--json", "times.json"},
               2),
      Succeeded());
  Words operations;
  for (const nlohmann::json& row : nlohmann::json::parse(read_text(folder / "times.json"))) {
    operations.push_back(row.at("operation"));
    EXPECT_GT(row.at("error"), 0);
  }
  EXPECT_THAT(operations, ElementsAre("overlap-add", "optimized"));
}

TEST_P(Showcase, BenchTimesRanksAndShares) {
  const Words bench{"bench",    "T1", "T2",          "M2",     "E1",        "H1",
                    "--shrink", "16", "--overwrite", "--json", "times.json"};
  ASSERT_THAT(fourfold(bench, 3), Succeeded());
  const nlohmann::json real = nlohmann::json::parse(read_text(folder / "times.json"));
  ASSERT_THAT(fourfold(bench + Words{"--share-of", "3"}), Succeeded());
  const nlohmann::json played = nlohmann::json::parse(read_text(folder / "times.json"));
  ASSERT_EQ(real.size(), played.size());
  for (std::size_t row = 0; row < real.size(); ++row) {
    SCOPED_TRACE(real[row].dump());
    EXPECT_EQ(real[row].at("ranks"), 3);
    EXPECT_EQ(played[row].at("share_of"), 3);
    EXPECT_EQ(real[row].at("exchanged_bytes"), played[row].at("exchanged_bytes"));
    // A ring sends 2 (P - 1) / P of the volume, whose 32 slices are padded to 33.
    if (real[row].at("workload") == "T2" && real[row].at("operation") == "sirt") {
      EXPECT_NEAR(real[row].at("exchanged_bytes").get<double>(), 4.0 / 3 * 4 * 33 * 32 * 32, 16);
    }
  }
  EXPECT_THAT(fourfold(bench + Words{"--share-of", "3"}, 2), Refused("without mpirun"));
}

TEST_P(Showcase, BenchPlaysSingleRanksOfALargeCone) {
  const Words bench{"bench", "T5", "--shrink", "32", "--memory-limit", "5700KB"};
  const Outcome played = fourfold(bench + Words{"--share-of", "4"});
  ASSERT_THAT(played, Succeeded());
  EXPECT_THAT(played.out, ContainsRegex("T5 +sirt-slab-0 .*T5 +sirt-slab-[12] "));
  EXPECT_THAT(fourfold(bench, 4).out, ContainsRegex("T5 +sirt "));
}

TEST_P(Showcase, BenchPlaysSharesOfManyFramesAndSeries) {
  const Words bench{"bench", "E4", "M4", "--shrink", "10", "--frames", "3000", "--coils", "2"};
  const std::string rows =
      "E4 +early .*M4 +first-slices .*M4 +next-slices .*M4 +first-frames .*M4 +next-frames ";
  EXPECT_THAT(fourfold(bench + Words{"--share-of", "2"}),
              testing::AllOf(Succeeded(), testing::Field(&Outcome::out, ContainsRegex(rows))));
}

TEST_P(Showcase, MoreRanksThanGpusAreRefusedOnlyOnGpus) {
  const Words job{program(), "tomo",   "simulate", "--dry-run",
                  "-o",      "out.h5", "--device", testing::PrintToString(device())};
  const Outcome outcome = run_in(folder.path(), mpirun(count_gpus().count + 1) + job);
  if (device() == Device::cuda) {
    EXPECT_THAT(outcome, Refused("--share-gpus"));
  } else {
    EXPECT_THAT(outcome, Succeeded());
  }
}

FF_ON_BOTH_DEVICES(Showcase);

}  // namespace
}  // namespace ff::test
