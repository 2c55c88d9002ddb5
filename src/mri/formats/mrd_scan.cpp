// Sorts the records of an ISMRMRD file into noise, series, calibration readouts and those that are
// passed over.
#include <fmt/format.h>

#include <cmath>
#include <map>

#include "src/mri/formats/mrd_header.hpp"
#include "src/mri/formats/scan_formats.hpp"

namespace ff::mri {
namespace {

using io::MrdHead;
using io::MrdRecord;

constexpr unsigned noise_flag = 19;
constexpr unsigned calibration_flag = 20;
constexpr unsigned calibration_and_image_flag = 21;
constexpr unsigned reversed_flag = 22;

bool has_any(const MrdHead& head, std::initializer_list<unsigned> flags) {
  return std::any_of(flags.begin(), flags.end(),
                     [&](unsigned flag) { return head.has_flag(flag); });
}

/// Noise, a navigator, phase correction, feedback, a dummy scan, a surface-coil scan or phase
/// stabilisation.
bool is_auxiliary(const MrdHead& head) {
  return has_any(head, {noise_flag, 23, 24, 26, 27, 28, 29, 30, 31});
}

bool is_for_maps_alone(const MrdHead& head) {
  return head.has_flag(calibration_flag) && !head.has_flag(calibration_and_image_flag);
}

/// Throws InputError unless a record can be read along with the first of its kind.
void check_record(const std::string& name, const MrdRecord& record, const MrdRecord& first) {
  const MrdHead& head = record.head;
  const auto refuse = [&](const std::string& finding) {
    throw InputError(
        fmt::format("record {} of {} {}.\nConvert the scan again.", record.number, name, finding));
  };
  if (has_any(head, {53, 54, 55, 56})) refuse("is flagged as compressed, which is not supported");
  if (head.kept().size() < 0) {
    refuse(fmt::format("discards {} and {} of only {} samples", head.discard_pre, head.discard_post,
                       head.number_of_samples));
  }
  if (head.active_channels == 0) refuse("has no channels");
  if (head.active_channels != first.head.active_channels) {
    refuse(fmt::format("has {} channels, but record {} has {}", head.active_channels, first.number,
                       first.head.active_channels));
  }
  if (!head.has_flag(noise_flag) &&
      head.trajectory_dimensions != first.head.trajectory_dimensions) {
    refuse(fmt::format("has {} trajectory columns, but record {} has {}",
                       head.trajectory_dimensions, first.number, first.head.trajectory_dimensions));
  }
}

/// Keeps a record that has samples left, and returns whether it did.
bool keep(const std::string& name, const MrdRecord& record, std::vector<MrdRecord>& records) {
  if (record.head.number_of_samples == 0) return false;
  check_record(name, record, records.empty() ? record : records[0]);
  if (record.head.kept().empty()) return false;
  records.push_back(record);
  return true;
}

/// Noise scans of another coil, such as the body coil, may come first.
Noise noise_of(const io::MrdFile& file, std::vector<MrdRecord> all, Index coils) {
  const auto foreign = [&](const MrdRecord& record) {
    return record.head.active_channels != coils;
  };
  if (!all.empty() && std::all_of(all.begin(), all.end(), foreign))
    coils = all.back().head.active_channels;
  std::erase_if(all, foreign);
  std::vector<MrdRecord> records;
  for (const MrdRecord& record : all) keep(file.name(), record, records);
  if (records.empty()) return {};
  return {file.samples(records), records[0].head.sample_time_us};
}

Pose pose_of(const MrdHead& head) {
  const auto vector = [](const float* parts) { return Pose::Vector{parts[0], parts[1], parts[2]}; };
  Pose pose{vector(head.position)};
  const std::array axes{vector(head.read_dir), vector(head.phase_dir), vector(head.slice_dir)};
  // Simulators often leave the directions at 0.
  if (std::all_of(axes.begin(), axes.end(), [](const Pose::Vector& axis) {
        return std::abs(std::hypot(axis[0], axis[1], axis[2]) - 1) < 1e-3;
      })) {
    pose.axes = axes;
  }
  return pose;
}

std::vector<Series> sort_into_series(const io::MrdFile& file,
                                     const std::vector<MrdRecord>& records) {
  std::map<Labels, std::pair<std::vector<MrdRecord>, Series>> sorted;
  Index place = 0;
  for (const MrdRecord& record : records) {
    const MrdHead::Counters& counters = record.head.idx;
    const Labels labels{counters.slice, counters.contrast, counters.phase, counters.repetition,
                        counters.set};
    auto& [own, series] = sorted[labels];
    const Index count = record.head.kept().size();
    const bool reversed = record.head.has_flag(reversed_flag);
    const Index echo =
        record.head.center_sample - (reversed ? record.head.discard_post : record.head.discard_pre);
    series.readouts.push_back({{place, place + count},
                               own.empty() ? 0 : series.samples(),
                               counters.kspace_encode_step_2,
                               counters.kspace_encode_step_1,
                               echo,
                               reversed});
    own.push_back(record);
    place += count;
  }
  std::vector<Series> all;
  all.reserve(sorted.size());
  for (auto& [labels, found] : sorted) {
    all.push_back({labels,
                   {file.samples(found.first)},
                   std::move(found.second.readouts),
                   pose_of(found.first[0].head)});
  }
  return all;
}

/// Records that make a scan together, and the kept rows of their trajectories.
struct Records {
  std::vector<MrdRecord> records;
  std::vector<double> rows;

  void add(const std::string& name, const MrdRecord& record, std::span<const float> trajectory) {
    if (!keep(name, record, records)) return;
    const Range kept = record.head.kept();
    const Index columns = record.head.trajectory_dimensions;
    rows.insert(rows.end(), trajectory.begin() + kept.begin * columns,
                trajectory.begin() + kept.end * columns);
  }
};

Scan scan_of_records(const io::MrdFile& file, Records found) {
  const MrdHead& first = found.records.at(0).head;
  Scan scan;
  scan.name = file.name();
  scan.format = "ISMRMRD";
  scan.coils = first.active_channels;
  scan.series = sort_into_series(file, found.records);
  scan.trajectory = {"the trajectory in " + scan.name, first.trajectory_dimensions,
                     std::move(found.rows)};
  scan.header = io::parse_mrd_header(file.xml(), first.encoding_space_ref, scan.name);
  if (std::ranges::all_of(found.records, [&](const MrdRecord& record) {
        return record.head.kept().size() == first.kept().size();
      })) {
    scan.readout_length = first.kept().size();
  }
  scan.dwell = first.sample_time_us;
  return scan;
}

/// Calibration readouts, by their encoding, channels and trajectory's columns.
using CalibrationKinds = std::map<std::array<Index, 3>, Records>;

/// Of the kinds that have the image's channels, and readouts for nothing else, the image's own
/// encoding comes first.
std::shared_ptr<const Scan> calibration_of(const io::MrdFile& file, CalibrationKinds kinds,
                                           const MrdHead& image) {
  std::erase_if(kinds, [](const auto& kind) {
    return std::ranges::none_of(kind.second.records, is_for_maps_alone, &MrdRecord::head);
  });
  Records* chosen = nullptr;
  for (auto& [kind, records] : kinds) {
    if (kind[1] == image.active_channels &&
        (chosen == nullptr || kind[0] == image.encoding_space_ref))
      chosen = &records;
  }
  if (chosen == nullptr) {
    if (!kinds.empty())
      warn_once(file.name() +
                " has calibration readouts only of other channels; they are not used");
    return nullptr;
  }
  const bool has_own_encoding =
      chosen->records[0].head.encoding_space_ref != image.encoding_space_ref;
  Scan scan = scan_of_records(file, std::move(*chosen));
  scan.has_own_encoding = has_own_encoding;
  return std::make_shared<const Scan>(std::move(scan));
}

}  // namespace

Scan open_mrd(const io::MrdFile& file) {
  std::vector<MrdRecord> noise;
  Records image;
  CalibrationKinds calibration;
  file.for_each_record([&](const MrdRecord& record, std::span<const float> trajectory) {
    const MrdHead& head = record.head;
    if (head.has_flag(noise_flag)) noise.push_back(record);
    if (is_auxiliary(head)) return;
    if (has_any(head, {calibration_flag, calibration_and_image_flag})) {
      calibration[{head.encoding_space_ref, head.active_channels, head.trajectory_dimensions}].add(
          file.name(), record, trajectory);
    }
    if (is_for_maps_alone(head)) return;
    const MrdHead& first = image.records.empty() ? head : image.records[0].head;
    if (head.encoding_space_ref == first.encoding_space_ref)
      return image.add(file.name(), record, trajectory);
    warn_once(fmt::format("{}: only the readouts of encoding {} are used, not those of {}",
                          file.name(), first.encoding_space_ref, head.encoding_space_ref));
  });
  if (image.records.empty()) {
    throw InputError(
        fmt::format("{} has no readouts for an image{}.\nName the file of the scan itself.",
                    file.name(), noise.empty() ? "" : ", only noise, which --noise takes"));
  }
  const MrdHead first = image.records[0].head;
  Scan scan = scan_of_records(file, std::move(image));
  scan.noise = noise_of(file, noise, scan.coils);
  scan.calibration = calibration_of(file, std::move(calibration), first);
  return scan;
}

Noise open_mrd_noise(const io::MrdFile& file, Index coils) {
  std::vector<MrdRecord> noise;
  file.for_each_record([&](const MrdRecord& record, std::span<const float>) {
    if (record.head.has_flag(noise_flag)) noise.push_back(record);
  });
  Noise found = noise_of(file, noise, coils);
  if (!found.samples) {
    throw InputError(fmt::format("{} has no noise scans.\nName a file that has.", file.name()));
  }
  return found;
}

}  // namespace ff::mri
