// A header that claims too much is refused at once, under a cap on memory and on time.
#include "src/io/raw/little_endian.hpp"
#include "tests/support/files.hpp"
#include "tests/support/program.hpp"

namespace ff::test {
namespace {

class Limits : public CommandTest {
 protected:
  void expect_refused(const Words& arguments, const std::string& cause) const {
    // The address sanitizer maps terabytes, and so has a cap of its own.
    const std::string memory = FOURFOLD_SANITIZE
                                   ? "export ASAN_OPTIONS=$ASAN_OPTIONS:max_allocation_size_mb=500"
                                   : "ulimit -d 1000000";
    const Words capped{"sh", "-c", memory + "; ulimit -t 10; OMP_NUM_THREADS=1 exec \"$@\"", "sh"};
    EXPECT_THAT(run_on(Device::cpu, arguments + Words{"-o", "out.h5"}, 0, capped), Refused(cause))
        << testing::PrintToString(arguments);
  }

  /// big.h5, of which only the first value is written.
  void claim(const Shape& shape, hid_t type = H5T_NATIVE_FLOAT) const {
    const Hdf5Writer file(folder / "big.h5");
    file.numbers("a", shape, {}, type, *chunked(Shape(shape.size(), 1)));
    const io::Handle dataset(H5Dopen2(file.file(), "a", H5P_DEFAULT));
    const Complex one = 1;
    H5Dwrite(*dataset, type, *io::dataspace_of({1}),
             *io::select_box(*dataset, Box(shape.size(), {0, 1})), H5P_DEFAULT, &one);
  }

  void simulate(const Words& arguments) const {
    ASSERT_THAT(fourfold(arguments + Words{"-o", "in.h5"}), Succeeded());
  }

  static constexpr Index many = Index{1} << 31;
};

TEST_F(Limits, OfFilesThatHoldLessThanTheyClaim) {
  write_npy(folder / "a.npy", {1000, 60000, 60000}, {1});
  expect_refused({"tomo", "recon", "a.npy"}, "a.npy is truncated");
  write_text(folder / "b.hdr", "# Dimensions\n1 60000 60000 16\n");
  write_text(folder / "b.cfl", "12345678");
  expect_refused({"mri", "recon", "b"}, "b.cfl is truncated");
  write_text(folder / "c.bmp",
             "BM" + io::packed(0, 0, 54, 40, 40000, 40000, 1 + (24 << 16), 0, 0, 0, 0, 0, 0));
  expect_refused({"holo", "make", "c.bmp"}, "c.bmp is truncated");
}

TEST_F(Limits, OfTomography) {
  simulate({"tomo", "simulate", "--shape", "2,12,12", "--views", "6"});
  claim({many, 2, 12});
  expect_refused({"tomo", "recon", "big.h5", "--angle-range", "0,180"},
                 "the limits are 1048576 views");
  for (const char* const option : {"--angles", "--vectors", "--start", "--deform"})
    expect_refused({"tomo", "recon", "in.h5", "--method", "sirt", option, "big.h5"},
                   "big.h5:/a is 2147483648");
}

TEST_F(Limits, OfAVolumeOfWhichNoSliceFits) {
  const Words job{"tomo",           "recon", "in.h5", "--shape", "16384,16384,16384",
                  "--memory-limit", "3GB"};
  for (const Words& beam :
       {Words{}, Words{"--source-distance", "1e6", "--detector-distance", "9"}}) {
    simulate(Words{"tomo", "simulate", "--shape", "2,12,12", "--views", "900", "--overwrite"} +
             beam);
    for (const Words& options : {Words{}, Words{"--dry-run"}, Words{"--method", "sirt"}})
      expect_refused(job + options, "No number of ranks would do");
  }
}

TEST_F(Limits, OfMri) {
  simulate({"mri", "simulate", "--shape", "8,8", "--coils", "2"});
  claim({2, many}, *io::complex_type("r", "i"));
  expect_refused({"mri", "recon", "big.h5", "--traj", "in.h5"}, "over the limits");
  expect_refused({"mri", "weights", "--traj", "big.h5"}, "big.h5:/a claims 2147483648 samples");
  expect_refused({"mri", "forward", "big.h5", "--traj", "in.h5"}, "big.h5:/a is an image of");
}

TEST_F(Limits, OfEmc) {
  simulate({"emc", "simulate", "--side", "8", "--speckles", "1", "--frames", "6"});
  claim({many, 13, 13, 13});
  expect_refused({"emc", "recon", "big.h5:/a", "--detector", "in.h5"}, "claims 2147483648 frames");
  expect_refused({"emc", "recon", "in.h5", "--start-model", "big.h5"}, "must be 1 to 8192 cubes");
  claim({Index{1} << 28, 3});
  expect_refused({"emc", "recon", "big.h5:/a", "--detector", "in.h5"}, "has frames of 3 pixels");
}

TEST_F(Limits, OfHolography) {
  claim({many, 2, 8, 8, 3});
  expect_refused({"holo", "make", "big.h5"}, "big.h5:/a claims 2147483648 x 2 views");
  claim({2, 2, 60000, 60000, 3});
  expect_refused({"holo", "make", "big.h5"}, "big.h5: 2 x 2 views of 60000 x 60000 pixels");
}

}  // namespace
}  // namespace ff::test
