#include "src/emc/data/frame_set.hpp"

#include <fmt/format.h>

#include "kernels/core/device.hpp"
#include "kernels/core/elementwise.hpp"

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

/// A frame once its entries are those of a FrameGroup.
struct Condensed {
  FrameFacts facts;
  Index entries;
  float largest;
};

/// Works in place, from the frame's start. `seen` is as in FrameBatch.
Condensed condense(const FrameGroup& group, Index number, std::span<Entry> frame,
                   std::vector<int>& seen) {
  int count = 0;
  for (const auto [pixel, value] : frame) {
    const int place = group.pixels.places[pixel];
    if (place == PixelSet::absent || !std::isfinite(value)) continue;
    if (seen[place] >= 0) {
      frame[seen[place]].value += value;
    } else {
      seen[place] = count;
      frame[count++] = {place, value};
    }
  }
  FrameFacts sums{number, 0, 0, 0, 0};
  float largest = 0;
  for (const auto [place, value] : frame.first(count)) {
    seen[place] = -1;
    largest = std::max(largest, std::abs(value));
    if (place >= group.pixels.good) continue;
    sums.count += value;
    sums.squares += static_cast<double>(value) * value;
    if (group.whole_numbers && value >= 0) sums.log_factorials += log_factorial(value);
  }
  sums.usual_beta = usual_beta(sums.count);
  return {sums, count, largest};
}

/// A list that grows by doubling would be copied, and its pages faulted in, twice over. Room that
/// stays unused is never touched.
void expect_more(FrameGroup& group, Index frames_done, Index frames_left) {
  constexpr Index most = Index{1} << 28;  // as the first frames may be unlike the rest
  const Index each = ceil_div(std::ssize(group.entries) * 5 / 4, frames_done);
  group.entries.reserve(group.entries.size() + std::min(each * frames_left, most));
}

/// Counts the values that are not finite in each pixel in use, and refuses others that should be
/// counts. The frames' numbers are `before` more than in their file.
void screen(const Photons& file, Index before, FrameBatch& frames, const FrameGroup& group,
            std::vector<Index>& faulty) {
  const auto is_faulty = [&](const Entry& entry) {
    const float value = entry.value;
    return (!std::isfinite(value) ||
            (group.whole_numbers && (value < 0 || value != std::floor(value)))) &&
           group.pixels.places[entry.pixel] != PixelSet::absent;
  };
  std::vector<char> has_faults(frames.size());
  for_each(Cpu{}, frames.size(), [&](Index i) {
    has_faults[i] = std::ranges::any_of(frames.frame(i), is_faulty) ? 1 : 0;
  });
  for (Index i = 0; i < frames.size(); ++i) {
    if (has_faults[i] == 0) continue;
    for (const Entry& entry : frames.frame(i)) {
      if (!is_faulty(entry)) continue;
      if (std::isfinite(entry.value)) {
        throw InputError(
            fmt::format("{}: frame {} has {} in pixel {}, which is no photon count.\nMake counts "
                        "with `fourfold emc convert`, or use --model gaussian.",
                        file.name, frames.numbers[i] - before, entry.value, entry.pixel));
      }
      ++faulty[entry.pixel];
    }
  }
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

void FrameBatch::add(Index number, std::span<const Entry> frame) {
  numbers.push_back(number);
  entries.insert(entries.end(), frame.begin(), frame.end());
  starts.push_back(std::ssize(entries));
}

void FrameBatch::clear() {
  numbers.clear();
  starts.resize(1);
  entries.clear();
}

FrameGroup::FrameGroup(const Detector& detector, bool counts)
    : pixels(detector), whole_numbers(counts) {}

Index FrameGroup::add(FrameBatch& frames) {
  std::vector<Condensed> condensed(frames.size());
  const auto threads = static_cast<int>(std::min<Index>(cpu_threads(), frames.size()));
  frames.seen.resize(threads);
  for_each(Cpu{}, threads, [&](Index thread) {
    frames.seen[thread].resize(pixels.pixels.size(), -1);
    const Range own = share_of({0, frames.size()}, threads, static_cast<int>(thread));
    for (Index i = own.begin; i < own.end; ++i)
      condensed[i] = condense(*this, frames.numbers[i], frames.frame(i), frames.seen[thread]);
  });
  const Index first = std::ssize(facts);
  std::vector<Index> kept;
  for (Index i = 0; i < frames.size(); ++i) {
    largest = std::max(largest, condensed[i].largest);
    if (condensed[i].facts.squares == 0) continue;
    kept.push_back(i);
    facts.push_back(condensed[i].facts);
    starts.push_back(starts.back() + condensed[i].entries);
  }
  entries.resize(starts.back());
  for_each(Cpu{}, std::ssize(kept), [&](Index i) {
    std::ranges::copy(frames.frame(kept[i]).first(condensed[kept[i]].entries),
                      entries.begin() + starts[first + i]);
  });
  return std::ssize(kept);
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
  FrameBatch batch;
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
    Index seen = 0;
    std::vector<Index> faulty(file.pixels);
    const auto take_batch = [&] {
      screen(file, set.total, batch, group, faulty);
      set.empty += batch.size() - group.add(batch);
      if (i == 0 && seen == 0 && batch.size() > 0)
        expect_more(group, batch.size(), all_wanted - batch.size());
      seen += batch.size();
      batch.clear();
    };
    read_together(file, ranks, [&](Index frame, std::span<const Entry> entries) {
      constexpr Index batch_entries = Index{1} << 22;
      if (wanted[set.total + frame]) batch.add(set.total + frame, entries);
      if (std::ssize(batch.entries) + 16 * batch.size() >= batch_entries) take_batch();
    });
    take_batch();
    if (seen > 0 && ignore_gaps(file.name, faulty, seen, detector) > 0)
      return load_frames(files, detectors, wanted, counts, ranks);
    if (const Index faults = std::accumulate(faulty.begin(), faulty.end(), Index{0}); faults > 0) {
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
