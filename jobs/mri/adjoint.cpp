#include "jobs/commands.hpp"
#include "jobs/mri/coil_share.hpp"
#include "jobs/mri/results.hpp"
#include "jobs/mri/sampling.hpp"
#include "kernels/solve/vector_ops.hpp"

namespace ff::jobs {
namespace {

class MriAdjoint final : public Job {
 public:
  void declare(Options& options) override {
    scan_.declare(options);
    output_.declare(options, "the images as .npy, .cfl or .nii").required();
    options.heading("Coils");
    options
        .add("maps", maps_,
             "Coil maps [coil, z, y, x] to sum the coils with (default: an image per coil)")
        .path();
    weights_.declare(options, "none");
    coils_.declare(options, false);
    nufft_.declare(options);
    options.add(
        "stop-after", stop_,
        Choices<mri::Stop>{{"convolution", mri::Stop::convolution}, {"fft", mri::Stop::fft}},
        "Write each coil's oversampled grid after this step (default: the whole transform)");
  }

  void run(const Context& context) override {
    nufft_.check();
    MriInput input(context.console, scan_, maps_);
    Sampling sampling(context, input, weights_, false);
    CoilShare share(context, input.scan, coils_);
    const Index most_samples = input.scan.most_samples();
    const mri::Grid grid = nufft_.grid(input.geometry.solved, most_samples);
    context.console.note("{}", describe(grid));
    const RankBytes bytes = [&](Range coils, int coil_batch) {
      return (coils.size() + 1) * element_count(grid.image()) * Index{sizeof(Complex)} +
             share.bytes(coils, input.geometry.solved) + sampling.bytes() +
             std::max(sampling.passing_bytes(),
                      mri::Nufft::bytes(grid, most_samples, stop_ ? 2 : coil_batch));
    };
    const int coil_batch =
        plan_coils(context, share.coils(), nufft_.largest_coil_batch(), bytes, output_.dry_run);
    const MainArray main = main_array(input, grid, share.coils());
    Outputs outputs(context, output_, main);
    if (output_.dry_run) return share.count_host_memory(input.geometry.solved);

    share.survey();
    outputs.write([&](io::ResultFile& file) {
      const std::string axes = main.shape.size() == 4 ? "series,z,y,x" : "series,coil,z,y,x";
      file.create<Complex>(
          main.dataset, main.shape,
          stop_ ? io::Attributes{{"axes", axes}} : image_attributes(axes, input.geometry));
      const Step step{context, input, sampling, share, grid, main, file};
      stop_ ? write_grids(step) : write_images(step, coil_batch);
      write_series(file, input.scan);
    });
  }

 private:
  struct Step {
    const Context& context;
    const MriInput& input;
    Sampling& sampling;
    CoilShare& share;
    const mri::Grid& grid;
    const MainArray& main;
    io::ResultFile& file;

    /// Restores the samples' scale. Maps that were whitened lack the gain too.
    [[nodiscard]] double factor(bool with_maps) const {
      return share.unit() * sampling.unit() * std::pow(share.mixing().gain(), with_maps ? 2 : 1);
    }

    void write(Index series, std::optional<Range> coils, const View<const Complex>& values) const {
      Box part = whole_box(main.shape);
      part[0] = {series, series + 1};
      if (coils) part[1] = *coils;
      file.write_part<Complex>(main.dataset, part, values);
    }
  };

  [[nodiscard]] MainArray main_array(const MriInput& input, const mri::Grid& grid,
                                     Index coils) const {
    if (!stop_)
      return input.maps ? series_array("/image", input, std::nullopt)
                        : series_array("/coil_images", input, coils);
    const Shape cells = mri::shape_of_cells(grid);
    const Index series = std::ssize(input.scan.series);
    return plain_array("/grid", {series, coils, cells[0], cells[1], cells[2]},
                       {cells[2], cells[1], cells[0], coils, 1, 1, 1, 1, 1, 1, series});
  }

  static void write_images(const Step& step, int coil_batch) {
    const Shape& shape = step.grid.image();
    const Range own = step.share.own();
    const std::optional<MapsFile>& given = step.input.maps;
    const Array<Complex> per_coil({own.size(), shape[0], shape[1], shape[2]},
                                  step.context.device());
    const Array<Complex> sum(shape, step.context.device());
    const View<Complex> maps = given ? per_coil.part({0, own.size()}) : View<Complex>();
    const View<Complex> images = given ? sum : per_coil;
    std::optional<mri::Nufft> transform;
    Progress progress(step.context.console, "adjoint");
    Index slice_number = 0;
    for (const Range slice : step.input.scan.slices()) {
      const double factor =
          step.factor(given.has_value()) * step.input.geometry.pad_gain *
          (given ? step.share.load_maps(given->of_slice(slice_number++), maps) : 1);
      for (Index series = slice.begin; series < slice.end; ++series) {
        step.sampling.select(series, [&] { transform.reset(); });
        if (!transform) transform.emplace(step.grid, step.sampling.trajectory(), coil_batch);
        transform->adjoint(step.share.samples(series), step.sampling.weights(), maps, images);
        if (given) step.context.world.allreduce(images);
        progress.update(static_cast<double>(series + 1) / static_cast<double>(step.main.shape[0]));
        if (given && step.context.world.rank() != 0) continue;
        step.write(series, given ? std::nullopt : std::optional(own),
                   view_of(kept_part(images, step.input.geometry, factor)));
      }
    }
  }

  void write_grids(const Step& step) const {
    const Array<Complex> cells({1, step.grid.cells().count()}, Device::cpu);
    const Range own = step.share.own();
    for (Index series = 0; series < step.main.shape[0]; ++series) {
      step.sampling.select(series);
      for (const Range coil : split_range({0, own.size()}, 1)) {
        partial_adjoint(step.grid, step.sampling.trajectory(),
                        step.share.samples(series).part(coil), step.sampling.weights(), *stop_,
                        cells);
        axpby(static_cast<float>(step.factor(false)), as_floats(cells), 0, as_floats(cells));
        step.write(series, coil.shifted(own.begin), cells);
      }
    }
  }

  MriScanSettings scan_;
  OutputSettings output_;
  std::string maps_;
  WeightSettings weights_;
  CoilSettings coils_;
  NufftSettings nufft_;
  std::optional<mri::Stop> stop_;
};

}  // namespace

Command mri_adjoint_command() {
  return {"mri adjoint", "Apply the adjoint non-uniform FFT to samples",
          "samples.npy --traj k.npy --shape 256,256 -o out.h5", make_job<MriAdjoint>};
}

}  // namespace ff::jobs
