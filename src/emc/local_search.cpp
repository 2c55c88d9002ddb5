#include "src/emc/local_search.hpp"

#include <numeric>

#include "kernels/core/elementwise.hpp"
#include "kernels/emc/background.hpp"
#include "src/core/run.hpp"

namespace ff::emc {
namespace {

constexpr Index sample_divisions = 3;

Index chunks_of(Index pixels) {
  return ceil_div(pixels, PatchWork::chunk_pixels);
}

}  // namespace

// Each block of frames makes its slices anew, so blocks are large.
LocalSizes::LocalSizes(Device device, ModelGrid grid, const Sampling& sampling, Index frames,
                       Index good, Index all_pixels, Index room)
    : patches(RotationPatches::count(sampling)),
      modes(sampling.modes()),
      voxels(modes * grid.voxels()),
      good_pixels(good),
      pixels(all_pixels),
      block(std::clamp<Index>(frames, 1, Index{1} << 17)),
      tasks(std::max(std::min({block * patches, block * 256, Index{1} << 24}), patches)),
      expanded_at_once(std::clamp<Index>(
          (Index{1} << (device == Device::cpu ? 23 : 28)) / (good_pixels * patch_size), 1,
          patches)) {
  while (bytes() > room && (expanded_at_once > 1 || tasks > patches)) {
    expanded_at_once = ceil_div(expanded_at_once, 2);
    tasks = std::max(tasks / 2, patches);
  }
}

Index LocalSizes::slice_values() const {
  return std::max(expanded_at_once * good_pixels * patch_size, pixels);
}

Index LocalSizes::merged_at_once() const {
  return std::min(slice_values() / pixels, patches * patch_size);
}

Index LocalSizes::bytes() const {
  constexpr Index hypothesis = sizeof(Hypothesis) + sizeof(Evidence) + 3 * sizeof(float);
  const Index sample = rotations_in_600_cell(sample_divisions) * modes;
  return (patches * (patch_size + 1) + merged_at_once() + sample) * hypothesis +
         (slice_values() + 2 * good_pixels + 2 * voxels) * Index{sizeof(float)} +
         expanded_at_once * chunks_of(good_pixels) * patch_size * Index{sizeof(double)} +
         tasks * Index{patch_size * sizeof(float) + sizeof(PatchTask) + sizeof(int)} +
         block * Index{sizeof(FrameMoments) + sizeof(Mixture) + 2 * sizeof(double)} +
         Normalizer::bytes(block, modes, 1);
}

LocalSearch::LocalSearch(Device device, const Sampling& fine, const Sampling& coarse,
                         const LocalSizes& sizes)
    : listed(&coarse),
      device_(device),
      sizes_(sizes),
      patches_(fine, 2 * coarse.spacing()),
      sample_{refined_600_cell(sample_divisions), fine.rotating_modes, fine.still_modes},
      normalizer_(Communicator::self(), device, fine, patches_.hypotheses(), sizes.block),
      hypotheses_(upload(patches_.hypotheses(), device)),
      sample_hypotheses_(upload(sample_.hypotheses_of(0, 1), device)),
      sample_totals_({sample_.count()}, device),
      symmetry_(upload(matrices_of(fine.symmetry), device)),
      hypothesis_terms_({hypotheses_.size()}, device),
      gains_({hypotheses_.size()}, device),
      evidence_({hypotheses_.size()}, device),
      turns_({sizes.patches}, device),
      first_tasks_({sizes.patches + 1}, device),
      pairs_({sizes.voxels}, device),
      slices_({sizes.slice_values()}, device),
      totals_({sizes.expanded_at_once * chunks_of(sizes.good_pixels) * patch_size}, device),
      chosen_({sizes.merged_at_once()}, device),
      chosen_hypotheses_({chosen_.size()}, device),
      chosen_evidence_({chosen_.size()}, device),
      chosen_gains_({chosen_.size()}, device),
      no_moments_(zeros<Moments>({sizes.good_pixels}, device)),
      frame_moments_({sizes.block}, device),
      mixtures_({sizes.block}, device),
      factors_({sizes.block}, device),
      signal_photons_({sizes.block}, device),
      row_starts_({sizes.block + 1}, device),
      row_patches_({sizes.tasks}, device),
      tasks_({sizes.tasks}, device),
      scores_({sizes.tasks, patch_size}, device) {}

// X is not centred, so the frames have no offsets.
void LocalSearch::measure(FramePass& pass) const {
  std::vector<FrameMoments> moments(pass.frames.size());
  for (const Range block : split_range({0, pass.frames.size()}, sizes_.block)) {
    const View<FrameMoments> part = frame_moments_.part({0, block.size()});
    measure_frames(pass.frames.part(block), pass.form, no_moments_.part({0, pass.frames.good}),
                   part);
    copy(part, view_of(moments).part(block));
  }
  pass.begin(std::move(moments));
}

double LocalSearch::mean_total(const FramePass& pass) const {
  const Index good = pass.frames.good;
  take_slices(pass.slicer, pass.form, sample_hypotheses_, good, good, false, {}, sample_totals_);
  const std::vector<double> totals = download(sample_totals_);
  const std::vector<Hypothesis> hypotheses = sample_.hypotheses_of(0, 1);
  double sum = 0;
  for (std::size_t i = 0; i < totals.size(); ++i) {
    sum += hypotheses[i].weight *
           (pass.method.adaptive ? std::log(pass.form.floored_total(totals[i], good)) : totals[i]);
  }
  return sum / sample_.total_weight();
}

void LocalSearch::run(FramePass& pass) {
  pair_voxels(pass.slicer.model, pairs_);
  measure(pass);
  pass.stage.set_mean_total(mean_total(pass));
  pass.sums.rounding = Rounding::none;
  for (const Range frames : split_range({0, pass.frames.size()}, sizes_.block)) {
    std::vector<std::vector<int>> near(frames.size());
    for_each(Cpu{}, frames.size(), [&](Index i) {
      const Index number = pass.frames.facts[frames.begin + i].number;
      near[i] = patches_.near(
          *listed, std::span(pass.results.likely).subspan(number * most_likely, most_likely));
    });
    for (Range block; block.end < frames.size(); block.begin = block.end) {
      for (Index tasks = 0;
           block.end < frames.size() && (tasks += std::ssize(near[block.end])) <= sizes_.tasks;)
        ++block.end;
      run_block(pass, block.shifted(frames.begin),
                tasks_for(std::span(near).subspan(block.begin, block.size())));
    }
  }
  pass.finish_showing();
}

// A counting sort by patch, in which each part of the frames has its own cursors. A patch's tasks
// stay in the order of their frames.
LocalSearch::Tasks LocalSearch::tasks_for(
    std::span<const std::vector<int>> patches_of_frames) const {
  constexpr int parts = 16;
  const auto each_task = [&](const auto& visit) {
    for_each(Cpu{}, parts, [&](Index part) {
      const Range own = share_of({0, std::ssize(patches_of_frames)}, parts, static_cast<int>(part));
      for (Index frame = own.begin; frame < own.end; ++frame) {
        int position = 0;
        for (const int patch : patches_of_frames[frame])
          visit(static_cast<int>(frame), position++, patch, part * sizes_.patches + patch);
      }
    });
  };
  Tasks tasks;
  for (const std::vector<int>& patches : patches_of_frames)
    tasks.starts.push_back(tasks.starts.back() + static_cast<int>(patches.size()));
  std::vector<int> cursors(parts * sizes_.patches);
  each_task([&](int, int, int, Index cursor) { ++cursors[cursor]; });
  std::vector<int> turns(sizes_.patches);
  for (int patch = 0; patch < sizes_.patches; ++patch) {
    int next = tasks.firsts.back();
    for (Index cursor = patch; cursor < std::ssize(cursors); cursor += sizes_.patches)
      next += std::exchange(cursors[cursor], int{next});
    if (next == tasks.firsts.back()) continue;
    turns[patch] = static_cast<int>(tasks.patches.size());
    tasks.patches.push_back(patch);
    tasks.firsts.push_back(next);
  }
  tasks.of_frames.resize(tasks.starts.back());
  tasks.in_turn.resize(tasks.starts.back());
  each_task([&](int frame, int position, int patch, Index cursor) {
    const int place = tasks.starts[frame] + position;
    tasks.of_frames[place] = patch;
    tasks.in_turn[cursors[cursor]++] = {frame, turns[patch], place};
  });
  return tasks;
}

PatchWork LocalSearch::work_on(const FramePass& pass, Range block, const Tasks& tasks) const {
  std::vector<Mixture> mixtures;
  for (Index frame = block.begin; pass.has_background() && frame < block.end; ++frame)
    mixtures.push_back(pass.mixture(frame));
  return {device_,
          pass.slicer,
          pairs_.data(),
          pass.form,
          static_cast<int>(pass.frames.good),
          pass.method.adaptive,
          hypotheses_.data(),
          hypothesis_terms_.data(),
          gains_.data(),
          pass.frames.part(block),
          mixtures.empty() ? nullptr : staged(mixtures, mixtures_).data(),
          staged(tasks.patches, turns_).data(),
          staged(tasks.in_turn, tasks_).data(),
          staged(tasks.firsts, first_tasks_).data(),
          scores_.data()};
}

void LocalSearch::run_block(FramePass& pass, Range block, const Tasks& tasks) {
  std::vector<int> some(block.size());
  std::iota(some.begin(), some.end(), static_cast<int>(block.begin));
  const PatchWork work = work_on(pass, block, tasks);
  ScoreRows rows{device_,
                 block.size(),
                 scores_.data(),
                 work.hypotheses,
                 work.hypothesis_terms,
                 static_cast<int>(hypotheses_.size()),
                 0,
                 staged(tasks.starts, row_starts_).data(),
                 staged(tasks.of_frames, row_patches_).data()};
  for (const Range turns : split_range({0, std::ssize(tasks.patches)}, sizes_.expanded_at_once)) {
    Run::current().checkpoints->allow_abort();
    work.expand(turns, pass.stage.mean_total, slices_, totals_);
    work.multiply({tasks.firsts[turns.begin], tasks.firsts[turns.end]}, turns.begin, slices_);
  }
  const BlockSums found = normalizer_.normalize(rows, pass.terms_of(some), 0, pass.form.logarithm);
  if (pass.lists_likely) pass.take_likely(some, normalizer_.likely(rows));
  rows.hypotheses = patches_.hypotheses().data();
  rows.starts = tasks.starts.data();
  rows.patches = tasks.of_frames.data();
  if (pass.visit_probabilities) pass.show(some, rows);
  std::vector<double> signal_photons;
  if (pass.merger != nullptr) {
    const std::vector<float> factors = pass.factors_of(some, found);
    signal_photons =
        merge(pass,
              {work, normalizer_.frame_terms().data(), normalizer_.softmaxes().data(),
               factors.empty() ? nullptr : staged(factors, factors_).data(), evidence_.data()},
              std::ssize(tasks.patches));
    pass.sums.sparse_share += static_cast<double>(block.size());
  }
  pass.take(some, found, signal_photons);
}

// Most slices have a single frame or none, so they always count by their evidence.
std::vector<double> LocalSearch::merge(const FramePass& pass, const PatchUpdate& update,
                                       Index turns) const {
  update.weigh(turns);
  const std::vector<Evidence> evidence = download(evidence_.part({0, turns * patch_size}));
  std::vector<int> chosen;
  for (int i = 0; i < std::ssize(evidence); ++i) {
    if (evidence[i].kept > 0) chosen.push_back(i);
  }
  const View<double> signal_photons = signal_photons_.part({0, update.work.frames.count});
  zero_bytes(signal_photons.data(), device_, signal_photons.bytes());
  const DeviceFrames& frames = pass.frames;
  for (const Range some : split_range({0, std::ssize(chosen)}, chosen_.size())) {
    const Range rows{0, some.size()};
    const View<float> sums = slices_.reshaped({rows.size(), frames.pixels.size()});
    copy(view_of(chosen).part(some), chosen_.part(rows));
    update.gather(chosen_.part(rows), chosen_hypotheses_, chosen_evidence_, chosen_gains_, sums,
                  signal_photons);
    pass.merger->add({std::max(pass.noise.pooling, Pooling::evidence), frames.pixels,
                      frames.shell_order, chosen_hypotheses_.part(rows), symmetry_, sums,
                      chosen_evidence_, chosen_gains_.data()});
  }
  return pass.counts_signal() ? download(signal_photons) : std::vector<double>();
}

}  // namespace ff::emc
