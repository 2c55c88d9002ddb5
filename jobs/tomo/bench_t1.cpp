// T1: a parallel scan of 256 x 1024 x 1024 voxels in 1024 views.
#include "jobs/bench.hpp"
#include "kernels/core/random.hpp"
#include "src/tomo/angles.hpp"
#include "src/tomo/direct_sum.hpp"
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

}  // namespace

void bench_t1(const Context& context, const BenchSettings& settings, const Record& record) {
  const Device device = context.device();
  const Index side = 1024 / settings.shrink;
  const Index slices = settings.slices.value_or(256 / settings.shrink);
  const Geometry geometry{{slices, side, side},
                          {1, 1, 1},
                          slices,
                          side,
                          circular_views(even_angles(side, 0, 180, false), {}, 0)};
  const Decomposition whole(geometry, Task::iterate, Split::automatic, 1);
  const ProjectorSettings kernels{device, BackProjection::voxel_driven,
                                  settings.full_precision ? Precision::full : Precision::fast};
  const double limit = settings.full_precision ? 1e-5 : 5e-4;

  reset_peak_memory(device);
  Projector projector(geometry, whole.share(0), RankGrid(context.world, whole.grid()), kernels);
  const Array<float> volume(geometry.volume, device);
  const Array<float> projections(geometry.projections(), device);
  const auto time = [&](const std::function<void()>& call) {
    return median_milliseconds(device, settings.repeats, call);
  };

  draw_ellipsoids(benchmark_blobs(geometry.volume), Profile::gaussian,
                  static_cast<float>(-middle_of(slices)), volume);
  if (settings.noise) fill_with_noise(volume, 1);
  {
    const double milliseconds = time([&] { projector.forward(volume, projections); });
    const Lookup object = Snapshot(volume);
    const Lookup exact = [&](Index view, Index row, Index column) {
      return forward_at(geometry, object, view, row, column);
    };
    record({"forward", milliseconds, sampled_error(Snapshot(projections), exact, 4096), limit,
            peak_memory(device)});
  }

  if (settings.noise) fill_with_noise(projections, 2);
  const Lookup data = Snapshot(projections);
  {
    const double milliseconds = time([&] { projector.adjoint(projections, volume); });
    const Lookup exact = [&](Index z, Index y, Index x) {
      return back_at(geometry, data, z, y, x);
    };
    record({"back", milliseconds, sampled_error(Snapshot(volume), exact, 4096), limit,
            peak_memory(device)});
  }

  // The check follows the second step, whose change is large enough to show a fault.
  fill(volume, 0);
  Sirt sirt(projector, projections, volume, {}, sirt_settings(geometry, kernels.back, false, 1));
  sirt.step();
  const Lookup before = Snapshot(volume);
  sirt.step();
  const Lookup exact = [&](Index z, Index y, Index x) {
    return sirt_at(geometry, data, before, z, y, x);
  };
  const double error = sampled_error(Snapshot(volume), exact, 24);
  record({"sirt", time([&] { sirt.step(); }), error, limit, peak_memory(device)});
}

}  // namespace ff::jobs
