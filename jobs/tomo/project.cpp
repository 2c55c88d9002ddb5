#include "src/tomo/project.hpp"
#include "jobs/commands.hpp"
#include "jobs/output/result_job.hpp"
#include "jobs/tomo/files.hpp"
#include "jobs/tomo/stack_export.hpp"
#include "src/io/open_array.hpp"
#include "src/tomo/datasets.hpp"

namespace ff::jobs {
namespace {

class Project final : public ResultJob {
 public:
  void declare(Options& options) override {
    options.add("data", data_, "The volume [z, y, x], as .npy, TIFF or file.h5:/dataset")
        .positional()
        .required()
        .path();
    angles_.declare(options);
    geometry_.declare(options);
    deform_.declare(options);
    settings_.declare(options);
    declare_earlier(options, earlier_);
    output_.declare(options, "/projections as .npy, .tif or .mrc").required();
    export_.declare(options);
  }

  void run(const Context& context) override {
    const Source volume = tomo::open_volume(data_);
    angles_.open(settings_.angles);
    geometry_.open(settings_.geometry);
    settings_.deform = deform_.open();
    if (!earlier_.empty()) settings_.sum.earlier = io::open_array(earlier_, {"/projections"});
    const tomo::ProjectPlan plan = tomo::plan_projection(context, volume, settings_);
    settings_ = plan.settings;
    check_voxels(context.log, *volume, plan.geometry.used);
    write(
        context,
        export_.main_array(context.log, output_, "/projections", plan.shape(),
                           {{"axes", "view,row,column"}}),
        [&](ArraySink& projections) { tomo::project(context, plan, projections); },
        [&](io::ResultFile& file) {
          write_geometry(file, plan.geometry, plan.degrees, settings_.geometry);
        });
  }

 private:
  [[nodiscard]] bool is_resumable() const override { return true; }

  std::string data_;
  AngleFile angles_;
  GeometryFiles geometry_;
  DeformFiles deform_;
  std::string earlier_;
  tomo::ProjectSettings settings_;
  StackExport export_;
};

}  // namespace

Command tomo_project_command() {
  return {"tomo project", "Compute a volume's line integrals", "volume.npy --views 180 -o out.h5",
          make_job<Project>};
}

}  // namespace ff::jobs
