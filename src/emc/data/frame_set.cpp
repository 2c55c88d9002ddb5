#include "src/emc/data/frame_set.hpp"

#include <fmt/format.h>

namespace ff::emc {
namespace {

/// std::lgamma would write a global sign, which threads share.
double log_gamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

double log_factorial(float count) {
  static const auto of_small = [] {
    std::array<double, 1024> table{};
    for (std::size_t i = 0; i < table.size(); ++i) table[i] = log_gamma(static_cast<double>(i + 1));
    return table;
  }();
  return count < of_small.size() ? of_small[static_cast<std::size_t>(count)]
                                 : log_gamma(count + 1.0);
}

/// A list that grows by doubling would be copied, and its pages faulted in, twice over. Room that
/// stays unused is never touched.
void expect_more(std::vector<Entry>& entries, Index frames_done, Index frames_left) {
  constexpr Index first_frames = 256;
  if (frames_done != first_frames) return;
  constexpr Index most = Index{1} << 28;  // as the first frames may be unlike the rest
  const Index each = ceil_div(std::ssize(entries) * 5 / 4, first_frames);
  entries.reserve(entries.size() + std::min(each * frames_left, most));
}

/// Copies the entries of the pixels in use, without values that are not finite. Returns how many of
/// those there were.
Index screen(const Photons& file, Index frame, std::span<const Entry> entries,
             const FrameGroup& group, std::vector<Entry>& kept, std::vector<Index>& faulty) {
  Index faults = 0;
  kept.clear();
  for (const Entry& entry : entries) {
    if (group.pixels.places[entry.pixel] == PixelSet::absent) continue;
    if (!std::isfinite(entry.value)) {
      ++faults;
      ++faulty[entry.pixel];
      continue;
    }
    if (group.whole_numbers && (entry.value < 0 || entry.value != std::floor(entry.value))) {
      throw InputError(
          fmt::format("{}: frame {} has {} in pixel {}, which is no photon count.\nMake counts "
                      "with `fourfold emc convert`, or use --model gaussian.",
                      file.name, frame, entry.value, entry.pixel));
    }
    kept.push_back(entry);
  }
  return faults;
}

std::vector<double> read_per_frame(const Source& array, Index total) {
  const Shape& shape = array->shape();
  if (element_count(shape) != total ||
      (shape.size() > 1 && std::count(shape.begin(), shape.end(), total) == 0)) {
    throw InputError(fmt::format(
        "{} has {} values, but there are {} frames.\nGive one for each frame, skipped ones too.{}",
        array->name(), describe_shape(shape), total, array->info().note_on_title));
  }
  return read_values<double>(*array, whole_box(shape));
}

}  // namespace

FrameGroup::FrameGroup(const Detector& detector, bool counts)
    : pixels(detector), whole_numbers(counts), latest_(pixels.pixels.size(), -1) {}

bool FrameGroup::add(Index number, std::span<const Entry> frame) {
  const Index first = starts.back();
  for (const auto [pixel, value] : frame) {
    const int place = pixels.places[pixel];
    if (place == PixelSet::absent) continue;
    if (latest_[place] >= first) {
      entries[latest_[place]].value += value;
    } else {
      latest_[place] = std::ssize(entries);
      entries.push_back({place, value});
    }
  }
  FrameFacts sums{number, 0, 0, 0, 0};
  const std::span<const Entry> added = std::span(entries).subspan(first);
  for (const auto [place, value] : added) {
    largest = std::max(largest, std::abs(value));
    if (place >= pixels.good) continue;
    sums.count += value;
    sums.squares += static_cast<double>(value) * value;
    if (whole_numbers && value >= 0) sums.log_factorials += log_factorial(value);
  }
  if (sums.squares == 0) {
    for (const Entry& entry : added) latest_[entry.pixel] = -1;
    entries.resize(first);
    return false;
  }
  sums.usual_beta = usual_beta(sums.count);
  facts.push_back(sums);
  starts.push_back(std::ssize(entries));
  return true;
}

Index FrameSet::used() const {
  Index count = 0;
  for (const FrameGroup& group : groups) count += std::ssize(group.facts);
  return count;
}

double FrameSet::mean_count() const {
  double sum = 0;
  for (const FrameGroup& group : groups) {
    for (const FrameFacts& frame : group.facts) sum += frame.count;
  }
  return sum / static_cast<double>(used());
}

FrameSet load_frames(const std::vector<Photons>& files, std::vector<Detector>& detectors,
                     const std::vector<bool>& wanted, bool counts,
                     const std::optional<Communicator>& ranks) {
  FrameSet set;
  std::vector<const Detector*> distinct;  // each group's
  std::vector<Entry> kept;
  const Index all_wanted = std::count(wanted.begin(), wanted.end(), true);
  for (std::size_t i = 0; i < files.size(); ++i) {
    const Photons& file = files[i];
    Detector& detector = detectors.at(detectors.size() == 1 ? 0 : i);
    if (file.pixels != std::ssize(detector.pixels)) {
      throw InputError(
          fmt::format("{} has frames of {} pixels, but {} has {} pixels.\nName the detector that "
                      "the photons were made for.",
                      file.name, file.pixels, detector.name, detector.pixels.size()));
    }
    const auto place = std::find_if(distinct.begin(), distinct.end(),
                                    [&](const Detector* known) {
                                      return known == &detector || known->pixels == detector.pixels;
                                    }) -
                       distinct.begin();
    if (place == std::ssize(distinct)) {
      distinct.push_back(&detector);
      set.groups.emplace_back(detector, counts);
    }
    FrameGroup& group = set.groups[place];
    Index faults = 0;
    Index seen = 0;
    std::vector<Index> faulty(file.pixels);
    read_together(file, ranks, [&](Index frame, std::span<const Entry> entries) {
      if (!wanted[set.total + frame]) return;
      ++seen;
      faults += screen(file, frame, entries, group, kept, faulty);
      if (!group.add(set.total + frame, kept)) ++set.empty;
      if (i == 0) expect_more(group.entries, seen, all_wanted - seen);
    });
    if (seen > 0 && ignore_gaps(file.name, faulty, seen, detector) > 0)
      return load_frames(files, detectors, wanted, counts, ranks);
    if (faults > 0) {
      warn_once(fmt::format("{} has {} non-finite value(s) in unmasked pixels, taken as 0",
                            file.name, faults));
    }
    set.total += file.frames;
  }
  std::erase_if(set.groups, [](const FrameGroup& group) { return group.facts.empty(); });
  if (set.groups.empty()) {
    throw InputError(
        fmt::format("{}{} has no photons in the good pixels of any of the {} frames in use.\nCheck "
                    "the frames, and that good pixels have mask 0.",
                    files[0].name, files.size() > 1 ? ", with the other files," : "", set.empty));
  }
  return set;
}

std::vector<bool> wanted_frames(Index total, const Source& blacklist, Selection selection) {
  const std::vector<double> marks =
      blacklist ? read_per_frame(blacklist, total) : std::vector<double>();
  std::vector<bool> wanted(total);
  Index unmarked = 0;
  for (Index frame = 0; frame < total; ++frame) {
    const double mark = marks.empty() ? 0 : marks[frame];
    if (mark == 1) continue;
    if (mark != 0) {
      throw InputError(
          fmt::format("{} has {} for frame {}.\nGive each frame 0 to use it, or 1 to skip it.",
                      blacklist->name(), mark, frame));
    }
    const Selection own = unmarked++ % 2 == 0 ? Selection::even : Selection::odd;
    wanted[frame] = selection == Selection::all || selection == own;
  }
  if (std::count(wanted.begin(), wanted.end(), true) == 0) {
    throw InputError(fmt::format(
        "{} leaves none of the {} frame(s).\nIn a blacklist, 1 skips a frame and 0 keeps it.",
        unmarked == 0 ? blacklist->name() : "the selection", total));
  }
  return wanted;
}

std::vector<double> read_scales(const Source& list, double factor, const FrameSet& frames) {
  std::vector<double> scales = read_per_frame(list, frames.total);
  for (double& scale : scales) scale *= factor;
  for (const FrameGroup& group : frames.groups) {
    for (const FrameFacts& frame : group.facts) {
      if (scales[frame.number] > 0 && std::isfinite(scales[frame.number])) continue;
      throw InputError(
          fmt::format("{} gives frame {} the scale {}.\nMake it positive, or blacklist the frame.",
                      list->name(), frame.number, scales[frame.number]));
    }
  }
  for (double& scale : scales) scale = std::isfinite(scale) ? scale : 1;
  return scales;
}

}  // namespace ff::emc
