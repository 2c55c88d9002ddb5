// The manual's commands run as they are written. Blocks marked bash, which build the program or
// need a cluster, are left to the scripts in .ci and tests/cluster.
#include <fmt/ranges.h>

#include <regex>

#include "src/emc/formats/structure_file.hpp"
#include "src/io/text/text_file.hpp"
#include "src/mri/scan/trajectories.hpp"
#include "tests/support/files.hpp"
#include "tests/support/holo.hpp"
#include "tests/support/mri_files.hpp"
#include "tests/support/program.hpp"

namespace ff::test {
namespace {

/// What the first group matches, in turn.
Words matches_in(const std::string& text, const char* pattern) {
  const std::regex wanted(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), wanted, 1), {}};
}

class Manual : public CommandTest {
 protected:
  void SetUp() override { FF_NEEDS_DATA(tree / "docs"); }

  [[nodiscard]] std::string blocks(const std::string& page, const std::string& language) const {
    std::string code;
    bool inside = false;
    for (const std::string& line : io::read_lines(tree / page)) {
      if (line.starts_with("```")) {
        inside = line == "```" + language;
      } else if (inside) {
        code += line + '\n';
      }
    }
    return code;
  }

  /// Runs all of a page's commands in one folder, where they must leave these files.
  void follow(const std::string& page, const Words& files) const {
    Words launcher = mpirun(1);
    launcher.resize(launcher.size() - 2);
    const std::string preamble = fmt::format(
        "fourfold() {{ if [ $1 = bench ]; then set -- \"$@\" --shrink 16 --frames 200; fi; "
        "\"$PROGRAM\" \"$@\"; }}\n"
        "build/fourfold() {{ fourfold \"$@\"; }}\n"
        "mpirun() {{ '{}' $1 $2 \"$PROGRAM\" \"${{@:4}}\" --share-gpus; }}\n",
        fmt::join(launcher, "' '"));
    // The molecule's halves would take minutes.
    write_text(folder / "commands.sh",
               preamble + std::regex_replace(blocks(page, "sh"),
                                             std::regex("--iterations 100 --selection"),
                                             "--iterations 2 --selection"));
    EXPECT_THAT(
        run_in(folder.path(), {"env", "PROGRAM=" + program(), "bash", "-ex", "commands.sh"}),
        Succeeded());
    EXPECT_THAT(folder.names(), testing::IsSupersetOf(files));
  }

  void make(const std::string& line) const { ASSERT_THAT(fourfold(split(line, " ")), Succeeded()); }
  void make_tomo_scan(const std::string& name) const {
    make("tomo simulate --shape 8,24,24 --views 20 -o " + name);
  }
  void make_mri_scan(const std::string& name) const {
    make("mri simulate --shape 32,32 --coils 2 -o " + name);
  }

  void make_dragonfly_folder() const {
    make("emc simulate --side 12 --speckles 2 --frames 40 -o frames.h5");
    write_text(folder / "config.ini", "[emc]\nin_photons_file = frames.h5\nnum_div = 1\n");
  }

  [[nodiscard]] Words pages() const {
    Words names{"README.md"};
    for (const Path& file : std::filesystem::directory_iterator(tree / "docs")) {
      if (file.extension() == ".md") names.push_back("docs" / file.filename());
    }
    return names;
  }

  Path tree = FOURFOLD_SOURCE_DIR;
};

TEST_F(Manual, Readme) {
  make_tomo_scan("scan.h5");
  make_mri_scan("ismrmrd.h5");
  make_dragonfly_folder();
  save_noise_views(folder / "views", {3, 3}, {8, 8});
  follow("README.md", {"volume.png", "image.png", "intensity.png", "hologram.png", "report.html"});
}

TEST_F(Manual, Tomography) {
  follow("docs/tomo.md",
         {"volume.png", "fdk.png", "trials.png", "fbp.tif", "sirt.png", "back.png"});
}

TEST_F(Manual, Calibration) {
  follow("docs/calibration.md", {"axis.h5", "shifts.h5", "aligned.png"});
}

TEST_F(Manual, Mri) {
  const Trajectory spokes = mri::golden_radial(48, 64);
  const Complexes samples = complex_noise(2 * std::ssize(spokes), 1);
  const Values rows = columns_of(spokes, 3, 32);
  write_cfl(folder / "traj", {3, 64, 48}, {rows.begin(), rows.end()});
  write_cfl(folder / "ksp", {1, 64, 48, 2}, samples);
  write_npy(folder / "samples.npy", {2, 48, 64}, to_pairs(samples), "<c8");
  write_npy(folder / "k.npy", {48, 64, 2}, columns_of(spokes, 2));
  follow("docs/mri.md",
         {"image.png", "image.nii", "bart.cfl", "arrays.png", "tv.png", "coils.png"});
}

TEST_F(Manual, MriInTime) {
  follow("docs/mri-time.md", {"grasp.nii", "terms.cfl"});
}

TEST_F(Manual, Emc) {
  make_dragonfly_folder();
  {
    const Hdf5Writer hits(folder / "hits.cxi");
    const std::string detector = "/entry_1/instrument_1/detector_1/";
    Values values = noise(Index{40} * 12 * 12, 1);
    for (float& value : values) value = 400 * (value + 0.5F);
    hits.numbers(detector + "data", {40, 12, 12}, values);
    hits.numbers(detector + "distance", {}, {0.01});
    hits.numbers(detector + "x_pixel_size", {}, {3e-4});
  }
  follow("docs/emc.md", {"photons.png", "intensity.png", "density.png", "density.mrc", "EMC.log",
                         "even-density.png", "class.png"});
}

TEST_F(Manual, Molecule) {
  if (!emc::reads_atoms()) GTEST_SKIP() << "this build has no gemmi";
  FF_NEEDS_DATA(data_file("emc/1EI7.pdb"));
  copy_file(Path(data_file("emc/1EI7.pdb")), folder.path() / "1EI7.pdb");
  write_text(folder / "four.geom", blocks("docs/emc-molecule.md", "ini"));
  follow("docs/emc-molecule.md", {"photons.png", "odd.mrc", "aligned.h5"});
}

TEST_F(Manual, Holography) {
  follow("docs/holo.md", {"holo.png", "focus.png", "eye.png", "slm_3.png", "seen.png"});
}

TEST_F(Manual, Peers) {
  save_noise_views(folder / "views", {2, 2}, {4, 4});
  std::string xml;
  for (const auto& [key, value] : {std::pair("Image_NumOfX", 2.0),
                                   {"Image_NumOfY", 2},
                                   {"Image_Width", 4},
                                   {"Image_Height", 4},
                                   {"SLM_PixelNumX", 8},
                                   {"SLM_PixelNumY", 8},
                                   {"SLM_PixelPitchX", 8e-6},
                                   {"SLM_PixelPitchY", 8e-6},
                                   {"Distance", 1e-3},
                                   {"SLM_WaveNum", 1},
                                   {"SLM_WaveLength_1", 532e-9}}) {
    xml += fmt::format("<{0}>{1}</{0}>", key, value);
  }
  write_text(folder / "config.xml", "<LightField>" + xml + "</LightField>");
  follow("docs/peers.md", {"out.bmp", "out.ohc"});
}

TEST_F(Manual, Report) {
  follow("docs/report.md", {"report.html"});
}

TEST_F(Manual, Running) {
  make_tomo_scan("scan.h5");
  write_text(folder / "job.toml", blocks("docs/running.md", "toml"));
  follow("docs/running.md", {"one.h5", "four.h5", "out.h5"});
}

TEST_F(Manual, Performance) {
  follow("docs/performance.md", {});
}

TEST_F(Manual, TheResultFileOpensInH5py) {
  const std::string python = "/usr/bin/python3";
  if (run_in(".", {python, "-c", "import h5py"}).exit_code != 0)
    GTEST_SKIP() << python << " has no h5py";
  make_tomo_scan("scan.h5");
  make("tomo recon scan.h5 -o out.h5");
  ASSERT_THAT(run_in(folder.path(), {python, "-c", blocks("docs/results.md", "python")}),
              Succeeded());
  make("run again.toml -o again.h5");
  EXPECT_EQ(read_array(folder / "again.h5:/volume"), read_array(folder / "out.h5:/volume"));
}

TEST_F(Manual, NoOtherPageHasCommandsToRun) {
  Words with_commands = pages();
  std::erase_if(with_commands, [&](const std::string& page) { return blocks(page, "sh").empty(); });
  EXPECT_THAT(with_commands,
              testing::UnorderedElementsAre(
                  "README.md", "docs/tomo.md", "docs/calibration.md", "docs/mri.md",
                  "docs/mri-time.md", "docs/emc.md", "docs/emc-molecule.md", "docs/holo.md",
                  "docs/peers.md", "docs/report.md", "docs/running.md", "docs/performance.md"));
}

TEST_F(Manual, NamesOnlyOptionsThatExist) {
  const auto expect_options_in = [&](const std::string& help, const std::string& page) {
    for (const std::string& name :
         matches_in(read_text(tree / page), "[ `\"]--(?:no-)?([a-z][a-z-]*)"))
      EXPECT_THAT(help, testing::ContainsRegex("(\n  |, )--" + name + "[ \n]")) << page;
  };
  std::string all_help;
  for (const std::string problem : {"tomo", "mri", "emc", "holo"}) {
    std::string help;
    for (const std::string& verb :
         matches_in(run_in(".", {program(), problem, "--help"}).out, "\n  \\w+ ([a-z]+)  "))
      help += run_in(".", {program(), problem, verb, "--help"}).out;
    for (const std::string& page : pages()) {
      if (page.starts_with("docs/" + problem)) expect_options_in(help, page);
    }
    all_help += help;
  }
  for (const char* page : {"docs/calibration.md", "docs/peers.md", "docs/results.md"})
    expect_options_in(all_help, page);
}

TEST_F(Manual, LinksLeadSomewhere) {
  for (const std::string& page : pages()) {
    for (const std::string& link : matches_in(read_text(tree / page), R"(\]\(([^)]+)\))")) {
      const std::size_t mark = std::min(link.find('#'), link.size());
      const Path target =
          mark == 0 ? tree / page : (tree / page).parent_path() / link.substr(0, mark);
      ASSERT_TRUE(exists(target)) << page << ": " << link;
      if (mark == link.size()) continue;
      Words anchors = matches_in(lower_case(read_text(target)), "\n#+ (.*)");
      for (std::string& anchor : anchors) {
        std::erase(anchor, '\'');
        std::ranges::replace(anchor, ' ', '-');
      }
      EXPECT_THAT(anchors, testing::Contains(link.substr(mark + 1))) << page;
    }
  }
}

}  // namespace
}  // namespace ff::test
