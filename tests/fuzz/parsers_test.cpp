#include "tests/fuzz/parsers.hpp"

#include "tests/support/dice.hpp"
#include "tests/support/files.hpp"

namespace ff::test {
namespace {

TEST(Parsers, TakeTheirSoundSpecimens) {
  for (const std::string& specimen : sound_specimens())
    EXPECT_EQ(parse_specimen(specimen), "") << specimen.substr(0, 40);
}

TEST(Parsers, RefuseWhatFuzzingFound) {
  EXPECT_THAT(parse_specimen(R"(index
{"a/b": {"offset": 32, "bytes": 0, "checksum": 9e99}})"),
              HasSubstr("its index cannot be read"));
  EXPECT_NO_THROW(parse_specimen("job\ncommand = 'tomo recon'\nexport = ['a.npy', '']"));
}

TEST(Parsers, ReadOrRefuseWhatIsDamagedAtRandom) {
  Dice dice(1);
  Index refused = 0;
  Index tried = 0;
  for (const std::string& sound : sound_specimens()) {
    const auto first = static_cast<Index>(sound.find('\n')) + 1;
    for (int trial = 0; trial < 50; ++trial, ++tried) {
      std::string damaged = sound;
      const Index place =
          dice.whole(first, std::min(std::ssize(sound) - 1, dice.coin() ? first + 64 : 1 << 20));
      const Index length = dice.one_of<Index>({0, 1, 1, 4, 1 << 20});
      damaged.replace(place, length,
                      dice.one_of<std::string>(
                          {"", "-", "9e99", "\n", "\xFF\xFF\xFF\x7F", std::string(1, '\0')}));
      EXPECT_NO_THROW(refused += parse_specimen(damaged).empty() ? 0 : 1)
          << testing::PrintToString(damaged);
    }
  }
  EXPECT_GT(refused, tried / 2);
}

}  // namespace
}  // namespace ff::test
