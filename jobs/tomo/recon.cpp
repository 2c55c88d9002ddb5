#include "jobs/commands.hpp"
#include "jobs/iterations.hpp"
#include "jobs/tomo/method_settings.hpp"
#include "jobs/tomo/volume_job.hpp"
#include "src/solve/cgls.hpp"
#include "src/tomo/angles.hpp"
#include "src/tomo/sirt_settings.hpp"

namespace ff::jobs {
namespace {

using namespace tomo;

/// The start volume and the masks; null where not given.
struct Priors {
  io::Source start;
  io::Source volume_mask;
  io::Source projection_mask;
};

io::Source shaped(io::Source array, const Shape& shape, std::string_view owner) {
  if (array->shape() == shape) return array;
  throw InputError(fmt::format("{} is {}, but {} {}.\nGive an array of that shape.", array->name(),
                               io::describe(array->shape()), owner, io::describe(shape)));
}

class Recon final : public Job {
 public:
  void declare(Options& options) override {
    settings_.declare(options, "searched for");
    method_.declare(options);
  }

  void run(const Context& context) override {
    method_.complete();
    settings_.geometry.check(settings_.scan.angles);
    const bool direct = method_.method == Method::fbp;
    const ScanInput input(context, settings_.scan, settings_.geometry.vectors.empty());
    Geometry geometry = volume_geometry(context, settings_, input);
    const Priors priors = open_priors(geometry);
    const Partition partition =
        Partition::plan(context, geometry, direct ? Task::backproject : Task::iterate,
                        settings_.compute.split, method_.footprint(), settings_.output.dry_run);
    const Outputs outputs(context, settings_.output, MainArray{"/volume", geometry.volume});
    if (settings_.output.dry_run) return;

    if (settings_.geometry.vectors.empty() && !settings_.geometry.center) {
      settings_.geometry.center = search_center(context, input, geometry);
      settings_.geometry.describe_views(input.scan().degrees, geometry);
    }
    const Array<float> projections = input.load(partition.share);
    const Array<float> volume =
        zeros<float>(shape_of(volume_box(geometry, partition.share)), context.device());
    History history;
    if (direct) {
      filter_and_backproject(context, geometry, partition, projections, volume);
    } else {
      history = solve(context, geometry, partition, priors, projections, volume);
    }

    outputs.write([&](io::ResultFile& file) {
      write_volume(file, settings_, input.scan(), geometry, partition, volume,
                   settings_.geometry.has_lengths() ? "1/length" : "1/pixel");
      if (!direct) write_history(file, history);
    });
  }

 private:
  Priors open_priors(const Geometry& geometry) const {
    const auto volume = [&](const std::string& name) {
      return name.empty() ? nullptr : shaped(open_volume(name), geometry.volume, "the volume is");
    };
    Priors priors{volume(method_.start), volume(method_.volume_mask), nullptr};
    if (!method_.projection_mask.empty()) {
      priors.projection_mask =
          shaped(as_projections(io::open_array(method_.projection_mask), settings_.scan.axes),
                 geometry.projections(), "the projections are");
    }
    return priors;
  }

  static double search_center(const Context& context, const ScanInput& input,
                              const Geometry& geometry) {
    const Center center =
        input.find_center(RowMap(geometry).rows_touching({0, geometry.volume[0]}));
    if (center.method == CenterMethod::none) {
      context.console.warn(
          "these views do not show the centre, so the detector's middle ({:g}) is "
          "used; --center gives another",
          center.column);
    }
    return center.column;
  }

  [[nodiscard]] ProjectorSettings projector_settings(const Context& context) const {
    return {context.device(), method_.back_projection(), settings_.compute.precision};
  }

  void filter_and_backproject(const Context& context, const Geometry& geometry,
                              const Partition& partition, const View<float>& projections,
                              const View<float>& volume) const {
    const std::vector<double> angles = view_angles(geometry);
    const double gap = widest_gap(angles) / radians_per_degree;
    if (gap > 20) {
      context.console.warn(
          "the views leave a gap of {:.0f} degrees, which FBP turns into streaks; "
          "--method sirt suits such scans",
          gap);
    }
    const double middle = middle_of(geometry.columns);
    if (std::abs(settings_.geometry.center.value_or(middle) - middle) > middle / 2 &&
        is_full_turn(angles)) {
      context.console.warn(
          "this is a full turn about an axis near the detector's edge; FBP is wrong where only one "
          "half turn sees the sample, and --method sirt is right");
    }
    filter_projections(geometry, partition.share.views, method_.filter.value_or(Filter::ram_lak),
                       projections);
    Projector projector(geometry, partition.share, partition.grid, projector_settings(context));
    Progress progress(context.console, "fbp");
    projector.watch([&](double done) { progress.update(done); });
    projector.adjoint(projections, volume);
  }

  [[nodiscard]] History solve(const Context& context, const Geometry& geometry,
                              const Partition& partition, const Priors& priors,
                              const View<const float>& projections,
                              const View<float>& volume) const {
    const Box slab = volume_box(geometry, partition.share);
    if (priors.start)
      copy(load_finite(context, *priors.start, slab, partition.grid.column), volume);
    const auto load_mask = [&](const io::Source& source, const Box& box,
                               const Communicator& holders) {
      if (!source) return Array<float>();
      Array<float> mask = load_finite(context, *source, box, holders);
      binarize(mask);
      return mask;
    };
    const Array<float> volume_mask = load_mask(priors.volume_mask, slab, partition.grid.column);
    const Array<float> projection_mask = load_mask(
        priors.projection_mask, projection_box(geometry, partition.share), partition.grid.all);
    const Constraints constraints{volume_mask, projection_mask, method_.bounds()};

    Projector projector(geometry, partition.share, partition.grid, projector_settings(context));
    std::unique_ptr<IterativeMethod> solver;
    if (method_.method == Method::sirt) {
      solver = std::make_unique<Sirt>(
          projector, projections, volume, constraints,
          sirt_settings(geometry, method_.back_projection(), volume_mask.given(),
                        method_.relaxation.value_or(1)));
    } else {
      solver = std::make_unique<Cgls<float>>(projector, projections, volume, constraints);
    }
    return run_iterations(context, *solver, method_.name(), method_.iterations.value_or(0));
  }

  VolumeSettings settings_;
  MethodSettings method_;
};

}  // namespace

Command tomo_recon_command() {
  return {"tomo recon", "Reconstruct a volume from a scan", "scan.h5 -o out.h5", make_job<Recon>};
}

}  // namespace ff::jobs
