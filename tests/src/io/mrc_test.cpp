#include "src/io/raw/mrc.hpp"

#include <cmath>
#include <cstring>

#include "src/core/arrays/in_memory.hpp"
#include "src/io/open_array.hpp"
#include "tests/support/scanners.hpp"

namespace ff::test {
namespace {

class MrcFiles : public testing::Test {
 protected:
  [[nodiscard]] std::string saved(const std::string& bytes,
                                  const std::string& name = "a.mrc") const {
    write_text(folder / name, bytes);
    return folder / name;
  }

  Scratch folder;
};

TEST_F(MrcFiles, HaveEveryModeInBothByteOrders) {
  const Values values{0, 1, 2, 3, 4, 5};
  const Values halves{0, 0x3C00, 0x4000, 0x4200, 0x4400, 0x4500};
  for (const bool big : {false, true}) {
    for (const auto& [mode, bytes] : {std::pair{0, bytes_as<std::int8_t>(values)},
                                      {1, bytes_as<std::int16_t>(values, big)},
                                      {2, bytes_as<float>(values, big)},
                                      {6, bytes_as<std::uint16_t>(values, big)},
                                      {12, bytes_as<std::uint16_t>(halves, big)}}) {
      const std::string name =
          saved(mrc_bytes({1, 2, 3}, bytes, {.mode = mode, .big_endian = big}));
      EXPECT_EQ(io::open_array(name)->shape(), (Shape{1, 2, 3}));
      EXPECT_EQ(read_array(name), values) << mode << big;
    }
  }
}

TEST_F(MrcFiles, TellSignedBytesFromUnsignedOnes) {
  EXPECT_EQ(read_array(saved(mrc_bytes({1, 1, 1}, "\xFF", {.mode = 0}))), Values{-1});
  EXPECT_EQ(read_array(saved(mrc_bytes({1, 1, 1}, "\xFF", {.mode = 0, .range = {0, 255}}))),
            Values{255});
  std::string imod = mrc_bytes({1, 1, 1}, "\xFF", {.mode = 0}).replace(152, 4, "IMOD");
  EXPECT_EQ(read_array(saved(imod)), Values{255});
  imod[156] = 1;
  EXPECT_EQ(read_array(saved(imod)), Values{-1});
}

TEST_F(MrcFiles, AreKnownByTheirStampAndPutInOrder) {
  const std::string name =
      saved(mrc_bytes({1, 2, 3}, bytes_as<float>(counting(6)), {.axes = {2, 1, 3}}), "a.map");
  EXPECT_EQ(io::open_array(name)->shape(), (Shape{1, 3, 2}));
  EXPECT_EQ(read_array(name), (Values{0, 3, 1, 4, 2, 5}));
}

TEST_F(MrcFiles, GiveOnlyTrueVoxels) {
  const auto voxel = [&](const MrcStyle& style) {
    return io::open_mrc(saved(mrc_bytes({2, 1, 1}, std::string(8, 0), style))).voxel;
  };
  EXPECT_THAT(voxel({}), testing::IsEmpty());
  EXPECT_THAT(voxel({.stamped = false, .angstroms = 5}), testing::IsEmpty());
  EXPECT_THAT(voxel({.angstroms = 5}),
              testing::Pointwise(testing::DoubleNear(1e-15), {5e-10, 1e-9, 5e-10}));
  EXPECT_NEAR(voxel({.stamped = false, .angstroms = 5, .fei_tilts = {0, 1}}).at(2), 2e-9, 1e-15);
}

TEST_F(MrcFiles, AreRefusedWhenDamaged) {
  const auto cause = [&](const std::string& bytes) {
    return refusal([&] { io::open_array(saved(bytes)); });
  };
  EXPECT_THAT(cause("short"), HasSubstr("shorter than an MRC header"));
  EXPECT_THAT(cause(mrc_bytes({2, 2, 2}, "1234")), HasSubstr("is truncated"));
  EXPECT_THAT(cause(mrc_bytes({-2, 0, 2}, "1234")), HasSubstr("impossible sizes"));
  EXPECT_THAT(cause(mrc_bytes({1, 1, 1}, "12345678", {.mode = 4})), HasSubstr("MRC mode 4"));
  EXPECT_THAT(cause(mrc_bytes({1, 1, 1}, "1234", {.axes = {1, 1, 3}})),
              HasSubstr("each axis once"));
}

TEST_F(MrcFiles, AreWrittenWithTheirStatisticsAndCell) {
  const std::string name = folder / "out.mrc";
  io::write_mrc(*table_source("a", {1, 2, 3, 4, 5, 9}, {1, 2, 3}), {name}, {1e-9, 2e-9, 3e-9});
  EXPECT_EQ(read_array(name), (Values{1, 2, 3, 4, 5, 9}));
  const std::string bytes = read_text(name);
  EXPECT_EQ(bytes.substr(0, 96), bytes_as<std::int32_t>({3, 2, 1, 2, 0, 0, 0, 3, 2, 1}) +
                                     bytes_as<float>({90, 40, 10, 90, 90, 90}) +
                                     bytes_as<std::int32_t>({1, 2, 3}) +
                                     bytes_as<float>({1, 9, 4}) + bytes_as<std::int32_t>({1, 0}));
  EXPECT_EQ(bytes.substr(208, 6), "MAP DD");
  float deviation = 0;
  std::memcpy(&deviation, &bytes[216], sizeof deviation);
  EXPECT_FLOAT_EQ(deviation, std::sqrt(40.0F / 6));
}

}  // namespace
}  // namespace ff::test
