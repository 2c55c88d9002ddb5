// Pictures give the same levels in every form that they are saved in.
#include "src/io/image/image_file.hpp"
#include "tests/support/holo.hpp"

namespace ff::test {
namespace {

std::vector<int> levels_in(const Image& image) {
  std::vector<int> levels(image.height * image.width * image.channels());
  for (Index i = 0; i < std::ssize(levels); ++i) levels[i] = image.level(i);
  return levels;
}

class Images : public testing::Test {
 protected:
  void expect_read_as(const Picture& picture, const std::string& form) const {
    const Image image = io::read_image(file);
    EXPECT_EQ(std::tuple(image.height, image.width, image.channels(), image.bits),
              std::tuple(picture.height, picture.width, picture.channels, picture.bits))
        << form;
    EXPECT_EQ(levels_in(image), picture.levels) << form;
    EXPECT_EQ(describe_image(io::read_image(file, io::ImagePart::header)), describe_image(image))
        << form;
  }

  [[nodiscard]] std::string refusal_of(const std::string& bytes) const {
    write_text(file, bytes);
    return refusal([&] { io::read_image(file); });
  }

  Scratch folder;
  Path file = folder / "picture";
};

TEST_F(Images, GreyColourAndAlphaInEightAndSixteenBits) {
  for (const int bits : {8, 16}) {
    for (const Index channels : {1, 2, 3, 4}) {
      const Picture picture = noise_picture(5, 7, channels, bits, 1);
      for (const bool other : {false, true}) {
        save_png(file, picture, other);
        expect_read_as(picture, "PNG");
        save_tiff(file, picture, {other ? "wb8" : "wl", other});
        expect_read_as(picture, "TIFF");
        if (bits == 16 || channels < 3) continue;
        save_bmp(file, picture, other);
        expect_read_as(picture, "BMP");
      }
    }
  }
}

TEST_F(Images, PalettesAreLookedUp) {
  for (const int bits : {1, 4, 8}) {
    for (const Index colours : {1, 3}) {
      const Picture indices = noise_picture(5, 7, 1, bits, 2);
      const Picture entries = noise_picture(1, Index{1} << bits, colours, 8, 3);
      std::vector<std::uint8_t> palette(3 << bits);
      for (Index i = 0; i < std::ssize(palette); ++i) palette[i] = entries.levels[i * colours / 3];
      Picture seen{5, 7, colours, 8, {}};
      for (const int index : indices.levels) {
        for (Index i = 0; i < colours; ++i)
          seen.levels.push_back(entries.levels[index * colours + i]);
      }
      save_png(file, indices, false, palette);
      expect_read_as(seen, "PNG");
      save_bmp(file, indices, false, palette);
      expect_read_as(seen, "BMP");
      save_tiff(file, indices, {}, palette);
      expect_read_as(seen, "TIFF");
    }
  }
}

TEST_F(Images, JpegsAreTurnedUpright) {
  const std::vector<std::vector<int>> upright{
      {0, 1, 2, 3, 4, 5}, {2, 1, 0, 5, 4, 3}, {5, 4, 3, 2, 1, 0}, {3, 4, 5, 0, 1, 2},
      {0, 3, 1, 4, 2, 5}, {3, 0, 4, 1, 5, 2}, {5, 2, 4, 1, 3, 0}, {2, 5, 1, 4, 0, 3}};
  for (int orientation = 1; orientation <= 8; ++orientation) {
    const Picture picture = noise_picture(2, 3, orientation % 2 == 0 ? 1 : 3, 8, 4);
    save_jpeg(file, picture, orientation);
    const Image image = io::read_image(file);
    ASSERT_EQ(std::pair(image.height, image.channels()),
              std::pair(Index{orientation > 4 ? 3 : 2}, picture.channels));
    for (Index i = 0; i < 6 * picture.channels; ++i) {
      const Index pixel = upright[orientation - 1][i / picture.channels];
      EXPECT_NEAR(image.level(i), picture.levels[pixel * picture.channels + i % picture.channels],
                  3);
    }
  }
}

TEST_F(Images, WhatIsWrittenReadsBack) {
  for (const int bits : {8, 16}) {
    for (const int colours : {1, 3}) {
      const Picture picture = noise_picture(3, 5, colours, bits, 5);
      Image image{3, 5, colours, false, bits};
      image.allocate();
      for (Index i = 0; i < std::ssize(picture.levels); ++i) image.set_level(i, picture.levels[i]);
      io::write_png(image, file);
      expect_read_as(picture, "PNG");
      if (bits == 16) continue;
      io::write_bmp(image, file);
      expect_read_as(picture, "BMP");
    }
  }
}

TEST_F(Images, NoTruncatedFileGivesMadeUpPixels) {
  const Picture picture = noise_picture(9, 11, 3, 8, 6);
  for (int format = 0; format < 4; ++format) {
    if (format == 0) save_png(file, picture);
    if (format == 1) save_bmp(file, picture);
    if (format == 2) save_jpeg(file, picture);
    if (format == 3) save_tiff(file, picture);
    const std::string bytes = read_text(file);
    const std::vector<int> whole = levels_in(io::read_image(file));
    for (std::size_t length = 0; length < bytes.size(); length += 7) {
      const std::string error = refusal_of(bytes.substr(0, length));
      if (error == "no error") {
        EXPECT_EQ(levels_in(io::read_image(file)), whole) << format << " " << length;
      } else {
        EXPECT_THAT(error, HasSubstr(file.string()));
      }
    }
  }
}

TEST_F(Images, OnlyFaultsThatSpoilPixelsRefuseAJpeg) {
  const Picture picture = noise_picture(32, 32, 3, 8, 8);
  save_jpeg(file, picture);
  const std::vector<int> whole = levels_in(io::read_image(file));
  std::string bytes = read_text(file);
  EXPECT_EQ(refusal_of(bytes.insert(bytes.find("\xFF\xDB"), "  ")), "no error");
  EXPECT_EQ(levels_in(io::read_image(file)), whole);

  save_tiff(file, picture, {.jpeg = true});
  bytes = read_text(file);
  EXPECT_EQ(refusal_of(bytes), "no error");
  EXPECT_THAT(refusal_of(bytes.replace(bytes.find("\xFF\xDA") + 20, 2, "\xFF\xD9")),
              HasSubstr("damaged"));
}

TEST_F(Images, WhiteMayBeZeroInATiff) {
  Picture picture = noise_picture(3, 4, 1, 16, 9);
  save_tiff(file, picture, {.inverted = true});
  for (int& level : picture.levels) level = 65535 - level;
  expect_read_as(picture, "TIFF");
}

TEST_F(Images, HeadersThatClaimTooMuchAreRefused) {
  save_bmp(file, noise_picture(2, 2, 3, 8, 7));
  std::string bytes = read_text(file);
  bytes[19] = bytes[23] = 100;
  EXPECT_THAT(refusal_of(bytes), HasSubstr("25602 x 25602 pixels need"));
  bytes[20] = 1;
  EXPECT_THAT(refusal_of(bytes), HasSubstr("The limits are"));
  bytes[30] = 1;
  EXPECT_THAT(refusal_of(bytes), HasSubstr("compressed"));
  save_jpeg(file, noise_picture(2, 2, 3, 8, 7));
  bytes = read_text(file);
  const std::size_t frame = bytes.find("\xFF\xC0");
  bytes[frame + 5] = bytes[frame + 7] = 100;
  EXPECT_THAT(refusal_of(bytes), HasSubstr("cannot hold 25602 x 25602 pixels"));
  save_png(file, noise_picture(2, 2, 3, 8, 7));
  const std::string small = read_text(file);
  save_png(file, {2000, 2000, 1, 1, std::vector<int>(4000000)});
  constexpr std::size_t png_header = 33;
  EXPECT_THAT(refusal_of(read_text(file).substr(0, png_header) + small.substr(png_header)),
              HasSubstr("cannot hold 2000 x 2000 pixels"));
  save_tiff(file, noise_picture(2, 2, 3, 8, 7));
  bytes = read_text(file);
  for (const char tag : {'\x00', '\x01', '\x16'}) {  // the width, the height and a strip's height
    bytes[bytes.find(std::string{tag, 1, 3, 0, 1, 0, 0, 0}) + 9] = 100;
  }
  EXPECT_THAT(refusal_of(bytes), HasSubstr("needs more than the file's"));
  write_tiff(file, {1, 2, 2}, counting(4));
  EXPECT_THAT(refusal_of(read_text(file)), HasSubstr("of 32 bits"));
}

}  // namespace
}  // namespace ff::test
