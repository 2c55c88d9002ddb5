#include "jobs/mri/coil_share.hpp"

#include "jobs/host_plan.hpp"
#include "jobs/memory_plan.hpp"
#include "kernels/solve/vector_ops.hpp"

namespace ff::jobs {

void CoilSettings::declare(Options& options, bool whitens_by_default) {
  options.heading("Coils");
  by_default = whitens_by_default;
  options.add("whiten", whiten,
              by_default ? "Decorrelate the channels' noise (default: on where there is noise)"
                         : "Decorrelate the channels' noise (default: on with --noise)");
  options
      .add("noise", noise,
           "Noise samples [coil, ...], or an ISMRMRD file with noise scans (default: the scan's "
           "own)")
      .path();
  options.add("virtual-coils", virtual_coils, "Compress to this many coils (default: all)")
      .within(1, mri::most_coils);
}

int plan_coils(const Context& context, Index coils, int largest_coil_batch, const RankBytes& bytes,
               bool dry_run) {
  const Index room = with_margin(memory_per_rank(context));
  const auto padded_coil_batch = [&](Range share) {
    int coil_batch = mri::choose_coil_batch(context.device(), share.size(), largest_coil_batch);
    while (coil_batch > 1 && bytes(share, coil_batch) > room)
      coil_batch = mri::choose_coil_batch(context.device(), share.size(), coil_batch / 2);
    return coil_batch;
  };
  const auto plan = [&](int ranks, int rank) {
    const Range share = share_of({0, coils}, ranks, rank);
    const int coil_batch = padded_coil_batch(share);
    return RankPlan{fmt::format("{}, {} at a time", describe_range("coils", share), coil_batch),
                    bytes(share, coil_batch)};
  };
  check_memory(context, for_each_rank(plan), dry_run);
  return padded_coil_batch(own_coils(context, coils));
}

void count_series_on_host(const Context& context, Index samples, const Shape& image) {
  context.host->tables += samples * Index{sizeof(mri::KPoint) + sizeof(double)};
  context.host->add_passing(std::max(samples * Index{sizeof(mri::KPoint)},
                                     2 * element_count(image) * Index{sizeof(Complex)}));
}

Range own_coils(const Context& context, Index coils) {
  return share_of({0, coils}, context.world.size(), context.world.rank());
}

CoilShare::CoilShare(const Context& context, mri::Scan& scan, CoilSettings& settings)
    : context_(context),
      scan_(scan),
      mixing_(scan.coils),
      coils_(settings.virtual_coils.value_or(scan.coils)) {
  if (coils_ > scan.coils) {
    throw InputError(fmt::format("--virtual-coils is {}, but {} has only {}.\nAsk for fewer.",
                                 coils_, scan.name, scan.coils));
  }
  if (!settings.noise.empty()) scan.noise = mri::open_noise(settings.noise, scan.coils);
  const bool has_noise = scan.noise.samples != nullptr;
  if (settings.whiten.value_or(false) && !has_noise) {
    throw InputError(fmt::format(
        "{} has no noise scans to whiten with.\nName some with --noise, or drop --whiten.",
        scan.name));
  }
  const bool asked = settings.whiten.value_or(!settings.noise.empty());
  settings.whiten = settings.whiten.value_or(has_noise && (asked || settings.by_default));
  if (!*settings.whiten) return;
  const mri::CoilMatrix covariance = mri::noise_covariance(scan, context.world);
  if (!asked && std::all_of(covariance.values.begin(), covariance.values.end(),
                            [](auto value) { return value == 0.0; })) {
    settings.whiten = false;
    context.console.warn("the noise scans of {} are all zeros, so it is not whitened", scan.name);
    return;
  }
  mixing_.whiten(covariance, scan.noise.samples->name());
  context.console.note("whitening: noise of {:.4g} per sample, from {} samples per channel",
                       1 / mixing_.gain(), element_count(scan.noise.samples->shape()) / scan.coils);
}

std::vector<io::Source> CoilShare::all_parts() const {
  std::vector<io::Source> parts;
  for (const mri::Series& series : scan_.series)
    parts.insert(parts.end(), series.parts.begin(), series.parts.end());
  return parts;
}

std::vector<io::Reads> CoilShare::stages() const {
  std::vector<io::Reads> all{mri::survey_reads(all_parts(), context_.world)};
  const Range channels = mixing_.channels_for(own(), coils_ < scan_.coils);
  for (const mri::Series& series : scan_.series) {
    all.push_back(mri::channel_reads(series.parts, channels));
    // Of several series, each is loaded for the maps and again for its image.
    if (scan_.series.size() > 1)
      std::ranges::copy(io::Reads(all.back()), std::back_inserter(all.back()));
  }
  return all;
}

void CoilShare::count_host_memory(const Shape& image) const {
  count_series_on_host(context_, scan_.most_samples(), image);
  context_.host->chunks += io::ReadPlan::bytes(stages(), context_.world);
  context_.host->add_passing(mri::CoilMixing::load_bytes(scan_.coils * scan_.most_samples()));
}

void CoilShare::survey() {
  // Series are not loaded by all ranks together, so only those that fit with the survey are shared.
  plan_.emplace(stages(), context_.world).begin(0);
  const bool compresses = coils_ < scan_.coils;
  const mri::Survey found = mri::survey(all_parts(), compresses, context_.world);
  auto energy = found.energies.begin();
  for (const mri::Series& series : scan_.series) {
    const auto first = std::exchange(energy, energy + std::ssize(series.parts));
    powers_.push_back(std::accumulate(first, energy, 0.0) /
                      static_cast<double>(scan_.coils * series.samples()));
  }
  const double power = powers_[strongest({0, std::ssize(powers_)})];
  if (power == 0) context_.console.warn("all samples of {} are 0", scan_.name);
  unit_ = mri::unit_near(std::sqrt(power));
  if (compresses) {
    context_.console.note("compression: {} of {} coils keep {:.5f} of the energy", coils_,
                          scan_.coils, mixing_.compress(found.covariance, coils_));
  }
  samples_ = Array<Complex>({own().size(), scan_.most_samples()}, context_.device());
}

View<const Complex> CoilShare::samples(Index series) {
  const View<Complex> values = samples_.reshaped({own().size(), scan_.series[series].samples()});
  if (std::exchange(loaded_, series) != series)
    mixing_.load(scan_.series[series].parts, own(), 1 / unit_, values);
  return values;
}

Index CoilShare::strongest(Range series) const {
  return std::max_element(powers_.begin() + series.begin, powers_.begin() + series.end) -
         powers_.begin();
}

double CoilShare::load_maps(const io::Source& channels, const View<Complex>& maps) const {
  mixing_.load({channels}, own(), 1, maps);
  const View<float> parts = as_floats(maps);
  const Index voxels = maps.extent(1) * maps.extent(2) * maps.extent(3);
  const double energy = context_.world.allreduce(dot(parts, parts));
  if (energy == 0) context_.console.warn("all maps in {} are 0", channels->name());
  const double unit = mri::unit_near(std::sqrt(energy / static_cast<double>(voxels)));
  axpby(static_cast<float>(1 / unit), parts, 0, parts);
  return unit;
}

Index CoilShare::bytes(Range coils, const Shape& image) const {
  const Index longest = std::max(scan_.most_samples(), element_count(image));
  return coils.size() * scan_.most_samples() * Index{sizeof(Complex)} +
         mri::CoilMixing::load_bytes(scan_.coils * longest);
}

}  // namespace ff::jobs
