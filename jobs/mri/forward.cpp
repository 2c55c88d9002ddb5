#include "jobs/commands.hpp"
#include "jobs/mri/coil_share.hpp"
#include "jobs/mri/results.hpp"
#include "src/io/open_array.hpp"

namespace ff::jobs {
namespace {

class MriForward final : public Job {
 public:
  void declare(Options& options) override {
    options.add("data", image_, "An image [z, y, x], or without maps one for each coil")
        .positional()
        .path()
        .required();
    trajectory_.declare(options).required();
    output_.declare(options, "/samples as .npy or .cfl").required();
    options.heading("Input");
    options.add("maps", maps_, "Coil maps [coil, z, y, x]").path();
    nufft_.declare(options);
  }

  void run(const Context& context) override {
    nufft_.check();
    const mri::Scan scan =
        mri::scan_of_trajectory(io::open_array(trajectory_.file, {"/trajectory"}));
    if (scan.series.size() > 1) {
      throw InputError(
          fmt::format("{} has {} frames, but forward makes one.\nGive the trajectory of one frame.",
                      scan.name, scan.series.size()));
    }
    const bool has_maps = !maps_.empty();
    const MapsFile images(io::open_array(image_, {"/image", "/coil_images"}),
                          !has_maps && is_flat(scan));
    const Shape shape = images.image();
    const MapsFile per_coil =
        has_maps ? MapsFile(io::open_array(maps_, {"/maps"}), shape[0] == 1) : images;
    check_arrays(images, per_coil);
    const Index coils = per_coil.coils();
    const Index count = scan.samples();
    const mri::ImageGeometry geometry =
        trajectory_.encode(context.console, scan, {{}, {}, shape, {}});
    const mri::Grid grid = nufft_.grid(shape, count);
    context.console.note("{} coil(s) of {} samples; {}", coils, count, describe(grid));
    const RankBytes bytes = [&](Range share, int coil_batch) {
      return ((share.size() + 1) * element_count(shape) + share.size() * count) *
                 Index{sizeof(Complex)} +
             count * Index{sizeof(mri::KPoint)} + mri::Nufft::bytes(grid, count, coil_batch);
    };
    const int coil_batch =
        plan_coils(context, coils, nufft_.largest_coil_batch(), bytes, output_.dry_run);
    Shape dimensions = bart_samples(scan.bart_series.empty() ? scan.sample_shape : Shape{count});
    dimensions.push_back(coils);
    Outputs outputs(context, output_, plain_array("/samples", {coils, count}, dimensions));
    if (output_.dry_run) return count_series_on_host(context, count, shape);

    const Device device = context.device();
    const Range own = own_coils(context, coils);
    const Array<Complex> own_arrays({own.size(), shape[0], shape[1], shape[2]}, device);
    const Array<Complex> image(shape, device);
    const Array<Complex> samples({own.size(), count}, device);
    mri::CoilMixing(coils).load({per_coil.of_slice(0)}, own, 1, own_arrays);
    if (has_maps) mri::CoilMixing(1).load({images.of_slice(0)}, {0, 1}, 1, image);
    const mri::Trajectory trajectory = geometry.trajectory(scan, scan.series[0]);
    mri::Nufft(grid, upload(trajectory, device), coil_batch)
        .forward(has_maps ? image : own_arrays,
                 has_maps ? own_arrays.part({0, own.size()}) : View<Complex>(), samples);
    outputs.write([&](io::ResultFile& file) {
      file.write<Complex>("/samples", {coils, count}, {own, {0, count}}, samples,
                          {{"axes", "coil,sample"}});
      write_trajectory(file, trajectory, shape);
    });
  }

 private:
  [[nodiscard]] bool is_flat(const mri::Scan& scan) const {
    if (scan.trajectory.columns == 2 || trajectory_.third_column == mri::ThirdColumn::weight)
      return true;
    const std::vector<double> third = scan.trajectory.column(scan.series[0], 2);
    return std::all_of(third.begin(), third.end(), [](double value) { return value == 0; });
  }

  void check_arrays(const MapsFile& images, const MapsFile& per_coil) const {
    if (images.slices() > 1 || (!maps_.empty() && images.coils() > 1) ||
        per_coil.coils() > mri::most_coils) {
      throw InputError(
          fmt::format("{} holds {} images.\nGive one image with --maps, or one for each of at most "
                      "{} coils without.",
                      images.name(), images.slices() * images.coils(), mri::most_coils));
    }
    if (std::ranges::max(images.image()) > nufft::longest_image_side) {
      throw InputError(
          fmt::format("{} is an image of {}, over the limit of {} a side.\nName a smaller one.",
                      images.name(), io::describe(images.image()), nufft::longest_image_side));
    }
    if (per_coil.image() != images.image() || per_coil.slices() > 1) {
      throw InputError(
          fmt::format("{} has {} set(s) of maps of {}, but {} is one image of {}.\nSupply maps "
                      "[coil, z, y, x] of that size.",
                      per_coil.name(), per_coil.slices(), io::describe(per_coil.image()),
                      images.name(), io::describe(images.image())));
    }
  }

  std::string image_;
  TrajectorySettings trajectory_;
  OutputSettings output_;
  std::string maps_;
  NufftSettings nufft_;
};

}  // namespace

Command mri_forward_command() {
  return {"mri forward", "Apply the non-uniform FFT to an image",
          "image.npy --traj k.npy --maps maps.npy -o out.h5", make_job<MriForward>};
}

}  // namespace ff::jobs
