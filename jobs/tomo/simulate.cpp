#include "jobs/commands.hpp"
#include "jobs/output/result_job.hpp"
#include "jobs/tomo/files.hpp"
#include "jobs/tomo/stack_export.hpp"
#include "src/core/memory_plan.hpp"
#include "src/tomo/datasets.hpp"
#include "src/tomo/geometry/angles.hpp"
#include "src/tomo/test_objects.hpp"

namespace ff::jobs {
namespace {

using namespace tomo;

constexpr float dark_counts = 100;
constexpr Index flat_frames = 20;

class Simulate final : public ResultJob {
 public:
  void declare(Options& options) override {
    output_.declare(options, "/truth as .npy, .tif or .mrc").required();
    export_.declare(options);
    options.heading("Geometry");
    options.add("shape", shape_, "The object's size in voxels")
        .shown_as("Z,Y,X")
        .length({3})
        .within(1, longest_side);
    declare_frames(options, detector_, views_, "360");
    angle_file_.declare(options);
    angles_.declare(options);
    geometry_.declare(options, "the middle");
    geometry_files_.declare(options);
    options.heading("Scan");
    options.add("object", foam_, Choices<bool>{{"phantom", false}, {"foam", true}},
                "What is scanned");
    options
        .add("warp", warp_,
             "Deform the object during the scan, by up to this many voxels; writes /deform")
        .within(0, longest_side);
    options.add("photons", photons_, "Open-beam counts per pixel").within(1, 1e12);
    options.add("noise", noise_, "Add Poisson noise");
  }

  void run(const Context& context) override {
    angle_file_.open(angles_);
    geometry_files_.open(geometry_);
    geometry_.check(angles_, context.log);
    const bool listed = geometry_.vectors != nullptr;
    refuse_rivals(
        {{"views", views_.has_value()}, {"vectors", listed}, {"angles", angles_.list != nullptr}},
        "the views");
    const std::vector<double> degrees =
        listed ? std::vector<double>()
               : angles_.degrees(views_.value_or(360), geometry_.beam.level() ? 180 : 360);
    const ScanGeometry scan = make_geometry(degrees);
    const Geometry& geometry = scan.used;
    const Shape frames = geometry.projections();
    if (!listed) geometry_.center = geometry_.center.value_or(middle_of(frames[2]));
    context.log.note("{} views of {} x {} pixels{}", frames[0], frames[1], frames[2],
                     geometry_.center ? fmt::format(", about column {:g}", *geometry_.center) : "");
    plan(context, geometry);
    Outputs outputs(context, output_, export_.main_array(context.log, output_, "/truth", shape_));
    if (output_.dry_run) return;

    object_ = foam_ ? absorbing_foam(shape_) : absorbing_specimen(shape_);
    outputs.write([&](io::ResultFile& file) {
      write_arrays(context, geometry, degrees, file);
      if (!listed)
        file.write_table("/exchange/theta", {frames[0]}, degrees,
                         {{"axes", "theta"}, {"units", "degrees"}});
      write_geometry(file, scan, degrees, geometry_);
      if (geometry.deformation) write_fields(file, geometry.deformation->field);
    });
  }

 private:
  /// A rigid scan about z, with voxels that equal the pixels. Its line integrals have a formula.
  [[nodiscard]] bool plain() const {
    const GeometrySettings& given = geometry_;
    return given.beam.level() && !given.has_lengths() && !given.center_row && given.tilt.empty() &&
           !given.shifts && !given.helix && given.volume_center.empty() && !warp_;
  }

  ScanGeometry make_geometry(const std::vector<double>& degrees) {
    if (detector_.empty() && plain()) detector_ = {shape_[0], std::max(shape_[1], shape_[2])};
    ScanGeometry scan = geometry_.around(shape_, degrees, detector_);
    if (!warp_) return scan;
    scan.used = deformed_by(test_warp(shape_, *warp_), scan.used, false, Device::cpu);
    check_unfolded(scan.used.deformation->field, shape_, "--warp");
    return scan;
  }

  /// It absorbs as much at any voxel size.
  void draw(const Geometry& geometry, Index first_slice, const View<float>& slab) const {
    draw_ellipsoids(object_, Profile::solid,
                    static_cast<float>(static_cast<double>(first_slice) - middle_of(shape_[0])),
                    slab);
    axpby(static_cast<float>(1 / geometry.voxel.x), slab, 0, slab);
  }

  void project(const Geometry& geometry, const std::vector<double>& degrees, Range views,
               const View<float>& frames) const {
    if (plain()) {
      project_ellipsoids(object_,
                         to_radians({degrees.begin() + views.begin, degrees.begin() + views.end}),
                         static_cast<float>(geometry_.center.value_or(0)),
                         static_cast<float>(-middle_of(geometry.rows)), frames);
      return;
    }
    const Array<float> volume(shape_, frames.device());
    draw(geometry, 0, volume);
    Projector(geometry, share_with(geometry, views), RankGrid(),
              {frames.device(), BackProjection::voxel_driven, Precision::full})
        .forward(volume, frames);
  }

  [[nodiscard]] Exposure exposure(Index first_frame) const {
    return {static_cast<float>(photons_), dark_counts, noise_,
            static_cast<std::uint64_t>(output_.seed), first_frame};
  }

  /// Each rank makes and writes a range of the first axis of one array after another.
  void write_arrays(const Context& context, const Geometry& geometry,
                    const std::vector<double>& degrees, io::ResultFile& file) const {
    const auto make = [&](const std::string& name, const Shape& shape, const Attributes& attributes,
                          auto fill_part) {
      Box part = whole_box(shape);
      part[0] = share_of(part[0], context.ranks.size(), context.ranks.rank());
      const Array<float> values = zeros<float>(shape_of(part), context.device());
      fill_part(part[0], values);
      file.write<float>(name, shape, part, values, attributes);
    };
    const Shape frames = geometry.projections();
    const Attributes counts{{"axes", "theta:y:x"}, {"units", "counts"}};
    make("/exchange/data", frames, counts, [&](Range views, const View<float>& values) {
      project(geometry, degrees, views, values);
      expose(exposure(flat_frames + views.begin), values);
    });
    make("/exchange/data_white", {flat_frames, frames[1], frames[2]}, counts,
         [&](Range flats, const View<float>& values) { expose(exposure(flats.begin), values); });
    make("/exchange/data_dark", {1, frames[1], frames[2]}, counts,
         [&](Range, const View<float>& values) { fill(values, dark_counts); });
    make("/truth", shape_, volume_attributes({}, geometry, geometry_.density_unit()),
         [&](Range slices, const View<float>& values) { draw(geometry, slices.begin, values); });
  }

  void plan(const Context& context, const Geometry& geometry) const {
    const Shape frames = geometry.projections();
    const auto plan_of = [&](int ranks, int rank) {
      const auto share = [&](Index count) { return share_of({0, count}, ranks, rank); };
      const Index values =
          std::max(share(std::max(frames[0], flat_frames)).size() * frames[1] * frames[2],
                   share(shape_[0]).size() * shape_[1] * shape_[2]);
      const Index projecting =
          plain() ? 0
                  : element_count(shape_) * Index{sizeof(float)} +
                        Projector::bytes(geometry, share_with(geometry, share(frames[0])),
                                         {context.device()}, Task::project);
      return RankPlan{describe_range("views", share(frames[0])) + ", " +
                          describe_range("slices", share(shape_[0])),
                      values * Index{sizeof(float)} + projecting};
    };
    check_memory(context, for_each_rank(plan_of));
  }

  Shape shape_{32, 256, 256};
  Shape detector_;
  std::optional<Index> views_;
  AngleFile angle_file_;
  GeometryFiles geometry_files_;
  AngleSettings angles_;
  GeometrySettings geometry_;
  bool foam_ = false;
  std::vector<Ellipsoid> object_;
  std::optional<double> warp_;
  double photons_ = 100000;
  bool noise_ = true;
  StackExport export_;
};

}  // namespace

Command tomo_simulate_command() {
  return {"tomo simulate", "Write a raw Data Exchange scan of a test object, and the truth",
          "--shape 32,256,256 --center 131.2 -o scan.h5", make_job<Simulate>};
}

}  // namespace ff::jobs
