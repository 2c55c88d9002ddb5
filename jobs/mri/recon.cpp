#include "jobs/commands.hpp"
#include "jobs/iterations.hpp"
#include "jobs/mri/course.hpp"
#include "jobs/mri/map_settings.hpp"
#include "jobs/mri/results.hpp"
#include "jobs/mri/series_solver.hpp"
#include "jobs/output/hdf5_sink.hpp"

namespace ff::jobs {
namespace {

/// Whatever lies outside the field of view piles up in the first and last rows or columns.
bool has_bright_rim(const std::vector<Complex>& image, const Shape& shape) {
  double all = 0;
  std::vector<double> rows(shape[1]);
  std::vector<double> columns(shape[2]);
  for (Index i = 0; i < std::ssize(image); ++i) {
    const double square = std::norm(std::complex<double>(image[i]));
    all += square;
    rows[i / shape[2] % shape[1]] += square * static_cast<double>(shape[1]);
    columns[i % shape[2]] += square * static_cast<double>(shape[2]);
  }
  return std::max({rows.front(), rows.back(), columns.front(), columns.back()}) > 2 * all;
}

class MriRecon final : public Job {
 public:
  void declare(Options& options) override {
    scan_.declare(options);
    output_.declare(options, "/image as .npy, .cfl or .nii").required();
    method_.declare(options);
    options.heading("Coils");
    options.add("maps", maps_, "Coil maps [coil, z, y, x] (default: by ESPIRiT)").path();
    espirit_.declare(options);
    coils_.declare(options, true);
    weights_.declare(options, "for gridding, stored or else pipe-menon; otherwise none");
    nufft_.declare(options);
  }

  [[nodiscard]] bool keeps_checkpoints() const override { return !output_.dry_run; }

  void run(const Context& context) override {
    method_.complete();
    nufft_.check();
    if (!maps_.empty()) espirit_.refuse_beside_maps();
    context.checkpoints->open(output_);
    MriInput input(context.console, scan_, maps_);
    Sampling sampling(context, input, weights_, !method_.iterates());
    CoilShare share(context, input.scan, coils_);
    if (!input.maps) espirit_.complete(input.geometry.solved, share.coils());
    SeriesSolver solver(method_, nufft_, input, sampling, share, output_.seed);
    const RankBytes bytes = [&](Range coils, int coil_batch) {
      return (coils.size() + 1) * element_count(input.geometry.solved) * Index{sizeof(Complex)} +
             share.bytes(coils, input.geometry.solved) + sampling.bytes() +
             std::max({input.maps ? 0 : espirit_.bytes(input, share, coils),
                       sampling.passing_bytes(), solver.bytes(coil_batch)});
    };
    const int coil_batch =
        plan_coils(context, share.coils(), nufft_.largest_coil_batch(), bytes, output_.dry_run);
    Outputs outputs(context, output_, series_array("/image", input, std::nullopt));
    if (output_.dry_run) return share.count_host_memory(input.geometry.solved);

    share.survey();
    Hdf5Sink result(context, outputs);
    const SeriesHistory histories = solve_all(context, input, share, solver, coil_batch, result);
    result.close(image_attributes("series,z,y,x", input.geometry), [&](io::ResultFile& file) {
      write_series(file, input.scan);
      if (method_.iterates()) histories.write(file);
    });
  }

 private:
  SeriesHistory solve_all(const Context& context, const MriInput& input, CoilShare& share,
                          SeriesSolver& solver, int coil_batch, Hdf5Sink& result) const {
    const Shape& shape = input.geometry.solved;
    const Index count = std::ssize(input.scan.series);
    const Array<Complex> maps({share.own().size(), shape[0], shape[1], shape[2]}, context.device());
    const Array<Complex> image(shape, context.device());
    // Of many series only the progress is shown.
    Context each = context;
    if (count > 1) each.console = Console(context.world.rank() == 0, true);
    std::optional<Progress> progress;

    SeriesHistory histories{.lambdas = std::vector<double>(count)};
    const CheckpointSection kept_histories =
        context.checkpoints->keep("course", [&](State& state) { histories.visit(state); });
    const std::vector<Range> slices = input.scan.slices();
    Index done = 0;
    Index left = 0;
    for (const Range series : split_range({0, count}, 1)) left += result.finished(series) ? 0 : 1;
    for (Index number = 0; number < std::ssize(slices); ++number) {
      const Range slice = slices[number];
      if (result.finished(slice)) continue;
      if (input.maps) {
        solver.use_maps(maps, share.load_maps(input.maps->of_slice(number), maps));
      } else {
        solver.forget_plans();
        espirit_.estimate(each, input, share, slice, mri::CoilMatrix::identity(share.coils()),
                          share.own(), maps);
        solver.use_maps(maps, 1);
      }
      const CheckpointSection kept_slice = context.checkpoints->keep(
          fmt::format("slice {}", number), [&](State& state) { solver.visit(state); });
      // It starts after the first maps, which may take longer than all series of a slice.
      if (count > 1 && !progress) progress.emplace(context.console, "series");
      const Index strongest = share.strongest(slice);
      for (Index turn = 0; turn < slice.size(); ++turn) {
        const Index series = slice.begin + (strongest - slice.begin + turn) % slice.size();
        if (result.finished({series, series + 1})) continue;
        const SeriesResult solved = solver.solve(each, series, coil_batch, image);
        histories.add(series, solved);
        if (progress) progress->update(static_cast<double>(++done) / static_cast<double>(left));
        store(context, input, series, image, solved.unit, turn == 0, result);
        context.checkpoints->poll();
      }
    }
    return histories;
  }

  /// Rank 0 crops and writes a series' image.
  void store(const Context& context, const MriInput& input, Index series,
             const View<const Complex>& image, double unit, bool first_of_slice,
             Hdf5Sink& result) const {
    const std::vector<Complex> kept =
        context.world.rank() == 0 ? kept_part(image, input.geometry, unit) : std::vector<Complex>();
    Box part = whole_box(input.geometry.kept);
    part.insert(part.begin(), {series, kept.empty() ? series : series + 1});
    result.add(part, as_floats(view_of(kept)));
    result.wait();
    if (first_of_slice && method_.iterates() && scan_.pad == 1 && !kept.empty() &&
        has_bright_rim(kept, input.geometry.kept)) {
      io::input_log().warn(
          "the image is bright at its edge; if the object reaches beyond it, --pad 1.5 removes "
          "the artefacts");
    }
  }

  MriScanSettings scan_;
  OutputSettings output_;
  MriMethodSettings method_;
  std::string maps_;
  MapSettings espirit_;
  CoilSettings coils_;
  WeightSettings weights_;
  NufftSettings nufft_;
};

}  // namespace

Command mri_recon_command() {
  return {"mri recon", "Reconstruct a non-Cartesian multi-coil scan",
          "scan.h5 -o out.h5 --export out.nii", make_job<MriRecon>};
}

}  // namespace ff::jobs
