#include <cmath>

#include "jobs/commands.hpp"
#include "jobs/host_plan.hpp"
#include "jobs/output/hdf5_sink.hpp"
#include "jobs/tomo/volume_job.hpp"
#include "src/io/open_array.hpp"

namespace ff::jobs {
namespace {

using namespace tomo;

class Project final : public Job {
 public:
  void declare(Options& options) override {
    options.add("data", data_, "The volume [z, y, x], as .npy, TIFF or file.h5:/dataset")
        .positional()
        .required()
        .path();
    output_.declare(options, "/projections as .npy or .tif").required();
    tiff_.declare(options);
    declare_frames(options, detector_, views_, "as in --angles or --vectors");
    angles_.declare(options);
    geometry_.declare(options, "the middle");
    deform_.declare(options);
    options.heading("Method");
    options.add("matched", matched_,
                "As the partner of `backproject --matched`: by default in full precision");
    sum_.declare(options);
    options.add("axes", axes_, "The order of the axes of --add-to (default: view,row,column)")
        .shown_as("A,B,C");
    compute_.declare(options);
  }

  [[nodiscard]] bool keeps_checkpoints() const override { return !output_.dry_run; }

  void run(const Context& context) override {
    context.checkpoints->open(output_);
    const io::Source source = open_volume(data_);
    const std::vector<double> degrees = read_degrees(context);
    const io::Source earlier = open_earlier();
    ScanGeometry scan = geometry_.around(source->shape(), degrees, detector_);
    Geometry& geometry = scan.used;
    context.console.note("{}: {} voxels; {} views of {} x {} pixels", source->name(),
                         io::describe(geometry.volume), geometry.views.size(), geometry.rows,
                         geometry.columns);
    check_voxels(context.console, *source, geometry);
    geometry.deformation = deform_.load(context, geometry, false);
    if (earlier) shaped(earlier, geometry.projections(), "the projections are");
    const ProjectorSettings kernels =
        compute_.projector(context, BackProjection::voxel_driven, matched_);
    const Partition partition =
        Partition::plan(context, geometry, compute_.split,
                        {Task::project, kernels, 1, earlier ? 2 : 1}, output_.dry_run);
    Outputs outputs(
        context, output_,
        tiff_.main_array(context.console, output_, "/projections", geometry.projections()));
    if (output_.dry_run) {
      const Box own =
          volume_box(geometry, partition.schedule.shares(geometry, {})[context.world.rank()]);
      context.host->chunks += io::ReadPlan::bytes({io::blocks_of(source, own)}, context.world);
      return;
    }

    Hdf5Sink result(context, outputs);
    project(context, geometry, partition, kernels, source, earlier, result);
    result.close({{"axes", "view,row,column"}}, [&](io::ResultFile& file) {
      write_geometry(file, scan, degrees, geometry_.center);
    });
  }

 private:
  void project(const Context& context, const Geometry& geometry, const Partition& partition,
               ProjectorSettings kernels, const io::Source& source, const io::Source& earlier,
               Hdf5Sink& result) const {
    const auto share_in = [&](Range pass) {
      return partition.schedule.shares(geometry, pass)[context.world.rank()];
    };
    const Communicator& same_views = partition.grid.column;
    const Array<float> volume =
        load_finite(context, source, volume_box(geometry, share_in({})), same_views);
    const std::vector<Range> passes = partition.schedule.passes(geometry);
    const auto views = static_cast<double>(geometry.views.size());
    Progress progress(context.console, "projecting");
    Array<float> written;
    const auto writing = result.guard();
    for (const Range pass : passes) {
      if (result.finished(pass)) continue;
      const Share share = share_in(pass);
      Projector projector(geometry, share, partition.grid, kernels);
      projector.watch(
          [&](double done) { progress.update(std::lerp(pass.begin, pass.end, done) / views); });
      Array<float> projections(projector.range().shape, context.device());
      projector.forward(volume, projections);
      Box own = projection_box(geometry, share);
      if (share.partial) own[0] = share_of(share.views, same_views.size(), same_views.rank());
      const View<float> values = projections.part(own[0].shifted(-share.views.begin));
      sum_.apply(context, earlier, own, partition.grid.all, values);
      result.wait();
      written = std::move(projections);
      result.add(own, values);
      if (pass != passes.back()) context.checkpoints->poll();
    }
  }

  /// Empty with --vectors.
  [[nodiscard]] std::vector<double> read_degrees(const Context& context) const {
    geometry_.check(angles_, context.console);
    const bool listed = !geometry_.vectors.empty() || !angles_.angles.empty();
    if (listed == views_.has_value()) {
      throw InputError(
          "the views must be given in exactly one way.\nUse --views N, --angles FILE or --vectors "
          "FILE.");
    }
    if (!geometry_.vectors.empty()) return {};
    std::vector<double> degrees =
        angles_.degrees(views_.value_or(0), geometry_.beam.level() ? 180 : 360);
    AngleSettings::check_unit(degrees, context.console);
    return degrees;
  }

  /// The array of --add-to, if any. It gives the detector's size by default.
  io::Source open_earlier() {
    if (sum_.earlier.empty()) {
      refuse_idle({{"axes", !axes_.empty()}},
                  "on /projections, which is always [view, row, column]", "give --add-to");
      return nullptr;
    }
    io::Source earlier = as_projections(io::open_array(sum_.earlier, {"/projections"}), axes_);
    if (detector_.empty()) detector_ = {earlier->shape()[1], earlier->shape()[2]};
    return earlier;
  }

  std::string data_;
  Shape detector_;
  std::optional<Index> views_;
  AngleSettings angles_;
  GeometrySettings geometry_;
  DeformSettings deform_;
  bool matched_ = false;
  SumSettings sum_;
  std::string axes_;
  ComputeSettings compute_;
  OutputSettings output_;
  TiffExport tiff_;
};

}  // namespace

Command tomo_project_command() {
  return {"tomo project", "Compute a volume's line integrals", "volume.npy --views 180 -o out.h5",
          make_job<Project>};
}

}  // namespace ff::jobs
