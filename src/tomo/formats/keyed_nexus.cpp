// Finding a scan in a NeXus file that names no definition, as Diamond's raw files do.
#include <fmt/ranges.h>

#include "src/tomo/formats/nexus.hpp"

namespace ff::tomo {
namespace {

/// The group at the top that holds this one.
std::string entry_of(const std::string& group) {
  return group.substr(0, group.find('/', 1));
}

/// Nothing where the dataset is no readable list of that length.
std::optional<std::vector<double>> list_of_length(const io::Hdf5File& file,
                                                  const std::string& dataset, Index length) {
  if (file.size_of(dataset) != length || length > 2 * most_views) return std::nullopt;
  try {
    const Source list = file.array(dataset);
    if (list->shape().size() == 1) return read_values<double>(*list, {{0, length}});
  } catch (const InputError&) {
    return std::nullopt;  // it holds text, or lies in a file that was not copied
  }
  return std::nullopt;
}

Texts groups_with_keys(const io::Hdf5File& file) {
  Texts groups = file.groups();
  std::erase_if(groups, [&](const std::string& group) { return !file.has(group + "/image_key"); });
  return groups;
}

/// Those of the `keyed` groups whose keys fit the group's frames. Its own key comes before all
/// others, and then that of a detector of its name.
Texts keys_for(const io::Hdf5File& file, const std::string& group, Texts keyed) {
  const std::optional<Shape> shape = file.shape_of(group + "/data");
  if (!shape || shape->size() != 3) return {};
  if (std::ranges::count(keyed, group) > 0) return {group};
  std::erase_if(keyed, [&](const std::string& other) {
    return entry_of(other) != entry_of(group) ||
           file.shape_of(other + "/image_key") != Shape{(*shape)[0]};
  });
  for (const std::string& other : keyed) {
    if (Path(other).filename() == Path(group).filename()) return {other};
  }
  return keyed;
}

bool names_an_angle(const std::string& dataset) {
  const std::string name = lower_case(Path(dataset).filename());
  const auto holds = [&](const char* part) { return name.find(part) != std::string::npos; };
  return holds("theta") || holds("angle") || (holds("rot") && !holds("proton"));
}

/// The datasets of some groups that are named like angles and vary, without copies.
Texts angle_lists_in(const io::Hdf5File& file, const Texts& groups, Index frames) {
  Texts names;
  std::set<std::vector<double>> seen;
  for (const std::string& group : groups) {
    for (const std::string& dataset : file.members(group)) {
      const auto list =
          names_an_angle(dataset) ? list_of_length(file, dataset, frames) : std::nullopt;
      if (list && std::ranges::count(*list, list->front()) < frames && seen.insert(*list).second)
        names.push_back(dataset);
    }
  }
  return names;
}

std::string find_keyed_angles(const io::Hdf5File& file, const std::string& group, Index frames) {
  Texts plots = file.groups();
  std::erase_if(plots, [&](const std::string& other) {
    return entry_of(other) != entry_of(group) || file.attribute(other, "NX_class") != "NXdata";
  });
  for (const Texts& groups : {Texts{group}, plots, Texts{entry_of(group) + "/sample"}}) {
    const Texts lists = angle_lists_in(file, groups, frames);
    if (lists.size() == 1) return lists[0];
    if (lists.empty()) continue;
    throw InputError(
        fmt::format("{} has several lists that may be the angles ({}).\nGive the views' own with "
                    "--angles or --angle-range.",
                    file.path().string(), fmt::join(lists, ", ")));
  }
  return {};
}

}  // namespace

Texts keyed_groups(const io::Hdf5File& file) {
  const Texts keyed = groups_with_keys(file);
  Texts found;
  if (keyed.empty()) return found;
  for (const std::string& group : file.groups()) {
    const auto has_same_frames = [&](const std::string& other) {
      return file.same_dataset(group + "/data", other + "/data");
    };
    if (!keys_for(file, group, keyed).empty() && std::ranges::none_of(found, has_same_frames))
      found.push_back(group);
  }
  if (!found.empty()) return found;
  // Frames in a file that was not copied have no shape. Opening them names that file.
  for (const std::string& group : file.groups()) {
    if (file.has(group + "/data") && file.attribute(group, "NX_class") == "NXdata" &&
        !file.shape_of(group + "/data") && file.size_of(keyed[0] + "/image_key") > 0)
      return {group};
  }
  return found;
}

std::optional<NexusLayout> keyed_layout(const io::Hdf5File& file, const std::string& group,
                                        const ScanOptions& options) {
  const Texts keys = keys_for(file, group, groups_with_keys(file));
  if (keys.empty()) return std::nullopt;
  const Index frames = file.size_of(keys[0] + "/image_key");
  for (const std::string& other : keys) {
    if (list_of_length(file, other + "/image_key", frames) ==
        list_of_length(file, keys[0] + "/image_key", frames))
      continue;
    throw InputError(
        fmt::format("{}: the image_keys of {} and {} differ, and both fit {}/data.\nLink the right "
                    "one as {}/image_key.",
                    file.path().string(), keys[0], other, group, group));
  }
  return NexusLayout{"NeXus", entry_of(group), group + "/data", keys[0],
                     options.read_angles ? find_keyed_angles(file, group, frames) : ""};
}

}  // namespace ff::tomo
