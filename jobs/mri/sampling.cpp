#include "jobs/mri/sampling.hpp"

#include "src/io/open_array.hpp"
#include "src/mri/coils/coil_mixing.hpp"
#include "src/mri/density.hpp"

namespace ff::jobs {
namespace {

Choices<Density> densities() {
  return {
      {"none", Density::none}, {"pipe-menon", Density::pipe_menon}, {"stored", Density::stored}};
}

}  // namespace

void WeightSettings::declare(Options& options, const std::string& default_density) {
  options.heading("Method");
  options.add("density", density, densities(),
              "Density weights; stored means the trajectory's weight column (default: " +
                  default_density + ")");
  options.add("weights", file, "In their place, an array with a weight for each sample").path();
}

Sampling::Sampling(const Context& context, const MriInput& input, WeightSettings& settings,
                   bool compensates)
    : context_(context), input_(input) {
  refuse_rivals({{"density", settings.density.has_value()}, {"weights", !settings.file.empty()}},
                "the weights");
  if (!settings.file.empty()) {
    table_ = weight_table(io::open_array(settings.file, {"/weights"}), input.scan);
    unit_ = mri::unit_near(*std::max_element(table_->values.begin(), table_->values.end()));
    for (double& weight : table_->values) weight /= unit_;
    return;
  }
  const bool has_column = input.geometry.weight_column.has_value();
  if (compensates) density_ = has_column ? Density::stored : Density::pipe_menon;
  settings.density = density_ = settings.density.value_or(density_);
  if (density_ == Density::stored && !has_column) {
    throw InputError(
        fmt::format("{} has no weight column.\nUse --density pipe-menon, or --weights.",
                    input.scan.trajectory.name));
  }
  if (density_ != Density::none)
    context.console.note("density weights: {}", name_of(density_, densities()));
}

void Sampling::select(Index series, const std::function<void()>& drop_plans) {
  const mri::Series& chosen = input_.scan.series[series];
  mri::Trajectory positions = input_.geometry.trajectory(input_.scan, chosen);
  std::vector<double> given;
  if (table_) given = table_->column(chosen, 0);
  if (density_ == Density::stored)
    given = input_.scan.trajectory.column(chosen, *input_.geometry.weight_column);
  if (positions == positions_ && given == given_) return;

  drop_plans();

  positions_ = std::move(positions);
  given_ = given;
  trajectory_ = {};
  weights_ = {};
  trajectory_ = upload(positions_, context_.device());
  if (density_ != Density::none)
    weights_ = mri::pipe_menon_weights(input_.geometry.solved, trajectory_);
  if (density_ == Density::stored) {
    // A file's weights have any scale. Pipe and Menon's sum gives them unit gain.
    const std::vector<float> unit_gain = download(weights_);
    const double sum = std::accumulate(given.begin(), given.end(), 0.0);
    const double scale =
        sum > 0 ? std::accumulate(unit_gain.begin(), unit_gain.end(), 0.0) / sum : 0;
    for (double& weight : given) weight *= scale;
  }
  if (!given.empty())
    weights_ = upload(std::vector<float>(given.begin(), given.end()), context_.device());
}

Index Sampling::bytes() const {
  return input_.scan.most_samples() * Index{sizeof(mri::KPoint) + sizeof(float)};
}

Index Sampling::passing_bytes() const {
  return density_ == Density::none
             ? 0
             : mri::pipe_menon_bytes(input_.geometry.solved, input_.scan.most_samples());
}

}  // namespace ff::jobs
