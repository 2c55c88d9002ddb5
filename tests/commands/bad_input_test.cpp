// Bad input gets one message that names the cause, exit code 2, and leaves no file behind.
#include "tests/support/program.hpp"

namespace ff::test {
namespace {

class BadInput : public CommandTest {
 protected:
  void SetUp() override {
    write_npy(folder / "a.npy", {4, 2, 8}, noise(64, 1));
    write_text(folder / "angles.txt", "0\n45\n90\n135\n");
  }

  void expect_refused(const Words& arguments, const std::string& cause, int ranks = 0) const {
    const Words before = folder.names();
    EXPECT_THAT(fourfold(arguments, ranks), Refused(cause));
    EXPECT_EQ(folder.names(), before) << cause;
  }

  Words input{"tomo", "recon", "a.npy", "--angles", "angles.txt"};
  Words job = input + Words{"-o", "out.h5"};
};

TEST_F(BadInput, Files) {
  const auto recon = [](const std::string& file) {
    return Words{"tomo", "recon", file, "-o", "out.h5"};
  };
  expect_refused(recon("absent.h5"), "cannot read absent.h5", 3);
  expect_refused(recon("."), "is a folder");
  expect_refused(recon("a.npy"), "holds no angles");
  expect_refused(recon("angles.txt"), "Projections are [view, row, column]");
  expect_refused(recon(program()), "is not HDF5, .npy, TIFF");
  {
    const Hdf5Writer file(folder / "other.h5");
    file.numbers("/a", {50, 50}, counting(2500));
    file.text("/b", "words");
  }
  expect_refused(recon("other.h5"), "2 datasets (/a, /b)");
  expect_refused(recon("other.h5:/b"), "holds text values");
  resize_file(Path(folder / "other.h5"), 4000);
  expect_refused(recon("other.h5"), "truncated", 2);
  write_npy(folder / "a.npy", {4, 2, 8}, Values(64, NAN));
  expect_refused(job, "no pixel of a.npy is usable");
}

TEST_F(BadInput, ArraysThatDoNotBelongTogether) {
  write_npy(folder / "b.npy", {3, 8}, counting(24));
  expect_refused(job + Words{"--flats", "b.npy"},
                 "b.npy is 3 x 8, but the frames of a.npy are 2 x 8");
  expect_refused(job + Words{"--method", "sirt", "--start", "b.npy"}, "the volume is 2 x 8 x 8");
  expect_refused(job + Words{"--method", "sirt", "--projection-mask", "b.npy"},
                 "the projections are 4 x 2 x 8");
  write_text(folder / "angles.txt", "0\n60\n120\n");
  expect_refused(job, "angles.txt gives 3 angles, but a.npy has 4 views", 2);
  write_text(folder / "angles.txt", "0\nnan\n90\n135\n");
  expect_refused(job, "the angle of view 1");
  write_text(folder / "angles.txt", "0,0\n0,5\n");
  expect_refused(job, "write decimals with a point");
}

TEST_F(BadInput, Geometry) {
  const Words project{"tomo", "project", "a.npy", "--vectors", "vectors.txt", "-o", "out.h5"};
  for (const auto& [line, cause] : {std::pair{"0 -1 0 0 0 0 1 0 0 0 0", "12 numbers"},
                                    {"0 -1 0 0 0 0 1 0 1 2 0 2", "u is parallel to v"},
                                    {"0 0 0 0 0 0 1 0 0 0 0 1", "the ray is 0"},
                                    {"0 -1 0 0 0 0 0 1 0 0 0 1", "edge-on"},
                                    {"0 -400 0 0 90 0 1 0 0 0 0 1", "like a cone beam"},
                                    {"0 -1 0 0 0 0 1e-6 0 0 0 0 1", "one unit"}}) {
    write_text(folder / "vectors.txt", line);
    expect_refused(project, cause);
  }
  expect_refused(project + Words{"--center", "3"}, "--vectors already gives");
}

TEST_F(BadInput, ConesAndTheirMethods) {
  const Words cone{"--source-distance", "50", "--detector-distance", "10", "--pixel", "1"};
  expect_refused(job + Words{"--beam", "cone"}, "needs its distances");
  expect_refused(job + cone + Words{"--beam", "fan"}, "one detector row");
  expect_refused(job + cone + Words{"--voxel", "20", "--shape", "8,8,8"},
                 "the source lies in the volume");
  expect_refused(job + Words{"--method", "fdk"}, "this beam is parallel");
  expect_refused(job + Words{"--offset-scan"}, "needs a full turn");
  expect_refused(job + Words{"--plan-ranks", "8"}, "with --dry-run");
  expect_refused(job + Words{"--plan-ranks", "8", "--dry-run"}, "without mpirun", 2);
  write_text(folder / "helix.txt",
             "0 -50 0 0 0 0 1 0 0 0 0 1\n50 0 1 0 0 1 0 1 0 0 0 1\n0 50 2 0 0 2 -1 0 0 0 0 1\n-50 "
             "0 3 0 0 3 0 -1 0 0 0 1");
  const Words helix{"tomo",      "recon",     "a.npy", "--beam", "cone",
                    "--vectors", "helix.txt", "-o",    "out.h5"};
  expect_refused(helix + Words{"--method", "fdk"}, "helix.txt: the source's path is not a circle",
                 3);
  expect_refused(job + Words{"--shifts", "helix.txt"},
                 "helix.txt is 4 x 12, but there are 4 views");
  EXPECT_THAT(fourfold(helix).out, HasSubstr("method: SIRT"));
}

TEST_F(BadInput, Fields) {
  write_npy(folder / "fold.npy", {3, 1, 1, 2}, {-3, 3, 0, 0, 0, 0});
  write_npy(folder / "shift.npy", {3, 1, 1, 1}, {1, 0, 0});
  write_npy(folder / "nan.npy", {3, 1, 1, 1}, {1, NAN, 0});
  const Words shift = job + Words{"--deform", "shift.npy"};
  expect_refused(job + Words{"--deform", "a.npy"}, "a field is [3, z, y, x]");
  expect_refused(job + Words{"--deform", "fold.npy"}, "fold.npy: field 0 folds over itself", 2);
  expect_refused(job + Words{"--deform", "nan.npy"}, "holds the shift nan");
  expect_refused(job + Words{"--deform-end", "shift.npy"}, "need --deform");
  expect_refused(shift + Words{"--deform-end", "fold.npy"}, "on one grid");
  expect_refused(shift + Words{"--deform-end", "shift.npy", "--deform-inverse", "shift.npy"},
                 "but 1 inverse(s)");
  expect_refused(shift + Words{"--deform-end", "shift.npy", "--deform-times", "angles.txt"},
                 "the time of view 1 is 45");
}

TEST_F(BadInput, Corrections) {
  const Words transmission = job + Words{"--input", "transmission"};
  expect_refused(job + Words{"--rows", "1,3"}, "--rows does not suit a.npy");
  expect_refused(job + Words{"--bin", "9"}, "--bin does not suit a.npy");
  expect_refused(job + Words{"--drift", "1"}, "taken for line integrals");
  expect_refused(transmission + Words{"--drift", "4"}, "--drift does not suit a.npy");
  expect_refused(transmission + Words{"--paganin", "100"}, "--paganin-energy");
  expect_refused(job + Words{"--rings", "sort", "--ring-window", "8"}, "odd number");
  expect_refused(job + Words{"--trial-centers", "3,5,0"}, "FIRST,LAST,STEP");
  expect_refused(job + Words{"--export-bits", "8"}, "--export-bits has no effect without a TIFF");
  expect_refused(job + Words{"--flats", "flat_*.tif"}, "matches no TIFF files");
}

TEST_F(BadInput, Options) {
  expect_refused({"tomo", "reconstruct"}, "is not a whole command", 2);
  expect_refused(input, "needs --output");
  expect_refused(job + Words{"--centre", "3"}, "--centre");
  expect_refused(job + Words{"--center", "3,5"}, "--center is \"3,5\"");
  expect_refused(job + Words{"--shape", "8,8"}, "3 numbers");
  expect_refused(job + Words{"--shape", "0,8,8"}, "values from 1");
  expect_refused(job + Words{"--filter", "ramp"}, "one of ram-lak");
  expect_refused(job + Words{"--min", "0"}, "--min has no effect on fbp");
  expect_refused(job + Words{"--method", "sirt", "--min", "1", "--max", "0"}, "above --max");
}

TEST_F(BadInput, Outputs) {
  expect_refused(input + Words{"-o", "absent/out.h5"}, "cannot write absent/out.h5", 3);
  expect_refused(input + Words{"-o", "/proc/out.h5"}, "cannot write /proc/out.h5");
  expect_refused(input + Words{"-o", "out.npy"}, "--export");
  expect_refused(job + Words{"--export", "out.vtk"}, "cannot export out.vtk");
  expect_refused(job + Words{"--export", "./a.npy", "--overwrite"}, "is an input");
  create_symlink(Path("angles.txt"), Path(folder / "link.h5"));
  expect_refused(input + Words{"-o", "link.h5", "--overwrite"}, "is an input");
  write_text(folder / "out.h5", "earlier");
  expect_refused(job, "out.h5 exists", 2);
  // Before the plan, whose searches can take minutes.
  expect_refused(job + Words{"--method", "sirt", "--min", "1", "--max", "0"}, "out.h5 exists");
  expect_refused(job + Words{"--overwrite", "--flats", "absent.npy"}, "absent.npy");
  EXPECT_EQ(read_text(folder / "out.h5"), "earlier");
}

TEST_F(BadInput, AWriteThatFailsPartWay) {
  const Words before = folder.names();
  const Words limited{"sh", "-c", "trap '' XFSZ; ulimit -f 40000; exec \"$@\"", "sh", program()};
  EXPECT_THAT(run_in(folder.path(), limited + job + Words{"--shape", "2,2000,2000"}),
              Refused("cannot write out.h5"));
  EXPECT_EQ(folder.names(), before);
}

TEST_F(BadInput, JobFiles) {
  for (const auto& [text, cause] :
       {std::pair{"command = 'tomo recon'\niteratoins = 3", "\"iteratoins\" is not an option"},
        {"command = 'tomo recon'\ncenter = 'left'", "job.toml: center is \"left\""},
        {"command = 'tomo recon'\nmethod = sirt", "job.toml, line 2"},
        {"[tomo]\ncommand = 'tomo recon'", "outside any section"},
        {"command = 'tomo'", "is not a command"},
        {"data = 'a.npy'", "names no command"}}) {
    write_text(folder / "job.toml", text);
    expect_refused({"run", "job.toml"}, cause);
  }
  write_text(folder / "job", "command = 'tomo simulate'\noutput = 'job'\noverwrite = true");
  expect_refused({"run", "job"}, "is an input");
}

TEST_F(BadInput, Launches) {
  EXPECT_THAT(run_in(folder.path(), {"env", "SLURM_STEP_NUM_TASKS=4", program(), "info"}),
              Refused("srun --mpi=pmix"));
  EXPECT_THAT(run_in(folder.path(),
                     {"env", "CUDA_VISIBLE_DEVICES=", program(), "info", "--device", "cuda"}),
              Refused("has no GPU"));
}

}  // namespace
}  // namespace ff::test
