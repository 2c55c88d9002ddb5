// The page that `report` makes of a result, and what results record for it.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "src/io/hdf5/hdf5_file.hpp"
#include "tests/support/stopping.hpp"

namespace ff::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::Not;

constexpr const char* unrecorded = "Not recorded";

/// Moves every slider to its end and decodes every picture, and then says what it has seen.
constexpr const char* inspection = R"(<script>
addEventListener("load", async () => {
  const seen = [];
  for (const slider of document.querySelectorAll("input")) {
    slider.value = slider.max;
    slider.dispatchEvent(new Event("input", {bubbles: true}));
    const planes = [...slider.closest("figure").querySelectorAll(".plane")];
    const shown = planes.flatMap((plane, i) => getComputedStyle(plane).display == "none" ? [] : [i]);
    seen.push(`plane ${shown} at ${slider.nextSibling.textContent}`);
  }
  const picture = new Image();
  picture.src = document.querySelector(".shown").getAttribute("href");
  await new Promise(done => { picture.onload = picture.onerror = done; });
  const canvas = Object.assign(document.createElement("canvas"), {width: picture.width, height: picture.height});
  canvas.getContext("2d").drawImage(picture, 0, 0);
  const level = (x, y) => canvas.getContext("2d").getImageData(x, y, 1, 1).data[0];
  seen.push(`${picture.height} x ${picture.width}, levels ${level(0, 0)} and ${level(20, 3)}`);
  seen.push(`${document.querySelectorAll("img, i").length} foreign elements`);
  seen.push(`${performance.getEntriesByType("resource").length} fetched`);
  seen.push(`heading of ${document.querySelector("h1").textContent.length} letters`);
  document.body.textContent = seen.join("; ");
});
</script>)";

class Reports : public CommandTest {
 protected:
  void make(const std::string& line, int ranks = 0) const {
    ASSERT_THAT(fourfold(split(line, " "), ranks), Succeeded());
  }

  /// The page, without the pictures' bytes.
  [[nodiscard]] std::string report_on(const std::string& result, int ranks = 0) const {
    EXPECT_THAT(fourfold({"report", result, "-o", "report.html", "--overwrite"}, ranks),
                Succeeded());
    std::string page = read_text(folder / "report.html");
    for (std::size_t at = page.find("base64,"); at != std::string::npos;
         at = page.find("base64,", at + 1))
      page.erase(at + 7, page.find('"', at) - at - 7);
    return page;
  }

  /// A result that holds only a volume.
  void write_volume(const std::string& name, const Shape& shape, const Values& values,
                    const std::string& warnings = "[]") const {
    const Hdf5Writer file(folder / name);
    file.numbers("/volume", shape, values);
    file.attribute("/volume", "axes", "z,y,x");
    file.attribute("/", "job", "command = \"tomo recon\"\n");
    file.attribute("/", "warnings", warnings);
  }

  static auto has_figures(const Words& titles) {
    std::vector<testing::Matcher<std::string>> all;
    for (const std::string& title : titles) all.emplace_back(HasSubstr("<b>" + title + "</b>"));
    return testing::AllOfArray(all);
  }
};

TEST_F(Reports, ShowTheResultOfEveryCommand) {
  const std::vector<std::pair<std::string, Words>> jobs{
      {"tomo simulate --shape 4,24,24 --views 20 -o scan.h5", {"Raw frames", "Truth"}},
      {"tomo recon scan.h5 --method sirt --iterations 3 --align -o volume.h5",
       {"Volume", "Residual", "Shifts of the views"}},
      {"tomo recon scan.h5 --trial-centers 11,13,1 -o trials.h5", {"Trial centres"}},
      {"tomo project volume.h5 --views 6 -o views.h5", {"Projections"}},
      {"tomo backproject scan.h5 -o back.h5", {"Volume"}},
      {"tomo center scan.h5 -o center.h5", {}},
      {"tomo align scan.h5 -o shifts.h5", {"Shifts of the views", "Alignment"}},
      {"mri simulate --shape 24,24 --coils 2 --dynamics uptake -o k.h5",
       {"Truth", "Coil maps", "Samples", "Tissues in time"}},
      {"mri recon k.h5 --iterations 3 -o image.h5", {"Image", "Image, phase", "Residual"}},
      {"mri forward k.h5:/truth --traj k.h5:/trajectory -o samples.h5", {"Samples"}},
      {"mri adjoint k.h5 -o coils.h5", {"Coil images"}},
      {"mri maps k.h5 -o maps.h5", {"Coil maps"}},
      {"mri weights k.h5 -o weights.h5", {"Density weights"}},
      {"emc simulate --side 16 --speckles 2 --frames 40 -o frames.h5", {"Truth", "True density"}},
      {"emc recon frames.h5 --num-div 1 --iterations 3 -o intensity.h5",
       {"Intensity", "Mutual information"}},
      {"emc phase intensity.h5 --starts 2 --iterations 10 -o density.h5", {"Density", "PRTF"}},
      {"emc compare density.h5 frames.h5 -o fsc.h5", {"Aligned volume", "Shell correlation"}},
      {"emc convert scan.h5:/exchange/data_white --distance 10mm --pixel 1mm --center 2,12 -o "
       "photons.h5",
       {"Sum of all frames"}},
      {"holo simulate --grid 3,3 --shape 16,16 -o rays.h5", {"Truth", "Views"}},
      {"holo make rays.h5 --encoding phase -o holo.h5",
       {"What the hologram displays", "Field, phase"}},
      {"holo view holo.h5 -o focus.h5", {"Focal stack"}}};
  for (const auto& [line, titles] : jobs) {
    SCOPED_TRACE(line);
    make(line);
    const Words words = split(line, " ");
    EXPECT_THAT(report_on(words.back()),
                AllOf(has_figures(titles), HasSubstr("fourfold " + words[0] + " " + words[1]),
                      HasSubstr("computing"), Not(HasSubstr(unrecorded)), Not(HasSubstr("nan"))));
  }
  EXPECT_THAT(report_on("center.h5"), HasSubstr("<td>--center</td>"));
  EXPECT_THAT(report_on("fsc.h5"), HasSubstr("mean correlation"));
  make(
      "emc recon frames.h5 --num-div 1 --iterations 1 --iteration-files --output-folder steps -o "
      "one.h5");
  EXPECT_THAT(report_on("steps/output_001.h5"), has_figures({"Intensity"}));
}

TEST_F(Reports, ShowResultsOfTheFirstRelease) {
  const Path stored = Path(FOURFOLD_SOURCE_DIR) / "tests/data/results_1";
  FF_NEEDS_DATA(stored);
  for (const auto& [name, titles] :
       std::map<std::string, Words>{{"tomo.h5", {"Volume", "Residual"}},
                                    {"mri.h5", {"Image", "Residual"}},
                                    {"emc.h5", {"Intensity", "Mutual information"}},
                                    {"holo.h5", {"What the hologram displays"}},
                                    {"focus.h5", {"Focal stack"}}}) {
    const std::string page = report_on(stored / name);
    EXPECT_THAT(page, AllOf(has_figures(titles), HasSubstr("version 0.1.0"))) << name;
    EXPECT_EQ(occurrences(page, unrecorded), 3) << name;
  }
  EXPECT_THAT(report_on(stored / "tomo.h5"), HasSubstr("<td>--center</td>"));
}

TEST_F(Reports, TellWhatARunInferredAndWarnedOfEvenIfItWasQuiet) {
  make("tomo simulate --shape 4,48,48 --center 25.5 --views 60 -o scan.h5");
  make("tomo recon scan.h5 --pixel 2 --filter hann --quiet -o found.h5", 2);
  EXPECT_THAT(report_on("found.h5", 2),
              AllOf(ContainsRegex("<td>--center</td><td>25\\.[45]"), Not(HasSubstr("<td>--filter")),
                    HasSubstr("centre: column 25."), HasSubstr("The run gave none"),
                    HasSubstr(">20 in the unit of --pixel<")));
  make("tomo recon scan.h5 --center 60 --quiet -o given.h5");
  EXPECT_THAT(report_on("given.h5"), AllOf(Not(HasSubstr("<td>--center")),
                                           HasSubstr("\"warning\">--center 60 is not among")));
  const auto times =
      nlohmann::json::parse(io::Hdf5File(folder / "found.h5").attribute("/", "times").value_or(""));
  EXPECT_GT(times.at("computing"), 0);
  EXPECT_GT(times.at("writing"), 0);
  EXPECT_GT(times.at("peak_memory"), 4 * 4 * 48 * 48 / 2);
}

TEST_F(Reports, KeepTheWarningsOfAJobsEarlierRuns) {
  make("tomo simulate --shape 4,40,40 --detector 4,24 --views 40 -o scan.h5");
  const Words job = split("tomo recon scan.h5 --method tv --iterations 5 --resume -o out.h5", " ");
  const Outcome first = run_on(Device::cpu, job, 0, told_to_stop());
  ASSERT_THAT(first, Stopped());
  ASSERT_THAT(first.errors, HasSubstr("reaches beyond the detector"));
  ASSERT_THAT(fourfold(job, 2), Succeeded());
  EXPECT_EQ(occurrences(report_on("out.h5"), "\"warning\">the sample reaches beyond the detector"),
            1);
}

TEST_F(Reports, KeepTheProportionsAndUnitsOfPixels) {
  const auto twice_as_high = HasSubstr(R"(width="210.0" height="420.0")");
  make("mri simulate --shape 32,32 --coils 1 -o k.h5");
  make("mri recon k.h5 --fov 240mm,120mm --iterations 2 --lambda 0.25 -o image.h5");
  EXPECT_THAT(report_on("image.h5"),
              AllOf(twice_as_high, HasSubstr(">20 mm<"), HasSubstr("<td>1,32,32</td>")));
  make("tomo simulate --shape 8,8,8 --pixel 0.2,0.1 --detector 16,16 --views 4 -o scan.h5");
  EXPECT_THAT(report_on("scan.h5"), twice_as_high);
  make("holo simulate --grid 2,2 --shape 16,16 -o rays.h5");
  make("holo make rays.h5 --pitch 8um,4um -o holo.h5");
  make("holo view holo.h5 -o focus.h5");
  EXPECT_THAT(report_on("focus.h5"), AllOf(twice_as_high, HasSubstr(">20um<")));
}

TEST_F(Reports, StayUnderTenMegabytesOnNoise) {
  const Shape shape{40, 630, 1270};
  write_volume("noise.h5", shape, noise(element_count(shape), 1));
  EXPECT_THAT(report_on("noise.h5"),
              AllOf(HasSubstr("means of 1 x 2 values"), HasSubstr(" of 40 planes"),
                    HasSubstr("at full resolution")));
  EXPECT_THAT(file_size(Path(folder / "report.html")),
              AllOf(testing::Gt(4'000'000), testing::Lt(10'000'000)));
}

TEST_F(Reports, TakeAnyValues) {
  for (const float value : {0.0F, NAN, INFINITY, -3e38F, 1e-44F}) {
    write_volume("even.h5", {2, 4, 4}, Values(32, value), "{\"damaged\": ");
    EXPECT_THAT(report_on("even.h5"), AllOf(has_figures({"Volume"}), Not(HasSubstr("nan"))))
        << value;
  }
}

TEST_F(Reports, WorkInABrowserAndKeepTextAsText) {
  if (run_in(".", {"sh", "-c", "command -v chromium"}).exit_code != 0)
    GTEST_SKIP() << "there is no chromium";
  const std::string name = "<img src=x onerror=\"document.body.remove()\">&amp;'.h5";
  Values values(Index{5} * 16 * 32);
  std::fill_n(&values[(Index{4} * 16 + 3) * 32 + 10], 20, 1);
  write_volume(name, {5, 16, 32}, values, R"(["</p><i>a warning</i><script>"])");
  std::ignore = report_on(name);
  write_text(folder / "probe.html", read_text(folder / "report.html") + inspection);
  const Outcome outcome =
      run_in(folder.path(),
             {"env", "HOME=" + folder.path().string(), "chromium", "--headless", "--no-sandbox",
              "--disable-gpu", "--disable-background-networking", "--disable-component-update",
              "--host-resolver-rules=MAP * ~NOTFOUND", "--virtual-time-budget=20000", "--dump-dom",
              "file://" + std::string(folder / "probe.html")});
  EXPECT_THAT(outcome.out,
              HasSubstr(fmt::format(
                  "plane 4 at z = 4; plane 15 at y = 15; plane 31 at x = 31; 16 x 32, "
                  "levels 0 and 255; 0 foreign elements; 0 fetched; heading of {} letters",
                  name.size())));
}

TEST_F(Reports, RefuseOtherFilesAndReplaceNothing) {
  write_npy(folder / "array.npy", {2, 2}, {1, 2, 3, 4});
  EXPECT_THAT(fourfold({"report", "array.npy"}, 2), Refused("array.npy is not a result"));
  EXPECT_THAT(fourfold({"report", "absent.h5"}), Refused("absent.h5"));
  write_volume("out.h5", {1, 2, 2}, {1, 2, 3, 4});
  EXPECT_THAT(fourfold({"report", "out.h5", "-o", "out.h5", "--overwrite"}),
              Refused("Name it like report.html"));
  write_text(folder / "out.html", "mine");
  EXPECT_THAT(fourfold({"report", "out.h5"}), Refused("out.html"));
  EXPECT_EQ(read_text(folder / "out.html"), "mine");
  EXPECT_THAT(folder.names(), testing::UnorderedElementsAre("array.npy", "out.h5", "out.html"));
}

}  // namespace
}  // namespace ff::test
