#include "tests/support/mri_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace ff::test {
namespace {

constexpr std::array head_names{
    "version",      "number_of_samples",  "active_channels",       "discard_pre",
    "discard_post", "encoding_space_ref", "trajectory_dimensions", "sample_time_us",
    "center_sample"};
constexpr std::array counter_names{"kspace_encode_step_1",
                                   "kspace_encode_step_2",
                                   "average",
                                   "slice",
                                   "contrast",
                                   "phase",
                                   "repetition",
                                   "set"};

/// The order and the types differ from the standard's, since readers must go by name.
struct StoredRecord {
  hvl_t data;
  hvl_t traj;
  struct Head {
    double idx[counter_names.size()];
    double numbers[head_names.size()];
    std::uint64_t flags;
    std::array<float, 3> vectors[4];
  } head;
};

io::Handle record_type() {
  using Head = StoredRecord::Head;
  const io::Handle counters(H5Tcreate(H5T_COMPOUND, sizeof(Head::idx)));
  for (std::size_t i = 0; i < counter_names.size(); ++i) {
    H5Tinsert(*counters, counter_names.at(i), i * sizeof(double), H5T_NATIVE_DOUBLE);
  }
  const io::Handle head(H5Tcreate(H5T_COMPOUND, sizeof(Head)));
  H5Tinsert(*head, "idx", 0, *counters);
  for (std::size_t i = 0; i < head_names.size(); ++i) {
    H5Tinsert(*head, head_names.at(i), offsetof(Head, numbers) + i * sizeof(double),
              H5T_NATIVE_DOUBLE);
  }
  H5Tinsert(*head, "flags", offsetof(Head, flags), H5T_NATIVE_UINT64);
  const hsize_t three = 3;
  std::size_t offset = offsetof(Head, vectors);
  for (const char* const name : {"position", "read_dir", "phase_dir", "slice_dir"}) {
    H5Tinsert(*head, name, offset, *io::Handle(H5Tarray_create2(H5T_NATIVE_FLOAT, 1, &three)));
    offset += three * sizeof(float);
  }
  const io::Handle floats(H5Tvlen_create(H5T_NATIVE_FLOAT));
  io::Handle type(H5Tcreate(H5T_COMPOUND, sizeof(StoredRecord)));
  H5Tinsert(*type, "data", offsetof(StoredRecord, data), *floats);
  H5Tinsert(*type, "traj", offsetof(StoredRecord, traj), *floats);
  H5Tinsert(*type, "head", offsetof(StoredRecord, head), *head);
  return type;
}

StoredRecord record_of(const MrdReadout& readout) {
  StoredRecord record{{2 * readout.data.size(), const_cast<Complex*>(readout.data.data())},
                      {readout.trajectory.size(), const_cast<float*>(readout.trajectory.data())},
                      {{}, {}, 0, {readout.position, {0, 1, 0}, {0, 0, 1}, {1, 0, 0}}}};
  const Index samples = std::ssize(readout.data) / readout.channels;
  const Index columns = std::ssize(readout.trajectory) / samples;
  std::map<std::string, double> numbers = readout.numbers;
  numbers.insert({{"number_of_samples", samples},
                  {"active_channels", readout.channels},
                  {"trajectory_dimensions", columns}});
  for (std::size_t i = 0; i < head_names.size(); ++i)
    record.head.numbers[i] = numbers[head_names.at(i)];
  for (std::size_t i = 0; i < counter_names.size(); ++i)
    record.head.idx[i] = numbers[counter_names.at(i)];
  for (const unsigned flag : readout.flags) record.head.flags |= std::uint64_t{1} << (flag - 1);
  return record;
}

}  // namespace

Complexes read_complex(const std::string& name) {
  return to_complex(read_array(name));
}

void write_cfl(const std::string& name, const Shape& dimensions, const Complexes& values) {
  write_text(name + ".hdr", fmt::format("# Dimensions\n{} \n# Creator\nBART v0.8.00\n",
                                        fmt::join(dimensions, " ")));
  write_text(name + ".cfl",
             {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Complex)});
}

Values columns_of(const Trajectory& trajectory, int columns, double factor) {
  Values rows;
  for (const mri::KPoint& k : trajectory) {
    const std::array parts{k.x, k.y, k.z};
    for (int i = 0; i < columns; ++i) rows.push_back(static_cast<float>(factor * parts.at(i)));
  }
  return rows;
}

std::string mrd_xml(const Values& encoded, const Values& recon, const std::string& trajectory) {
  const auto space = [](const Values& v) {
    return fmt::format(
        "<matrixSize><x>{}</x><y> {} </y><z>{}</z></matrixSize>"
        "<fieldOfView_mm><x>{}</x><y>{}</y><z>{}</z></fieldOfView_mm>",
        v[0], v[1], v[2], v[3], v[4], v[5]);
  };
  return fmt::format(
      "<?xml version='1.0'?><ismrmrdHeader><encoding><encodedSpace>{}</encodedSpace>"
      "{}<trajectory>{}</trajectory></encoding></ismrmrdHeader>",
      space(encoded), recon.empty() ? "" : "<reconSpace>" + space(recon) + "</reconSpace>",
      trajectory);
}

void write_mrd(const Path& path, const std::string& xml, const std::vector<MrdReadout>& readouts,
               const std::string& group) {
  const Hdf5Writer file(path);
  file.text(group + "/xml", xml);
  std::vector<StoredRecord> records(readouts.size());
  std::transform(readouts.begin(), readouts.end(), records.begin(), record_of);
  const io::Handle type = record_type();
  const io::Handle dataset(H5Dcreate2(file.file(), (group + "/data").c_str(), *type,
                                      *io::dataspace_of({std::ssize(records)}), H5P_DEFAULT,
                                      H5P_DEFAULT, H5P_DEFAULT));
  ASSERT_GE(H5Dwrite(*dataset, *type, H5S_ALL, H5S_ALL, H5P_DEFAULT, records.data()), 0);
}

std::vector<MrdReadout> readouts_of(const Complexes& samples, Index channels, const Values& rows,
                                    Index length) {
  const Index count = std::ssize(samples) / channels;
  const Index columns = std::ssize(rows) / count;
  std::vector<MrdReadout> readouts;
  for (const Range part : split_range({0, count}, length)) {
    MrdReadout readout{
        {}, {rows.begin() + part.begin * columns, rows.begin() + part.end * columns}, channels};
    for (Index channel = 0; channel < channels; ++channel) {
      const auto first = samples.begin() + channel * count;
      readout.data.insert(readout.data.end(), first + part.begin, first + part.end);
    }
    readouts.push_back(readout);
  }
  return readouts;
}

}  // namespace ff::test
