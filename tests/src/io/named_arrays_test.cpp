// .npz files and MAT-files, and files that are compressed whole.
#include "src/core/arrays/dataset_reader.hpp"
#include "src/io/open_array.hpp"
#include "src/io/raw/little_endian.hpp"
#include "tests/support/containers.hpp"
#include "tests/support/dice.hpp"

namespace ff::test {
namespace {

class NamedArrays : public testing::Test {
 protected:
  [[nodiscard]] std::string refused(const std::string& name = "") const {
    return refusal([&] { read_array(file + name); });
  }

  /// The array must be `values` in `shape`, as a whole and in boxes that are read in any order.
  void expect_array(const std::string& name = "") const {
    const Source array = io::open_array(file + name);
    ASSERT_EQ(array->shape(), shape);
    Dice dice(1);
    for (int trial = 0; trial < 12; ++trial) {
      Box box;
      for (const Index length : shape) {
        const Index first = dice.whole(0, length - 1);
        box.push_back({first, std::min(length, first + dice.whole(1, 4))});
      }
      Values expected;
      for_each_run(shape, box, [&](const Box& run, Index from, Index) {
        std::copy_n(&values[from], element_count(shape_of(run)), std::back_inserter(expected));
      });
      EXPECT_EQ(read_values<float>(*array, box), expected);
    }
    EXPECT_TRUE(read_values<float>(*array, whole_box(shape)) == values);
  }

  [[nodiscard]] Shape matlab_size() const { return {shape.rbegin(), shape.rend()}; }

  Scratch folder;
  std::string file = folder / "some arrays";
  Shape shape{3, 5, 7};
  Values values = counting(105);
};

TEST_F(NamedArrays, NpzStoredOrCompressed) {
  for (const bool compressed : {false, true}) {
    for (const char* const type : {"<f4", ">i2"}) {
      write_text(file, zip_bytes({{"a.npy", npy_bytes(shape, values, type)}}, compressed));
      expect_array();
      expect_array(":/a");
    }
    write_text(file, zip_bytes({{"a.npy", npy_bytes({2}, {1, 2, 3, 4}, "<c16")}}, compressed));
    EXPECT_EQ(read_array(file), (Values{1, 2, 3, 4}));
  }
}

TEST_F(NamedArrays, OneOfSeveralIsNamedOrUsual) {
  const MatWriter mat;
  for (const std::string& bytes :
       {zip_bytes({{"angles.npy", npy_bytes({2}, {0, 9})}, {"b.npy", npy_bytes(shape, values)}},
                  true),
        mat.file({mat.matrix("angles", {2, 1}, {0, 9}), mat.matrix("b", matlab_size(), values)})}) {
    write_text(file, bytes);
    expect_array(":/b");
    EXPECT_EQ(io::open_array(file, {"/views", "/angles"})->name(), file + ":/angles");
    EXPECT_THAT(refused(), HasSubstr("holds 2 arrays (/angles, /b)"));
    EXPECT_THAT(refused(":/c"), HasSubstr("but no /c (/angles, /b)"));
    EXPECT_EQ(text_attribute(*io::open_array(file + ":/b"), "beam"), "");
    EXPECT_THAT(list_attribute(*io::open_array(file + ":/b"), "voxel_size"), testing::IsEmpty());
  }
}

TEST_F(NamedArrays, CompressedOnesLargerThanWhatIsKeptAreReadInAnyOrder) {
  shape = {43, 500, 499};
  values.resize(element_count(shape));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i >> 5);
  write_text(file, zip_bytes({{"a.npy", npy_bytes(shape, values)}}, true));
  expect_array();
}

TEST_F(NamedArrays, MatFilesOfEitherByteOrderHaveTheirDimensionsReversed) {
  for (const bool big_endian : {false, true}) {
    for (const bool compressed : {false, true}) {
      for (const int stored_type : {9, 7, 4, 2}) {
        const MatWriter mat{big_endian, compressed, 6, stored_type};
        write_text(file, mat.file({mat.matrix("k", {1, 1}, {5}),
                                   mat.matrix("a_long_name", matlab_size(), values),
                                   mat.matrix("z", {3, 1}, {1, 2, 3}, {4, 5, 6})}));
        expect_array(":/a_long_name");
        EXPECT_EQ(read_array(file + ":/k"), Values{5});
        EXPECT_EQ(read_array(file + ":/z"), (Values{1, 4, 2, 5, 3, 6}));
        EXPECT_EQ(read_values<Complex>(*io::open_array(file + ":/z"), {{0, 1}, {2, 3}})[0],
                  Complex(3, 6));
      }
    }
  }
}

TEST_F(NamedArrays, AMatVariableHasItsClassesTypeHoweverItIsStored) {
  for (const auto& [matrix_class, type] :
       {std::pair(6, "float64"), {7, "float32"}, {11, "uint16"}}) {
    const MatWriter mat{.matrix_class = matrix_class, .stored_type = 2};
    write_text(file, mat.file({mat.matrix("a", matlab_size(), values)}));
    EXPECT_EQ(io::open_array(file)->info().type, type);
    EXPECT_EQ(io::open_array(file)->info().integer, matrix_class == 11);
  }
}

TEST_F(NamedArrays, FieldsOfStructsAreReadAndOtherClassesNamed) {
  for (const bool compressed : {false, true}) {
    const MatWriter mat{.compressed = compressed};
    const std::string text =
        MatWriter{.matrix_class = 4, .stored_type = 4}.matrix("", {1, 1}, {65});
    const std::string inner = mat.structure("", {{"data", mat.matrix("", matlab_size(), values)}});
    write_text(
        file,
        mat.file({mat.structure("s", {{"note", text}, {"none", io::packed(14, 0)}, {"raw", inner}}),
                  MatWriter{.matrix_class = 1}.matrix("c", {1, 1}, {1}),
                  mat.matrix("", {1, 1}, {1})}));
    expect_array(":/s/raw/data");
    EXPECT_THAT(refused(), HasSubstr("4 arrays (/s/note, /s/none, /s/raw/data, /c)"));
    EXPECT_THAT(refused(":/s/note"), HasSubstr(":/s/note is text"));
    EXPECT_THAT(refused(":/s/none"), HasSubstr("is empty"));
    EXPECT_THAT(refused(":/c"), HasSubstr("is a cell array"));
  }
}

TEST_F(NamedArrays, EveryTruncationIsRefused) {
  shape = {2, 3};
  values = counting(6);
  for (const bool compressed : {false, true}) {
    const MatWriter mat{.compressed = compressed};
    for (const std::string& whole : {zip_bytes({{"a.npy", npy_bytes(shape, values)}}, compressed),
                                     mat.file({mat.matrix("a", matlab_size(), values)})}) {
      for (std::size_t length = 0; length < whole.size(); ++length) {
        write_text(file, whole.substr(0, length));
        EXPECT_THAT(refused(), HasSubstr(file)) << length;
      }
    }
  }
}

TEST_F(NamedArrays, DamageIsFoundAlsoWhereOnlyAPartIsRead) {
  shape = {3, 500, 499};
  values = noise(element_count(shape), 1);
  const MatWriter mat{.compressed = true, .matrix_class = 7, .stored_type = 7};
  for (std::string bytes : {zip_bytes({{"a.npy", npy_bytes(shape, values)}}, false),
                            zip_bytes({{"a.npy", npy_bytes(shape, values)}}, true),
                            mat.file({mat.matrix("a", matlab_size(), values)})}) {
    bytes[bytes.size() * 9 / 10] ^= 1;
    write_text(file, bytes);
    EXPECT_THAT(
        refusal([&] { read_values<float>(*io::open_array(file), {{0, 1}, {0, 1}, {0, 1}}); }),
        HasSubstr("damaged"));
  }
}

TEST_F(NamedArrays, SizesAreCheckedAgainstTheFile) {
  const auto opening = [&] { return refusal([&] { io::open_array(file); }); };
  for (const bool compressed : {false, true}) {
    write_text(file, zip_bytes({{"a.npy", npy_bytes({100000, 100000}, values)}}, compressed));
    EXPECT_THAT(opening(), HasSubstr(":/a is truncated"));
    const MatWriter mat{.compressed = compressed};
    write_text(file, mat.file({mat.matrix("a", {100000, 100000}, values)}));
    EXPECT_THAT(opening(), HasSubstr("its 840 bytes are not 100000 x 100000 numbers"));
    write_text(file,
               mat.file({mat.matrix("a", {7, 15}, values).replace(4, 4, io::packed(1 << 30))}));
    EXPECT_THAT(opening(), HasSubstr(compressed ? "cannot hold 1073741832" : "needs 1073741824"));
  }
}

TEST_F(NamedArrays, OtherArchivesAreToBeUnpacked) {
  write_text(file, zip_bytes({{"view_0.tif", "II*"}}, true));
  EXPECT_THAT(refused(), HasSubstr("is a ZIP archive with no .npy file in it.\nUnpack it"));
  for (const auto& [bytes, program] : NamedBytes{{gzip_bytes(npy_bytes(shape, values)), "gzip"},
                                                 {"BZh31AY&SY..", "bzip2"},
                                                 {"\xFD\x37zXZ..", "xz"},
                                                 {"\x28\xB5\x2F\xFD..", "zstd"}}) {
    write_text(file, bytes);
    EXPECT_THAT(refused(), HasSubstr("Unpack it first, with `" + program + " -d`"));
    EXPECT_EQ(refused(":/data"), refused());
  }
}

}  // namespace
}  // namespace ff::test
