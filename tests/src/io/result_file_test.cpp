#include "src/io/hdf5/result_file.hpp"

#include "comm/mpi/mpi_transport.hpp"
#include "src/io/hdf5/hdf5_file.hpp"
#include "tests/support/files.hpp"

namespace ff::test {
namespace {

class RanksResultFile : public OnDevice {
 protected:
  Communicator world = mpi_world();
  Scratch folder;
  std::string name = world.allgather_text(folder / "out.h5")[0];
};

TEST_P(RanksResultFile, JoinsUnevenAndEmptyParts) {
  const Range rows = share_of({0, 3}, world.size(), world.rank());
  Values part;
  for (Index i = 0; i < 24; ++i) {
    if (i / 4 % 3 >= rows.begin && i / 4 % 3 < rows.end) part.push_back(static_cast<float>(i));
  }
  io::ResultFile file(world, name);
  file.write<float>("/a/b", {2, 3, 4}, {{0, 2}, rows, {0, 4}}, upload(part, device()),
                    {{"axes", "z,y,x"}, {"count", Index{7}}});
  file.write_table("/scalar", {}, {2.5}, {});
  file.close();

  EXPECT_EQ(read_array(name + ":/a/b"), counting(24));
  EXPECT_EQ(read_array(name + ":/scalar"), Values{2.5});
  EXPECT_EQ(io::Hdf5File(name).attribute("/a/b", "axes"), "z,y,x");
  EXPECT_EQ(io::Hdf5File(name).attribute("/a/b", "count"), "7");
  world.barrier();
}

TEST_P(RanksResultFile, WritesAndReadsAPlaneThatIsLargerThanOneTransfer) {
  const Shape shape{2, 3, transfer_values / 2 + 5};
  const Box second{{1, world.rank() == 0 ? 2 : 1}, {0, 3}, {0, shape[2]}};
  const Values values = counting(element_count(shape_of(second)));
  const Array<float> array = upload(values, device());
  io::ResultFile file(world, name);
  file.write<float>("/a", shape, second, array, {});
  file.close();

  const Source stored = io::Hdf5File(name).array("/a");
  EXPECT_TRUE(read_values<float>(*stored, second) == values);
  zero_bytes(array.data(), device(), array.bytes());
  read_into(stored, second, array);
  EXPECT_TRUE(download(array) == values);
  world.barrier();
}

TEST_P(RanksResultFile, WritesComplexValuesAsH5pyDoes) {
  const auto rank = static_cast<float>(world.rank());
  io::ResultFile file(world, name);
  file.write<Complex>("/c", {world.size()}, {{world.rank(), world.rank() + 1}},
                      upload(std::vector{Complex(-1, rank)}, device()), {});
  file.close();

  const io::Handle opened(H5Fopen(name.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  const io::Handle dataset(H5Dopen2(*opened, "/c", H5P_DEFAULT));
  const auto member = [&](const char* letter) {
    const io::Handle type(H5Tcreate(H5T_COMPOUND, sizeof(float)));
    H5Tinsert(*type, letter, 0, H5T_NATIVE_FLOAT);
    Values values(world.size(), NAN);
    H5Dread(*dataset, *type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data());
    return values;
  };
  EXPECT_THAT(member("r"), testing::Each(-1));
  EXPECT_EQ(member("i"), counting(world.size()));
  world.barrier();
}

FF_ON_BOTH_DEVICES(RanksResultFile);

}  // namespace
}  // namespace ff::test
