#include "jobs/commands.hpp"
#include "jobs/memory_plan.hpp"
#include "jobs/tomo/volume_job.hpp"
#include "src/tomo/angles.hpp"
#include "src/tomo/test_objects.hpp"

namespace ff::jobs {
namespace {

using namespace tomo;

constexpr float dark_counts = 100;
constexpr Index flat_frames = 20;

class Simulate final : public Job {
 public:
  void declare(Options& options) override {
    output_.declare(options).required();
    options.add("shape", shape_, "The object's size in voxels, which equal pixels")
        .shown_as("Z,Y,X")
        .length({3})
        .within(1, longest_side);
    options
        .add("views", views_,
             "How many even steps, by default over 0 to 180 degrees (default: 360)")
        .within(1, most_views);
    angles_.declare(options);
    options.add("center", center_, "The column onto which the axis projects (default: the middle)")
        .within(-longest_side, 2 * longest_side);
    options.add("photons", photons_, "Open-beam counts per pixel").within(1, 1e12);
    options.add("noise", noise_, "Add Poisson noise");
  }

  void run(const Context& context) override {
    if (views_ && !angles_.angles.empty())
      throw InputError("--views and --angles both give the views.\nDrop one of them.");
    const std::vector<double> degrees = angles_.degrees(views_.value_or(360));
    const Shape frames{std::ssize(degrees), shape_[0], std::max(shape_[1], shape_[2])};
    const double center = center_.value_or(middle_of(frames[2]));
    center_ = center;
    context.console.note("{} views of {} x {} pixels, about column {:g}", frames[0], frames[1],
                         frames[2], center);
    plan(context, frames);
    const Outputs outputs(context, output_, MainArray{"/truth", shape_});
    if (output_.dry_run) return;

    const std::vector<Ellipsoid> object = absorbing_specimen(shape_);
    const auto lowest = static_cast<float>(-middle_of(shape_[0]));
    const auto exposure = [&](double photons, Index first_frame) {
      return Exposure{static_cast<float>(photons), dark_counts, noise_,
                      static_cast<std::uint64_t>(output_.seed), first_frame};
    };
    outputs.write([&](io::ResultFile& file) {
      // Each rank makes and writes a range of the first axis of one array after another.
      const auto make = [&](const std::string& name, const Shape& shape,
                            const io::Attributes& attributes, auto draw) {
        Box part = whole_box(shape);
        part[0] = share_of(part[0], context.world.size(), context.world.rank());
        const Array<float> values = zeros<float>(shape_of(part), context.device());
        draw(part[0], values);
        file.write<float>(name, shape, part, values, attributes);
      };
      const io::Attributes counts{{"axes", "theta:y:x"}, {"units", "counts"}};
      make("/exchange/data", frames, counts, [&](Range views, const View<float>& values) {
        project_ellipsoids(object,
                           to_radians({degrees.begin() + views.begin, degrees.begin() + views.end}),
                           static_cast<float>(center), lowest, values);
        expose(exposure(photons_, flat_frames + views.begin), values);
      });
      make("/exchange/data_white", {flat_frames, frames[1], frames[2]}, counts,
           [&](Range flats, const View<float>& values) {
             expose(exposure(photons_, flats.begin), values);
           });
      make("/exchange/data_dark", {1, frames[1], frames[2]}, counts,
           [&](Range, const View<float>& values) { fill(values, dark_counts); });
      make("/truth", shape_, {{"axes", "z,y,x"}, {"units", "1/pixel"}},
           [&](Range slices, const View<float>& values) {
             draw_ellipsoids(object, Profile::solid, lowest + static_cast<float>(slices.begin),
                             values);
           });
      file.write_table("/exchange/theta", {frames[0]}, degrees,
                       {{"axes", "theta"}, {"units", "degrees"}});
      write_center(file, center);
    });
  }

 private:
  void plan(const Context& context, const Shape& frames) const {
    std::vector<RankPlan> plans;
    for (int rank = 0; rank < context.world.size(); ++rank) {
      const auto share = [&](Index count) {
        return share_of({0, count}, context.world.size(), rank);
      };
      const Index values =
          std::max(share(std::max(frames[0], flat_frames)).size() * frames[1] * frames[2],
                   share(shape_[0]).size() * shape_[1] * shape_[2]);
      plans.push_back({describe_range("views", share(frames[0])) + ", " +
                           describe_range("slices", share(shape_[0])),
                       values * Index{sizeof(float)}});
    }
    check_memory(context, plans, output_.dry_run);
  }

  Shape shape_{32, 256, 256};
  std::optional<Index> views_;
  AngleSettings angles_;
  std::optional<double> center_;
  double photons_ = 100000;
  bool noise_ = true;
  OutputSettings output_;
};

}  // namespace

Command tomo_simulate_command() {
  return {"tomo simulate", "Write a raw Data Exchange scan of a test object, and the truth",
          "--shape 32,256,256 --center 131.2 -o scan.h5", make_job<Simulate>};
}

}  // namespace ff::jobs
