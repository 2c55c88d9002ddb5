#include "src/core/arrays/number_type.hpp"
#include "src/io/open_array.hpp"
#include "src/io/raw/little_endian.hpp"
#include "src/io/raw/npy.hpp"
#include "tests/support/files.hpp"

namespace ff::test {
namespace {

using testing::ElementsAre;

class Arrays : public testing::Test {
 protected:
  /// The file must hold 0, 1, 2, ... in `shape`.
  void expect_counting(const std::string& dataset = "") const {
    const Source source = io::open_array(file + dataset);
    ASSERT_EQ(source->shape(), shape);
    EXPECT_EQ(read_array(file + dataset), values);
    std::vector<double> expected;
    for (Index i = 0; i < std::ssize(values); ++i) {
      if (i / 37 / 20 >= 1 && i / 37 % 20 >= 4 && i / 37 % 20 < 18 && i % 37 >= 15 && i % 37 < 35)
        expected.push_back(values[i]);
    }
    EXPECT_EQ(read_values<double>(*source, {{1, 3}, {4, 18}, {15, 35}}), expected);
  }

  [[nodiscard]] std::string refused(const std::string& dataset = "") const {
    return refusal([&] { read_array(file + dataset); });
  }

  void cut_short() const { resize_file(Path(file), file_size(Path(file)) * 3 / 4); }

  Scratch folder;
  std::string file = folder / "an array \xC3\xA9";  // the content tells the format
  Shape shape{3, 20, 37};
  Values values = counting(element_count(shape));
};

TEST_F(Arrays, NpyOfAnyTypeAndOrder) {
  for (const char* const type : {"<f4", ">f8", "<u2", ">i2"}) {
    write_npy(file, shape, values, type);
    expect_counting();
  }
  Values columns_first;
  for (Index i = 0; i < std::ssize(values); ++i)
    columns_first.push_back(values[(i % 3 * 20 + i / 3 % 20) * 37 + i / 60]);
  write_npy(file, shape, columns_first, "<f4", true);
  expect_counting();
}

TEST_F(Arrays, NpyExportReadsBack) {
  write_npy(folder / "source.npy", shape, values, ">i2");
  io::write_npy(*io::open_array(folder / "source.npy"), {file});
  expect_counting();
  EXPECT_EQ((file_size(Path(file)) - 4 * values.size()) % 64, 0U);
}

TEST_F(Arrays, NpyHeadersAreCheckedAgainstTheFile) {
  write_npy(file, {1000000, 1000000}, values);
  EXPECT_THAT(refused(), HasSubstr("truncated"));
  write_npy(file, {Index{1} << 40, Index{1} << 40}, values);
  EXPECT_THAT(refused(), HasSubstr("over the limit"));
  write_npy(file, {-3, -4}, values);
  EXPECT_THAT(refused(), HasSubstr("damaged"));
  write_npy(file, {0, 4}, values);
  EXPECT_THAT(refused(), HasSubstr("is empty"));
  write_npy(file, shape, values, "<U8");
  EXPECT_THAT(refused(), HasSubstr("holds the type <U8"));
  write_npy(file, {3}, {1, 2, 3});
  const std::string whole = read_text(file);
  for (std::size_t length = 0; length < whole.size(); ++length) {
    write_text(file, whole.substr(0, length));
    EXPECT_THAT(refused(), HasSubstr(file)) << length;
  }
}

TEST(Numbers, HalfPrecisionIsDecoded) {
  const std::vector<std::uint16_t> bits{0x3C00, 0xC100, 0x0001, 0x7BFF, 0x7C00};
  Values values(bits.size());
  convert_numbers({NumberType::Kind::real, 2}, reinterpret_cast<const char*>(bits.data()), 5,
                  values.data(), 0);
  EXPECT_THAT(values, ElementsAre(1, -2.5, 0x1p-24, 65504, INFINITY));
}

TEST_F(Arrays, TiffOfAnyLayout) {
  for (const TiffStyle style : {TiffStyle{},
                                {"wb", true},
                                {"wb", false, true},
                                {"w8", true, true, true},
                                {"wl", false, false, true}}) {
    write_tiff(file, shape, values, style);
    expect_counting();
    cut_short();
    EXPECT_THAT(refused(), HasSubstr("truncated"));
  }
  write_tiff(file, {1, 60, 37}, values);
  EXPECT_EQ(io::open_array(file)->shape(), (Shape{60, 37}));
}

TEST_F(Arrays, Hdf5OfAnyTypeAndLayout) {
  Hdf5Writer(file).numbers("/a/b", shape, values, H5T_STD_I32BE, *chunked({1, 7, 9}));
  expect_counting(":/a/b");
  expect_counting();
  EXPECT_THAT(refused(":/a/c"), HasSubstr("has no dataset /a/c"));
  cut_short();
  EXPECT_THAT(refused(":/a/b"), HasSubstr("truncated"));
}

TEST_F(Arrays, Hdf5SourcesThatAreMissingAreNamed) {
  Hdf5Writer(folder / "frames.h5").numbers("/frames", shape, values);
  {
    const Hdf5Writer master(file);
    H5Lcreate_external("frames.h5", "/frames", master.file(), "/linked", H5P_DEFAULT, H5P_DEFAULT);
    H5Lcreate_soft("/linked", master.file(), "/soft", H5P_DEFAULT, H5P_DEFAULT);
    const io::Handle layout(H5Pcreate(H5P_DATASET_CREATE));
    H5Pset_virtual(*layout, *io::dataspace_of(shape), "frames.h5", "/frames",
                   *io::dataspace_of(shape));
    master.numbers("/virtual", shape, {}, H5T_NATIVE_FLOAT, *layout);
  }
  const auto names = {":/linked", ":/soft", ":/virtual"};
  for (const char* const name : names) {
    input_log().clear();
    expect_counting(name);
    EXPECT_THAT(input_log().files(), testing::Contains(Path(folder / "frames.h5")));
  }
  remove(Path(folder / "frames.h5"));
  for (const char* const name : names) {
    EXPECT_THAT(refused(name), testing::AllOf(HasSubstr("frames.h5"), HasSubstr("missing")))
        << name;
  }
}

TEST_F(Arrays, Hdf5ValuesThatWereNeverWrittenAreReported) {
  Hdf5Writer(file).numbers("/a", shape, {});
  EXPECT_THAT(refused(), HasSubstr("never written"));
  {
    const Hdf5Writer master(file);
    master.numbers("/half", {2}, {1, 2});
    master.numbers("/virtual", {4}, {});
    const io::Handle layout(H5Pcreate(H5P_DATASET_CREATE));
    const io::Handle whole(H5Dopen2(master.file(), "/virtual", H5P_DEFAULT));
    H5Pset_virtual(*layout, *io::select_box(*whole, {{0, 2}}), ".", "/half",
                   *io::dataspace_of({2}));
    master.numbers("/gaps", {4}, {}, H5T_NATIVE_FLOAT, *layout);
  }
  EXPECT_THAT(warnings_of([&] { read_array(file + ":/gaps"); }), HasSubstr("50 % of"));
}

TEST_F(Arrays, Hdf5FiltersThatAreMissingAreNamed) {
  const io::Handle layout = chunked(shape);
  H5Pset_filter(*layout, 399, H5Z_FLAG_OPTIONAL, 0, nullptr);
  Hdf5Writer(file).numbers("/a", shape, {}, H5T_NATIVE_FLOAT, *layout);
  EXPECT_THAT(refused(), HasSubstr("filter 399"));
}

TEST_F(Arrays, ATiffCompressionThatIsMissingIsNamed) {
  write_tiff(file, {1, 2, 2}, counting(4));
  std::string bytes = read_text(file);
  const std::string field = io::packed(259 + (3 << 16), 1);  // Compression: one 16-bit value
  bytes.replace(bytes.find(field) + field.size(), 4, io::packed(34712));  // JPEG 2000
  write_text(file, bytes);
  EXPECT_THAT(refused(), HasSubstr("uses TIFF compression 34712"));
}

TEST_F(Arrays, TextAsPeopleSaveIt) {
  for (const char* const text :
       {"0.5 -1\n2 3e1\n", "0.5,-1\r\n2,30", "\uFEFF0.5;-1;\r2;+30;\r",
        "a, b\n\n0.5, -1 # first\n% no\n2, 30,\n,\n", "Scan of 2026\nx\ty\n0,5\t-1\n2,0\t30\n",
        "\"0,5\";\"-1\"\n2;30\n", "[[0.5 -1.]\n [2. 30.]]\n", "0.5 \u22121\n2 30",
        ",x,y\n0,0.5,-1\n1,2,30\n"}) {
    write_text(file, text);
    EXPECT_THAT(read_array(file), ElementsAre(0.5, -1, 2, 30)) << text;
    EXPECT_EQ(io::open_array(file)->shape(), (Shape{2, 2})) << text;
  }
}

TEST_F(Arrays, OneColumnMayHaveDecimalCommas) {
  for (const char* const text :
       {"shift\n2,000\n-1,250\n", "2\r\n-1,25\r\n", "the shift\n2,00\n-1,25\n"}) {
    write_text(file, std::string(text) + "-0,5");
    Values read;
    EXPECT_EQ(warnings_of([&] { read = read_array(file); }), "") << text;
    EXPECT_THAT(read, ElementsAre(2, -1.25, -0.5)) << text;
  }
  for (const char* const text : {"1,5\n2,25\n", "shift, px\n1,05\n2,25\n"}) {
    write_text(file, text);
    EXPECT_THAT(warnings_of([&] { io::open_array(file); }), HasSubstr("is read as two columns"));
  }
  for (const char* const text : {"dy,dx\n1,5\n2,25\n", "# dy, dx\n1,5\n2,25\n", "1 5\n2 25\n"}) {
    write_text(file, text);
    EXPECT_EQ(warnings_of([&] { io::open_array(file); }), "") << text;
    EXPECT_THAT(read_array(file), ElementsAre(1, 5, 2, 25)) << text;
  }
}

TEST_F(Arrays, TextThatIsAmbiguousIsRefused) {
  write_text(file, "0\n0,5\n1\n");
  EXPECT_THAT(refused(), HasSubstr("line 2 has 2 number(s)"));
  write_text(file, "\u201390\n2\n");
  EXPECT_THAT(refused(), HasSubstr("line 1 has"));
  write_text(file, "a,b\nNA,1\n2,3\n");
  EXPECT_THAT(refused(), HasSubstr("line 2 has \"NA\""));
  write_text(file, "1O\n2\n");
  EXPECT_THAT(refused(), HasSubstr("line 1 has \"1O\""));
  write_text(file, "1\r\n\r\nend\r\n");
  EXPECT_THAT(refused(), HasSubstr("line 3 has \"end\""));
  write_text(file, std::string("\xFF\xFE"
                               "1\0\n\0",
                               6));
  EXPECT_THAT(refused(), HasSubstr("UTF-8"));
}

TEST_F(Arrays, ACellWithNoValueIsNoCommentOrTitle) {
  for (const std::string cell :
       {"#N/A", "#DIV/0!", "#NAME?", "#NV", "#WERT!", "n/a", "NA", "NULL"}) {
    for (const std::string& text :
         {"angle\n" + cell + "\n2\n", "1;2\n" + cell + ";3\n", "1,2," + cell + "\n"}) {
      write_text(file, text);
      EXPECT_THAT(refused(), HasSubstr("has \"" + cell + "\" where a number belongs")) << text;
    }
  }
  for (const std::string remark : {"#N/A rows are gone", "NA 0.95 objective", "#checked!"}) {
    write_text(file, remark + "\n1\n2\n");
    EXPECT_EQ(read_array(file), (Values{1, 2})) << remark;
  }
}

}  // namespace
}  // namespace ff::test
