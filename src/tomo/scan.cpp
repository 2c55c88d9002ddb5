#include "src/tomo/scan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <sstream>

#include "src/io/open_array.hpp"
#include "src/io/rearranged.hpp"
#include "src/tomo/geometry.hpp"
#include "src/tomo/scan_formats.hpp"

namespace ff::tomo {
namespace {

/// The place in [view, row, column] of an axis that a user or Data Exchange names; 3 if none.
std::size_t place_of(const std::string& axis) {
  if (axis == "view" || axis == "angle" || axis.starts_with("theta")) return 0;
  if (axis == "row" || axis == "y") return 1;
  return axis == "column" || axis == "x" ? 2 : 3;
}

std::optional<Scan> open_instrument_file(const io::ArrayName& name, const ScanOptions& options) {
  const io::Hdf5File file(name.file);
  std::string group = name.dataset.empty() ? "/exchange" : name.dataset;
  if (group.ends_with('/')) group.pop_back();
  if (group.ends_with("/data")) group.resize(group.rfind('/'));
  if (is_data_exchange(file, group)) return open_data_exchange(file, group, options);

  std::vector<std::string> entries = nxtomo_entries(file);
  if (!name.dataset.empty()) {
    std::erase_if(entries, [&](const std::string& entry) {
      return group != entry && group != entry + "/data" && group != entry + "/instrument/detector";
    });
  }
  if (entries.empty()) return std::nullopt;
  if (entries.size() == 1) return open_nxtomo(file, entries[0], options);
  throw InputError(fmt::format("{0} holds {1} NXtomo scans ({2}).\nName one, as {0}:{3}.",
                               name.file.string(), entries.size(), fmt::join(entries, ", "),
                               entries[0]));
}

}  // namespace

Scan open_scan(const std::string& name, const ScanOptions& options) {
  const io::ArrayName parts(name);
  io::require_file(parts.file);
  const bool hdf5 = io::is_hdf5(parts.file);
  if (hdf5) {
    if (std::optional<Scan> scan = open_instrument_file(parts, options)) return *scan;
  }
  Scan scan;
  scan.format = "a plain array";
  scan.projections = as_projections(io::open_array(name), options.axes);
  if (hdf5 && !parts.dataset.empty()) check_written(io::Hdf5File(parts.file), parts.dataset, scan);
  return scan;
}

bool holds_scan(const io::Path& file) {
  const io::Hdf5File opened(file);
  return is_data_exchange(opened, "/exchange") || !nxtomo_entries(opened).empty();
}

io::Source as_projections(io::Source array, const std::string& axes) {
  const std::size_t rank = array->shape().size();
  if (rank != 2 && rank != 3) {
    throw InputError(
        fmt::format("{} is {}.\nProjections are [view, row, column], or [view, column] "
                    "for one sinogram.",
                    array->name(), io::describe(array->shape())));
  }
  std::vector<int> order{0, rank == 3 ? 1 : io::new_axis, static_cast<int>(rank) - 1};
  if (!axes.empty()) {
    std::string words = io::lower_case(axes);
    std::replace_if(words.begin(), words.end(), [](char c) { return c == ',' || c == ':'; }, ' ');
    std::istringstream list(words);
    order.assign(4, io::new_axis);
    int count = 0;
    for (std::string axis; list >> axis;) order[place_of(axis)] = count++;
    const auto named = 3 - std::count(order.begin(), order.end() - 1, io::new_axis);
    if (count != std::ssize(array->shape()) || named != count || order[2] == io::new_axis) {
      throw InputError(
          fmt::format("{} is {}, which the axes \"{}\" do not describe.\nName each axis "
                      "once, such as --axes row,view,column.",
                      array->name(), io::describe(array->shape()), axes));
    }
    order.pop_back();
  }
  array = io::with_axes(std::move(array), order);
  const Shape& shape = array->shape();
  if (shape[0] > most_views || std::max(shape[1], shape[2]) > longest_side) {
    throw InputError(
        fmt::format("{} has {} views of {} x {} pixels; the limits are {} views and {} "
                    "pixels a side.\nCheck the order of its axes (--axes).",
                    array->name(), shape[0], shape[1], shape[2], most_views, longest_side));
  }
  return array;
}

io::Source as_frames(io::Source array, const io::ArraySource& projections) {
  const Shape frame{projections.shape()[1], projections.shape()[2]};
  const Shape given = array->shape();
  if (given.size() == 3 && Shape{given[1], given[2]} == frame && given[0] <= most_views)
    return array;
  if (given == frame) return io::with_axes(array, {io::new_axis, 0, 1});
  if (frame[0] == 1 && !given.empty() && given.back() == frame[1]) {  // for one sinogram
    if (given.size() == 1) return io::with_axes(array, {io::new_axis, io::new_axis, 0});
    if (given.size() == 2) return as_projections(array, "");
  }
  throw InputError(
      fmt::format("{} is {}, but the frames of {} are {}.\nGive flats and darks taken "
                  "with the same detector settings.",
                  array->name(), io::describe(given), projections.name(), io::describe(frame)));
}

void check_written(const io::Hdf5File& file, const std::string& frames, Scan& scan) {
  const double share = file.written_share(frames);
  if (share == 0) {
    throw InputError(
        fmt::format("{}:{} was created but never written.\nThe scan may have been "
                    "aborted.",
                    file.path().string(), frames));
  }
  if (share > 1 - 1e-9) return;
  scan.warnings.push_back(fmt::format(
      "{:.3g} % of {}:{} was never written, and reads as its fill value; was the scan aborted?",
      100 * (1 - share), file.path().string(), frames));
}

std::string describe_frames(Index darks, Index flats, Index views,
                            const std::vector<double>& degrees) {
  std::string text = fmt::format("{} darks, {} flats and {} views", darks, flats, views);
  if (degrees.empty()) return text;
  const auto [least, most] = std::minmax_element(degrees.begin(), degrees.end());
  return fmt::format("{} ({:g} to {:g} degrees)", text, *least, *most);
}

}  // namespace ff::tomo
