#include "src/mri/formats/mrd_file.hpp"

#include <fmt/format.h>

#include "src/io/hdf5/hdf5_dataset.hpp"

namespace ff::io {
namespace {

struct Member {
  const char* name;
  std::size_t offset;
  hid_t type;
};

Handle compound_of(std::size_t size, std::initializer_list<Member> members) {
  Handle type(H5Tcreate(H5T_COMPOUND, size));
  for (const Member& member : members) H5Tinsert(*type, member.name, member.offset, member.type);
  return type;
}

Handle head_type() {
#define FF_MEMBER(Owner, name, type)   \
  Member {                             \
    #name, offsetof(Owner, name), type \
  }
  using Counters = MrdHead::Counters;
  const hid_t count = H5T_NATIVE_UINT16;
  const hsize_t three = 3;
  const Handle vector(H5Tarray_create2(H5T_NATIVE_FLOAT, 1, &three));
  const Handle counters = compound_of(
      sizeof(Counters),
      {FF_MEMBER(Counters, kspace_encode_step_1, count),
       FF_MEMBER(Counters, kspace_encode_step_2, count), FF_MEMBER(Counters, slice, count),
       FF_MEMBER(Counters, contrast, count), FF_MEMBER(Counters, phase, count),
       FF_MEMBER(Counters, repetition, count), FF_MEMBER(Counters, set, count)});
  return compound_of(
      sizeof(MrdHead),
      {FF_MEMBER(MrdHead, flags, H5T_NATIVE_UINT64), FF_MEMBER(MrdHead, number_of_samples, count),
       FF_MEMBER(MrdHead, active_channels, count), FF_MEMBER(MrdHead, discard_pre, count),
       FF_MEMBER(MrdHead, discard_post, count), FF_MEMBER(MrdHead, center_sample, count),
       FF_MEMBER(MrdHead, encoding_space_ref, count),
       FF_MEMBER(MrdHead, trajectory_dimensions, count),
       FF_MEMBER(MrdHead, sample_time_us, H5T_NATIVE_FLOAT), FF_MEMBER(MrdHead, position, *vector),
       FF_MEMBER(MrdHead, read_dir, *vector), FF_MEMBER(MrdHead, phase_dir, *vector),
       FF_MEMBER(MrdHead, slice_dir, *vector), FF_MEMBER(MrdHead, idx, *counters)});
#undef FF_MEMBER
}

/// HDF5 matches members by name, and silently leaves out those that a file lacks.
void require_members(hid_t wanted, hid_t stored, const std::string& name) {
  for (int i = 0; H5Tget_class(wanted) == H5T_COMPOUND && i < H5Tget_nmembers(wanted); ++i) {
    const std::unique_ptr<char, herr_t (*)(void*)> member(H5Tget_member_name(wanted, i),
                                                          H5free_memory);
    const int index = H5Tget_member_index(stored, member.get());
    if (index < 0) {
      throw InputError(
          fmt::format("the records of {} lack the member {}.\nConvert the scan to ISMRMRD 1.", name,
                      member.get()));
    }
    require_members(*Handle(H5Tget_member_type(wanted, i)),
                    *Handle(H5Tget_member_type(stored, index)), name);
  }
}

/// Calls visit(record, values) with the floats of one member, "traj" or "data", of each record.
template <class Visit>
void read_records(hid_t dataset, const std::string& name, const char* member,
                  const std::vector<hsize_t>& numbers, Visit visit) {
  struct Stored {
    MrdHead head;
    hvl_t values;
  };
  const Handle type =
      compound_of(sizeof(Stored),
                  {{"head", offsetof(Stored, head), *head_type()},
                   {member, offsetof(Stored, values), *Handle(H5Tvlen_create(H5T_NATIVE_FLOAT))}});
  require_members(*type, *Handle(H5Dget_type(dataset)), name);
  const Handle selection(H5Dget_space(dataset));
  H5Sselect_elements(*selection, H5S_SELECT_SET, numbers.size(), numbers.data());
  std::vector<Stored> records(numbers.size());
  const auto release = [](std::vector<Stored>* all) {
    for (const Stored& record : *all) H5free_memory(record.values.p);
  };
  const std::unique_ptr<std::vector<Stored>, decltype(release)> owner(&records, release);
  const Handle memory = dataspace_of({std::ssize(records)});
  if (H5Dread(dataset, *type, *memory, *selection, H5P_DEFAULT, records.data()) < 0) {
    throw InputError(
        fmt::format("cannot read the records of {}: {}.\nThe file is damaged; copy it again.", name,
                    hdf5_cause()));
  }
  for (std::size_t i = 0; i < records.size(); ++i) {
    const hvl_t values = records[i].values;
    visit(MrdRecord{static_cast<Index>(numbers[i]), records[i].head},
          std::span(static_cast<const float*>(values.p), values.len));
  }
}

void require_length(const std::string& name, const MrdRecord& record, const char* member,
                    std::size_t found, Index per_sample) {
  const Index expected = per_sample * record.head.number_of_samples;
  if (static_cast<Index>(found) == expected) return;
  throw InputError(
      fmt::format("record {} of {} has {} floats in its {}, but its head announces {}.\nConvert "
                  "the scan again.",
                  record.number, name, found, member, expected));
}

class MrdSamples final : public ArraySource {
 public:
  MrdSamples(std::shared_ptr<Handle> dataset, const std::string& name,
             const std::vector<MrdRecord>& records)
      : dataset_(std::move(dataset)) {
    for (const MrdRecord& record : records) {
      numbers_.push_back(record.number);
      starts_.push_back(starts_.back() + record.head.kept().size());
    }
    info_ = {name, {records.at(0).head.active_channels, starts_.back()}, "complex64", false, "",
             true};
  }

  void read_stored(const Box& box, Destination to) const override {
    const Range samples = box[1];
    auto next =
        std::upper_bound(starts_.begin(), starts_.end(), samples.begin) - starts_.begin() - 1;
    const auto end =
        std::lower_bound(starts_.begin(), starts_.end(), samples.end) - starts_.begin();
    const auto visit = [&](const MrdRecord& record, std::span<const float> values) {
      const MrdHead& head = record.head;
      require_length(name(), record, "data", values.size(), 2 * Index{head.active_channels});
      const Index start = starts_[next++];
      const Range part{std::max(start, samples.begin), std::min(starts_[next], samples.end)};
      for (Index coil = box[0].begin; coil < box[0].end; ++coil) {
        std::copy_n(reinterpret_cast<const Complex*>(values.data()) +
                        coil * head.number_of_samples + head.discard_pre + part.begin - start,
                    part.size(),
                    std::get<Complex*>(to) + (coil - box[0].begin) * samples.size() + part.begin -
                        samples.begin);
      }
    };
    read_records(**dataset_, name(), "data", {numbers_.begin() + next, numbers_.begin() + end},
                 visit);
  }

 private:
  std::shared_ptr<Handle> dataset_;
  std::vector<hsize_t> numbers_;
  std::vector<Index> starts_{0};
};

}  // namespace

std::vector<std::string> mrd_groups(const Hdf5File& file) {
  std::vector<std::string> groups = file.groups();
  std::erase_if(groups, [&](const std::string& group) {
    return !file.has(group + "/xml") || !file.has(group + "/data");
  });
  return groups;
}

MrdFile::MrdFile(const Hdf5File& file, const std::string& group)
    : name_(file.path().string()),
      xml_(file.text(group + "/xml").value_or("")),
      records_(std::make_shared<Handle>(file.open_dataset(group + "/data"))) {
  const Shape shape = dataset_shape(**records_);
  // Even compressed, a record takes more room than this.
  if (shape.size() != 1 || shape[0] < 0 ||
      shape[0] > static_cast<Index>(file_size(file_of(**records_))) / 8) {
    throw InputError(
        fmt::format("{}:{}/data claims {} records, which it cannot hold.\nConvert the scan again.",
                    name_, group, describe_shape(shape)));
  }
  count_ = shape[0];
}

void MrdFile::for_each_record(
    const std::function<void(const MrdRecord&, std::span<const float>)>& visit) const {
  for (const Range block : split_range({0, count_}, 1024)) {
    std::vector<hsize_t> numbers(block.size());
    std::iota(numbers.begin(), numbers.end(), block.begin);
    read_records(**records_, name_, "traj", numbers,
                 [&](const MrdRecord& record, std::span<const float> values) {
                   require_length(name_, record, "traj", values.size(),
                                  record.head.trajectory_dimensions);
                   visit(record, values);
                 });
  }
}

Source MrdFile::samples(const std::vector<MrdRecord>& records) const {
  return std::make_shared<MrdSamples>(records_, name_, records);
}

}  // namespace ff::io
