// Jobs of each problem on compressed chunks and virtual datasets, and the memory that they take.
#include <fmt/format.h>

#include "src/io/open_array.hpp"
#include "tests/support/program.hpp"

namespace ff::test {
namespace {

class DetectorFiles : public SmallJobTest {
 protected:
  /// Copies a file, with one dataset in gzip chunks of that shape; a 0 stands for a whole axis.
  void repack(const std::string& from, const std::string& dataset, Shape chunk) const {
    std::filesystem::copy_file(from, folder / "packed.h5",
                               std::filesystem::copy_options::overwrite_existing);
    const io::Handle file(H5Fopen((folder / "packed.h5").c_str(), H5F_ACC_RDWR, H5P_DEFAULT));
    const io::Handle plain(H5Dopen2(*file, dataset.c_str(), H5P_DEFAULT));
    const io::Handle type(H5Dget_type(*plain));
    const io::Handle space(H5Dget_space(*plain));
    const Shape shape = io::space_shape(*space);
    chunk.resize(shape.size());
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      chunk[axis] = chunk[axis] == 0 ? shape[axis] : chunk[axis];
    std::vector<char> bytes(element_count(shape) * H5Tget_size(*type));
    H5Dread(*plain, *type, H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes.data());
    H5Ldelete(*file, dataset.c_str(), H5P_DEFAULT);
    const io::Handle packed(H5Dcreate2(*file, dataset.c_str(), *type, *space, H5P_DEFAULT,
                                       *chunked(chunk), H5P_DEFAULT));
    ASSERT_GE(H5Dwrite(*packed, *type, H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes.data()), 0);
  }

  /// The job's third word is its input, of which `dataset` is repacked.
  void expect_same_when_packed(Words job, const std::string& dataset, const Shape& chunk,
                               const std::string& answer) const {
    SCOPED_TRACE(testing::PrintToString(job) + " in chunks of " + describe_shape(chunk));
    const Values plain = result(job, 3, answer);
    const io::ArrayName input(job[2]);
    repack(folder / input.file, dataset, chunk);
    job[2] = input.dataset.empty() ? "packed.h5" : "packed.h5:" + input.dataset;
    EXPECT_LT(distance(result(job, 3, answer), plain), device() == Device::cpu ? 1e-7 : 1e-4);
  }

  /// A frame to a chunk, as detectors write: 420 MB unpacked.
  void write_long_scan() const {
    const Shape frame{1, 2048, 256};
    const Hdf5Writer file(folder / "long.h5");
    file.numbers("/data", {400, frame[1], frame[2]}, {}, H5T_NATIVE_UINT16, *chunked(frame));
    const io::Handle dataset(H5Dopen2(file.file(), "/data", H5P_DEFAULT));
    const std::vector<std::uint16_t> counts(element_count(frame), 2000);
    H5Dwrite(*dataset, H5T_NATIVE_UINT16, *io::dataspace_of(frame),
             *io::select_box(*dataset, whole_box(frame)), H5P_DEFAULT, counts.data());
    std::vector<hsize_t> corner(3);
    hsize_t size = 0;
    H5Dget_chunk_storage_size(*dataset, corner.data(), &size);
    std::vector<char> packed(size);
    std::uint32_t skipped = 0;
    H5Dread_chunk(*dataset, H5P_DEFAULT, corner.data(), &skipped, packed.data());
    for (corner[0] = 1; corner[0] < 400; ++corner[0])
      H5Dwrite_chunk(*dataset, H5P_DEFAULT, skipped, corner.data(), size, packed.data());
  }
};

TEST_P(DetectorFiles, TomographyInSlabsAndPasses) {
  const Words job = tomo({"--shape", "150,24,24", "--views", "30", "--photons", "5000"}) +
                    Words{"--precision", "full", "--memory-limit", "300kB", "--zingers", "900"};
  expect_same_when_packed(job, "/exchange/data", {1}, "/volume");
  expect_same_when_packed(job + Words{"--chunk-memory", "20kB"}, "/exchange/data", {0, 4},
                          "/volume");
}

TEST_P(DetectorFiles, TheOtherProblems) {
  expect_same_when_packed(mri({"--snr", "2"}) + Words{"--iterations", "2", "--virtual-coils", "5"},
                          "/samples", {1}, "/image");
  expect_same_when_packed(holo(), "/views", {1, 3}, "/field");
  Words job = emc() + Words{"--detector",   "in.h5", "--num-div",   "1",
                            "--iterations", "1",     "--precision", "full"};
  const Index pixels = std::ssize(read_array(folder / "in.h5:/mask"));
  Values counts = noise(50 * pixels, 2);
  for (float& count : counts) count = std::round(2 + 4 * count);
  Hdf5Writer(folder / "frames.h5").numbers("/counts", {50, pixels}, counts, H5T_NATIVE_UINT8);
  job[2] = "frames.h5:/counts";
  expect_same_when_packed(job, "/counts", {1}, "/intens");
}

TEST_P(DetectorFiles, TheRealToothAsAVirtualDatasetOnThreeRanks) {
  const Path tooth = data_file("tomo/tooth.h5");
  FF_NEEDS_DATA(tooth);
  const Shape shape = io::open_array(tooth.string() + ":/exchange/data")->shape();
  const Values frames = read_array(tooth.string() + ":/exchange/data");
  const io::Handle layout(H5Pcreate(H5P_DATASET_CREATE));
  for (const Range views : split_range({0, shape[0]}, 50)) {
    const std::string name = fmt::format("from{}.h5", views.begin);
    const Shape part{views.size(), shape[1], shape[2]};
    const float* const first = &frames[views.begin * shape[1] * shape[2]];
    Hdf5Writer(folder / name)
        .numbers("/data", part, {first, first + element_count(part)}, H5T_NATIVE_FLOAT,
                 *chunked({1, shape[1], shape[2]}));
    H5Pset_virtual(*layout, *io::select_box(shape, {views, {0, shape[1]}, {0, shape[2]}}),
                   name.c_str(), "/data", *io::dataspace_of(part));
  }
  {
    const Hdf5Writer master(folder / "master.h5");
    master.numbers("/exchange/data", shape, {}, H5T_NATIVE_FLOAT, *layout);
    for (const char* const name :
         {"/exchange/data_white", "/exchange/data_dark", "/exchange/theta"})
      H5Lcreate_external(tooth.c_str(), name, master.file(), name, H5P_DEFAULT, H5P_DEFAULT);
  }
  for (const char* const split : {"angles", "slabs"}) {
    EXPECT_EQ(result({"tomo", "recon", "master.h5", "--split", split}, 3),
              result({"tomo", "recon", tooth, "--split", split}, 3));
  }
}

TEST_P(DetectorFiles, HostMemoryIsWhatADryRunSays) {
  if (FOURFOLD_SANITIZE) GTEST_SKIP() << "the sanitizers take memory of their own";
  write_long_scan();
  const Words job{"tomo",     "recon",        "long.h5",     "--angle-range",  "0,180",
                  "--center", "127.5",        "--air-level", "3000",           "-o",
                  "out.h5",   "--no-preview", "--overwrite", "--memory-limit", "20MB"};
  const double bare = fourfold(tomo() + Words{"-o", "bare.h5"}).resident_bytes;
  const auto planned_for = [&](const Words& more) {
    const double planned =
        bytes_after(fourfold(job + more + Words{"--dry-run"}).out, "host memory of rank 0: ");
    const Outcome outcome = fourfold(job + more);
    EXPECT_THAT(outcome, Succeeded());
    EXPECT_LT(outcome.resident_bytes, bare + 1.2 * planned) << testing::PrintToString(more);
    return planned;
  };
  const double few_rows = planned_for({"--rows", "1000,1002"});
  EXPECT_LT(few_rows, 100e6);
  EXPECT_GT(planned_for({"--shape", "1024,16,16", "--chunk-memory", "1GB"}), 190e6);
  EXPECT_LT(planned_for({"--shape", "1024,16,16", "--chunk-memory", "50MB"}), few_rows + 100e6);
}

FF_ON_BOTH_DEVICES(DetectorFiles);

}  // namespace
}  // namespace ff::test
