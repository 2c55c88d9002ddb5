#include "src/io/open_array.hpp"
#include "tests/support/mri_files.hpp"

namespace ff::test {
namespace {

TEST(BartHeader, MayNameItsDataFile) {
  const Scratch folder;
  const Complexes values = complex_noise(6, 1);
  write_cfl(folder / "other", {6}, values);
  rename(Path(folder / "other.cfl"), Path(folder / "bart-x1"));
  const std::string name = folder / "k";
  for (const bool stale : {false, true}) {
    if (stale) write_cfl(name, {6}, complex_noise(6, 2));
    for (const std::string& data : {std::string("bart-x1"), folder / "bart-x1"}) {
      write_text(name + ".hdr", "# Dimensions\n3 2\n# Data\r\n" + data + "\r\n# Creator\nBART\n");
      for (const char* const ending : {"", ".cfl", ".hdr"}) {
        EXPECT_EQ(io::open_array(name + ending)->shape(), (Shape{2, 3}));
        EXPECT_EQ(read_complex(name + ending), values);
      }
    }
  }
  remove(Path(folder / "bart-x1"));
  EXPECT_THAT(refusal([&] { io::open_array(name); }),
              HasSubstr("bart-x1\" as its data, which is missing"));
  EXPECT_THAT(refusal([&] { io::open_array(folder / "other"); }),
              HasSubstr("cannot read " + folder / "other.cfl"));
}

}  // namespace
}  // namespace ff::test
