#include "tests/support/emc.hpp"

#include <fmt/format.h>

#include <cstring>

namespace ff::test {
namespace {

using emc::Mask;
using Voxels = std::vector<std::pair<Index, double>>;

/// The voxels that a point reads, with their shares.
Voxels voxels_at(emc::ModelGrid grid, Index mode, std::array<double, 3> point) {
  Voxels voxels{{mode, 1}};
  for (int axis = 0; axis < (grid.depth > 1 ? 3 : 2); ++axis) {
    const double place = point[axis] + grid.center + (grid.nearest ? 0.5 : 0);
    const auto low = static_cast<Index>(std::floor(place));
    if (low < 0 || low > grid.side - (grid.nearest ? 1 : 2)) return {};
    const double rest = grid.nearest ? 0 : place - std::floor(place);
    for (const auto& [voxel, share] : std::exchange(voxels, {})) {
      voxels.emplace_back(voxel * grid.side + low, share * (1 - rest));
      if (!grid.nearest) voxels.emplace_back(voxel * grid.side + low + 1, share * rest);
    }
  }
  return voxels;
}

struct PlainState {
  emc::Quaternion rotation;
  double weight;
  Index mode;
  Doubles slice{};
  double total = 0;
  Doubles numerator{};
  double denominator = 0;
  bool merged = false;
};

std::vector<PlainState> expanded(const PlainEmc& run, const emc::Detector& detector) {
  std::vector<PlainState> states;
  for (const auto& [rotation, weight] : run.sampling.rotations) {
    for (Index mode = 0; mode < run.sampling.rotating_modes; ++mode)
      states.push_back({rotation, weight, mode});
  }
  for (Index mode = run.sampling.rotating_modes; mode < run.sampling.modes(); ++mode) {
    states.push_back({{1, 0, 0, 0}, 1 / static_cast<double>(run.sampling.rotations.size()), mode});
  }
  for (PlainState& state : states) {
    for (const auto& [q, correction, mask] : detector.pixels) {
      double& value = state.slice.emplace_back();
      for (const auto& [voxel, share] :
           voxels_at(run.grid, state.mode, turned_back(state.rotation, q)))
        value += correction * share * run.model[voxel];
      if (mask == Mask::good) state.total += value;
    }
    state.numerator.resize(detector.pixels.size());
  }
  return states;
}

template <class Term>
double over_good(const emc::Detector& detector, Term term) {
  double sum = 0;
  for (std::size_t t = 0; t < detector.pixels.size(); ++t)
    sum += detector.pixels[t].mask == Mask::good ? term(t) : 0;
  return sum;
}

/// In the good pixels of a mean frame.
double background_of(const Exposure& exposure) {
  if (exposure.background_scales.empty()) return 0;
  return over_good(exposure.detector, [&](auto t) { return exposure.detector.background[t]; }) *
         std::reduce(exposure.background_scales.begin(), exposure.background_scales.end()) /
         static_cast<double>(exposure.frames.size());
}

double mean_count_of(const std::vector<Exposure>& exposures) {
  double sum = 0;
  double frames = 0;
  for (const Exposure& exposure : exposures) {
    for (const Doubles& frame : exposure.frames)
      sum += over_good(exposure.detector, [&](auto t) { return frame[t]; });
    frames += static_cast<double>(exposure.frames.size());
  }
  return sum / frames;
}

double beta_for(const PlainEmc& run, double count) {
  const auto& [start, factor, jump, period] = run.method.beta;
  if (run.method.sigma) return 1;
  const double photons = run.method.scaling ? count : mean_count_of(run.exposures);
  double beta = start.value_or(std::exp(-6.5 * std::pow(photons / 1e5, 0.15))) * factor;
  for (Index done = period; done < run.iteration; done += period) beta *= jump;
  return std::min(beta, 1.0);
}

/// A frame's mean values with a background: M = signal W + scale b.
struct PlainMixture {
  const Doubles& background;
  double scale;
  double signal;
  double floor;

  [[nodiscard]] double mean(const PlainState& state, std::size_t t) const {
    return signal * std::max(state.slice[t], floor) +
           (background.empty() ? 0 : scale * background[t]);
  }
  [[nodiscard]] double share(const PlainState& state, std::size_t t) const {
    return signal * std::max(state.slice[t], floor) / mean(state, t);
  }
};

void maximize_frame(PlainEmc& run, const Exposure& exposure, std::size_t frame, double rho,
                    std::vector<PlainState>& states) {
  const emc::Method& method = run.method;
  const emc::Detector& detector = exposure.detector;
  const Doubles& k = exposure.frames[frame];
  double& scale = run.scales[run.likelihoods.size()];
  const double count = over_good(detector, [&](auto t) { return k[t]; });
  const double load =
      method.scaling && (run.iteration > 1 || method.scales_known) ? scale : rho * scale;
  PlainMixture mixture{detector.background, 0, 1,
                       1e-10 * std::sqrt(std::inner_product(run.model.begin(), run.model.end(),
                                                            run.model.begin(), 0.0) /
                                         static_cast<double>(run.model.size()))};
  double background = 0;
  if (!detector.background.empty()) {
    mixture.scale = exposure.background_scales[frame];
    const double power = std::log(load / mixture.scale) / std::log(1.25);
    mixture.signal = run.rounds_levels ? mixture.scale * std::pow(1.25, std::round(power)) : load;
    background =
        mixture.scale * over_good(detector, [&](auto t) { return detector.background[t]; });
  }
  Doubles l;
  for (const PlainState& state : states) {
    if (method.sigma) {
      l.push_back(-over_good(detector, [&](auto t) {
        return std::pow((state.slice[t] - k[t] / scale) / *method.sigma, 2);
      }) / (2 * static_cast<double>(detector.count(Mask::good))));
    } else {
      l.push_back(std::log(state.weight) - load * state.total - background +
                  over_good(detector, [&](auto t) {
                    return k[t] * std::log(mixture.mean(state, t)) - std::lgamma(k[t] + 1);
                  }));
    }
  }
  const double top = *std::max_element(l.begin(), l.end());
  const double beta = beta_for(run, count);
  Doubles& p = run.probabilities.emplace_back();
  for (const double value : l) p.push_back(std::exp(beta * (value - top)));
  const double norm = std::accumulate(p.begin(), p.end(), 0.0);
  double divisor = 0;
  double signal = 0;
  double& likelihood = run.likelihoods.emplace_back();
  double& information = run.information.emplace_back();
  for (std::size_t r = 0; r < states.size(); ++r) {
    p[r] /= norm;
    likelihood += p[r] * l[r];
    signal +=
        p[r] * over_good(detector, [&](auto t) { return k[t] * mixture.share(states[r], t); });
    const double prior = method.sigma ? 1 / static_cast<double>(states.size())
                                      : states[r].weight / run.sampling.total_weight();
    if (p[r] > 0) information += p[r] * std::log(p[r] / prior);
    divisor += p[r] * (method.sigma
                           ? over_good(detector, [&](auto t) { return k[t] * states[r].slice[t]; })
                           : rho * states[r].total);
  }
  const double old_scale = scale;
  if (method.scaling && method.update_scales)
    scale = (method.sigma ? over_good(detector, [&](auto t) { return k[t] * k[t]; }) : signal) /
            divisor;
  for (std::size_t r = 0; r < states.size(); ++r) {
    states[r].denominator += p[r] * (method.sigma ? 1 : old_scale);
    if (p[r] <= 1e-6 && !method.sigma && !method.pooled) continue;
    states[r].merged = true;
    for (std::size_t t = 0; t < k.size(); ++t)
      states[r].numerator[t] +=
          p[r] * k[t] * mixture.share(states[r], t) / (method.sigma ? scale : 1);
  }
}

void merge_state(PlainEmc& run, const emc::Detector& detector, const PlainState& state,
                 Doubles& sums) {
  const bool pooled = run.method.sigma || run.method.pooled;
  if (!state.merged || (pooled && state.denominator <= 1e-10)) return;
  const bool rotates = state.mode < run.sampling.rotating_modes;
  for (const emc::Quaternion& element : rotates ? run.sampling.symmetry : emc::axial_group(1)) {
    for (std::size_t t = 0; t < detector.pixels.size(); ++t) {
      const auto& [q, correction, mask] = detector.pixels[t];
      if (mask == Mask::ignored) continue;
      const double weight =
          pooled ? correction * state.denominator * (run.method.sigma ? state.weight : 1) : 1;
      for (const auto& [voxel, share] :
           voxels_at(run.grid, state.mode, turned_back(element, turned_back(state.rotation, q)))) {
        sums[voxel] += share * weight * state.numerator[t] / state.denominator / correction;
        run.weights[voxel] += share * weight;
      }
    }
  }
}

double mean_of(const Doubles& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

template <class T>
void append_bytes(std::string& bytes, T value, bool big_endian) {
  std::string own(sizeof value, '\0');
  std::memcpy(own.data(), &value, sizeof value);
  if (big_endian) std::reverse(own.begin(), own.end());
  bytes += own;
}

}  // namespace

Values to_floats(const Doubles& values) {
  return {values.begin(), values.end()};
}

std::array<double, 3> turned_back(const emc::Quaternion& q, const std::array<double, 3>& p) {
  // q* p q, as p - 2 a (v x p) + 2 v x (v x p).
  const auto cross = [&](const std::array<double, 3>& u) {
    return std::array{q[2] * u[2] - q[3] * u[1], q[3] * u[0] - q[1] * u[2],
                      q[1] * u[1] - q[2] * u[0]};
  };
  std::array<double, 3> turned{};
  for (int axis = 0; axis < 3; ++axis)
    turned[axis] = p[axis] - 2 * q[0] * cross(p)[axis] + 2 * cross(cross(p))[axis];
  return turned;
}

void PlainEmc::step() {
  ++iteration;
  for (double& scale : scales) scale /= method.match_scales ? gain : 1;
  const double old_mean_scale = mean_of(scales);
  likelihoods.clear();
  information.clear();
  probabilities.clear();
  weights.assign(model.size(), 0);
  Doubles sums(model.size());
  for (const Exposure& exposure : exposures) {
    std::vector<PlainState> states = expanded(*this, exposure.detector);
    double expected = 0;
    for (const PlainState& state : states) expected += state.weight * state.total;
    const double rho =
        sampling.total_weight() * (mean_count_of({exposure}) - background_of(exposure)) / expected;
    for (std::size_t frame = 0; frame < exposure.frames.size(); ++frame)
      maximize_frame(*this, exposure, frame, rho, states);
    for (const PlainState& state : states) merge_state(*this, exposure.detector, state, sums);
  }

  ensure(!method.friedel || 2 * grid.center == static_cast<float>(grid.side - 1),
         "-q is the voxels in reverse");
  Doubles next(model.size());
  for (Index i = 0; i < std::ssize(next); ++i) {
    const Index mate = method.friedel ? i + grid.voxels() - 1 - 2 * (i % grid.voxels()) : i;
    if (weights[i] + weights[mate] > 0)
      next[i] = (sums[i] + sums[mate]) / (weights[i] + weights[mate]);
  }
  gain = method.sigma && method.scaling ? 1 / mean_of(next) : 1;
  const double mean_scale = !method.sigma && method.scaling ? mean_of(scales) : 1;
  const double factor = exposures[0].detector.background.empty() ? mean_scale : old_mean_scale;
  Doubles squares(model.size());
  for (std::size_t i = 0; i < model.size(); ++i) {
    squares[i] = std::pow(factor * (gain * next[i] - model[i]), 2);
    model[i] = factor * (method.alpha * model[i] + (1 - method.alpha) * gain * next[i]);
  }
  rms_change = std::sqrt(mean_of(squares));
  for (double& scale : scales) scale /= mean_scale;
}

void write_emc(const Path& path, Index pixels, const Values& frames, int type, bool big_endian) {
  const Index count = std::ssize(frames) / pixels;
  std::string bytes;
  for (const Index word : {count, pixels, Index{type}})
    append_bytes(bytes, static_cast<std::int32_t>(word), big_endian);
  bytes.resize(1024);
  // The lengths of ones and multi, their places, and the counts.
  std::array<std::vector<std::int32_t>, 5> lists;
  lists[0].resize(type == 0 ? count : 0);
  lists[1] = lists[0];
  for (Index i = 0; i < std::ssize(frames); ++i) {
    if (type == 1) append_bytes(bytes, static_cast<std::int32_t>(frames[i]), big_endian);
    if (type == 2) append_bytes<double>(bytes, frames[i], big_endian);
    if (type != 0 || frames[i] == 0) continue;
    const int multi = frames[i] == 1 ? 0 : 1;
    ++lists[multi][i / pixels];
    lists[2 + multi].push_back(static_cast<std::int32_t>(i % pixels));
    if (multi == 1) lists[4].push_back(static_cast<std::int32_t>(frames[i]));
  }
  for (const std::vector<std::int32_t>& list : lists) {
    for (const std::int32_t word : list) append_bytes(bytes, word, big_endian);
  }
  write_text(path, bytes);
}

emc::Detector small_detector(const Shape& shape) {
  emc::Detector detector =
      emc::detector_of({shape, {4.3, 3.6}, false, 19, 17, 1, emc::Polarization::x, 1.2});
  detector.pixels[14].mask = Mask::ignored;
  detector.pixels[21].mask = Mask::merged;
  return detector;
}

void write_square_detector(const Path& path, int side) {
  std::string text = fmt::format("{} 100 100\n", side * side);
  for (int pixel = 0; pixel < side * side; ++pixel) {
    const auto [x, y] = std::div(pixel, side);
    text += fmt::format("{} {} 0 1 0\n", x - (side - 1) / 2.0, y - (side - 1) / 2.0);
  }
  write_text(path, text);
}

}  // namespace ff::test
