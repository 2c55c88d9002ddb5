// The fields of a TIFF file that change what its pixels mean.
#include <fmt/format.h>

#include "src/io/image/image_file.hpp"
#include "src/io/open_array.hpp"
#include "src/io/raw/little_endian.hpp"
#include "tests/support/containers.hpp"

namespace ff::test {
namespace {

class TiffFields : public testing::Test {
 protected:
  void write(const PlainTiff& style) const {
    write_text(file, plain_tiff_bytes(shape, values, style));
  }
  [[nodiscard]] std::string refused() const {
    return refusal([&] { read_array(file); });
  }

  Scratch folder;
  std::string file = folder / "a.tif";
  Shape shape{6, 2, 3};
  Values values = counting(36);
};

TEST_F(TiffFields, EveryOrientationIsTurnedUpright) {
  // The stored rows are 0 1 2 and 3 4 5. TIFF 6.0 says on which side row 0 and column 0 are shown.
  const std::vector<Values> shown{{0, 1, 2, 3, 4, 5}, {2, 1, 0, 5, 4, 3}, {5, 4, 3, 2, 1, 0},
                                  {3, 4, 5, 0, 1, 2}, {0, 3, 1, 4, 2, 5}, {3, 0, 4, 1, 5, 2},
                                  {5, 2, 4, 1, 3, 0}, {2, 5, 1, 4, 0, 3}};
  for (int orientation = 1; orientation <= 8; ++orientation) {
    const Index columns = orientation > 4 ? 2 : 3;
    Values expected;
    for (const float value : values)
      expected.push_back(6 * std::floor(value / 6) + shown[orientation - 1][expected.size() % 6]);
    for (const bool all_pages : {true, false}) {
      write({.description = "ImageJ=1\nimages=6\n",
             .orientation = orientation,
             .all_pages = all_pages});
      for (const std::string& name : {file, folder.path().string()}) {
        const Source stack = io::open_array(name);
        EXPECT_EQ(stack->shape(), (Shape{6, 6 / columns, columns}));
        EXPECT_EQ(read_array(name), expected) << orientation;
        EXPECT_EQ(read_values<float>(*stack, {{1, 3}, {0, 1}, {0, 2}}),
                  (Values{expected[6], expected[7], expected[12], expected[13]}));
      }
    }
  }
}

TEST_F(TiffFields, PagesMustShareAnOrientation) {
  std::string bytes = plain_tiff_bytes(shape, values, {.orientation = 3, .all_pages = true});
  const std::string field = io::packed(274 + (4 << 16), 1);
  write_text(file, bytes.replace(bytes.rfind(field) + field.size(), 4, io::packed(1)));
  EXPECT_THAT(refused(),
              HasSubstr("page 6 is 2 x 3 uint16, but page 1 is 2 x 3 uint16 in orientation 3"));
}

TEST_F(TiffFields, WhiteAsZeroIsInverted) {
  shape = {1, 1, 3};
  values = {0, 1, 65535};
  write({.photometric = 0});
  EXPECT_EQ(read_array(file), (Values{65535, 65534, 0}));
  write({.photometric = 0, .floats = true});
  EXPECT_THAT(refused(), HasSubstr("says that white is zero"));
  write({.photometric = std::nullopt});
  EXPECT_EQ(read_array(file), values);
  EXPECT_EQ(io::read_image(file).level(1), 1);
}

TEST_F(TiffFields, ImagesMayFollowTheOnlyPage) {
  for (const char* const description :
       {"ImageJ=1.54f\nimages=6\nslices=6\n", R"({"shape": [1, 6, 2, 3], "truncated": true})"}) {
    for (const bool big_endian : {false, true}) {
      write({.description = description, .big_endian = big_endian, .floats = big_endian});
      EXPECT_EQ(io::open_array(file)->shape(), shape);
      EXPECT_EQ(read_array(file), values);
      resize_file(Path(file), file_size(Path(file)) - 1);
      EXPECT_THAT(refused(), HasSubstr("a.tif is truncated"));
    }
  }
  write({.description = "ImageJ=1.54f\nimages=7\n", .all_pages = true});
  EXPECT_THAT(refused(), HasSubstr("a stack of 7 images, but only 6"));
}

TEST_F(TiffFields, AHyperstackIsRefusedByItsAxes) {
  for (const auto& [description, axes] :
       {std::pair("ImageJ=1\nimages=6\nslices=3\nframes=2\n", "frames=2, slices=3"),
        {"ImageJ=1\nimages=6\nchannels=2\nslices=3\n", "slices=3, channels=2"},
        {R"({"shape": [2, 3, 2, 3]})", "axis 0=2, axis 1=3"},
        {R"(<OME><Pixels SizeC="1" SizeT="3" PhysicalSizeZ="9" SizeZ="2">)", "SizeT=3, SizeZ=2"}}) {
    write({.description = description, .all_pages = true});
    EXPECT_THAT(refused(), HasSubstr(fmt::format(
                               "a.tif is a hyperstack: its 6 images lie along 2 axes ({})", axes)));
  }
  write({.description = "ImageJ=1\nimages=6\nslices=3\nframes=2\n"});
  EXPECT_THAT(refused(), HasSubstr("is a hyperstack"));
}

TEST_F(TiffFields, AStackAlongAnyOneAxisIsRead) {
  for (const char* const description :
       {"ImageJ=1\nimages=6\nchannels=6\nhyperstack=true\n",
        "ImageJ=1\nimages=6\nslices=1\nframes=6\n", R"({"shape": [6, 1, 2, 3, 1]})",
        R"(<OME><Pixels SizeT="4" SizeZ="6">)"}) {
    write({.description = description, .all_pages = true});
    EXPECT_EQ(read_array(file), values) << description;
  }
}

}  // namespace
}  // namespace ff::test
