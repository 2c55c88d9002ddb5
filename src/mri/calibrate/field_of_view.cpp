#include "src/mri/calibrate/field_of_view.hpp"

#include "kernels/core/boxes.hpp"
#include "src/mri/calibrate/excerpt.hpp"
#include "src/mri/coils/calibration.hpp"
#include "src/mri/coils/espirit.hpp"
#include "src/mri/sense.hpp"
#include "src/mri/sense_problem.hpp"
#include "src/solve/cg.hpp"

namespace ff::mri {
namespace {

/// The size of the trials, which keeps each to a small part of a job.
struct TrialSize {
  Index side;           ///< of the image without padding
  Index periodic_side;  ///< along an axis that is never padded
  Index coils;
  Index readouts;
  EspiritSettings espirit;
};

constexpr TrialSize slice_trial{48, 48, 8, 192, {}};
constexpr TrialSize volume_trial{24, 8, 6, 1024, {12, 4}};
constexpr Index most_trial_samples = 65536;
constexpr double negligible_share = 0.03;  // as much as a trial's own errors may leave

/// The shares that an image leaves unexplained.
struct Trial {
  double residual = 1;
  double of_noise = 1;  ///< of white noise in place of the samples
  double outside = 0;   ///< the share of the image's energy that lies in the padding
};

double share_outside(const View<const Complex>& image, const Shape& middle) {
  const std::vector<Complex> values = download(image);
  Box box;
  for (std::size_t axis = 0; axis < 3; ++axis)
    box.push_back(Range{0, middle[axis]}.shifted(image.extent(axis) / 2 - middle[axis] / 2));
  double inside = 0;
  for_each_run(image.shape(), box, [&](const Box& run, Index first, Index) {
    const View<const float> parts =
        as_floats(view_of(values).part(Range{0, volume_of(run)}.shifted(first)));
    inside += dot(parts, parts);
  });
  return 1 - inside / dot(as_floats(image), as_floats(image));
}

/// A slice's samples near k = 0, as a scan of a coarse image.
class CoarseScan {
 public:
  CoarseScan(const Run& run, const ScanInput& input, Index slice, const CoilMixing& whitening)
      : input_(input),
        slice_(slice),
        size_(input.geometry.solved[0] == 1 ? slice_trial : volume_trial) {
    for (std::size_t axis = 0; axis < 3; ++axis)
      shape_.push_back(std::min(input.geometry.solved[axis], input.geometry.periods.at(axis)
                                                                 ? size_.periodic_side
                                                                 : size_.side));
    SampleLayout layout;
    const std::vector<Stretch> stretches = gather(layout);
    std::vector<Cells> places(layout.positions.size());
    std::ranges::transform(layout.positions, places.begin(),
                           [&](const KPoint& k) { return cells_of(k, shape_); });
    if (has_sparse_centre(places, shape_)) return;  // its aliases would pass for the object
    const std::optional<Array<Complex>> samples =
        read_excerpt(input.scan, stretches, whitening, size_.coils, run.ranks);
    if (!samples) return;
    samples_ = Array<Complex>(samples->shape(), run.device());
    copy(*samples, samples_);
    measured_ = measured_part(std::move(layout), samples_, Communicator::self());
  }

  [[nodiscard]] bool empty() const { return !samples_.given(); }

  /// On a field `pad` times as wide.
  [[nodiscard]] Trial reconstruct(double pad) const;

 private:
  /// In cycles per coarse pixel; nothing outside its k-space.
  [[nodiscard]] std::optional<KPoint> coarse(const KPoint& k) const {
    Cells place = cells_of(k, input_.geometry.solved);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      place.at(axis) /= static_cast<double>(shape_[axis]);
      // The coarse image's spectrum is periodic, and cannot follow the samples next to its edge.
      const bool cut =
          !input_.geometry.periods.at(axis) && shape_[axis] < input_.geometry.solved[axis];
      if (std::abs(place.at(axis) + 1e-4) > 0.5 - (cut ? 2 / static_cast<double>(shape_[axis]) : 0))
        return std::nullopt;
    }
    return KPoint{place[2], place[1], place[0]};
  }

  /// Lists what to read, and fills in its layout. Sparse frames are pooled.
  std::vector<Stretch> gather(SampleLayout& layout) const;

  [[nodiscard]] Array<Complex> maps_on(const Shape& image, const FieldOnGrid& field) const;

  const ScanInput& input_;
  Index slice_;
  TrialSize size_;
  Shape shape_;
  Array<Complex> samples_;
  Measured measured_;
};

std::vector<Stretch> CoarseScan::gather(SampleLayout& layout) const {
  const Range slice = input_.slices[slice_];
  std::vector<Stretch> stretches;
  Trajectory previous;
  for (Index series = slice.begin;
       series < slice.end && std::ssize(layout.positions) < element_count(shape_); ++series) {
    SampleLayout whole = input_.layout(series);
    if (whole.positions == previous || input_.scan.series[series].labels.contrast !=
                                           input_.scan.series[slice.begin].labels.contrast)
      break;
    std::vector<Range> runs;
    const std::vector<Index> inside = numbers_where(std::ssize(whole.positions), [&](Index i) {
      return coarse(whole.positions[i]).has_value();
    });
    for (const Index i : inside) {
      if (runs.empty() || runs.back().end != i) runs.push_back({i, i});
      ++runs.back().end;
    }
    const Index affordable =
        ceil_div(std::ssize(runs) * most_trial_samples, std::max<Index>(std::ssize(inside), 1));
    for (Range run : some_of(runs, std::min(size_.readouts, affordable))) {
      run.end = std::min(run.end, run.begin + most_trial_samples);
      stretches.push_back({series, run});
      for (Index i = run.begin; i < run.end; ++i) {
        layout.positions.push_back(*coarse(whole.positions[i]));
        if (!whole.times.empty()) layout.times.push_back(whole.times[i]);
        if (!whole.factors.empty()) layout.factors.push_back(whole.factors[i]);
      }
    }
    previous = std::move(whole.positions);
  }
  return stretches;
}

Array<Complex> CoarseScan::maps_on(const Shape& image, const FieldOnGrid& field) const {
  const Device device = samples_.device();
  const Index coils = samples_.extent(0);
  Array<Complex> maps(with_coils(image, coils), device);
  copy(view_of(std::vector<Complex>(maps.size(), 1)), maps);
  Calibration calibration(image, false, size_.espirit.region, {0, coils}, coils);
  calibration.add(measured_);
  if (coils == 1 || element_count(calibration.region()) == 0) return maps;
  Centres centres;
  centres.push_back(calibration.k_space(Communicator::self(), field));
  const Array<Complex> identity = CoilMatrix::identity(coils).on(device, {0, coils});
  espirit(centres, size_.espirit, {identity, identity}, Communicator::self(), maps, [](double) {});
  return maps;
}

Trial CoarseScan::reconstruct(double pad) const {
  const ImageGeometry& geometry = input_.geometry;
  Shape image = shape_;
  Shape covered = geometry.solved;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (geometry.periods.at(axis) || image[axis] == 1) continue;
    image[axis] = std::lround(pad * static_cast<double>(image[axis]));
    covered[axis] = std::lround(pad * static_cast<double>(covered[axis]));
  }
  const FieldOnGrid field = input_.field_of(slice_, covered);
  const Array<Complex> maps = maps_on(image, field);
  const Device device = maps.device();
  const Index coils = maps.extent(0);
  const int coil_batch = choose_coil_batch(device, coils);
  const Encoding encoding{image, {}, false, field != nullptr};
  const Array<KPoint> trajectory = upload(measured_.layout->positions, device);
  const auto transform =
      encoding.transform({}, trajectory, measured_.layout->times, field, coil_batch);
  const auto gram = encoding.normal(*transform, trajectory, {}, coil_batch);
  CoilNormal normal(*gram, maps, image, device, Communicator::self());
  const Array<Complex> right_side(image, device);
  const Array<Complex> solution(image, device);
  transform->adjoint(measured_.samples, {}, maps, right_side);
  const View<const float> b = as_floats(right_side);
  if (dot(b, b) == 0) return {};

  // A^H y lies mostly along the strongest eigenvectors.
  normal.apply(b, as_floats(solution));
  const double largest = dot(b, as_floats(solution)) / dot(b, b);
  const auto share_left = [&](double energy) {
    constexpr Index steps = 20;
    Cg method({normal, b, energy}, 1e-3 * largest, as_floats(solution));
    iterate(method, device, steps);
    return method.step() / std::sqrt(energy);
  };
  const SenseProblem problem{measured_,  *transform, {},         maps,
                             {0, coils}, coils,      coil_batch, Communicator::self()};
  const double residual = share_left(problem.energy());
  if (pad == 1 && residual <= negligible_share) return {residual};
  const double outside = share_outside(solution, shape_);
  return {residual, share_left(problem.adjoint_of_noise(right_side)), outside};
}

FoundPad pad_for(const CoarseScan& scan, const Communicator& ranks) {
  std::array<Trial, pad_choices.size()> trials{};
  const auto try_out = [&](std::size_t i) {
    const Trial trial = scan.reconstruct(pad_choices.at(i));
    return trials.at(i) = {ranks.broadcast(trial.residual), ranks.broadcast(trial.of_noise),
                           ranks.broadcast(trial.outside)};
  };
  // A wider field fits more of the noise too, which is no evidence.
  const auto is_clearly_better = [](const Trial& wide, const Trial& narrow) {
    return narrow.residual > std::hypot(wide.residual, negligible_share) && wide.outside > 0.003 &&
           wide.residual < 0.6 * wide.of_noise &&
           narrow.residual / narrow.of_noise > 1.15 * wide.residual / wide.of_noise;
  };
  // Most scans need no more than the narrowest and the widest trial.
  if (try_out(0).residual <= negligible_share || !is_clearly_better(try_out(3), trials[0]))
    return {};
  const double least = std::min({try_out(1).residual, try_out(2).residual, trials[3].residual});
  std::size_t choice = 1;
  while (trials.at(choice).residual > std::max(1.05 * least, std::hypot(least, negligible_share)))
    ++choice;
  return {pad_choices.at(choice), trials[0].residual, trials.at(choice).residual};
}

}  // namespace

FoundPad find_pad(const Run& run, const ScanInput& input, const CoilMixing& whitening) {
  const Index slices = std::ssize(input.slices);
  const Index count = std::min<Index>(slices, 3);
  FoundPad widest;
  for (Index i = 0; i < count; ++i) {
    const CoarseScan scan(run, input, (2 * i + 1) * slices / (2 * count), whitening);
    const FoundPad found = scan.empty() ? FoundPad() : pad_for(scan, run.ranks);
    if (found.pad > widest.pad) widest = found;
  }
  return widest;
}

}  // namespace ff::mri
