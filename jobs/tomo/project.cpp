#include <cmath>

#include "jobs/commands.hpp"
#include "jobs/tomo/volume_job.hpp"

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
    options
        .add("detector", detector_,
             "The detector's size in pixels (default: it sees the whole volume)")
        .shown_as("ROWS,COLUMNS")
        .length({2})
        .within(1, longest_side);
    options.add("views", views_, "How many even steps, by default over 0 to 180 degrees")
        .within(1, most_views);
    angles_.declare(options);
    geometry_.declare(options, "the middle");
    compute_.declare(options);
  }

  void run(const Context& context) override {
    const io::Source source = open_volume(data_);
    const std::vector<double> degrees = read_degrees(context);
    const Geometry geometry = make_geometry(source->shape(), degrees);
    context.console.note("{}: {} voxels; {} views of {} x {} pixels", source->name(),
                         io::describe(geometry.volume), geometry.views.size(), geometry.rows,
                         geometry.columns);
    const Partition partition =
        Partition::plan(context, geometry, Task::project, compute_.split, {}, output_.dry_run);
    const Outputs outputs(context, output_, MainArray{"/projections", geometry.projections()});
    if (output_.dry_run) return;

    const Array<float> volume =
        load_finite(context, *source, volume_box(geometry, partition.share), partition.grid.column);
    Projector projector(geometry, partition.share, partition.grid,
                        {context.device(), BackProjection::voxel_driven, compute_.precision});
    const Array<float> projections(projector.range().shape, context.device());
    {
      Progress progress(context.console, "projecting");
      projector.watch([&](double done) { progress.update(done); });
      projector.forward(volume, projections);
    }
    outputs.write([&](io::ResultFile& file) {
      file.write<float>("/projections", geometry.projections(),
                        projection_box(geometry, partition.share), projections,
                        {{"axes", "view,row,column"}});
      write_geometry(file, geometry, degrees, geometry_.center);
    });
  }

 private:
  /// Empty with --vectors.
  std::vector<double> read_degrees(const Context& context) const {
    geometry_.check(angles_);
    const bool listed = !geometry_.vectors.empty() || !angles_.angles.empty();
    if (listed == views_.has_value()) {
      throw InputError(
          "the views must be given in exactly one way.\nUse --views N, --angles FILE or --vectors "
          "FILE.");
    }
    if (!geometry_.vectors.empty()) return {};
    std::vector<double> degrees = angles_.degrees(views_.value_or(0));
    AngleSettings::check_unit(degrees, context.console);
    return degrees;
  }

  Geometry make_geometry(const Shape& volume, const std::vector<double>& degrees) {
    Geometry geometry{volume, {}, 1, 1, {}};
    geometry_.describe_views(degrees, geometry);
    require_about_z(geometry, geometry_.source());
    if (detector_.empty()) {
      const auto length = [&](std::size_t axis, double side) {
        return static_cast<double>(volume[axis]) * side;
      };
      const auto pixels = [](double count) {
        return std::clamp<Index>(std::llround(std::ceil(count - 1e-6)), 1, longest_side);
      };
      const ViewVectors& view = geometry.views[0];
      detector_ = {pixels(length(0, geometry.voxel.z) / std::abs(view.v.z)),
                   pixels(std::hypot(length(1, geometry.voxel.y), length(2, geometry.voxel.x)) /
                          ray_spacing(view))};
    }
    geometry.rows = detector_[0];
    geometry.columns = detector_[1];
    geometry_.describe_views(degrees, geometry);  // the centre counts from the first column
    return geometry;
  }

  std::string data_;
  Shape detector_;
  std::optional<Index> views_;
  AngleSettings angles_;
  GeometrySettings geometry_;
  ComputeSettings compute_;
  OutputSettings output_;
};

}  // namespace

Command tomo_project_command() {
  return {"tomo project", "Compute a volume's line integrals", "volume.npy --views 180 -o out.h5",
          make_job<Project>};
}

}  // namespace ff::jobs
