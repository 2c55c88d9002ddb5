#include <fmt/ranges.h>

#include "jobs/commands.hpp"
#include "jobs/holo/exports.hpp"
#include "jobs/output/result_job.hpp"
#include "kernels/holo/scene.hpp"
#include "src/core/arrays/srgb.hpp"
#include "src/core/memory_plan.hpp"

namespace ff::jobs {
namespace {

class HoloSimulate final : public ResultJob {
 public:
  void declare(Options& options) override {
    output_.declare(options, "/truth as .npy, or each view as .png or .bmp").required();
    options.heading("Scene");
    options.add("grid", grid_, "How many views")
        .shown_as("ROWS,COLUMNS")
        .length({2})
        .within(1, 256);
    options.add("shape", shape_, "A view's size in pixels")
        .shown_as("Y,X")
        .length({2})
        .within(1, 16384);
    options
        .add("disparities", disparities_,
             "Of the objects from left to right, in pixels per view step; near is positive")
        .shown_as("X,...")
        .within(-1000, 1000);
    options.add("objects", points_, Choices<bool>{{"discs", false}, {"points", true}},
                "What the scene shows");
  }

  void run(const Context& context) override {
    const holo::Hogels hogels{static_cast<int>(grid_[0]), static_cast<int>(grid_[1]),
                              static_cast<int>(shape_[0]), static_cast<int>(shape_[1])};
    const Index planes = std::ssize(disparities_);
    context.log.note("{} views of {}, with objects at the disparities {}", describe_shape(grid_),
                     describe_shape(shape_), fmt::join(disparities_, ", "));
    const auto bytes = [&](Range) {
      return (planes + 1) * 3 * element_count(shape_) * Index{sizeof(float)};
    };
    const Range own = plan_shares(context, "views", hogels.views(), bytes);
    Array<float> truth;
    MainArray main{"/truth", {planes, 3, shape_[0], shape_[1]}};
    preview_light(main, truth);
    for (const char* const extension : {".png", ".bmp"}) {
      main.formats[extension] = [=] { return view_pictures(hogels, extension); };
    }
    Outputs outputs(context, output_, main);
    if (output_.dry_run) return;

    const Array<float> disparities =
        upload(std::vector<float>(disparities_.begin(), disparities_.end()), context.device());
    const holo::Scene scene{hogels, points_, static_cast<int>(planes), disparities.data()};
    truth = zeros<float>(main.shape, context.device());
    for (Index plane = 0; plane < planes; ++plane) {
      add_refocused(scene, own, static_cast<float>(disparities_[plane]),
                    truth.part({plane, plane + 1}));
    }
    context.ranks.allreduce(truth);
    outputs.write([&](io::ResultFile& file) {
      write_views(context, scene, own, file);
      file.write_whole<float>("/truth", main.shape, truth, {{"axes", "plane,channel,y,x"}});
      file.write_table("/disparities", {planes}, disparities_, {{"axes", "plane"}});
    });
  }

 private:
  /// In 8-bit sRGB, as a camera would give them.
  void write_views(const Context& context, const holo::Scene& scene, Range own,
                   io::ResultFile& file) const {
    const Shape shape{grid_[0], grid_[1], shape_[0], shape_[1], 3};
    file.create<std::uint8_t>("/views", shape, {{"axes", "v,u,y,x,colour"}});
    const Array<float> light({shape_[0], shape_[1], 3}, context.device());
    std::vector<std::uint8_t> levels(light.size());
    for (Index view = own.begin; view < own.end; ++view) {
      render_view(scene, view, light);
      std::ranges::transform(download(light), levels.begin(), srgb_level);
      Box part = whole_box(shape);
      part[0] = Range{0, 1}.shifted(view / grid_[1]);
      part[1] = Range{0, 1}.shifted(view % grid_[1]);
      file.write_part<std::uint8_t>("/views", part, view_of(levels));
    }
    if (own.size() < ceil_div(grid_[0] * grid_[1], context.ranks.size()))
      file.write_nothing<std::uint8_t>("/views");
  }

  Shape grid_{9, 9};
  Shape shape_{72, 128};
  std::vector<double> disparities_{-1, 0, 1};
  bool points_ = false;
};

}  // namespace

Command holo_simulate_command() {
  return {"holo simulate", "Render a light field of objects at known depths, and its focal stack",
          "--grid 8,8 --disparities=-1,0.5 -o views.h5", make_job<HoloSimulate>};
}

}  // namespace ff::jobs
