#include "src/core/arrays/rearranged.hpp"
#include "src/io/open_array.hpp"
#include "tests/support/mri_files.hpp"

namespace ff::test {
namespace {

class ComplexArrays : public testing::Test {
 protected:
  Scratch folder;
  std::string name = folder / "k.v2";
  Complexes values = complex_noise(24, 1);
};

TEST_F(ComplexArrays, NpyOfEitherPrecisionAndByteOrder) {
  for (const char* const type : {"<c8", ">c8", "<c16", ">c16"}) {
    write_npy(name, {2, 3, 4}, to_pairs(values), type);
    EXPECT_EQ(read_complex(name), values) << type;
    EXPECT_EQ(read_values<Complex>(*section_of(io::open_array(name), 1, 4), {{1, 3}}),
              (Complexes{values[17], values[18]}));
  }
}

TEST_F(ComplexArrays, Hdf5CompoundsAreReadByName) {
  for (const auto& [real, imaginary] : {std::pair("r", "i"), {"real", "imag"}, {"Re", "IM"}}) {
    {
      const io::Handle stored(H5Tcreate(H5T_COMPOUND, 16));
      H5Tinsert(*stored, imaginary, 0, H5T_IEEE_F64BE);
      H5Tinsert(*stored, real, 8, H5T_IEEE_F64BE);
      const Hdf5Writer file(name);
      const io::Handle dataset(H5Dcreate2(file.file(), "a", *stored, *io::dataspace_of({24}),
                                          H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
      H5Dwrite(*dataset, *io::complex_type(real, imaginary), H5S_ALL, H5S_ALL, H5P_DEFAULT,
               values.data());
    }
    EXPECT_EQ(read_complex(name), values);
  }
}

TEST_F(ComplexArrays, AnImaginaryPartIsNeverDropped) {
  write_cfl(name, {2}, {3, 4});
  EXPECT_EQ(read_values<double>(*io::open_array(name), {{0, 2}}), (std::vector<double>{3, 4}));
  write_cfl(name, {2}, {3, {4, 1}});
  EXPECT_THAT(refusal([&] { read_values<float>(*io::open_array(name), {{0, 2}}); }),
              HasSubstr("such as 4+1i"));
}

TEST_F(ComplexArrays, CflByAnyOfItsNamesAndHeaders) {
  write_cfl(name, {1, 4, 3, 2, 1, 1}, values);
  for (const char* const header :
       {"# Dimensions\n1 4 3 2", "\xEF\xBB\xBF# dimensions\r\n\r\n1\t4 3 2 1\r\n# Files\r\n >k\r\n",
        "# Command\nscale 2 dimensions k\n#Dimensions\n1 4 3 2 1 1 1 1 1 1 1 1 1 1 1 1 \n"}) {
    write_text(name + ".hdr", header);
    for (const char* const ending : {"", ".cfl", ".hdr"}) {
      EXPECT_EQ(io::open_array(name + ending)->shape(), (Shape{2, 3, 4, 1}));
      EXPECT_EQ(read_complex(name + ending), values);
    }
  }
}

TEST_F(ComplexArrays, CflHeadersAreCheckedAgainstTheFile) {
  write_cfl(name, {24}, values);
  for (const auto& [header, cause] :
       {std::pair("# Dimensions\n5 5", "truncated"),
        {"# Dimensions\n2 3", "need only 48"},
        {"# Dimensions\n4 6.5", "not a BART header"},
        {"4 6", "not a BART header"},
        {"# Dimensions\n-4 -6", "damaged"},
        {"# Dimensions\n24 0", "is empty"},
        {"# Dimensions\n99999999999 99999999999", "over the limit"}}) {
    write_text(name + ".hdr", header);
    EXPECT_THAT(refusal([&] { io::open_array(name); }), HasSubstr(cause)) << header;
  }
  remove(Path(name + ".hdr"));
  EXPECT_THAT(refusal([&] { io::open_array(name); }), HasSubstr("cannot read " + name + ".hdr"));
}

TEST(Blocks, CoverAnArrayInOrder) {
  const Shape shape{2, 3, 5};
  for (Index most = 1; most <= 31; ++most) {
    Index next = 0;
    for_each_block(shape, most, [&](const Box& block, Index offset) {
      EXPECT_EQ(offset, next);
      EXPECT_LE(element_count(shape_of(block)), most);
      for_each_run(shape, block, [&](const Box& run, Index from, Index) {
        EXPECT_EQ(from, next);
        next += element_count(shape_of(run));
      });
    });
    EXPECT_EQ(next, 30);
  }
}

}  // namespace
}  // namespace ff::test
