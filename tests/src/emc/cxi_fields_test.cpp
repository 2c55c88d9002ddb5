// The fields of a CXI file that change what its frames mean.
#include "src/emc/formats/cxi.hpp"
#include "tests/support/files.hpp"

namespace ff::test {
namespace {

class CxiFields : public testing::Test {
 protected:
  using Fields = std::function<void(const Hdf5Writer&)>;

  /// The frames lie in `group`, and data_1 links to them.
  void write(const std::string& group, const Values& values, const Fields& fields,
             bool hard_link = false) const {
    const Hdf5Writer writer(file);
    const std::string data = group + "data";
    writer.numbers(data, shape, values);
    writer.text("/entry_1/data_1/title", "hits");
    if (hard_link) {
      H5Lcreate_hard(writer.file(), data.c_str(), writer.file(), "/entry_1/data_1/data",
                     H5P_DEFAULT, H5P_DEFAULT);
    } else {
      H5Lcreate_soft(data.c_str(), writer.file(), "/entry_1/data_1/data", H5P_DEFAULT, H5P_DEFAULT);
    }
    fields(writer);
  }

  [[nodiscard]] Values frames() const {
    return read_values<float>(*emc::open_raw_frames(file).frames, whole_box(shape));
  }

  Scratch folder;
  std::string file = folder / "a.cxi";
  std::string image = "/entry_1/image_1/";
  std::string detector = "/entry_1/instrument_1/detector_1/";
  Shape shape{2, 1, 2};
};

TEST_F(CxiFields, QuadrantsAreSwappedBackInFramesAndMask) {
  shape = {1, 3, 4};
  // numpy.fft.ifftshift(numpy.arange(12).reshape(3, 4))
  const Values shifted{6, 7, 4, 5, 10, 11, 8, 9, 2, 3, 0, 1};
  for (const bool hard_link : {false, true}) {
    const auto fields = [&](const Hdf5Writer& writer) {
      writer.numbers(image + "is_fft_shifted", {}, {1}, H5T_STD_I32LE);
      writer.numbers(image + "mask", {3, 4}, {0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}, H5T_STD_U32LE);
    };
    write(image, shifted, fields, hard_link);
    EXPECT_EQ(frames(), counting(12));
    const emc::RawFrames raw = emc::open_raw_frames(file);
    EXPECT_EQ(read_values<float>(*raw.frames, {{0, 1}, {2, 3}, {1, 3}}), (Values{9, 10}));
    std::vector<emc::Mask> defects(12, emc::Mask::good);
    defects[7] = emc::Mask::ignored;
    EXPECT_EQ(emc::read_defects(raw, emc::MaskMeaning::cxi_bits), defects);
  }
  write(image, shifted,
        [&](const Hdf5Writer& writer) { writer.numbers(image + "is_fft_shifted", {1}, {0}); });
  EXPECT_EQ(frames(), shifted);
}

TEST_F(CxiFields, AmplitudesAreSquaredAndOtherTypesRefused) {
  const auto with = [&](const std::string& field, const std::string& text) {
    write(image, {1, 2, 3, -1},
          [&](const Hdf5Writer& writer) { writer.text(image + field, text); });
    return refusal([&] { emc::open_raw_frames(file); });
  };
  with("data_type", "Unphased amplitude");
  EXPECT_EQ(frames(), (Values{1, 4, 9, -1}));
  for (const auto& [field, text] :
       {std::pair("data_type", "intensity"), {"data_space", "diffraction"}}) {
    with(field, text);
    EXPECT_EQ(frames(), (Values{1, 2, 3, -1}));
  }
  for (const std::string type : {"amplitude", "electron density", "autocorrelation"})
    EXPECT_THAT(with("data_type", type), HasSubstr("image_1/data_type is \"" + type));
  EXPECT_THAT(with("data_space", "real"), HasSubstr("image_1/data_space is \"real\""));
  EXPECT_THAT(with("is_fft_shifted", "half"), HasSubstr("is_fft_shifted is \"half\""));
}

TEST_F(CxiFields, TheDarkIsSubtracted) {
  const auto with = [&](const Shape& dark_shape, const Values& dark) {
    write(detector, {10, 20, 30, 40}, [&](const Hdf5Writer& writer) {
      writer.numbers(detector + "data_dark", dark_shape, dark);
    });
    return frames();
  };
  EXPECT_EQ(with({1, 2}, {1, 2}), (Values{9, 18, 29, 38}));
  EXPECT_EQ(with({2, 1, 2}, {1, 2, 3, 4}), (Values{9, 18, 27, 36}));
  EXPECT_EQ(with({4, 1, 2}, {0, 0, 1, 4, 1, 0, 2, 4}), (Values{9, 18, 29, 38}));
  EXPECT_EQ(with({1, 2}, {}), (Values{10, 20, 30, 40}));
  EXPECT_THAT(refusal([&] { with({2, 1}, {1, 2}); }), HasSubstr("data_dark is 2 x 1, but"));
}

TEST_F(CxiFields, ThoseOfOtherDataAreNotApplied) {
  const Values values{10, 20, 30, 40};
  write(image, values, [&](const Hdf5Writer& writer) {
    writer.numbers(detector + "data", shape, {11, 22, 31, 42});
    writer.numbers(detector + "data_dark", {1, 2}, {1, 2});
  });
  EXPECT_THAT(warnings_of([&] { EXPECT_EQ(frames(), values); }), HasSubstr("data_dark belongs to"));
  write(detector, values, [&](const Hdf5Writer& writer) {
    writer.numbers(image + "data", shape, values);
    writer.text(image + "data_space", "real");
    writer.numbers(detector + "data_white", {1, 2}, {1, 2});
  });
  EXPECT_THAT(warnings_of([&] { EXPECT_EQ(frames(), values); }),
              HasSubstr("data_white is not applied"));
}

TEST_F(CxiFields, ADarkBesideAmplitudesIsRefused) {
  write(detector, {1, 2, 3, 4}, [&](const Hdf5Writer& writer) {
    writer.text(detector + "data_type", "unphased amplitude");
    writer.numbers(detector + "data_dark", {1, 2}, {1, 2});
  });
  EXPECT_THAT(refusal([&] { emc::open_raw_frames(file); }), HasSubstr("whether its data_dark"));
}

}  // namespace
}  // namespace ff::test
