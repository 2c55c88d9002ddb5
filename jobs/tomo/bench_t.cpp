// T1: a parallel scan of 256 x 1024 x 1024 voxels in 1024 views. T2 and T3: 512^3 voxels on 768^2
// pixels, in a cone with 720 views and by laminography with 512.
#include "jobs/bench.hpp"
#include "kernels/core/random.hpp"
#include "src/tomo/angles.hpp"
#include "src/tomo/direct_sum.hpp"
#include "src/tomo/fbp.hpp"
#include "src/tomo/projector.hpp"
#include "src/tomo/sirt_settings.hpp"
#include "src/tomo/test_objects.hpp"

namespace ff::jobs {
namespace {

using namespace tomo;

/// A host copy of an array.
class Snapshot {
 public:
  explicit Snapshot(const View<const float>& array)
      : shape_(array.shape()), values_(download(array)) {}

  [[nodiscard]] const Shape& shape() const { return shape_; }
  double operator()(Index a, Index b, Index c) const {
    return values_[(a * shape_[1] + b) * shape_[2] + c];
  }

 private:
  Shape shape_;
  std::vector<float> values_;
};

/// The relative L2 error of randomly chosen elements.
double sampled_error(const Snapshot& result, const Lookup& exact, Index samples) {
  std::vector<double> values;
  std::vector<double> right;
  for (Index sample = 0; sample < samples; ++sample) {
    const RandomWords words = random_words(0, 0, sample);
    const Index a = words.a % result.shape()[0];
    const Index b = words.b % result.shape()[1];
    const Index c = words.c % result.shape()[2];
    values.push_back(result(a, b, c));
    right.push_back(exact(a, b, c));
  }
  return relative_error(values, right);
}

void fill_with_noise(const View<float>& array, std::uint64_t stream) {
  std::vector<float> values(array.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = static_cast<float>(uniform(random_words(0, stream, i).a) - 0.5);
  }
  copy(view_of(values), array);
}

/// One voxel after a SIRT step from `before`.
double sirt_at(const Geometry& geometry, const Lookup& data, const Lookup& before, Index z, Index y,
               Index x) {
  const Lookup ones = [](Index, Index, Index) { return 1.0; };
  const Lookup weighted_residual = [&](Index view, Index row, Index column) {
    const double length = forward_at(geometry, ones, view, row, column);
    const double residual =
        data(view, row, column) - forward_at(geometry, before, view, row, column);
    return length > 1e-6 ? residual / length : 0;
  };
  return before(z, y, x) +
         back_at(geometry, weighted_residual, z, y, x) / back_at(geometry, ones, z, y, x);
}

/// One voxel of FDK on a centred circular scan, by the direct convolution.
double fdk_at(const Geometry& geometry, const Lookup& data, Index z, Index y, Index x) {
  const ViewVectors& first = geometry.views[0];
  const double distance = length(first.middle - first.ray);
  const Lookup filtered = [&](Index view, Index row, Index column) {
    double sum = 0;
    for (Index other = 0; other < geometry.columns; ++other) {
      const auto k = static_cast<double>(other - column);
      if (other != column && (other - column) % 2 == 0) continue;
      const Vector3 ray =
          geometry.pixel_at(first, static_cast<double>(row), static_cast<double>(other)) -
          first.ray;
      sum += (other == column ? 0.25 : -1 / std::pow(std::numbers::pi * k, 2)) *
             data(view, row, other) * distance / length(ray);
    }
    return sum;
  };
  return std::numbers::pi / static_cast<double>(geometry.views.size()) * length(first.ray) /
         distance / length(first.u) *
         back_at(geometry, filtered, z, y, x, BackProjection::unweighted);
}

/// Holds an object and its projections, on which each operation is timed and checked.
class Workbench {
 public:
  Workbench(const Context& context, const BenchSettings& settings, const Record& record,
            Geometry geometry)
      : settings_(settings),
        record_(record),
        device_(context.device()),
        geometry_(std::move(geometry)),
        share_{{0, std::ssize(geometry_.views)}, {0, geometry_.rows}, {0, geometry_.volume[0]}},
        grid_(context.world, {}),
        volume_(geometry_.volume, device_),
        projections_(geometry_.projections(), device_) {}

  [[nodiscard]] Precision usual() const {
    return settings_.full_precision ? Precision::full : Precision::fast;
  }

  void forward(const std::string& name, Precision precision) const {
    draw_ellipsoids(benchmark_blobs(geometry_.volume), Profile::gaussian,
                    static_cast<float>(-middle_of(geometry_.volume[0])), volume_);
    if (settings_.noise) fill_with_noise(volume_, 1);
    Projector projector = start(geometry_, BackProjection::voxel_driven, precision);
    const double milliseconds = time([&] { projector.forward(volume_, projections_); });
    const Lookup object = Snapshot(volume_);
    const Lookup exact = [&](Index view, Index row, Index column) {
      return forward_at(geometry_, object, view, row, column);
    };
    finish(name, milliseconds,
           sampled_error(Snapshot(projections_), exact, geometry_.deformation ? 512 : 4096),
           precision);
    if (settings_.noise) fill_with_noise(projections_, 2);
  }

  void back(const std::string& name, BackProjection back, Precision precision) const {
    Projector projector = start(geometry_, back, precision);
    const double milliseconds = time([&] { projector.adjoint(projections_, volume_); });
    const Lookup data = Snapshot(projections_);
    const Lookup exact = [&](Index z, Index y, Index x) {
      return back_at(geometry_, data, z, y, x, back);
    };
    const bool quick = back != BackProjection::matched && !geometry_.deformation;
    finish(name, milliseconds, sampled_error(Snapshot(volume_), exact, quick ? 4096 : 256),
           precision);
  }

  void fdk() const {
    const Fbp fbp(geometry_, fit_orbit(geometry_), {});
    Projector projector = start(fbp.filtered_geometry(), BackProjection::unweighted, usual());
    const std::vector<float> unfiltered = download(projections_);
    const auto restore = [&] { copy(view_of(unfiltered), projections_); };
    const double milliseconds = median_milliseconds(
        device_, settings_.repeats,
        [&] {
          fbp.filter(share_, projections_, projections_);
          projector.adjoint(projections_, volume_);
        },
        restore);
    restore();
    const Lookup data = Snapshot(projections_);
    const Lookup exact = [&](Index z, Index y, Index x) {
      return fdk_at(geometry_, data, z, y, x);
    };
    finish("fdk", milliseconds, sampled_error(Snapshot(volume_), exact, 64), usual());
  }

  /// The check follows the second step, whose change is large enough to show a fault.
  void sirt() const {
    Projector projector = start(geometry_, BackProjection::voxel_driven, usual());
    fill(volume_, 0);
    Sirt sirt(projector, projections_, volume_, {},
              sirt_settings(geometry_, BackProjection::voxel_driven, false, 1));
    sirt.step();
    const Lookup before = Snapshot(volume_);
    sirt.step();
    const Lookup data = Snapshot(projections_);
    const Lookup exact = [&](Index z, Index y, Index x) {
      return sirt_at(geometry_, data, before, z, y, x);
    };
    const double error = sampled_error(Snapshot(volume_), exact, 24);
    finish("sirt", time([&] { sirt.step(); }), error, usual());
  }

  /// The operators with float32 weights, and those for a sample that moves by 1/64 of its side.
  void variants() {
    forward("forward-full", Precision::full);
    back("back-full", BackProjection::voxel_driven, Precision::full);
    back("back-matched", BackProjection::matched, Precision::full);
    const KeyFields field =
        test_warp(geometry_.volume, static_cast<double>(geometry_.volume[2]) / 64);
    geometry_.deformation = std::make_shared<const Deformation>(
        Deformation{field, inverse_of(field, geometry_.volume, device_, "the benchmark"),
                    even_times(std::ssize(geometry_.views), 2)});
    forward("forward-deformed", usual());
    back("back-deformed", BackProjection::voxel_driven, usual());
  }

 private:
  [[nodiscard]] Projector start(const Geometry& geometry, BackProjection back,
                                Precision precision) const {
    reset_peak_memory(device_);
    return {geometry, share_, grid_, {device_, back, precision}};
  }

  [[nodiscard]] double time(const std::function<void()>& call) const {
    return median_milliseconds(device_, settings_.repeats, call);
  }

  void finish(const std::string& name, double milliseconds, double error,
              Precision precision) const {
    const double rounded = is_about_z(geometry_) ? 5e-4 : 3e-3;
    record_({name, milliseconds, error, precision == Precision::full ? 1e-5 : rounded,
             peak_memory(device_)});
  }

  const BenchSettings& settings_;
  const Record& record_;
  Device device_;
  Geometry geometry_;
  Share share_;
  RankGrid grid_;
  Array<float> volume_;
  Array<float> projections_;
};

Geometry full_turn(const BenchSettings& settings, Index views, Mounting mounting) {
  const Index side = 512 / settings.shrink;
  mounting.source_distance /= static_cast<double>(settings.shrink);
  mounting.detector_distance /= static_cast<double>(settings.shrink);
  return {{settings.slices.value_or(side), side, side},
          {1, 1, 1},
          768 / settings.shrink,
          768 / settings.shrink,
          circular_views(even_angles(views / settings.shrink, 0, 360, false), {}, 0, mounting),
          mounting.source_distance > 0 ? Beam::cone : Beam::parallel};
}

}  // namespace

void bench_t1(const Context& context, const BenchSettings& settings, const Record& record) {
  const Index side = 1024 / settings.shrink;
  const Index slices = settings.slices.value_or(256 / settings.shrink);
  const Workbench bench(context, settings, record,
                        {{slices, side, side},
                         {1, 1, 1},
                         slices,
                         side,
                         circular_views(even_angles(side, 0, 180, false), {}, 0)});
  bench.forward("forward", bench.usual());
  bench.back("back", BackProjection::voxel_driven, bench.usual());
  bench.sirt();
}

void bench_t2(const Context& context, const BenchSettings& settings, const Record& record) {
  Workbench bench(context, settings, record,
                  full_turn(settings, 720, {.source_distance = 1450, .detector_distance = 725}));
  bench.forward("forward", bench.usual());
  bench.back("back", BackProjection::voxel_driven, bench.usual());
  bench.fdk();
  bench.sirt();
  bench.variants();
}

void bench_t3(const Context& context, const BenchSettings& settings, const Record& record) {
  Workbench bench(context, settings, record, full_turn(settings, 512, {.elevation = 30}));
  bench.forward("forward", bench.usual());
  bench.back("back", BackProjection::voxel_driven, bench.usual());
  bench.sirt();
  bench.variants();
}

}  // namespace ff::jobs
