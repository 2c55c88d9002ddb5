#include "src/tomo/formats/nexus.hpp"

#include <fmt/format.h>

#include "src/core/arrays/rearranged.hpp"
#include "src/tomo/geometry/angles.hpp"
#include "src/tomo/geometry/geometry.hpp"

namespace ff::tomo {
namespace {

std::vector<double> read_keys(const ArraySource& keys) {
  if (keys.shape().size() != 1 || keys.shape()[0] > 2 * most_views) {
    throw InputError(fmt::format("{} is {}, but should be a list with a key per frame.",
                                 keys.name(), describe_shape(keys.shape())));
  }
  return read_values<double>(keys, whole_box(keys.shape()));
}

FrameKinds sort_frames(const io::Hdf5File& file, const std::string& detector) {
  const Source source = file.array(detector + "/image_key");
  const std::vector<double> keys = read_keys(*source);
  FrameKinds kinds;
  kinds.total = std::ssize(keys);
  // The ESRF marks alignment frames with -1 here, and as projections in image_key.
  std::vector<double> control = keys;
  if (file.has(detector + "/image_key_control")) {
    const Source marks = file.array(detector + "/image_key_control");
    require_frame_count(*marks, kinds.total);
    control = read_keys(*marks);
  }
  for (Index frame = 0; frame < kinds.total; ++frame) {
    const double key = keys[frame];
    if (control[frame] == -1 || key == 3) continue;
    if (key != 0 && key != 1 && key != 2) {
      throw InputError(
          fmt::format("{}: frame {} has the key {}.\nKeys are 0 (projection), 1 (flat), "
                      "2 (dark) and 3 (invalid).",
                      source->name(), frame, key));
    }
    if (key == 0) kinds.projections.push_back(frame);
    if (key == 1) kinds.flats.push_back(frame);
    if (key == 2) kinds.darks.push_back(frame);
  }
  if (kinds.projections.empty()) {
    throw InputError(fmt::format("{} marks no frame as a projection.\nName the scan that has them.",
                                 source->name()));
  }
  return kinds;
}

}  // namespace

void require_frame_count(const ArraySource& list, Index frames) {
  if (!list.shape().empty() && list.shape()[0] == frames) return;
  throw InputError(
      fmt::format("{} is {}, but image_key lists {} frames.\nThe scan may have been "
                  "aborted; both need one entry per frame.",
                  list.name(), describe_shape(list.shape()), frames));
}

std::vector<std::string> nxtomo_entries(const io::Hdf5File& file) {
  std::vector<std::string> entries = file.groups();
  std::erase_if(entries, [&](const std::string& group) {
    return lower_case(file.text(group + "/definition").value_or("")) != "nxtomo";
  });
  return entries;
}

NexusLayout nxtomo_layout(const std::string& entry) {
  const std::string detector = entry + "/instrument/detector";
  return {"NXtomo", entry, detector + "/data", detector, entry + "/sample/rotation_angle"};
}

Scan open_nexus(const io::Hdf5File& file, const NexusLayout& layout, const ScanOptions& options) {
  const FrameKinds kinds = sort_frames(file, layout.detector);
  Scan scan;
  scan.format = layout.standard + ", " + layout.entry;
  if (options.read_angles && !layout.angles.empty()) {
    const Source angles = file.array(layout.angles);
    require_frame_count(*angles, kinds.total);
    scan.degrees = read_angles(*select_frames(angles, kinds.projections), options.radians);
    scan.angle_source = angles->name();
  }

  Source frames;
  try {
    frames = as_projections(file.array(layout.data), options.axes);
  } catch (const InputError& error) {
    throw InputError(fmt::format("the {} entry {} lists {}, but its frames cannot be read.\n{}",
                                 layout.standard, layout.entry,
                                 describe_frames(std::ssize(kinds.darks), std::ssize(kinds.flats),
                                                 std::ssize(kinds.projections), scan.degrees),
                                 error.what()));
  }
  require_frame_count(*frames, kinds.total);
  scan.projections = select_frames(frames, kinds.projections);
  if (!kinds.flats.empty()) scan.flats = select_frames(frames, kinds.flats);
  if (!kinds.darks.empty()) scan.darks = select_frames(frames, kinds.darks);
  read_nexus_geometry(file, layout, kinds, options, scan);
  return scan;
}

}  // namespace ff::tomo
