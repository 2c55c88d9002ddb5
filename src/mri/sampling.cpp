#include "src/mri/sampling.hpp"

#include "src/mri/coils/coil_mixing.hpp"
#include "src/mri/density.hpp"

namespace ff::mri {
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
}

Weighting::Weighting(const Log& log, const ScanInput& input, WeightSettings& settings,
                     bool compensates) {
  refuse_rivals(
      {{"density", settings.density.has_value()}, {"weights", settings.weights != nullptr}},
      "the weights");
  if (settings.weights) {
    table = weight_table(settings.weights, input.scan);
    unit = unit_near(*std::max_element(table->values.begin(), table->values.end()));
    for (double& weight : table->values) weight /= unit;
    return;
  }
  const bool has_column = input.geometry.weight_column.has_value();
  if (compensates) density = has_column ? Density::stored : Density::pipe_menon;
  settings.density = density = settings.density.value_or(density);
  if (density == Density::stored && !has_column) {
    throw InputError(
        fmt::format("{} has no weight column.\nUse --density pipe-menon, or --weights.",
                    input.scan.cartesian ? input.scan.name : input.scan.trajectory.name));
  }
  if (density != Density::none) log.note("density weights: {}", name_of(density, densities()));
}

Index Weighting::bytes(const ScanInput& input) {
  return input.scan.most_samples() * Index{sizeof(KPoint) + sizeof(float)};
}

Index Weighting::passing_bytes(const ScanInput& input) const {
  return density == Density::none
             ? 0
             : pipe_menon_bytes(input.geometry.solved, input.scan.most_samples());
}

void Sampling::select(Index series, const std::function<void()>& drop_plans) {
  select(series, std::make_shared<const SampleLayout>(input_.layout(series)), {}, drop_plans);
}

void Sampling::select(Index series, std::shared_ptr<const SampleLayout> layout,
                      const std::vector<Index>& kept, const std::function<void()>& drop_plans) {
  const Series& chosen = input_.scan.series[series];
  std::vector<double> given;
  if (weighting_.table) given = weighting_.table->column(chosen, 0);
  if (weighting_.density == Density::stored)
    given = input_.scan.trajectory.column(chosen, *input_.geometry.weight_column);
  keep_only(kept, given);
  const bool same = layout_ && layout->encodes_as(*layout_) && given == given_;
  layout_ = std::move(layout);
  if (same) return;

  drop_plans();
  given_ = given;
  trajectory_ = {};
  weights_ = {};
  trajectory_ = upload(layout_->positions, device_);
  if (weighting_.density != Density::none)
    weights_ = pipe_menon_weights(input_.geometry.solved, trajectory_, input_.geometry.lattice);
  if (weighting_.density == Density::stored) {
    // A file's weights have any scale. Pipe and Menon's sum gives them unit gain.
    const std::vector<float> unit_gain = download(weights_);
    const double sum = std::accumulate(given.begin(), given.end(), 0.0);
    const double scale =
        sum > 0 ? std::accumulate(unit_gain.begin(), unit_gain.end(), 0.0) / sum : 0;
    for (double& weight : given) weight *= scale;
  }
  if (!given.empty()) weights_ = upload(std::vector<float>(given.begin(), given.end()), device_);
}

}  // namespace ff::mri
