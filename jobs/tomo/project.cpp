#include "jobs/commands.hpp"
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
    output_.declare(options).required();
    tiff_.declare(options);
    options
        .add("detector", detector_,
             "The detector's size in pixels (default: it sees the whole volume)")
        .shown_as("ROWS,COLUMNS")
        .length({2})
        .within(1, longest_side);
    options
        .add("views", views_,
             "How many even steps, by default over 180 degrees, or 360 for a cone or laminography")
        .within(1, most_views);
    angles_.declare(options);
    geometry_.declare(options, "the middle");
    deform_.declare(options);
    options.add("matched", matched_,
                "As the partner of `backproject --matched`: by default in full precision");
    sum_.declare(options);
    options.add("axes", axes_, "The order of the axes of --add-to (default: view,row,column)")
        .shown_as("A,B,C");
    compute_.declare(options);
  }

  void run(const Context& context) override {
    const io::Source source = open_volume(data_);
    const std::vector<double> degrees = read_degrees(context);
    const io::Source earlier = open_earlier();
    ScanGeometry scan = geometry_.around(source->shape(), degrees, detector_);
    Geometry& geometry = scan.used;
    context.console.note("{}: {} voxels; {} views of {} x {} pixels", source->name(),
                         io::describe(geometry.volume), geometry.views.size(), geometry.rows,
                         geometry.columns);
    geometry.deformation = deform_.load(context, geometry, false);
    if (earlier) shaped(earlier, geometry.projections(), "the projections are");
    const ProjectorSettings kernels =
        compute_.projector(context, BackProjection::voxel_driven, matched_);
    const Partition partition = Partition::plan(context, geometry, Task::project, compute_.split,
                                                {kernels, 1, earlier ? 2 : 1}, output_.dry_run);
    const Outputs outputs(
        context, output_,
        tiff_.main_array(context.console, output_, "/projections", geometry.projections()));
    if (output_.dry_run) return;

    const Array<float> volume = load_finite(
        context, *source, volume_box(geometry, partition.share()), partition.grid.column);
    Projector projector(geometry, partition.share(), partition.grid, kernels);
    const Array<float> projections(projector.range().shape, context.device());
    {
      Progress progress(context.console, "projecting");
      projector.watch([&](double done) { progress.update(done); });
      projector.forward(volume, projections);
    }
    const Box own = projection_box(geometry, partition.share());
    sum_.apply(context, earlier, own, partition.grid.all, projections);
    outputs.write([&](io::ResultFile& file) {
      file.write<float>("/projections", geometry.projections(), own, projections,
                        {{"axes", "view,row,column"}});
      write_geometry(file, scan, degrees, geometry_.center);
    });
  }

 private:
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
      if (axes_.empty()) return nullptr;
      throw InputError(
          "--axes applies to --add-to; /projections is always [view, row, column].\nDrop it.");
    }
    io::Source earlier = as_projections(io::open_array(sum_.earlier), axes_);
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
