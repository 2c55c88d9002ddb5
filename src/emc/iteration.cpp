#include "src/emc/iteration.hpp"

#include "src/emc/full_search.hpp"

namespace ff::emc {
namespace {

/// The floor under W in ln W, as a fraction of the model's rms value.
constexpr double floor_share = 1e-10;

/// |ln W - mean| stays under this for any such floor.
constexpr double logarithm_bound = 128;

}  // namespace

Emc::Emc(Device device, const Blocking& blocking, const Sampling& sampling, const FrameSet& frames,
         const Method& method, const Sampling* fine)
    : ranks_(frames.ranks),
      blocking_(blocking),
      sampling_(sampling),
      fine_(fine),
      frames_(frames),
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
  std::ignore = full_search();
}

void Emc::start(const Method& method, const std::vector<float>& model,
                const std::vector<double>& scales) {
  ensure(method.adaptive != brightness_.empty() && (fine_ != nullptr || !method.refines_after),
         "an EMC was made for another method");
  method_ = method;
  noise_ = method.noise_model(method);
  iteration_ = listed_ = 0;
  steering.gain = 1;
  weights_.clear();
  copy(view_of(model), model_);
  merger_.clear();
  has_all_results_ = true;
  const std::vector<double> none(frames_.total);
  results_ = {std::vector<std::int32_t>(frames_.total, -1),
              scales.empty() ? std::vector<double>(frames_.total, 1) : scales,
              none,
              none,
              none,
              std::vector<double>(frames_.total * blocking_.sizes.modes)};
  if (method.refines_after) results_.likely.assign(frames_.total * most_likely, -1);
  for (const FrameGroup& group : frames_.groups) {
    if (group.pixels.background.empty() || !method.scaling || !scales.empty()) continue;
    for (const FrameFacts& frame : group.facts)
      results_.scales[frame.number] = group.signal_of(frame) / group.mean_signal();
    has_all_results_ = false;
  }
}

void Emc::replace_model(const View<const float>& model) {
  if (!std::ranges::all_of(download(model),
                           [](float value) { return value >= 0 && std::isfinite(value); }))
    throw InputError("the model now has values that are negative or not finite.\nReplace them.");
  copy(model, model_);
}

Search& Emc::full_search() {
  local_.reset();
  if (!full_)
    full_ = std::make_unique<FullSearch>(ranks_, model_.device(), sampling_, blocking_.sizes);
  return *full_;
}

void Emc::begin_refining() {
  if (listed_ != sampling_.count() && listed_ != fine_->count()) {
    for (std::size_t group = 0; group < groups_.size(); ++group) {
      FramePass pass = pass_over(group, false);
      pass.records = false;
      pass.lists_likely = true;
      full_search().run(pass);
    }
    listed_ = sampling_.count();
    has_all_results_ = false;
  }
  full_.reset();
  if (!local_)
    local_ =
        std::make_unique<LocalSearch>(model_.device(), *fine_, sampling_, blocking_.local.value());
  local_->listed = listed_ == fine_->count() ? fine_ : &sampling_;
}

Search& Emc::present_search() {
  if (!refines()) return full_search();
  begin_refining();
  return *local_;
}

double Emc::step() {
  ++iteration_;
  weights_.clear();
  // Scales that are off by a factor make all frames choose the dimmest or the brightest slices.
  if (results_.scale_factor != 1) multiply_scales(results_.scale_factor);
  const double old_mean_scale = mean_scale();
  Search& search = present_search();
  merger_.clear();
  has_all_results_ = false;
  std::array<double, 5> sums{};
  Rounding rounding = Rounding::half;
  double least_beta = 1;
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    FramePass pass = pass_over(group, false);
    pass.merger = &merger_;
    pass.lists_likely = refines();
    pass.visit_probabilities = visit_probabilities;
    search.run(pass);
    const Summary& own = pass.sums;
    std::ranges::transform(
        sums,
        std::array{own.information, own.likelihood, own.beta, own.sparse_share, own.sum_p_log_p},
        sums.begin(), std::plus<>());
    rounding = std::max(rounding, own.rounding);
    least_beta = std::min(least_beta, pass.least_beta);
  }
  listed_ = refines() ? fine_->count() : 0;
  ranks_.column.allreduce_in_place(sums);
  const auto frames = static_cast<double>(frames_.used());
  summary_ = {0,       sums[0] / frames, sums[1] / frames, sums[2] / frames,
              sums[4], rounding,         sums[3] / frames};
  if (std::isfinite(summary_.likelihood)) update_model(old_mean_scale);
  if (!std::isfinite(summary_.rms_change + summary_.likelihood + summary_.information)) {
    refuse_iteration(iteration_, "the values overflow float32");
  }
  if (method_.adaptive)
    steering.steer(iteration_ - 1, summary_.information,
                   std::log(static_cast<double>(sampling().count())),
                   steering.gain / ranks_.column.min(least_beta));
  return summary_.rms_change;
}

double Emc::assess(bool plain) {
  Search& search = present_search();
  if (!plain) has_all_results_ = false;
  double sum = 0;
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    FramePass pass = pass_over(group, plain);
    pass.records = !plain;
    search.run(pass);
    sum += pass.log_evidence;
  }
  return ranks_.column.allreduce(sum);
}

// Each share gives its own frames' values and zeros for the others', so that a sum gathers them.
// Frames that take no part keep what they have.
const FrameResults& Emc::results() {
  results_.sampling = &sampling();
  if (std::exchange(has_all_results_, true) || ranks_.column.size() == 1) return results_;
  std::vector<double> own(frames_.total);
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
  gather(results_.likely);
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

void Emc::visit_likely(ff::State& state) {
  results();
  state.list("likely", results_.likely);
  state.value("listed", listed_);
  results_.likely.resize(method_.refines_after ? frames_.total * most_likely : 0, -1);
  if (!method_.refines_after) listed_ = 0;
}

FramePass Emc::pass_over(std::size_t group, bool plain) {
  const DeviceFrames& frames = groups_[group];
  const double norm = std::sqrt(dot(model_, model_));
  if (norm == 0) refuse_iteration(iteration_, "the model is 0 everywhere");
  const double floor = floor_share * norm / std::sqrt(static_cast<double>(model_.size()));
  SliceForm form{noise_->counts,
                 std::max(static_cast<float>(floor), std::numeric_limits<float>::min())};
  const double beta_gain = method_.adaptive ? steering.gain : method_.beta.gain(iteration_);
  Stage stage{iteration_,
              frames.good,
              1,
              frames.mean_signal,
              usual_beta(frames_.mean_count()),
              plain ? HUGE_VAL : beta_gain,
              method_.adaptive,
              frames.background.given(),
              frames_.groups[group].pixels.good_background,
              frames_.groups[group].pixels.good_background};
  if (method_.adaptive) {
    const std::vector<float> weights =
        brightness_[group].weights(plain ? 0 : steering.pixel_exponent(iteration_ - 1));
    form.weights = staged(weights, pixel_weights_).data();
    remove_envelope(blocking_.grid, envelope(), model_, next_);
    form.floor = std::max(form.floor, static_cast<float>(brightness_[group].floor()));
    stage.background = 0;
    for (std::size_t pixel = 0; stage.has_background && pixel < weights.size(); ++pixel) {
      const double weighted = double{weights[pixel]} * frames.host_background[pixel];
      stage.background += weighted;
      stage.squared_background += weights[pixel] * weighted;
    }
  }
  results_.sampling = &sampling();
  return {frames,
          method_,
          *noise_,
          ranks_.column,
          {blocking_.grid, (method_.adaptive ? next_ : model_).data(), frames.pixels.data()},
          form,
          form.logarithm ? logarithm_bound : 2 * norm,
          stage,
          results_};
}

void Emc::update_model(double old_mean_scale) {
  const bool rescales = method_.scaling && noise_->counts;
  const double new_mean_scale = rescales ? mean_scale() : 1;  // while the device compresses
  if (rescales) multiply_scales(1 / new_mean_scale);
  merger_.fold();
  const View<Merged> merged = merger_.sums();
  ranks_.all.allreduce(as_floats(merged));
  if (method_.adaptive) restore_envelope(blocking_.grid, envelope(), merged);
  const auto voxels = static_cast<double>(model_.size());
  const double mean = divide(blocking_.grid, method_.friedel, merged, next_) / voxels;
  if (method_.adaptive) {
    // Free scales undo any drift of the model's brightness, so its change counts once it has taken
    // over their mean. Other runs report Dragonfly's figure, which is taken before that.
    axpby(static_cast<float>(new_mean_scale * method_.alpha), model_,
          static_cast<float>(new_mean_scale * (1 - method_.alpha)), next_);
    summary_.rms_change = std::sqrt(advance(next_, 1, 0, model_) / voxels);
    return;
  }
  const bool normalizes = method_.scaling && !noise_->counts;
  if (normalizes && mean <= 0) refuse_iteration(iteration_, "the model's mean is not positive");
  results_.scale_factor = normalizes && method_.match_scales ? mean : 1;
  const double squares = advance(next_, normalizes ? static_cast<float>(1 / mean) : 1,
                                 static_cast<float>(method_.alpha), model_);
  summary_.rms_change = std::sqrt(squares / voxels);
  if (!rescales) return;

  // The model takes over the scales' mean. With a background, both the model and the scales have
  // moved towards the right signal, which must count only once.
  const bool both_moved = blocking_.sizes.background_frames > 0;
  const double factor = both_moved ? old_mean_scale : new_mean_scale;
  axpby(static_cast<float>(factor), model_, 0, model_);
  summary_.rms_change *= factor;
}

double Emc::mean_scale() const {
  double sum = 0;
  for (const DeviceFrames& frames : groups_) {
    for (const FrameFacts& frame : frames.facts) sum += results_.scales[frame.number];
  }
  return ranks_.column.allreduce(sum) / static_cast<double>(frames_.used());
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
