// A file as other programs save it gives the result of a plain .npy file or a bare list.
#include <fmt/format.h>

#include <numbers>

#include "src/io/hdf5/hdf5_file.hpp"
#include "src/io/text/text_file.hpp"
#include "tests/support/containers.hpp"
#include "tests/support/program.hpp"

namespace ff::test {
namespace {

class OrdinaryFiles : public CommandTest {
 protected:
  [[nodiscard]] Outcome run(const std::string& line, int ranks = 0) const {
    return fourfold(split(line + " -o out.h5 --overwrite", " "), ranks);
  }

  [[nodiscard]] Values made(const std::string& line, const std::string& dataset = "/volume",
                            int ranks = 0) const {
    EXPECT_THAT(run(line, ranks), Succeeded()) << line;
    return read_array(folder / ("out.h5:" + dataset));
  }

  /// Writes name.npy, name.npz and name.mat. Complex values come as pairs.
  void save(const std::string& name, const Shape& shape, const Values& values) const {
    const bool complex = std::ssize(values) > element_count(shape);
    const std::string npy = npy_bytes(shape, values, complex ? "<c8" : "<f4");
    write_text(folder / (name + ".npy"), npy);
    write_text(folder / (name + ".npz"), zip_bytes({{"arr_0.npy", npy}}, true));
    std::array<Values, 2> parts;
    for (std::size_t i = 0; i < values.size(); ++i) parts[complex ? i % 2 : 0].push_back(values[i]);
    const MatWriter mat{.compressed = true};
    write_text(folder / (name + ".mat"),
               mat.file({mat.matrix("a", {shape.rbegin(), shape.rend()}, parts[0], parts[1])}));
  }

  /// {0} in the line stands for the extension.
  void expect_alike(const std::string& line, const std::string& dataset, int ranks = 0) const {
    const Values plain = made(fmt::format(fmt::runtime(line), "npy"), dataset, ranks);
    for (const char* const extension : {"npz", "mat"})
      EXPECT_EQ(made(fmt::format(fmt::runtime(line), extension), dataset, ranks), plain)
          << extension;
  }

  static Values positive_noise(Index count) {
    Values values = noise(count, 1);
    for (float& value : values) value += 0.5F;
    return values;
  }
};

TEST_F(OrdinaryFiles, Tomography) {
  save("scan", {4, 3, 8}, noise(96, 1));
  save("angles", {1, 4}, {0, 45, 90, 135});
  expect_alike("tomo recon scan.{0} --angles angles.{0} --center 3.5", "/volume", 2);
  save("object", {2, 4, 4}, noise(32, 2));
  expect_alike("tomo project object.{0} --views 3", "/projections");
}

TEST_F(OrdinaryFiles, Mri) {
  save("samples", {2, 5, 12}, noise(240, 1));
  save("k", {5, 12, 2}, noise(120, 2));
  expect_alike("mri adjoint samples.{0} --traj k.{0} --shape 8,8", "/coil_images");
  const Values plain = read_array(folder / "out.h5:/coil_images");
  save("points", {5, 12}, noise(120, 2));
  EXPECT_EQ(made("mri adjoint samples.mat --traj points.mat --shape 8,8", "/coil_images"), plain);
}

TEST_F(OrdinaryFiles, Emc) {
  Values counts = positive_noise(Index{6} * 64);
  for (float& count : counts) count = std::round(3 * count);
  save("frames", {6, 8, 8}, counts);
  expect_alike("emc convert frames.{0} --distance 20mm --pixel 1mm", "/powder");
  rename(Path(folder / "out.h5"), Path(folder / "detector.h5"));
  save("turns", {2, 4}, {1, 0, 0, 0, 0.6, 0.8, 0, 0});
  const std::string job =
      "emc recon frames.{0} --detector detector.h5 --quat turns.{0} --iterations 1";
  expect_alike(job, "/intens");

  write_text(folder / "bare.txt", "0\n1\n0\n0\n1\n0\n");
  write_text(folder / "numbered.txt", "1 0\n2 1\n3 0\n4 0\n5 1\n6 0\n");
  write_text(folder / "short.txt", "O\n1\n0\n0\n1\n0\n");
  const std::string skipping = fmt::format(fmt::runtime(job), "npy") + " --blacklist ";
  EXPECT_EQ(made(skipping + "numbered.txt", "/intens"), made(skipping + "bare.txt", "/intens"));
  EXPECT_THAT(run(skipping + "short.txt"), Refused("Line 1 of short.txt, \"O\""));

  write_text(folder / "a.gz", gzip_bytes("1"));
  for (const char* const inputs :
       {"a.gz", "a.gz --detector detector.h5", "frames.npy --detector a.gz"})
    EXPECT_THAT(run(fmt::format("emc recon {} --num-div 1", inputs)),
                Refused("a.gz is compressed with gzip"));
}

TEST_F(OrdinaryFiles, Holography) {
  save("views", {2, 2, 6, 6}, positive_noise(144));
  expect_alike("holo make views.{0}", "/field");
}

TEST_F(OrdinaryFiles, InfoListsNamedArrays) {
  write_text(folder / "a.npz", zip_bytes({{"scan.npy", npy_bytes({4, 3, 8}, noise(96, 1))},
                                          {"note.npy", npy_bytes({1}, {}, "<U8")}},
                                         false));
  const Outcome outcome = fourfold({"info", "a.npz"});
  EXPECT_THAT(outcome, Succeeded());
  EXPECT_THAT(outcome.out, HasSubstr("/scan: 4 x 3 x 8 float32"));
  EXPECT_THAT(outcome.out, HasSubstr("a.npz:/note holds the type <U8"));
  EXPECT_THAT(fourfold({"info", "a.npz:/scan"}).out, HasSubstr("as tomography projections"));
}

TEST_F(OrdinaryFiles, AnglesAndShiftsInTables) {
  write_npy(folder / "scan.npy", {4, 3, 8}, noise(96, 1));
  const std::string job = "tomo recon scan.npy --center 3.5 --angles a.txt";
  const auto with = [&](const std::string& text) {
    write_text(folder / "a.txt", text);
    return std::string(job);
  };
  const Values plain = made(with("0\n45\n90\n135\n"));
  constexpr double step = std::numbers::pi / 4;
  const std::string radians = fmt::format("\n0\n{}\n{}\n{}\n", step, 2 * step, 3 * step);
  for (const std::string& text :
       Words{",0\n0,0.0\n1,45.0\n2,90.0\n3,135.0\n", "1 0\n2 45\n3 90\n4 135\n",
             "theta (rad)" + radians, "# angle_radians" + radians,
             "# converted from radians\n0\n45\n90\n135\n",
             "gradient in degrees, not rad\n0\n45\n90\n135\n"})
    EXPECT_LT(distance(made(with(text)), plain), 1e-6) << text;
  EXPECT_THAT(run(with("theta [mrad]" + radians)), Refused("has the unit \"mrad\""));
  EXPECT_THAT(run(with("angle current\n0 9\n1 8\n2 9\n3 7\n")), Refused("is 4 x 2"));
  EXPECT_THAT(run(with("ca. 1.25\n45\n90\n135\n")), Refused("Line 1 of a.txt, \"ca. 1.25\""));

  with("0\n45\n90\n135\n");
  write_text(folder / "bare.txt", "0.5\n0\n1\n-1\n");
  write_text(folder / "numbered.csv", "view,shift\n1,0.5\n2,0\n3,1\n4,-1\n");
  EXPECT_EQ(made(job + " --shifts numbered.csv"), made(job + " --shifts bare.txt"));
}

TEST_F(OrdinaryFiles, ConvertingSaysHowACxiFileIsCorrected) {
  {
    const Hdf5Writer file(folder / "a.cxi");
    file.numbers("/entry_1/data_1/data", {2, 3}, {11, 12, 13, 14, 15, 16});
    file.numbers("/entry_1/data_1/is_fft_shifted", {}, {1});
    file.numbers("/entry_1/instrument_1/detector_1/data_dark", {2, 3}, {10, 10, 10, 10, 10, 9});
  }
  write_npy(folder / "mask.npy", {2, 3}, {0, 1, 0, 0, 0, 0});
  const Outcome outcome = run("emc convert a.cxi --distance 20mm --pixel 1mm --mask mask.npy");
  EXPECT_THAT(outcome.out + outcome.errors,
              HasSubstr("data_dark is subtracted; the quadrants are swapped back"));
  EXPECT_EQ(read_array(folder / "out.h5:/powder"), (Values{7, 4, 5, 3, 1, 0}));
}

using JobFilePaths = OrdinaryFiles;

TEST_F(JobFilePaths, ThatAreNotUtf8AreRecordedSoThatTheJobRunsAgain) {
  for (const auto& [name, recorded] : {std::pair("caf\xE9%41\".npy", "caf%E9%2541\\\".npy"),
                                       {"caf\xC3\xA9%41.npy", "caf\xC3\xA9%41.npy"}}) {
    write_npy(folder / name, {4, 3, 8}, noise(96, 1));
    const Values first = made(fmt::format("tomo recon {} --angle-range 0,180 --center 3.5", name));
    const std::string job = io::Hdf5File(folder / "out.h5").attribute("/", "job").value_or("");
    EXPECT_THAT(job, HasSubstr(recorded));
    write_text(folder / "job.toml", job);
    remove(Path(folder / "out.h5"));
    EXPECT_EQ(made("run job.toml"), first);
  }
}

TEST_F(JobFilePaths, MayBeginAtTheHomeFolder) {
  const Scratch home;
  const auto run_at_home = [&](const Words& arguments) {
    return run_on(Device::cpu, arguments, 0, {"env", "HOME=" + home.path().string()});
  };
  write_text(folder / "job.toml",
             "command = 'emc simulate'\nside = 12\nspeckles = 2\nframes = 20\noutput = '~/a.h5'\n"
             "export = ['~a b.npy']\n");
  EXPECT_THAT(run_at_home({"run", "job.toml"}), Succeeded());
  EXPECT_THAT(home.names(), testing::Contains("a.h5"));
  EXPECT_THAT(folder.names(), testing::Contains("~a b.npy"));
  write_text(folder / "list.txt", "~/a.h5\n");
  write_text(folder / "config.ini",
             "[emc]\nin_photons_list = list.txt\nin_detector_file = ~/a.h5\nnum_div = 1\n");
  EXPECT_THAT(run_at_home({"info", "config.ini"}), Succeeded());
  EXPECT_THAT(run_on(Device::cpu, {"run", "job.toml"}, 0, {"env", "HOME="}),
              Refused("HOME is not set"));
}

TEST_F(OrdinaryFiles, ThoseThatOtherLibrariesWrote) {
  const Path samples = data_file("../faults/common");
  FF_NEEDS_DATA(samples / "arrays");
  create_directory_symlink(samples, Path(folder / "in"));
  const std::string job = "tomo recon --center 11.5 ";
  const Values plain = made(job + "in/scan.npy --angle-range 0,180");
  for (const char* const name :
       {"scan.npz", "scan_compressed.npz", "scan_v7.mat", "scan_v73.mat", "scan_imagej_large.tif"})
    EXPECT_EQ(made(job + "--angle-range 0,180 in/arrays/" + name), plain) << name;
  for (const char* const name : {"pandas.csv", "r.csv", "numbered.txt", "radians.txt"})
    EXPECT_LT(distance(made(job + "in/scan.npy --angles in/arrays/angles_" + name), plain), 1e-6)
        << name;
  EXPECT_THAT(run(job + "in/arrays/two_scans_imagej.tif"), Refused("frames=2, slices=24"));
  EXPECT_THAT(run(job + "in/arrays/scan.npy.gz"), Refused("gzip -d"));
}

}  // namespace
}  // namespace ff::test
