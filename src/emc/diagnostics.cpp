#include "src/emc/diagnostics.hpp"

#include <fmt/ranges.h>

#include <set>

namespace ff::emc {

Diagnostics::Diagnostics(const Log& log, const Settings& settings)
    : log_(log), settings_(settings) {}

void Diagnostics::after_step(const Sampling& sampling, const Summary& summary,
                             const History& history) {
  const double most_information = std::log(static_cast<double>(sampling.count()));
  const Index done = std::ssize(history.seconds);
  const double left = history.seconds.back() / static_cast<double>(done) *
                      static_cast<double>(*settings_.iterations - done);
  log_.note("iteration {}: rms change {:.3e}, mutual information {:.3f} of {:.3f}{}{}", done,
            summary.rms_change, summary.information, most_information,
            settings_.sigma ? "" : fmt::format(", beta {:.3g}", summary.beta),
            left < 1 ? "" : fmt::format("; {} left", describe_seconds(left)));
  const Index coarse = settings_.coarse_iterations;
  if (*settings_.refine && done == coarse && done < *settings_.iterations) {
    log_.note("the frames are oriented; each now searches around its likely rotations");
    // The balls around a frame's likely rotations hold 2 % of all at most.
    if (summary.information < 4)
      log_.warn(
          "the frames' orientations are too uncertain to refine, so the volume may fit their "
          "noise; lower --num-div, or give --no-refine");
  }
  if (most_information == 0 || settings_.is_adaptive() || (*settings_.refine && done > coarse))
    return;
  if (summary.information > 0.97 * most_information && !std::exchange(said_frozen_, true)) {
    log_.warn(
        "the run has frozen in iteration {}: nearly every frame is locked to one orientation. "
        "Unless the picture is right already, {}",
        done, settings_.sigma ? "raise sigma, or drop it" : "give --beta adaptive");
  }
  // A start from noise may need a few iterations to find anything.
  constexpr Index patience = 5;
  idle_steps_ = summary.information < 0.01 * most_information ? idle_steps_ + 1 : 0;
  if (idle_steps_ >= (done == *settings_.iterations ? 1 : patience) &&
      !std::exchange(said_idle_, true)) {
    log_.warn(
        "the run is orienting nothing in iteration {}: the mutual information is near 0. Unless "
        "that is planned, {}",
        done,
        settings_.sigma ? "lower sigma, or drop it"
                        : "give --beta adaptive, or use brighter frames");
  }
}

namespace {

/// Chi-squared per frame of the orientations over 60 equal regions, less what chance gives. It is 0
/// where they are even, and 1 where they take half of the regions.
double unevenness(const Sampling& sampling, const std::vector<std::int32_t>& orientations) {
  const Group centres = icosahedral_group();
  std::vector<std::size_t> regions(sampling.rotations.size());
  std::vector<double> shares(centres.size());
  for (std::size_t i = 0; i < regions.size(); ++i) {
    const auto is_near = std::bind_front(closeness, sampling.rotations[i].quaternion);
    regions[i] = std::ranges::max_element(centres, {}, is_near) - centres.begin();
    shares[regions[i]] += sampling.rotations[i].weight;
  }
  std::vector<double> counts(centres.size());
  double frames = 0;
  for (const std::int32_t hypothesis : orientations) {
    if (hypothesis < 0 || hypothesis >= std::ssize(regions) * sampling.rotating_modes) continue;
    ++counts[regions[hypothesis / sampling.rotating_modes]];
    ++frames;
  }
  double excess = -30;  // three times the deviation of what chance gives
  for (std::size_t i = 0; i < counts.size(); ++i)
    excess +=
        shares[i] > 0 ? std::pow(counts[i] - frames * shares[i], 2) / (frames * shares[i]) - 1 : 0;
  return excess / frames;
}

}  // namespace

void Diagnostics::at_end(const FrameResults& results, Index modes, const History& history) const {
  log_.note("{} iteration(s) in {}", history.seconds.size(),
            describe_seconds(history.seconds.back()));
  if (!*settings_.flat && !said_idle_ && !warn_of_crowding(results) && settings_.is_adaptive())
    warn_of_unevenness(results);
  if (modes == 1) return;
  std::vector<double> frames(modes);
  for (Index i = 0; i < std::ssize(results.occupancies); ++i)
    frames[i % modes] += results.occupancies[i];
  log_.note("frames in each mode: {:.0f}", fmt::join(frames, ", "));
  const auto empty =
      std::count_if(frames.begin(), frames.end(), [](double count) { return count < 0.5; });
  if (empty > 0)
    log_.warn("{} mode(s) ended with no frames; start with a lower beta, or use fewer modes",
              empty);
}

const char* Diagnostics::remedy() const {
  if (settings_.is_adaptive()) return "try --starts 4";
  return settings_.sigma ? "drop sigma" : "give --beta adaptive";
}

// A wrong volume draws the frames to the orientations in which it is least wrong.
void Diagnostics::warn_of_unevenness(const FrameResults& results) const {
  const double found = unevenness(*results.sampling, results.orientations);
  if (!(found > 0.2)) return;
  log_.warn(
      "the frames' orientations are uneven, by {:.0f} % rms. Unless the sample is aligned, the "
      "volume is probably wrong: try --starts 4, or more --iterations",
      100 * std::sqrt(found));
}

bool Diagnostics::warn_of_crowding(const FrameResults& results) const {
  const Index rotations = std::ssize(results.sampling->rotations);
  const Index modes = results.sampling->rotating_modes;
  std::set<Index> taken;
  double frames = 0;
  for (const std::int32_t hypothesis : results.orientations) {
    if (hypothesis < 0 || hypothesis >= rotations * modes) continue;
    taken.insert(hypothesis / modes);
    ++frames;
  }
  const auto all = static_cast<double>(rotations);
  const double if_random = all * -std::expm1(-frames / all);
  if (static_cast<double>(taken.size()) > 0.25 * if_random - 1) return false;
  log_.warn(
      "the frames crowd into {} orientations, where random ones would take {:.0f}. Unless the "
      "sample is aligned, the run has collapsed: {}, or mask the brightest central pixels",
      taken.size(), if_random, remedy());
  return true;
}

}  // namespace ff::emc
