// Every way in which HDF5 stores an array gives the values that HDF5 itself reads.
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>
extern "C" {
#include <lzf.h>
}

#include <random>

#include "src/io/open_array.hpp"
#include "tests/support/files.hpp"

namespace ff::test {
namespace {

using Lengths = std::vector<hsize_t>;

class Hdf5Storage : public testing::Test {
 protected:
  /// Of the whole, and of some seeded boxes.
  void expect_values(const std::string& name, const Shape& whole, const Values& expected) {
    SCOPED_TRACE(name);
    const Source array = io::open_array(folder / name);
    ASSERT_EQ(array->shape(), whole);
    for (int trial = 0; trial < 12; ++trial) {
      Box box = whole_box(whole);
      for (Range& range : box) {
        if (trial == 0) break;
        range.begin = static_cast<Index>(random() % range.end);
        range.end = range.begin + 1 + static_cast<Index>(random() % range.size());
      }
      Values wanted;
      for_each_run(whole, box, [&](const Box& run, Index first, Index) {
        wanted.insert(wanted.end(), &expected[first],
                      &expected[first] + element_count(shape_of(run)));
      });
      const Array<float> found(shape_of(box), Device::cpu);
      read_into(array, box, found);
      ASSERT_EQ(download(found), wanted);
    }
  }

  void expect_as_hdf5_reads(const std::string& file) {
    Shape whole;
    Values expected;
    {
      const io::Handle opened(H5Fopen((folder / file).c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
      const io::Handle dataset(H5Dopen2(*opened, "/data", H5P_DEFAULT));
      whole = io::space_shape(*io::Handle(H5Dget_space(*dataset)));
      expected.resize(element_count(whole));
      ASSERT_GE(H5Dread(*dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, expected.data()),
                0);
    }
    EXPECT_GT(std::ranges::max(expected), 20);
    expect_values(file + ":/data", whole, expected);
  }

  void write_source(const std::string& file, const Shape& own, float first = 0) const {
    Values values = counting(element_count(own));
    for (float& value : values) value += first;
    Hdf5Writer(folder / file)
        .numbers("/frames", own, values, H5T_STD_U16LE, *chunked(Shape(own.size(), 2)));
  }

  static io::Handle slab(const Lengths& extent, const Lengths& start, const Lengths& stride,
                         const Lengths& count, const Lengths& block) {
    const Lengths most(extent.size(), H5S_UNLIMITED);
    io::Handle space(H5Screate_simple(static_cast<int>(extent.size()), extent.data(), most.data()));
    H5Sselect_hyperslab(*space, H5S_SELECT_SET, start.data(), stride.data(), count.data(),
                        block.data());
    return space;
  }

  void map(const io::Handle& to, const std::string& file, const io::Handle& from) const {
    ASSERT_GE(H5Pset_virtual(*mappings, *to, file.c_str(), "/frames", *from), 0);
  }

  /// Writes virtual.h5 with the mappings so far, and the fill value 7.
  void write_virtual(const io::Handle& space) {
    const float fill = 7;
    H5Pset_fill_value(*mappings, H5T_NATIVE_FLOAT, &fill);
    ASSERT_TRUE(
        io::Handle(H5Dcreate2(Hdf5Writer(folder / "virtual.h5").file(), "/data", H5T_NATIVE_FLOAT,
                              *space, H5P_DEFAULT, *mappings, H5P_DEFAULT)));
    mappings = io::Handle(H5Pcreate(H5P_DATASET_CREATE));
  }

  Scratch folder;
  std::mt19937 random{5};
  Shape shape{7, 10, 13};
  io::Handle mappings{H5Pcreate(H5P_DATASET_CREATE)};
};

TEST_F(Hdf5Storage, AnyTypeInAnyChunksWithAnyFilters) {
  const io::Handle twelve_bits(H5Tcopy(H5T_STD_U16LE));
  H5Tset_precision(*twelve_bits, 12);
  H5Tset_offset(*twelve_bits, 2);
  const Values values = counting(element_count(shape));
  int files = 0;
  for (const hid_t type :
       {H5T_STD_U16LE, H5T_STD_I32BE, H5T_IEEE_F32LE, H5T_IEEE_F64BE, *twelve_bits}) {
    for (const std::string filters : {"", "-", "g", "sg", "s", "sgf", "gs", "ge"}) {
      const io::Handle layout(H5Pcreate(H5P_DATASET_CREATE));
      const Lengths chunk{1 + random() % 7, 1 + random() % 10, 2 + random() % 12};
      if (!filters.empty()) H5Pset_chunk(*layout, 3, chunk.data());
      for (const char filter : filters) {
        if (filter == 'g') H5Pset_deflate(*layout, 1);
        if (filter == 's') H5Pset_shuffle(*layout);
        if (filter == 'f') H5Pset_fletcher32(*layout);
        if (filter == 'e') H5Pset_chunk_opts(*layout, H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS);
      }
      const std::string name = fmt::format("{}{}.h5", ++files, filters);
      Hdf5Writer(folder / name).numbers("/data", shape, values, type, *layout);
      expect_values(name, shape, values);
    }
  }
}

TEST_F(Hdf5Storage, LongRunsAndNarrowColumns) {
  const Shape large{3, 500, 700};
  Hdf5Writer(folder / "large.h5").numbers("/data", large, counting(element_count(large)));
  expect_values("large.h5", large, counting(element_count(large)));
}

// Chunks as h5py leaves them: packed, or as they were where that gains nothing, or never written.
TEST_F(Hdf5Storage, LzfWithNoPlugIn) {
  constexpr hsize_t length = 500;
  Values values(3 * length, 4);
  std::iota(values.begin() + length, values.end() - length, 0.0F);
  std::fill(values.end() - length, values.end(), 0);
  for (const bool checked : {false, true}) {  // a checksum leaves the unpacking to HDF5
    const std::string name = fmt::format("{}.h5", checked);
    {
      const Hdf5Writer file(folder / name);
      const io::Handle layout(H5Pcreate(H5P_DATASET_CREATE));
      H5Pset_chunk(*layout, 1, &length);
      // HDF5 makes a dataset only if it could pack it.
      const H5Z_class2_t idle{
          H5Z_CLASS_T_VERS,
          32000,
          1,
          0,
          "lzf",
          nullptr,
          nullptr,
          [](unsigned, size_t, const unsigned*, size_t, size_t*, void**) -> size_t { return 0; }};
      H5Zregister(&idle);
      H5Pset_filter(*layout, 32000, H5Z_FLAG_OPTIONAL, 0, nullptr);
      if (checked) H5Pset_fletcher32(*layout);
      file.numbers("/data", {3 * length}, {}, H5T_NATIVE_FLOAT, *layout);
      const io::Handle dataset(H5Dopen2(file.file(), "/data", H5P_DEFAULT));
      std::vector<char> packed(4 * length);
      const unsigned bytes = lzf_compress(values.data(), 4 * length, packed.data(), 4 * length);
      const hsize_t first = 0;
      H5Dwrite_chunk(*dataset, H5P_DEFAULT, 2, &first, bytes, packed.data());
      H5Dwrite_chunk(*dataset, H5P_DEFAULT, 3, &length, 4 * length, &values[length]);
    }
    EXPECT_THAT(warnings_of([&] { expect_values(name, {3 * length}, values); }),
                HasSubstr("33.3 % of"));
  }
}

TEST_F(Hdf5Storage, ADamagedChunkOrAShortRawFileIsAnError) {
  Hdf5Writer(folder / "a.h5")
      .numbers("/data", {40, 500}, noise(20000, 1), H5T_NATIVE_FLOAT, *chunked({1, 500}));
  std::string bytes = read_text(folder / "a.h5");
  bytes[bytes.size() - 900] ^= 8;
  write_text(folder / "a.h5", bytes);
  EXPECT_THAT(refusal([&] { read_array(folder / "a.h5"); }), HasSubstr("chunk at 39, 0"));

  H5Pset_external(*mappings, (folder / "values.raw").c_str(), 0, 400);
  Hdf5Writer(folder / "b.h5").numbers("/data", {100}, counting(100), H5T_NATIVE_FLOAT, *mappings);
  EXPECT_EQ(read_array(folder / "b.h5"), counting(100));
  resize_file(Path(folder / "values.raw"), 200);
  EXPECT_THAT(refusal([&] { read_array(folder / "b.h5"); }),
              HasSubstr("values.raw, which is truncated"));
}

TEST_F(Hdf5Storage, VirtualModulesFramesAndGaps) {
  write_source("left.h5", {7, 10, 5});
  write_source("right.h5", {9, 12, 6}, 1000);
  write_source("frame.h5", {10, 13}, 3000);
  map(io::select_box(shape, {{0, 7}, {0, 10}, {0, 5}}), "left.h5", io::dataspace_of({7, 10, 5}));
  map(io::select_box(shape, {{0, 7}, {0, 10}, {7, 13}}), "right.h5",
      io::select_box({9, 12, 6}, {{2, 9}, {1, 11}, {0, 6}}));
  map(io::select_box(shape, {{3, 4}, {0, 10}, {0, 13}}), "frame.h5", io::dataspace_of({10, 13}));
  write_virtual(io::dataspace_of(shape));
  expect_as_hdf5_reads("virtual.h5");
}

TEST_F(Hdf5Storage, VirtualStridesAndOtherShapes) {
  write_source("even.h5", {4, 10, 13});
  write_source("odd.h5", {3, 2, 130}, 1000);
  map(slab({7, 10, 13}, {0, 0, 0}, {2, 1, 1}, {4, 1, 1}, {1, 10, 13}), "even.h5",
      io::dataspace_of({4, 10, 13}));
  map(slab({7, 10, 13}, {1, 0, 0}, {2, 1, 1}, {3, 1, 1}, {1, 10, 13}), "odd.h5",
      io::select_box({3, 2, 130}, {{0, 3}, {1, 2}, {0, 130}}));
  write_virtual(io::dataspace_of(shape));
  expect_as_hdf5_reads("virtual.h5");
}

TEST_F(Hdf5Storage, VirtualDatasetsThatGrowWithTheirSources) {
  const auto endless = [](hsize_t start, hsize_t stride, hsize_t block) {
    return slab({0, 10, 13}, {start, 0, 0}, {stride, 1, 1}, {H5S_UNLIMITED, 1, 1}, {block, 10, 13});
  };
  for (const int number : {0, 1, 2})
    write_source(fmt::format("part{}.h5", number), {3, 10, 13},
                 500.0F * static_cast<float>(number));
  map(endless(0, 4, 2), "part0.h5", endless(0, 1, 1));
  map(endless(2, 4, 2), "part1.h5", endless(0, 1, 1));
  write_virtual(endless(0, 1, 1));
  expect_as_hdf5_reads("virtual.h5");

  map(endless(0, 3, 3), "part%b.h5", io::dataspace_of({3, 10, 13}));
  write_virtual(endless(0, 1, 1));
  expect_as_hdf5_reads("virtual.h5");
  remove(Path(folder / "part1.h5"));
  EXPECT_THAT(refusal([&] { read_array(folder / "virtual.h5:/data"); }),
              HasSubstr("source part1.h5 is missing"));
}

TEST_F(Hdf5Storage, VirtualSourcesThatAreLockedOrTooManyToOpen) {
  constexpr Index count = 150;
  for (Index view = 0; view < count; ++view) {
    write_source(fmt::format("{}.h5", view), {2, 3}, static_cast<float>(6 * view));
    map(io::select_box({count, 2, 3}, {{view, view + 1}, {0, 2}, {0, 3}}),
        fmt::format("{}.h5", view), io::dataspace_of({2, 3}));
  }
  write_virtual(io::dataspace_of({count, 2, 3}));
  const int locked = open((folder / "5.h5").c_str(), O_RDWR);
  ASSERT_EQ(flock(locked, LOCK_EX), 0);
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit few{static_cast<rlim_t>(locked) + 60, usual.rlim_max};
  setrlimit(RLIMIT_NOFILE, &few);
  EXPECT_NO_THROW(expect_values("virtual.h5", {count, 2, 3}, counting(6 * count)));
  setrlimit(RLIMIT_NOFILE, &usual);
  close(locked);

  const Source array = io::open_array(folder / "virtual.h5");
  remove(Path(folder / "0.h5"));
  EXPECT_THAT(refusal([&] { read_values<float>(*array, whole_box(array->shape())); }),
              HasSubstr("0.h5"));
  write_source("0.h5", {2, 2});
  EXPECT_THAT(refusal([&] { read_array(folder / "virtual.h5"); }), HasSubstr("which is 2 x 2"));
}

}  // namespace
}  // namespace ff::test
