#include "src/mri/coils/coil_share.hpp"

#include "kernels/solve/vector_ops.hpp"
#include "src/core/host_plan.hpp"
#include "src/core/memory_plan.hpp"

namespace ff::mri {

void CoilSettings::declare(Options& options) {
  options.heading("Coils");
  options.add("whiten", whiten,
              whitens_by_default
                  ? "Decorrelate the channels' noise (default: on where there is noise)"
                  : "Decorrelate the channels' noise (default: on with --noise)");
  options.add("virtual-coils", virtual_coils, "Compress to this many coils (default: all)")
      .within(1, most_coils);
}

int fitting_coil_batch(Device device, Range coils, int largest_coil_batch, Index room,
                       const RankBytes& bytes) {
  int coil_batch = choose_coil_batch(device, coils.size(), largest_coil_batch);
  while (coil_batch > 1 && bytes(coils, coil_batch) > room)
    coil_batch = choose_coil_batch(device, coils.size(), coil_batch / 2);
  return coil_batch;
}

int plan_coils(const Run& run, Index coils, int largest_coil_batch, const RankBytes& bytes) {
  const Index room = with_margin(memory_per_rank(run));
  const auto padded_coil_batch = [&](Range share) {
    return fitting_coil_batch(run.device(), share, largest_coil_batch, room, bytes);
  };
  const auto plan = [&](int ranks, int rank) {
    const Range share = share_of({0, coils}, ranks, rank);
    const int coil_batch = padded_coil_batch(share);
    return RankPlan{fmt::format("{}, {} at a time", describe_range("coils", share), coil_batch),
                    bytes(share, coil_batch)};
  };
  check_memory(run, for_each_rank(plan));
  return padded_coil_batch(own_coils(run, coils));
}

bool coils_fit(const Run& run, Index coils, const RankBytes& bytes) {
  return bytes(share_of({0, coils}, run.ranks_to_plan(), 0), 1) <= memory_per_rank(run);
}

void count_series_on_host(const Run& run, Index samples, const Shape& image) {
  run.host->tables += samples * Index{sizeof(KPoint) + sizeof(double) + sizeof(float)};
  run.host->add_passing(
      std::max(samples * Index{sizeof(KPoint)}, 2 * element_count(image) * Index{sizeof(Complex)}));
}

Range own_coils(const Run& run, Index coils) {
  return share_of({0, coils}, run.ranks_to_plan(), run.ranks.rank());
}

CoilPlan::CoilPlan(const Run& run, const Scan& scan, CoilSettings& settings)
    : scan_(&scan),
      whitening_(scan.coils),
      coils_(settings.virtual_coils.value_or(scan.coils)),
      own_(own_coils(run, coils_)),
      series_(scan.series.size()) {
  std::iota(series_.begin(), series_.end(), 0);
  if (coils_ > scan.coils) {
    throw InputError(fmt::format("--virtual-coils is {}, but {} has only {}.\nAsk for fewer.",
                                 coils_, scan.name, scan.coils));
  }
  const Noise& noise = settings.noise ? *settings.noise : scan.noise;
  const bool has_noise = noise.samples != nullptr;
  if (settings.whiten.value_or(false) && !has_noise) {
    throw InputError(fmt::format(
        "{} has no noise scans to whiten with.\nName some with --noise, or drop --whiten.",
        scan.name));
  }
  const bool asked = settings.whiten.value_or(settings.noise.has_value());
  settings.whiten = settings.whiten.value_or(has_noise && (asked || settings.whitens_by_default));
  if (!*settings.whiten) return;
  const CoilMatrix covariance = noise_covariance(scan, noise, run.ranks);
  if (!asked && std::all_of(covariance.values.begin(), covariance.values.end(),
                            [](auto value) { return value == 0.0; })) {
    settings.whiten = false;
    run.log.warn("the noise scans of {} are all zeros, so it is not whitened", scan.name);
    return;
  }
  whitening_.whiten(covariance, noise.samples->name());
  run.log.note("whitening: noise of {:.4g} per sample, from {} samples per channel",
               1 / whitening_.gain(), element_count(noise.samples->shape()) / scan.coils);
}

std::vector<Source> CoilPlan::all_parts() const {
  std::vector<Source> parts;
  for (const Series& series : scan_->series)
    parts.insert(parts.end(), series.parts.begin(), series.parts.end());
  return parts;
}

std::vector<Reads> CoilPlan::stages(const Run& run) const {
  std::vector<Reads> all{survey_reads(all_parts(), run.ranks)};
  all.resize(1 + scan_->series.size());
  const Range channels = whitening_.channels_for(own_, coils_ < scan_->coils);
  for (const Index series : series_) {
    Reads& reads = all[1 + series];
    reads = channel_reads(scan_->series[series].parts, channels);
    // Of several series, each is loaded for the maps and again for its image.
    if (scan_->series.size() > 1) std::ranges::copy(Reads(reads), std::back_inserter(reads));
  }
  return all;
}

void CoilPlan::count_host_memory(const Run& run, const Shape& image) const {
  if (!run.dry_run) return;
  count_series_on_host(run, scan_->most_samples(), image);
  run.host->chunks += ReadPlan::bytes(stages(run), run.ranks);
  run.host->add_passing(CoilMixing::load_bytes(scan_->coils * scan_->most_samples()));
}

Index CoilPlan::bytes(Range coils, const Shape& image) const {
  const Index longest = std::max(scan_->most_samples(), element_count(image));
  return coils.size() * scan_->most_samples() * Index{sizeof(Complex)} +
         CoilMixing::load_bytes(scan_->coils * longest);
}

CoilShare::CoilShare(const Run& run, const CoilPlan& plan)
    : run_(run),
      scan_(*plan.scan_),
      mixing_(plan.whitening_),
      coils_(plan.coils_),
      own_(plan.own_),
      reads_(plan.stages(run), run.ranks) {
  // Ranks do not load their series in step, so they share only the chunks that fit with the
  // survey's.
  reads_.begin(0);
  const bool compresses = coils_ < scan_.coils;
  const Survey found = survey(plan.all_parts(), compresses, run_.ranks);
  auto energy = found.energies.begin();
  for (const Series& series : scan_.series) {
    const auto first = std::exchange(energy, energy + std::ssize(series.parts));
    powers_.push_back(std::accumulate(first, energy, 0.0) /
                      static_cast<double>(scan_.coils * series.samples()));
  }
  const double power = powers_[strongest({0, std::ssize(powers_)})];
  if (power == 0) run_.log.warn("all samples of {} are 0", scan_.name);
  unit_ = unit_near(std::sqrt(power));
  if (compresses) {
    run_.log.note("compression: {} of {} coils keep {:.5f} of the energy", coils_, scan_.coils,
                  mixing_.compress(found.covariance, coils_));
  }
  samples_ = Array<Complex>({own().size(), scan_.most_samples()}, run_.device());
}

View<Complex> CoilShare::load(Index series, Range coils) const {
  View<Complex> values = samples_.reshaped({coils.size(), scan_.series[series].samples()});
  mixing_.load(scan_.series[series].parts, coils, 1 / unit_, values);
  return values;
}

Index CoilShare::strongest(Range series) const {
  return std::max_element(powers_.begin() + series.begin, powers_.begin() + series.end) -
         powers_.begin();
}

double CoilShare::load_maps(const std::vector<Source>& sets, const View<Complex>& maps,
                            const Communicator& ranks) const {
  mixing_.load(sets, own(), 1, maps);
  const View<float> parts = as_floats(maps);
  const Index voxels = element_count({maps.shape().end() - 3, maps.shape().end()});
  const double energy = ranks.allreduce(dot(parts, parts));
  if (energy == 0) run_.log.warn("all maps in {} are 0", sets[0]->name());
  const double unit = unit_near(std::sqrt(energy / static_cast<double>(voxels)));
  axpby(static_cast<float>(1 / unit), parts, 0, parts);
  return unit;
}

}  // namespace ff::mri
