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
    ++totals.frames;
    totals.entries += condensed[i].entries;
    totals.count += condensed[i].facts.count;
  }
  entries.resize(starts.back());
  for_each(Cpu{}, std::ssize(kept), [&](Index i) {
    std::ranges::copy(frames.frame(kept[i]).first(condensed[kept[i]].entries),
                      entries.begin() + starts[first + i]);
  });
  return std::ssize(kept);
}

std::vector<double> FrameGroup::powder(const Communicator& shares) const {
  std::vector<double> means(pixels.pixels.size());
  for (const auto [pixel, value] : entries) means[pixel] += value;
  shares.allreduce_in_place(means);
  for (double& sum : means) sum /= static_cast<double>(totals.frames);
  return means;
}

Index FrameSet::used() const {
  Index count = 0;
  for (const FrameGroup& group : groups) count += group.totals.frames;
  return count;
}

double FrameSet::mean_count() const {
  double sum = 0;
  for (const FrameGroup& group : groups) sum += group.totals.count;
  return sum / static_cast<double>(used());
}

std::vector<GroupSizes> FrameSet::sizes() const {
  std::vector<GroupSizes> all;
  all.reserve(groups.size());
  for (const FrameGroup& group : groups) {
    all.push_back({group.totals.frames, group.totals.entries, std::ssize(group.pixels.pixels),
                   group.pixels.good, !group.pixels.background.empty()});
  }
  return all;
}

std::vector<GroupSizes> FrameSet::sizes_of_share() const {
  const auto most = [&](std::size_t own) {
    return static_cast<Index>(ranks.column.max(static_cast<double>(own)));
  };
  std::vector<GroupSizes> share = sizes();
  for (std::size_t i = 0; i < share.size(); ++i) {
    share[i].frames = most(groups[i].facts.size());
    share[i].entries = most(groups[i].entries.size());
  }
  return share;
}

void FrameSet::scale_backgrounds(const std::vector<double>& scales) {
  for (FrameGroup& group : groups) {
    double sum = 0;
    for (FrameFacts& frame : group.facts) sum += frame.background_scale = scales[frame.number];
    group.mean_background_scale =
        ranks.column.allreduce(sum) / static_cast<double>(group.totals.frames);
  }
}

double FrameSet::mean_of(
    const std::function<double(const FrameGroup&, const FrameFacts&)>& term) const {
  double sum = 0;
  for (const FrameGroup& group : groups) {
    for (const FrameFacts& frame : group.facts) sum += term(group, frame);
  }
  return ranks.column.allreduce(sum) / static_cast<double>(used());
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
