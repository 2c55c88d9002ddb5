// What the program writes, it reads back, at random sizes.
#include "jobs/cli/job_file.hpp"
#include "src/core/length.hpp"
#include "src/emc/formats/photon_file.hpp"
#include "src/io/files/checkpoint_file.hpp"
#include "src/io/image/image_file.hpp"
#include "src/io/open_array.hpp"
#include "src/io/raw/cfl.hpp"
#include "src/io/raw/npy.hpp"
#include "src/io/tiff/tiff_writer.hpp"
#include "tests/support/dice.hpp"
#include "tests/support/files.hpp"

namespace ff::test {
namespace {

class RoundTrip : public testing::Test {
 protected:
  void for_each_seed(const std::function<void(Dice&)>& check) {
    for (int seed = 0; seed < 25; ++seed) {
      SCOPED_TRACE(seed);
      Dice dice(seed);
      check(dice);
    }
  }

  /// Of any magnitude that float32 has.
  static Values any_values(Index count, Dice& dice) {
    Values values(count);
    for (float& value : values)
      value = static_cast<float>(dice.real(-1, 1) * std::pow(10, dice.real(-40, 38)));
    return values;
  }

  /// Through a result file, as exports are made.
  template <class T>
  Source stored(const Shape& shape, const Values& values) {
    const std::string name = folder / (std::to_string(++files_) + ".h5");
    io::ResultFile file(name);
    file.write_whole<T>("/a", shape,
                        {reinterpret_cast<const T*>(values.data()), shape, Device::cpu}, {});
    file.close();
    return io::open_array(name);
  }

  void expect_in(const std::string& name, const Shape& shape, const Values& values) const {
    EXPECT_EQ(io::open_array(folder / name)->shape(), shape) << name;
    EXPECT_EQ(read_array(folder / name), values) << name;
  }

  Scratch folder;

 private:
  int files_ = 0;
};

TEST_F(RoundTrip, OfRealArrays) {
  for_each_seed([&](Dice& dice) {
    const Shape shape{dice.whole(2, 5), dice.whole(1, 40), dice.whole(1, 40)};
    const Values values = any_values(element_count(shape), dice);
    const Source array = stored<float>(shape, values);
    io::write_npy(*array, {folder / "a.npy"});
    expect_in("a.npy", shape, values);
    io::write_tiff(*array, folder / "a.tif", 32, {});
    expect_in("a.tif", shape, values);
  });
}

TEST_F(RoundTrip, OfComplexArrays) {
  for_each_seed([&](Dice& dice) {
    Shape shape = dice.shape(dice.whole(1, 6), 4);
    ++shape[0];  // BART's files do not count slowest axes of length 1
    const Values pairs = any_values(2 * element_count(shape), dice);
    const Source array = stored<Complex>(shape, pairs);
    io::write_npy(*array, {folder / "a.npy"});
    expect_in("a.npy", shape, pairs);
    io::write_cfl(*array, {folder / "b.cfl"});
    io::write_cfl_header({shape.rbegin(), shape.rend()}, folder / "b.hdr");
    expect_in("b", shape, pairs);
  });
}

TEST_F(RoundTrip, OfPictures) {
  for_each_seed([&](Dice& dice) {
    Image image{dice.whole(1, 30), dice.whole(1, 30), dice.coin() ? 1 : 3, false,
                dice.coin() ? 8 : 16};
    image.allocate();
    for (std::uint8_t& byte : image.bytes) byte = dice.whole(0, 255);
    (image.bits == 16 || dice.coin() ? io::write_png : io::write_bmp)(image, folder / "a");
    const Image read = io::read_image(folder / "a");
    EXPECT_EQ(describe_image(read), describe_image(image));
    EXPECT_EQ(read.bytes, image.bytes);
  });
}

TEST_F(RoundTrip, OfPhotons) {
  for_each_seed([&](Dice& dice) {
    const Shape shape = dice.shape(2, 30);
    const bool real = dice.coin();
    Values frames = any_values(element_count(shape), dice);
    if (!real)
      std::ranges::generate(frames, [&] { return dice.one_of<float>({0, 0, 0, 1, 2, 70000}); });
    io::ResultFile file(folder / "a.h5");
    emc::PhotonWriter writer(file, shape[0], shape[1], real);
    for (const Range block : split_range({0, shape[0]}, dice.whole(1, 9)))
      writer.write(view_of(frames).reshaped(shape).part(block), block.begin);
    file.close();
    Values read(frames.size());
    const emc::Photons stored = emc::open_photons(folder / "a.h5");
    stored.read({0, stored.frames}, [&](Index frame, std::span<const emc::Entry> entries) {
      for (const auto [pixel, value] : entries) read.at(frame * shape[1] + pixel) += value;
    });
    EXPECT_EQ(read, frames);
  });
}

TEST_F(RoundTrip, OfCheckpoints) {
  for_each_seed([&](Dice& dice) {
    Values values = any_values(dice.whole(0, 500), dice);
    std::string text(dice.whole(0, 9), static_cast<char>(dice.whole(0, 255)));
    const auto visit = [](State& state, Values& array, std::string& bytes) {
      state.bytes("bytes", bytes);
      state.array("array", view_of(array));
    };
    io::CheckpointWriter writer(Communicator::self(), folder / "a");
    visit(writer, values, text);
    ASSERT_EQ(writer.finish(), std::nullopt);
    Values read_values(values.size());
    std::string read_bytes;
    io::CheckpointReader reader(folder / "a");
    visit(reader, read_values, read_bytes);
    EXPECT_EQ(read_values, values);
    EXPECT_EQ(read_bytes, text);
  });
}

struct AnySettings {
  bool flag = false;
  Index count = 0;
  double number = 0;
  std::string word;
  std::vector<double> numbers;
  Texts words;

  bool operator==(const AnySettings&) const = default;

  Options options() {
    Options declared;
    declared.add("flag", flag, "");
    declared.add("count", count, "");
    declared.add("number", number, "");
    declared.add("word", word, "");
    declared.add("numbers", numbers, "");
    declared.add("words", words, "");
    return declared;
  }
};

TEST_F(RoundTrip, OfJobFiles) {
  for_each_seed([&](Dice& dice) {
    const auto text = [&] {
      std::string letters;
      for (Index left = dice.whole(1, 8); left > 0; --left)
        letters += dice.one_of<std::string>(
            {"a", " ", "\"", "'", "\\", "\n", "\t", "#", ",", "\u00E9", "$(", "]"});
      return letters;
    };
    const auto number = [&] { return dice.real(-1, 1) * std::pow(10, dice.real(-30, 30)); };
    AnySettings written{dice.coin(), dice.whole(0, 1 << 30) << 20,   number(),
                        text(),      {number(), number(), number()}, {text(), text()}};
    write_text(folder / "job.toml", jobs::job_text("a", written.options()));
    AnySettings read;
    jobs::JobFile(folder / "job.toml").apply(read.options());
    EXPECT_TRUE(read == written) << read_text(folder / "job.toml");
  });
}

TEST_F(RoundTrip, OfLengths) {
  for_each_seed([&](Dice& dice) {
    const double metres = std::pow(10, dice.real(-12, 2));
    EXPECT_NEAR(parse_length(length_text(metres), "a").value_or(0), metres, 5e-7 * metres);
  });
}

}  // namespace
}  // namespace ff::test
