// mri.Nufft
#include <bit>

#include "api/c/operators/operator.hpp"
#include "kernels/mri/nufft/points.hpp"
#include "kernels/solve/vector_ops.hpp"
#include "src/mri/encoding.hpp"
#include "src/mri/scan/field_map.hpp"
#include "src/mri/scan/trajectory_units.hpp"
#include "src/mri/toeplitz.hpp"

namespace ff::api {
namespace {

Shape joined(Shape first, const Shape& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

[[noreturn]] void refuse_shape(const char* name, const Shape& shape, const std::string& wanted) {
  throw InputError(fmt::format("--{} is {}, but must be {}.", name,
                               shape.empty() ? "one number" : describe_shape(shape), wanted));
}

struct NufftKeywords {
  Shape shape;
  mri::Units units = mri::Units::cycles_per_pixel;
  bool series = false;
  mri::NufftSettings nufft;
  mri::FieldSettings field;

  void declare(Options& options) {
    constexpr Index longest_side = 16384;
    const auto& names = mri::unit_names();
    options.add("shape", shape, "the image's sides")
        .shown_as("[Z,]Y,X")
        .length({2, 3})
        .within(1, longest_side)
        .required();
    options.add("traj-units", units, Choices<mri::Units>(names.begin(), names.begin() + 3), "");
    options.add("series", series, "");
    nufft.declare(options);
    Options of_field;
    field.declare(of_field);
    options.adopt(of_field, {"field-fill"});
  }
};

/// The trajectories with their transforms, which operators of other maps and weights share.
class Encodings {
 public:
  Encodings(const NufftKeywords& settings, const Shape& samples, Keywords& keywords)
      : count_(element_count(samples)),
        encoding_{settings.shape.size() == 2 ? joined({1}, settings.shape) : settings.shape,
                  settings.nufft, false, settings.field.map != nullptr, settings.field.segments} {
    if (count_ > nufft::most_samples)
      refuse_shape("traj", samples, fmt::format("of at most {} samples", nufft::most_samples));
    const Index axes = std::ssize(settings.shape);
    const Borrowed& given = *keywords.array("traj");
    points_ = Array<mri::KPoint>({element_count(given.shape) / axes}, Executor::current().device());
    const auto scale = [&](std::size_t axis) {
      if (settings.units == mri::Units::radians) return 0.5 / M_PI;
      return settings.units == mri::Units::cycles_per_fov
                 ? 1 / static_cast<double>(encoding_.image[axis])
                 : 1;
    };
    const auto convert = [&]<class Real>(const std::shared_ptr<const View<Real>>& values) {
      return nufft::make_points<Real>(values->reshaped({points_.size(), axes}),
                                      {scale(2), scale(1), scale(0)}, 0.525, points_);
    };
    const Index outside = given.type == NumberType() ? convert(keywords.kept<float>("traj"))
                                                     : convert(keywords.kept<double>("traj"));
    if (outside > 0) {
      throw InputError(
          fmt::format("{} sample(s) of --traj are not finite, or lie more than 5 % beyond the edge "
                      "of k-space, in {}.\nCorrect them, or --traj-units.",
                      outside, name_of(settings.units, mri::unit_names())));
    }
    read_field(settings, samples);
  }

  [[nodiscard]] const Shape& image() const { return encoding_.image; }
  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] int most_lanes() const { return encoding_.nufft.largest_coil_batch(); }
  [[nodiscard]] bool is_off_resonant() const { return encoding_.off_resonant; }

  const mri::Transform& transform(Index series, Index lanes) {
    std::unique_ptr<mri::Transform>& made = transforms_[{series, lanes}];
    if (made) return *made;
    const auto field = [&](const Shape&) { return hertz_; };
    const auto first = times_.begin() + (std::ssize(times_) > count_ ? series * count_ : 0);
    const std::vector<double> times(first, times_.empty() ? first : first + count_);
    made = fitting(lanes, [&](int batch) {
      return encoding_.transform(Run::current().log, points_of(series), times, field, batch);
    });
    return *made;
  }

  std::unique_ptr<mri::NormalTransform> normal(Index series, Index lanes,
                                               const View<const float>& weights) {
    return fitting(lanes, [&](int batch) {
      return std::make_unique<mri::Toeplitz>(encoding_.nufft.normal_grid(image(), count_),
                                             points_of(series), weights, batch);
    });
  }

 private:
  /// Calls make(a batch of coils), with smaller ones until the memory suffices.
  template <class Make>
  std::invoke_result_t<Make, int> fitting(Index lanes, Make make) const {
    for (int most = most_lanes();; most /= 2) {
      try {
        return make(mri::choose_coil_batch(points_.device(), lanes, most));
      } catch (const OutOfMemory&) {
        if (most == 1) throw;
      }
    }
  }

  [[nodiscard]] View<const mri::KPoint> points_of(Index series) const {
    return points_.part(Range{0, count_}.shifted(series * count_));
  }

  void read_field(const NufftKeywords& settings, const Shape& samples) {
    const mri::FieldSettings& field = settings.field;
    if (!field.map) {
      return refuse_idle({{"dwell", !field.dwell.empty()},
                          {"times", field.times != nullptr},
                          {"field-scale", field.scale.has_value()},
                          {"field-offset", field.offset.has_value()},
                          {"segments", field.segments.has_value()}},
                         "without a field map", "give --field-map");
    }
    if (field.map->shape() != settings.shape)
      refuse_shape("field-map", field.map->shape(), describe_shape(settings.shape));
    hertz_ = read_values<double>(*field.map, whole_box(settings.shape));
    for (double& hertz : hertz_) hertz = field.scale.value_or(1) * hertz + field.offset.value_or(0);
    refuse_rivals({{"dwell", !field.dwell.empty()}, {"times", field.times != nullptr}},
                  "the samples' times");
    if (!field.times && field.dwell.empty())
      throw InputError("--field-map needs the samples' times.\nGive --dwell or --times.");
    const Index readout = samples.empty() ? 1 : samples.back();
    const Shape given = field.times ? field.times->shape() : Shape{readout};
    const bool of_each_series =
        settings.series && given == joined({points_.size() / std::max<Index>(count_, 1)}, samples);
    if (given != Shape{readout} && given != samples && !of_each_series)
      refuse_shape("times", given,
                   fmt::format("{} for a readout, or {}", readout, describe_shape(samples)));
    std::vector<double> listed(readout);
    for (Index i = 0; i < readout && !field.times; ++i)
      listed[i] = static_cast<double>(i) * mri::seconds_in(field.dwell);
    if (field.times) listed = read_values<double>(*field.times, whole_box(given));
    times_.resize(of_each_series ? points_.size() : count_);
    for (std::size_t i = 0; i < times_.size(); ++i) times_[i] = listed[i % listed.size()];
    const auto is_finite = [](double value) { return std::isfinite(value); };
    if (!std::ranges::all_of(hertz_, is_finite) || !std::ranges::all_of(times_, is_finite))
      throw InputError("--field-map or --times has a value that is not finite.\nFill it in.");
  }

  Index count_;  ///< of one series' samples
  mri::Encoding encoding_;
  Array<mri::KPoint> points_;
  std::vector<double> hertz_;
  std::vector<double> times_;  ///< of one series, or of all
  std::map<std::pair<Index, Index>, std::unique_ptr<mri::Transform>>
      transforms_;  ///< by series and lanes
};

/// With maps, an item's coils are transformed together; without, several items are.
class NufftOperator final : public Operator {
 public:
  NufftOperator(Keywords& keywords, const NufftOperator* previous)
      : given_(keywords.entries()),
        maps_(keywords.kept<Complex>("maps")),
        roots_(keywords.kept<float>("root-weights")) {
    NufftKeywords settings;
    settings.field.map = keywords.source("field-map");
    settings.field.times = keywords.source("times");
    const Borrowed* const trajectory = keywords.array("traj");
    Options options;
    settings.declare(options);
    keywords.apply(options);
    settings.nufft.check();
    if (trajectory == nullptr)
      throw InputError("mri.Nufft needs --traj: the samples' places in k-space, with kx first.");
    const Shape samples = set_shapes(settings, trajectory->shape);
    const bool shares =
        previous != nullptr && previous->differs_only_in(given_, {"maps", "root-weights"});
    encodings_ =
        shares ? previous->encodings_ : std::make_shared<Encodings>(settings, samples, keywords);
    normals_ = shares && previous->differs_only_in(given_, {"maps"}) ? previous->normals_
                                                                     : std::make_shared<Normals>();
    complex = true;
    if (!maps_->given() && series_ == 1) together = encodings_->most_lanes();
  }

  void forward(const GivenItems& x, const Items& y) override {
    for (Index series = 0; series < series_; ++series) {
      const View<Complex> samples = samples_of<Complex>(y, series);
      encodings_->transform(series, lanes(x))
          .forward(images_of<const Complex>(x, series), maps_of(series), samples);
      if (roots_->given()) nufft::weigh_samples(roots_of(series), samples);
    }
  }

  void adjoint(const GivenItems& y, const Items& x) override {
    for (Index series = 0; series < series_; ++series) {
      encodings_->transform(series, lanes(y))
          .adjoint(samples_of<const Complex>(y, series), roots_of(series), maps_of(series),
                   images_of<Complex>(x, series));
    }
  }

  void normal(const GivenItems& x, const Items& z) override {
    if (encodings_->is_off_resonant()) return Operator::normal(x, z);
    for (Index series = 0; series < series_; ++series) {
      std::unique_ptr<mri::NormalTransform>& made = (*normals_)[{series, lanes(x)}];
      if (!made) {
        const View<const float> roots = roots_of(series);
        const Array<float> weights =
            roots.given() ? Array<float>(roots.shape(), roots.device()) : Array<float>();
        if (roots.given()) copy(roots, weights);
        apply_mask(roots, weights);
        made = encodings_->normal(series, lanes(x), weights);
      }
      made->apply(images_of<const Complex>(x, series), maps_of(series),
                  images_of<Complex>(z, series));
    }
  }

 private:
  using Normals = std::map<std::pair<Index, Index>, std::unique_ptr<mri::NormalTransform>>;

  /// Returns the shape of one series' samples.
  Shape set_shapes(const NufftKeywords& settings, const Shape& trajectory) {
    const Index axes = std::ssize(settings.shape);
    const std::ptrdiff_t leading = settings.series ? 1 : 0;
    if (std::ssize(trajectory) < 2 + leading || trajectory.back() != axes)
      refuse_shape("traj", trajectory,
                   fmt::format("[{}..., {}] for an image of {} sides",
                               settings.series ? "series, " : "", axes, axes));
    const Shape of_series(trajectory.begin(), trajectory.begin() + leading);
    Shape samples(trajectory.begin() + leading, trajectory.end() - 1);
    series_ = element_count(of_series);
    if (roots_->given() && roots_->shape() != samples &&
        roots_->shape() != joined(of_series, samples))
      refuse_shape("root-weights", roots_->shape(),
                   describe_shape(joined(of_series, samples)) + ", as the samples are");
    Shape of_coils;
    if (maps_->given()) {
      const Shape& maps = maps_->shape();
      const bool own = settings.series && std::ssize(maps) == axes + 2;
      of_coils = {coils_ = maps[own ? 1 : 0]};
      if (maps != joined(joined(own ? of_series : Shape(), of_coils), settings.shape))
        refuse_shape("maps", maps,
                     fmt::format("{}coils x {}", settings.series ? "[series x] " : "",
                                 describe_shape(settings.shape)));
    }
    domain = joined(of_series, settings.shape);
    range = joined(joined(of_series, of_coils), samples);
    if (range.size() > 8) refuse_shape("traj", trajectory, "of fewer axes");
    return samples;
  }

  /// Lent arrays never change, so the same place means the same values.
  [[nodiscard]] bool differs_only_in(Entries other, const Texts& names) const {
    Entries own = given_;
    for (const std::string& name : names) {
      own.arrays.erase(name);
      other.arrays.erase(name);
    }
    return own.texts == other.texts && own.arrays == other.arrays;
  }

  /// Few sizes of batch get plans of their own.
  [[nodiscard]] Index lanes(const GivenItems& items) const {
    return maps_->given() ? coils_
                          : static_cast<Index>(std::bit_ceil<std::uint64_t>(items.extent(0)));
  }

  template <class T, class Float>
  [[nodiscard]] View<T> images_of(const View<Float>& items, Index series) const {
    const Shape shape =
        maps_->given() ? encodings_->image() : joined({items.extent(0)}, encodings_->image());
    return item_of<T>(items.reshaped({series_, items.size() / series_}), series, shape);
  }

  template <class T, class Float>
  [[nodiscard]] View<T> samples_of(const View<Float>& items, Index series) const {
    return item_of<T>(items.reshaped({series_, items.size() / series_}), series,
                      {maps_->given() ? coils_ : items.extent(0), encodings_->count()});
  }

  [[nodiscard]] View<const Complex> maps_of(Index series) const {
    if (!maps_->given()) return {};
    const Shape shape = joined({coils_}, encodings_->image());
    return {
        maps_->data() + (maps_->size() > element_count(shape) ? series * element_count(shape) : 0),
        shape, maps_->device()};
  }

  [[nodiscard]] View<const float> roots_of(Index series) const {
    if (!roots_->given()) return {};
    const Index count = encodings_->count();
    return roots_->flat().part(
        Range{0, count}.shifted(roots_->size() > count ? series * count : 0));
  }

  Entries given_;  ///< only to compare; its arrays are not read
  std::shared_ptr<const View<Complex>> maps_;
  std::shared_ptr<const View<float>> roots_;
  Index series_ = 1;
  Index coils_ = 1;
  std::shared_ptr<Encodings> encodings_;
  std::shared_ptr<Normals> normals_;  ///< by series and lanes
};

}  // namespace

std::unique_ptr<Operator> make_nufft(const Run&, Keywords& keywords, const Operator* previous) {
  return std::make_unique<NufftOperator>(keywords, dynamic_cast<const NufftOperator*>(previous));
}

}  // namespace ff::api
