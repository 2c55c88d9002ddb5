// The records of an ISMRMRD file: one for each readout.
#pragma once

#include <functional>
#include <span>

#include "src/io/hdf5/hdf5_file.hpp"

namespace ff::io {

/// The members of a record's head that are used, under the standard's names.
struct MrdHead {
  struct Counters {
    std::uint16_t kspace_encode_step_1;
    std::uint16_t kspace_encode_step_2;
    std::uint16_t slice;
    std::uint16_t contrast;
    std::uint16_t phase;
    std::uint16_t repetition;
    std::uint16_t set;
  };

  std::uint64_t flags;
  std::uint16_t number_of_samples;
  std::uint16_t active_channels;
  std::uint16_t discard_pre;
  std::uint16_t discard_post;
  std::uint16_t center_sample;
  std::uint16_t encoding_space_ref;
  std::uint16_t trajectory_dimensions;
  float sample_time_us;
  float position[3];
  float read_dir[3];
  float phase_dir[3];
  float slice_dir[3];
  Counters idx;

  /// Flags count from 1.
  [[nodiscard]] bool has_flag(unsigned flag) const { return (flags >> (flag - 1) & 1U) != 0; }
  [[nodiscard]] Range kept() const { return {discard_pre, number_of_samples - discard_post}; }
};

struct MrdRecord {
  Index number;
  MrdHead head;
};

/// The groups that hold a header and records.
std::vector<std::string> mrd_groups(const Hdf5File& file);

class MrdFile {
 public:
  MrdFile(const Hdf5File& file, const std::string& group);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& xml() const { return xml_; }

  /// Calls visit(record, its trajectory [sample, dimension]) for each in turn. It reads no samples.
  void for_each_record(
      const std::function<void(const MrdRecord&, std::span<const float>)>& visit) const;

  /// The kept samples of records that have equal channels, one after another, as [coil, sample].
  [[nodiscard]] Source samples(const std::vector<MrdRecord>& records) const;

 private:
  std::string name_;
  std::string xml_;
  std::shared_ptr<Handle> records_;
  Index count_;
};

}  // namespace ff::io
