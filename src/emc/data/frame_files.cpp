#include "src/emc/data/frame_files.hpp"

#include <fmt/format.h>

#include "kernels/core/elementwise.hpp"

namespace ff::emc {
namespace {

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
      faulty.resize(file.pixels);
      ++faulty[entry.pixel];
    }
  }
}

/// Where a file stands among all.
struct FilePlace {
  std::size_t detector;
  std::size_t group;
  Index first;   ///< the number of its first frame
  Range wanted;  ///< its wanted frames, counted among those of its group
};

struct FileLayout {
  std::vector<FilePlace> files;
  std::vector<std::size_t> detectors;  ///< of each group
  std::vector<Index> wanted;           ///< in each group
};

FileLayout layout_of(const FrameFiles& all) {
  FileLayout layout;
  Index first = 0;
  for (std::size_t i = 0; i < all.files.size(); ++i) {
    const Photons& file = all.files[i];
    const std::size_t own = all.detectors.size() == 1 ? 0 : i;
    const Detector& detector = all.detectors.at(own);
    if (file.pixels != std::ssize(detector.pixels)) {
      throw InputError(
          fmt::format("{} has frames of {} pixels, but {} has {} pixels.\nName the detector that "
                      "the photons were made for.",
                      file.name, file.pixels, detector.name, detector.pixels.size()));
    }
    const std::size_t group =
        std::ranges::find_if(layout.detectors,
                             [&](std::size_t known) {
                               return known == own ||
                                      (all.detectors[known].pixels == detector.pixels &&
                                       all.detectors[known].background == detector.background);
                             }) -
        layout.detectors.begin();
    if (group == layout.detectors.size()) {
      layout.detectors.push_back(own);
      layout.wanted.push_back(0);
    }
    const auto flags = all.wanted.begin() + first;
    const Index count = std::count(flags, flags + file.frames, true);
    layout.files.push_back({own, group, first, Range{0, count}.shifted(layout.wanted[group])});
    layout.wanted[group] += count;
    first += file.frames;
  }
  return layout;
}

/// The frames of a file that hold its part of a share of its group's wanted frames.
Range frames_holding(Range share, const FilePlace& place, const std::vector<bool>& wanted) {
  Range frames;
  const Index end = std::min(share.end, place.wanted.end);
  for (Index counted = place.wanted.begin; counted < end; ++frames.end) {
    if (wanted[place.first + frames.end] && counted++ < share.begin) frames.begin = frames.end + 1;
  }
  return frames;
}

/// Counts for each pixel, over all shares. A list stays empty while it has only zeros. Collective.
std::vector<Index> summed(const std::vector<Index>& own, Index pixels, const Communicator& shares) {
  if (shares.max(static_cast<double>(own.size())) == 0) return {};
  std::vector<double> sums(own.begin(), own.end());
  sums.resize(pixels);
  shares.allreduce_in_place(sums);
  return {sums.begin(), sums.end()};
}

void sum_totals(FrameGroup& group, const Communicator& shares) {
  const std::vector<double> sums =
      shares.allreduce_each({static_cast<double>(group.totals.frames),
                             static_cast<double>(group.totals.entries), group.totals.count});
  group.totals = {static_cast<Index>(sums[0]), static_cast<Index>(sums[1]), sums[2]};
  group.largest = static_cast<float>(shares.max(group.largest));
}

}  // namespace

std::vector<GroupSizes> FrameFiles::sizes() const {
  const FileLayout layout = layout_of(*this);
  std::vector<GroupSizes> all;
  for (std::size_t group = 0; group < layout.wanted.size(); ++group) {
    const PixelSet pixels(detectors[layout.detectors[group]]);
    all.push_back({layout.wanted[group], 0, std::ssize(pixels.pixels), pixels.good,
                   !pixels.background.empty()});
  }
  return all;
}

FrameSet FrameFiles::load(const RankGrid& ranks) {
  const FileLayout layout = layout_of(*this);
  FrameSet set{{}, std::ssize(wanted), 0, ranks};
  for (const std::size_t detector : layout.detectors)
    set.groups.emplace_back(detectors[detector], counts);
  FrameBatch batch;
  std::vector<std::vector<Index>> faults(files.size());
  for (std::size_t i = 0; i < files.size(); ++i) {
    const FilePlace& place = layout.files[i];
    FrameGroup& group = set.groups[place.group];
    const Range share =
        share_of({0, layout.wanted[place.group]}, ranks.column.size(), ranks.column.rank());
    const auto take_batch = [&] {
      screen(files[i], place.first, batch, group, faults[i]);
      const bool first = group.facts.empty();
      if (group.add(batch) > 0 && first)
        expect_more(group, batch.size(), share.size() - batch.size());
      batch.clear();
    };
    read_together(files[i], frames_holding(share, place, wanted), ranks.row,
                  [&](Index frame, std::span<const Entry> entries) {
                    constexpr Index batch_entries = Index{1} << 20;
                    if (wanted[place.first + frame]) batch.add(place.first + frame, entries);
                    if (std::ssize(batch.entries) + 16 * batch.size() >= batch_entries)
                      take_batch();
                  });
    take_batch();
  }
  // The shares meet only now, as they read different files at the same time.
  bool masks_changed = false;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const FilePlace& place = layout.files[i];
    faults[i] = summed(faults[i], files[i].pixels, ranks.column);
    if (ignore_gaps(files[i].name, faults[i], place.wanted.size(), detectors[place.detector]) > 0)
      masks_changed = true;
  }
  if (masks_changed) {
    set = {};
    return load(ranks);
  }
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (faults[i].empty()) continue;
    warn_once(fmt::format("{} has {} non-finite value(s) in unmasked pixels, taken as 0",
                          files[i].name,
                          std::accumulate(faults[i].begin(), faults[i].end(), Index{0})));
  }
  for (FrameGroup& group : set.groups) sum_totals(group, ranks.column);
  set.empty = std::ranges::count(wanted, true) - set.used();
  std::erase_if(set.groups, [](const FrameGroup& group) { return group.totals.frames == 0; });
  if (set.groups.empty()) {
    throw InputError(
        fmt::format("{}{} has no photons in the good pixels of any of the {} frames in use.\nCheck "
                    "the frames, and that good pixels have mask 0.",
                    files[0].name, files.size() > 1 ? ", with the other files," : "", set.empty));
  }
  return set;
}

}  // namespace ff::emc
