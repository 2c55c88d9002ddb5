#include "jobs/commands.hpp"
#include "jobs/iterations.hpp"
#include "jobs/mri/map_settings.hpp"
#include "jobs/mri/results.hpp"
#include "jobs/mri/series_solver.hpp"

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

/// Writes /lambda, and /history with one series after another.
void write_course(io::ResultFile& file, const std::vector<SeriesResult>& results) {
  History all;
  std::vector<double> owners;
  std::vector<double> lambdas;
  for (const auto& [history, lambda, unit] : results) {
    all.residuals.insert(all.residuals.end(), history.residuals.begin(), history.residuals.end());
    all.seconds.insert(all.seconds.end(), history.seconds.begin(), history.seconds.end());
    owners.resize(all.residuals.size(), static_cast<double>(lambdas.size()));
    lambdas.push_back(lambda);
  }
  write_history(file, all);
  file.write_table("/history/series", {std::ssize(owners)}, owners, {{"axes", "iteration"}});
  file.write_table("/lambda", {std::ssize(lambdas)}, lambdas, {{"axes", "series"}});
}

class MriRecon final : public Job {
 public:
  void declare(Options& options) override {
    scan_.declare(options);
    output_.declare(options).required();
    method_.declare(options);
    options.add("maps", maps_, "Coil maps [coil, z, y, x] (default: by ESPIRiT)").path();
    espirit_.declare(options);
    coils_.declare(options, true);
    weights_.declare(options, "for gridding, stored or else pipe-menon; otherwise none");
    kernel_.declare(options);
  }

  void run(const Context& context) override {
    method_.complete();
    kernel_.check();
    if (!maps_.empty() && espirit_.any()) {
      throw InputError("the --espirit options have no effect with --maps.\nDrop them, or it.");
    }
    MriInput input(context.console, scan_, maps_);
    Sampling sampling(context, input, weights_, !method_.iterates());
    CoilShare share(context, input.scan, coils_);
    if (!input.maps) espirit_.complete(input.encoding.solved, share.coils());
    SeriesSolver solver(method_, kernel_, input, sampling, share, output_.seed);
    const RankBytes bytes = [&](Range coils, int lanes) {
      return (coils.size() + 1) * element_count(input.encoding.solved) * Index{sizeof(Complex)} +
             share.bytes(coils) + sampling.bytes() +
             std::max({input.maps ? 0 : espirit_.bytes(input, share, coils),
                       sampling.passing_bytes(), solver.bytes(lanes)});
    };
    const int lanes =
        plan_coils(context, share.coils(), kernel_.most_lanes(), bytes, output_.dry_run);
    const MainArray main = series_array("/image", input, std::nullopt);
    const Outputs outputs(context, output_, main);
    if (output_.dry_run) return;

    share.survey();
    outputs.write([&](io::ResultFile& file) {
      file.create<Complex>(main.dataset, main.shape,
                           image_attributes("series,z,y,x", input.encoding));
      const std::vector<SeriesResult> results =
          solve_all(context, input, share, solver, lanes, file);
      write_series(file, input.scan);
      if (method_.iterates()) write_course(file, results);
    });
  }

 private:
  std::vector<SeriesResult> solve_all(const Context& context, const MriInput& input,
                                      CoilShare& share, SeriesSolver& solver, int lanes,
                                      io::ResultFile& file) const {
    const Shape& shape = input.encoding.solved;
    const Index count = std::ssize(input.scan.series);
    const Array<Complex> maps({share.own().size(), shape[0], shape[1], shape[2]}, context.device());
    const Array<Complex> image(shape, context.device());
    // Of many series only the progress is shown.
    Context each = context;
    if (count > 1) each.console = Console(context.world.rank() == 0, true);
    std::optional<Progress> progress;

    std::vector<SeriesResult> results(count);
    Index slice_number = 0;
    Index done = 0;
    for (const Range slice : input.scan.slices()) {
      if (input.maps) {
        solver.use_maps(maps, share.load_maps(input.maps->of_slice(slice_number++), maps));
      } else {
        solver.forget_plans();
        espirit_.estimate(each, input, share, slice, mri::CoilMatrix::identity(share.coils()),
                          share.own(), maps);
        solver.use_maps(maps, 1);
      }
      // It starts after the first maps, which may take longer than all series of a slice.
      if (count > 1 && !progress) progress.emplace(context.console, "series");
      const Index strongest = share.strongest(slice);
      for (Index turn = 0; turn < slice.size(); ++turn) {
        const Index series = slice.begin + (strongest - slice.begin + turn) % slice.size();
        results[series] = solver.solve(each, series, lanes, image);
        if (progress) progress->update(static_cast<double>(++done) / static_cast<double>(count));
        if (context.world.rank() != 0) continue;
        Box part = whole_box(input.encoding.kept);
        part.insert(part.begin(), {series, series + 1});
        const std::vector<Complex> kept = kept_part(image, input.encoding, results[series].unit);
        file.write_part<Complex>("/image", part, view_of(kept));
        if (turn == 0 && method_.iterates() && scan_.pad == 1 &&
            has_bright_rim(kept, input.encoding.kept)) {
          io::input_log().warn(
              "the image is bright at its edge; if the object reaches beyond it, --pad 1.5 removes "
              "the artefacts");
        }
      }
    }
    return results;
  }

  MriScanSettings scan_;
  OutputSettings output_;
  MriMethodSettings method_;
  std::string maps_;
  MapSettings espirit_;
  CoilSettings coils_;
  WeightSettings weights_;
  KernelSettings kernel_;
};

}  // namespace

Command mri_recon_command() {
  return {"mri recon", "Reconstruct a non-Cartesian multi-coil scan",
          "scan.h5 -o out.h5 --export out.nii", make_job<MriRecon>};
}

}  // namespace ff::jobs
