#include "src/emc/iteration.hpp"

#include "src/core/run.hpp"

#include <fmt/format.h>

namespace ff::emc {
namespace {

/// The floor under W in ln W, as a fraction of the model's rms value.
constexpr double floor_share = 1e-10;

/// |ln W - mean| stays under this for any such floor.
constexpr double logarithm_bound = 128;

[[noreturn]] void refuse_iteration(Index iteration, const std::string& finding) {
  throw InputError(
      fmt::format("in iteration {}, {}.\nCheck the units of the frames, the start model, the "
                  "scales and sigma, and that there are enough frames.",
                  iteration, finding));
}

}  // namespace

Emc::Emc(Device device, const Blocking& blocking, const Sampling& sampling, const FrameSet& frames,
         const Method& method)
    : ranks_(frames.ranks),
      blocking_(blocking),
      hypothesis_count_(sampling.count()),
      total_frames_(frames.total),
      used_frames_(frames.used()),
      mean_count_(frames.mean_count()),
      products_(ranks_, device, sampling, blocking.sizes),
      model_({blocking.sizes.modes, blocking.grid.side, blocking.grid.side, blocking.grid.depth},
             device),
      next_(model_.shape(), device),
      merger_(device, blocking.grid, blocking.sizes.modes, blocking.spares),
      pixel_weights_({blocking.sizes.good_pixels}, device) {
  for (const FrameGroup& group : frames.groups) {
    if (method.adaptive) brightness_.emplace_back(group, ranks_.column);
  }
  const std::vector<float> logarithms =
      method.adaptive ? fit_envelope(frames.groups, brightness_) : std::vector{0.0F};
  envelope_ = upload(logarithms, device);
  for (const FrameGroup& group : frames.groups)
    groups_.emplace_back(group, Envelope{logarithms.data(), static_cast<int>(logarithms.size())},
                         device);
}

void Emc::start(const Method& method, const std::vector<float>& model,
                const std::vector<double>& scales) {
  ensure(method.adaptive != brightness_.empty(), "an EMC was made for another method");
  method_ = method;
  noise_ = method.noise_model(method);
  iteration_ = 0;
  steering.gain = 1;
  weights_.clear();
  copy(view_of(model), model_);
  merger_.clear();
  has_all_results_ = true;
  const std::vector<double> none(total_frames_);
  results_ = {std::vector<std::int32_t>(total_frames_, -1),
              scales.empty() ? std::vector<double>(total_frames_, 1) : scales,
              none,
              none,
              none,
              std::vector<double>(total_frames_ * blocking_.sizes.modes)};
}

void Emc::replace_model(const View<const float>& model) {
  if (!std::ranges::all_of(download(model),
                           [](float value) { return value >= 0 && std::isfinite(value); }))
    throw InputError("the model now has values that are negative or not finite.\nReplace them.");
  copy(model, model_);
}

double Emc::step() {
  ++iteration_;
  summary_ = {};
  weights_.clear();
  // Scales that are off by a factor make all frames choose the dimmest or the brightest slices.
  if (results_.scale_factor != 1) multiply_scales(results_.scale_factor);
  least_beta_ = 1;
  merger_.clear();
  has_all_results_ = false;
  for (std::size_t group = 0; group < groups_.size(); ++group) maximize(expand(group, false));
  std::array sums{summary_.information, summary_.likelihood, summary_.beta, summary_.sparse_share,
                  summary_.sum_p_log_p};
  ranks_.column.allreduce_in_place(sums);
  const auto frames = static_cast<double>(used_frames_);
  summary_ = {0,       sums[0] / frames,  sums[1] / frames, sums[2] / frames,
              sums[4], summary_.rounding, sums[3] / frames};
  if (std::isfinite(summary_.likelihood)) update_model();
  if (!std::isfinite(summary_.rms_change + summary_.likelihood + summary_.information)) {
    refuse_iteration(iteration_, "the values overflow float32");
  }
  if (method_.adaptive)
    steering.steer(iteration_ - 1, summary_.information,
                   std::log(static_cast<double>(hypothesis_count_)),
                   steering.gain / ranks_.column.min(least_beta_));
  return summary_.rms_change;
}

// ln of the sum of exp(s) is the mean of s under P, plus P's entropy.
double Emc::assess(bool plain) {
  if (!plain) has_all_results_ = false;
  double sum = 0;
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    const Expanded expanded = expand(group, plain);
    const DeviceFrames& frames = expanded.frames;
    for (const Range block : split_range({0, std::ssize(frames.facts)}, blocking_.sizes.block)) {
      products_.multiply(block);
      const std::vector<FrameTerms> terms = terms_of(expanded, block);
      const BlockSums sums = products_.normalize(terms, probability_cut());
      for (Index i = 0; i < block.size(); ++i) {
        const Softmax& found = sums.softmaxes.data()[i];
        sum += fit_of(expanded, block.begin + i, terms[i], found).likelihood + found.log_sum -
               found.drop;
        if (!plain) record(frames.facts[block.begin + i].number, sums, i);
      }
    }
  }
  return ranks_.column.allreduce(sum);
}

// Each share gives its own frames' values and zeros for the others', so that a sum gathers them.
// Frames that take no part keep what they have.
const FrameResults& Emc::results() {
  if (std::exchange(has_all_results_, true) || ranks_.column.size() == 1) return results_;
  std::vector<double> own(total_frames_);
  for (const DeviceFrames& frames : groups_) {
    for (const FrameFacts& frame : frames.facts) own[frame.number] = 1;
  }
  const std::vector<double> used = ranks_.column.allreduce_each(own);
  const auto gather = [&]<class T>(std::vector<T>& values) {
    const std::size_t each = values.size() / own.size();
    std::vector<double> all(values.size());
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = own[i / each] > 0 ? values[i] : 0;
    ranks_.column.allreduce_in_place(all);
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (used[i / each] > 0) values[i] = static_cast<T>(all[i]);
    }
  };
  gather(results_.orientations);
  for (std::vector<double>* const values :
       {&results_.scales, &results_.likelihoods, &results_.information,
        &results_.best_probabilities, &results_.occupancies})
    gather(*values);
  return results_;
}

// Only the model, the scales and the iteration count steer the next step. The rest is saved for the
// result.
void Emc::visit(ff::State& state) {
  results();
  state.array("model", model_);
  state.value("iteration", iteration_);
  state.list("scales", results_.scales);
  state.value("scale factor", results_.scale_factor);
  state.list("orientations", results_.orientations);
  state.list("likelihoods", results_.likelihoods);
  state.list("information", results_.information);
  state.list("best probabilities", results_.best_probabilities);
  state.list("occupancies", results_.occupancies);
  state.value("last sum p log p", summary_.sum_p_log_p);
  if (weights_.empty()) weights_ = weights();
  state.array("weights", view_of(weights_));
}

Emc::Expanded Emc::expand(std::size_t group, bool plain) {
  const DeviceFrames& frames = groups_[group];
  const double norm = std::sqrt(dot(model_, model_));
  if (norm == 0) refuse_iteration(iteration_, "the model is 0 everywhere");
  const double floor = floor_share * norm / std::sqrt(static_cast<double>(model_.size()));
  SliceForm form{noise_->counts,
                 std::max(static_cast<float>(floor), std::numeric_limits<float>::min())};
  if (method_.adaptive) {
    const std::vector<float> weights =
        brightness_[group].weights(plain ? 0 : steering.pixel_exponent(iteration_ - 1));
    copy(view_of(weights), pixel_weights_.part({0, frames.good}));
    form.weights = pixel_weights_.data();
    remove_envelope(blocking_.grid, envelope(), model_, next_);
    form.floor = std::max(form.floor, static_cast<float>(brightness_[group].floor()));
  }
  const Slicer slicer{blocking_.grid, (method_.adaptive ? next_ : model_).data(),
                      frames.pixels.data()};
  const double beta_gain = method_.adaptive ? steering.gain : method_.beta.gain(iteration_);
  Expanded expanded{frames,
                    {iteration_, frames.good, 1, frames.mean_count, usual_beta(mean_count_),
                     plain ? HUGE_VAL : beta_gain},
                    products_.measure(frames, slicer, form)};
  const Rounding rounding = rounding_for(expanded);
  summary_.rounding = std::max(summary_.rounding, rounding);
  expanded.stage.mean_total = products_.expand(
      slicer, form, rounding, form.logarithm ? logarithm_bound : 2 * norm, method_.adaptive);
  if (!method_.adaptive && expanded.stage.mean_total == 0)
    refuse_iteration(iteration_, "the model is 0 wherever good pixels meet it");
  return expanded;
}

// What the noise model takes for the frame's scale.
double Emc::basis_of(const Expanded& expanded, Index frame) const {
  return method_.adaptive ? expanded.moments[frame].total
                          : results_.scales[expanded.frames.facts[frame].number];
}

std::vector<FrameTerms> Emc::terms_of(const Expanded& expanded, Range block) const {
  std::vector<FrameTerms> terms(block.size());
  for (Index i = block.begin; i < block.end; ++i)
    terms[i - block.begin] =
        noise_->terms(expanded.stage, expanded.frames.facts[i], basis_of(expanded, i));
  return terms;
}

FrameFit Emc::fit_of(const Expanded& expanded, Index frame, const FrameTerms& terms,
                     const Softmax& found) const {
  const FrameFacts& facts = expanded.frames.facts[frame];
  FrameFit fit =
      noise_->fit_frame(expanded.stage, facts, basis_of(expanded, frame),
                        {(found.top + found.drop + terms.load * found.excess) / terms.gain +
                             expanded.moments[frame].offset,
                         expanded.stage.mean_total + found.excess});
  // A frame that has nothing in common with its slices keeps its scale.
  const bool fits = fit.scale > 0 && std::isfinite(fit.scale);
  if (!method_.scaling || !method_.update_scales || !fits)
    fit.scale = results_.scales[facts.number];
  return fit;
}

// It is Dragonfly's 1e-6, or less if even a uniform P would come near that. Pooled slices need no
// cut, and drop only what no sum could show.
float Emc::probability_cut() const {
  return static_cast<float>(noise_->pooling == Pooling::equal
                                ? std::min(1e-6, 0.1 / static_cast<double>(hypothesis_count_))
                                : 1e-13);
}

// Half precision, unless its estimated error in ln P is over the noise model's tolerance in some
// frame.
Rounding Emc::rounding_for(const Expanded& expanded) const {
  if (method_.full_precision || !multiplies_halves(model_.device())) return Rounding::none;
  const Range own =
      share_of({0, std::ssize(expanded.moments)}, ranks_.row.size(), ranks_.row.rank());
  double worst = 0;
  Index frame = own.begin;
  for (const FrameTerms& terms : terms_of(expanded, own))
    worst = std::max(worst, terms.beta * terms.gain * std::sqrt(expanded.moments[frame++].spread));
  return half_rounding_error * ranks_.all.max(worst) > noise_->tolerance ? Rounding::split
                                                                         : Rounding::half;
}

void Emc::record(Index frame, const BlockSums& sums, Index place) {
  const Index modes = blocking_.sizes.modes;
  results_.orientations[frame] = static_cast<std::int32_t>(sums.softmaxes.data()[place].best);
  results_.best_probabilities[frame] = sums.softmaxes.data()[place].best_probability;
  results_.information[frame] = sums.information.data()[place];
  for (Index mode = 0; mode < modes; ++mode)
    results_.occupancies[frame * modes + mode] =
        modes == 1 ? 1 : sums.occupancies.data()[place * modes + mode];
}

void Emc::maximize(const Expanded& expanded) {
  const std::vector<Range> blocks =
      split_range({0, std::ssize(expanded.frames.facts)}, blocking_.sizes.block);
  const auto most = static_cast<std::size_t>(
      visit_probabilities ? ranks_.column.max(static_cast<double>(blocks.size())) : 0);
  for (const Range block : blocks) maximize_block(expanded, block);
  for (std::size_t call = blocks.size(); call < most; ++call) visit_probabilities({}, {}, {});
  merger_.add(products_.compression(noise_->pooling));
}

// The host works out the frames' terms while the device multiplies.
void Emc::maximize_block(const Expanded& expanded, Range block) {
  Run::current().checkpoints->allow_abort();
  products_.multiply(block);
  const std::vector<FrameTerms> terms = terms_of(expanded, block);
  std::vector<Index> numbers(block.size());
  for (Index i = 0; i < block.size(); ++i)
    numbers[i] = expanded.frames.facts[block.begin + i].number;
  const BlockSums sums = products_.normalize(terms, probability_cut());
  const Softmax* const softmaxes = sums.softmaxes.data();
  const auto fit_frame = [&](Index i) {
    return fit_of(expanded, block.begin + i, terms[i], softmaxes[i]);
  };
  std::vector<float> factors(noise_->counts ? 0 : block.size());
  for (Index i = 0; i < std::ssize(factors); ++i)
    factors[i] = static_cast<float>(1 / fit_frame(i).scale);
  if (visit_probabilities)
    visit_probabilities(numbers, products_.hypotheses(), products_.probabilities());
  if (products_.add(factors) == Update::sparse)
    summary_.sparse_share += static_cast<double>(block.size());

  for (Index i = 0; i < block.size(); ++i) {
    const FrameFit fit = fit_frame(i);
    results_.scales[numbers[i]] = fit.scale;
    results_.likelihoods[numbers[i]] = fit.likelihood;
    record(numbers[i], sums, i);
    least_beta_ = std::min<double>(least_beta_, terms[i].beta);
    summary_.likelihood += fit.likelihood;
    summary_.beta += terms[i].beta;
    summary_.sum_p_log_p += terms[i].beta * softmaxes[i].drop - softmaxes[i].log_sum;
    summary_.information += sums.information.data()[i];
  }
}

void Emc::update_model() {
  const bool rescales = method_.scaling && noise_->counts;
  const double mean_scale = rescales ? normalize_scales() : 1;  // while the device compresses
  merger_.fold();
  const View<Merged> merged = merger_.sums();
  ranks_.all.allreduce(as_floats(merged));
  if (method_.adaptive) restore_envelope(blocking_.grid, envelope(), merged);
  const auto voxels = static_cast<double>(model_.size());
  const double mean = divide(blocking_.grid, method_.friedel, merged, next_) / voxels;
  const bool normalizes = method_.scaling && !noise_->counts;
  if (normalizes && mean <= 0) refuse_iteration(iteration_, "the model's mean is not positive");
  results_.scale_factor = normalizes && method_.match_scales ? mean : 1;
  const double squares = advance(next_, normalizes ? static_cast<float>(1 / mean) : 1,
                                 static_cast<float>(method_.alpha), model_);
  summary_.rms_change = std::sqrt(squares / voxels);
  if (!rescales) return;

  // The model takes over the scales' mean.
  axpby(static_cast<float>(mean_scale), model_, 0, model_);
  summary_.rms_change *= mean_scale;
}

double Emc::normalize_scales() {
  double sum = 0;
  for (const DeviceFrames& frames : groups_) {
    for (const FrameFacts& frame : frames.facts) sum += results_.scales[frame.number];
  }
  const double mean = ranks_.column.allreduce(sum) / static_cast<double>(used_frames_);
  multiply_scales(1 / mean);
  return mean;
}

void Emc::multiply_scales(double factor) {
  for (const DeviceFrames& frames : groups_) {
    for (const FrameFacts& frame : frames.facts) results_.scales[frame.number] *= factor;
  }
}

std::vector<float> Emc::weights() const {
  if (!weights_.empty()) return weights_;
  const std::vector<Merged> merged = download(merger_.sums());
  std::vector<float> values(merged.size());
  std::transform(merged.begin(), merged.end(), values.begin(),
                 [](Merged voxel) { return voxel.weight; });
  return values;
}

}  // namespace ff::emc
