// The steps of a local search, in which each frame meets only some patches of hypotheses. A *task*
// is one frame with one patch. A patch's slices are interleaved, as [pixel, hypothesis], so that a
// photon reads one line of the cache for all of them.
#pragma once

#include "kernels/core/shared_sum.hpp"
#include "kernels/emc/compress.hpp"
#include "kernels/emc/frames.hpp"

namespace ff::emc {

struct PatchTask {
  int frame;
  int turn;   ///< its patch's place among those that any frame meets
  int place;  ///< among the tasks in the order of their frames, as the scores are
};

/// A voxel and the next along z, so that a trilinear cell takes four loads in place of eight.
struct alignas(8) VoxelPair {
  float own;
  float next;
};

void pair_voxels(const float* model, const View<VoxelPair>& pairs);

/// The tasks of a block of frames, on the device. It is passed to kernels.
struct PatchWork {
  Device device;
  Slicer slicer;
  const VoxelPair* pairs;  ///< of the slicer's model
  SliceForm form;
  int good;  ///< pixels
  bool free_scales;
  const Hypothesis* hypotheses;  ///< patch after patch. Those that only fill one have no weight.
  HypothesisTerms* hypothesis_terms;
  float* gains;  ///< of each hypothesis: with free scales 1 / u, and otherwise 1

  SparseFrames frames;
  const Mixture* mixtures;  ///< of each frame, or null without a background
  const int* patches;       ///< [turn]
  const PatchTask* tasks;   ///< in the order of their turns
  const int* first_tasks;   ///< [turn], and then the count of all
  float* scores;            ///< [place, hypothesis of the patch]

  /// The pixels that a team expands.
  static constexpr int chunk_pixels = 4096;

  [[nodiscard]] FF_HD int chunks() const { return (good + chunk_pixels - 1) / chunk_pixels; }

  /// Fills `slices` [turn, good pixel, hypothesis] with X, or for a background with W, and sets
  /// those hypotheses' terms and gains. `totals` has room for [turn, chunk, hypothesis].
  void expand(Range turns, double mean_total, const View<float>& slices,
              const View<double>& totals) const;

  /// Writes G to the scores of the tasks in `some`, whose slices begin with those of that turn.
  void multiply(Range some, Index first_turn, const View<const float>& slices) const;
};

/// What merging needs, once the scores have become probabilities.
struct PatchUpdate {
  /// A frame is merged where its P is over this share of its highest. A peak that is Gaussian in
  /// the three angles has 0.04 % of its weight below that.
  static constexpr float least_share = 1e-4F;

  PatchWork work;
  const FrameTerms* frame_terms;
  const Softmax* softmaxes;
  const float* factors;  ///< of each frame, or null
  Evidence* evidence;    ///< [turn, hypothesis of the patch]

  /// Sets the evidence of that many turns.
  void weigh(Index turns) const;

  /// Fills the rows of a Compression, for the hypotheses whose evidence has the `chosen` numbers.
  /// With a background, adds each frame's sum of P K S over the good pixels to `signal_photons`.
  void gather(const View<const int>& chosen, const View<Hypothesis>& hypotheses,
              const View<Evidence>& totals, const View<float>& gains, const View<float>& sums,
              const View<double>& signal_photons) const;

  [[nodiscard]] FF_HD float probability(PatchTask task, int lane) const {
    const float p = work.scores[Index{task.place} * patch_size + lane];
    return p > least_share * static_cast<float>(softmaxes[task.frame].best_probability) ? p : 0;
  }
};

namespace loops {

struct PairVoxel {
  const float* model;
  Index count;
  VoxelPair* pairs;

  FF_HD void operator()(Index i) const { pairs[i] = {model[i], i + 1 < count ? model[i + 1] : 0}; }
};

/// A team takes a chunk of one patch's pixels. On a GPU each warp takes four of its hypotheses
/// through the same pixels, so that the warps share what they read of the model.
struct ExpandPatch {
  PatchWork work;
  Index first_turn;
  float* slices;
  double* totals;

  template <class Team>
  FF_KERNEL void operator()(Index row, Team team) const {
    constexpr int lanes = Team::size == 1 ? 1 : 32;
    constexpr int own = patch_size * lanes / Team::size;
    struct alignas(16) Values {
      float at[own];
    };
    const Index turn = row / work.chunks();
    const int first = team.member() / lanes * own;
    Hypothesis hypotheses[own];
    for (int k = 0; k < own; ++k)
      hypotheses[k] =
          work.hypotheses[Index{work.patches[first_turn + turn]} * patch_size + first + k];
    const VoxelPair* const pairs = work.pairs + hypotheses[0].mode * work.slicer.grid.voxels();
    typename Team::Sum parts[own] = {};
    const int begin = static_cast<int>(row % work.chunks()) * PatchWork::chunk_pixels;
    for (int number = begin + team.member() % lanes;
         number < begin + PatchWork::chunk_pixels && number < work.good; number += lanes) {
      const Pixel pixel = work.slicer.pixels[number];
      const float g = work.form.g(number);
      Values values{};
      if (work.slicer.grid.nearest) {
        for (int k = 0; k < own; ++k)
          values.at[k] = work.slicer.intensity(hypotheses[k], pixel.position);
      } else {
        for (int k = 0; k < own; ++k)
          values.at[k] = interpolate(pairs, hypotheses[k].rotation(pixel.position));
      }
      for (int k = 0; k < own; ++k) {
        const float w = pixel.correction * values.at[k];
        parts[k] += g * work.form.u(w);
        values.at[k] = work.form.logarithm ? work.form.floored(w) : w;
        if (work.form.logarithm && work.mixtures == nullptr)
          values.at[k] = g * quick_log(values.at[k]);
      }
      *reinterpret_cast<Values*>(slices + (turn * work.good + number) * patch_size + first) =
          values;
    }
    for (int start = 0; start < patch_size; start += own) {
      for (int k = 0; k < own; ++k) {
        const double total = team.sum(start == first ? parts[k] : 0);
        if (team.member() == 0) totals[row * patch_size + start + k] = total;
      }
    }
  }

  /// As ModelGrid::read. It has no branch, so the loads for several points are in flight together.
  [[nodiscard]] FF_KERNEL float interpolate(const VoxelPair* pairs, Point point) const {
    const ModelGrid grid = work.slicer.grid;
    const ModelGrid::Cell cell = grid.cell_of(point);
    const VoxelPair* const first = pairs + (cell.first < 0 ? 0 : cell.first);
    const auto between = [](float a, float b, float past) { return a + past * (b - a); };
    const auto along_z = [&](int offset) {
      const VoxelPair pair = first[offset];
      return between(pair.own, pair.next, cell.past.z);
    };
    const int plane = grid.side * grid.depth;
    const float value =
        between(between(along_z(0), along_z(grid.depth), cell.past.y),
                between(along_z(plane), along_z(plane + grid.depth), cell.past.y), cell.past.x);
    return cell.first < 0 ? 0 : value;
  }
};

struct SetPatchTerms {
  PatchWork work;
  Index first_turn;
  double mean_total;
  const double* totals;

  FF_HD void operator()(Index i) const {
    const Index turn = i / patch_size;
    double total = 0;
    for (Index row = turn * work.chunks(); row < (turn + 1) * work.chunks(); ++row)
      total += totals[row * patch_size + i % patch_size];
    const Index number = Index{work.patches[first_turn + turn]} * patch_size + i % patch_size;
    const float weight = work.hypotheses[number].weight;
    const double size = work.form.floored_total(total, work.good);
    work.gains[number] = work.free_scales ? static_cast<float>(1 / size) : 1;
    work.hypothesis_terms[number] = {
        work.form.logarithm || weight == 0 ? logf(weight) : 0,
        static_cast<float>((work.free_scales ? log(size) : total) - mean_total)};
  }
};

/// A team takes a few tasks. On a GPU a warp takes one, with a lane for each hypothesis.
struct MultiplyPatch {
  static constexpr int together = 8;

  PatchWork work;
  Index begin;
  Index end;
  Index first_turn;
  const float* slices;

  template <class Team>
  FF_KERNEL void operator()(Index row, Team team) const {
    constexpr int own = Team::size == 1 ? patch_size : 1;
    for (int i = team.member() * own; i < together * patch_size; i += Team::size * own) {
      const Index number = begin + row * together + i / patch_size;
      if (number >= end) return;
      work.mixtures != nullptr ? multiply<own, true>(work.tasks[number], i % patch_size)
                               : multiply<own, false>(work.tasks[number], i % patch_size);
    }
  }

  /// Short runs are summed in float32, and their sums in float64.
  template <int Own, bool Mixed>
  FF_KERNEL void multiply(PatchTask task, int lane) const {
    constexpr int run = 16;
    const float* const slice = slices + (task.turn - first_turn) * work.good * patch_size + lane;
    const Mixture mixture = Mixed ? work.mixtures[task.frame] : Mixture{};
    const float* const gains = work.gains + Index{work.patches[task.turn]} * patch_size + lane;
    const auto [first, last] = work.frames.entries_of(task.frame);
    double sums[Own] = {};
    for (Index start = first; start < last; start += run) {
      float parts[Own] = {};
      for (int i = 0; i < run; ++i) {
        Entry entry = start + i < last ? work.frames.entries[start + i] : Entry{};
        if (entry.pixel >= work.good) entry = {};
        const float* const values = slice + Index{entry.pixel} * patch_size;
        for (int k = 0; k < Own; ++k) {
          parts[k] +=
              entry.value *
              (Mixed
                   ? work.form.g(entry.pixel) *
                         quick_log(mixture.mean(gains[k] * values[k], mixture.pixels[entry.pixel]))
                   : values[k]);
        }
      }
      for (int k = 0; k < Own; ++k) sums[k] += parts[k];
    }
    for (int k = 0; k < Own; ++k)
      work.scores[Index{task.place} * patch_size + lane + k] = static_cast<float>(sums[k]);
  }
};

/// A thread takes one hypothesis through its patch's tasks.
struct WeighPatch {
  PatchUpdate update;

  FF_HD void operator()(Index i) const {
    const PatchWork& work = update.work;
    double sum = 0;
    for (int number = work.first_tasks[i / patch_size];
         number < work.first_tasks[i / patch_size + 1]; ++number) {
      const PatchTask task = work.tasks[number];
      sum += update.probability(task, static_cast<int>(i % patch_size)) *
             update.frame_terms[task.frame].weight;
    }
    update.evidence[i] = {sum, 0};
  }
};

/// A team takes one hypothesis, and its threads divide each frame's photons.
struct GatherSlice {
  PatchUpdate update;
  const int* chosen;
  Hypothesis* hypotheses;
  Evidence* totals;
  float* gains;
  float* sums;
  Index stride;
  double* signal_photons;

  template <class Team>
  FF_KERNEL void operator()(Index row, Team team) const {
    const PatchWork& work = update.work;
    const int turn = chosen[row] / patch_size;
    const int lane = chosen[row] % patch_size;
    const Index number = Index{work.patches[turn]} * patch_size + lane;
    if (team.member() == 0) {
      hypotheses[row] = work.hypotheses[number];
      totals[row] = update.evidence[chosen[row]];
      gains[row] = work.gains[number];
    }
    for (int next = work.first_tasks[turn]; next < work.first_tasks[turn + 1]; ++next) {
      const PatchTask task = work.tasks[next];
      const float p = update.probability(task, lane);
      if (p > 0) add_frame(task.frame, p, number, sums + row * stride, team);
    }
  }

  template <class Team>
  FF_KERNEL void add_frame(int frame, float p, Index hypothesis, float* row, Team team) const {
    const PatchWork& work = update.work;
    const float weight = update.factors == nullptr ? p : p * update.factors[frame];
    const auto [first, last] = work.frames.entries_of(frame);
    typename Team::Sum photons = 0;
    for (Index i = first + team.member(); i < last; i += Team::size) {
      auto [pixel, value] = work.frames.entries[i];
      if (work.mixtures != nullptr) {
        const float w = work.form.floored(work.slicer(work.hypotheses[hypothesis], pixel));
        const Mixture mixture = work.mixtures[frame];
        value *= mixture.share(work.gains[hypothesis] * w, mixture.pixels[pixel]);
        if (pixel < work.good) photons += value;
      }
      if constexpr (Team::size == 1) {
        row[pixel] += weight * value;
      } else {
        add_shared(row + pixel, weight * value);
      }
    }
    if (work.mixtures == nullptr) return;
    const double total = team.sum(photons);
    if (team.member() == 0) add_shared(signal_photons + frame, p * total);
  }
};

}  // namespace loops
}  // namespace ff::emc
