#include "src/mri/coils/slice_maps.hpp"
#include "src/mri/distances.hpp"

namespace ff::mri {
namespace {

bool lies_on_lattice(const Trajectory& positions, const Shape& image) {
  return std::ranges::all_of(positions, [&](const KPoint& k) {
    return std::ranges::all_of(cells_of(k, image), is_whole);
  });
}

}  // namespace

/// Series that make one calibration together.
struct SliceMaps::Pool {
  Calibration calibration;
  Index series;
};

// Series differ in contrast and may cancel, so they share a pool only while its centre is too
// sparsely sampled and they bring another trajectory.
SliceMaps::Pool SliceMaps::pool_from(Index slice, Range series) {
  const bool has_readouts = !input_.calibration_series(slice).empty();
  const ImageGeometry& geometry = input_.geometry;
  Array<Complex> room;
  std::optional<Pool> pool;
  std::shared_ptr<const SampleLayout> previous;
  bool lattice = geometry.lattice;
  for (Index number = series.begin; number < series.end; ++number) {
    const Measured readouts =
        has_readouts ? measurements_.of_calibration(slice, number, room) : Measured();
    const Measured& next = has_readouts ? readouts : measurements_.for_maps(number);
    if (!pool) {
      if (has_readouts) lattice = lies_on_lattice(next.layout->positions, geometry.solved);
      pool = {{geometry.solved, lattice, settings_.region, measurements_.own(), share_.coils()}, 0};
    } else if (next.layout->positions == previous->positions) {
      break;
    }
    previous = next.layout;
    pool->calibration.add(next);
    ++pool->series;
    if (pool->calibration.fullness(settings_.kernel) >= 1) return *std::move(pool);
  }
  // Some files flag only the lines that the image lacks.
  if (has_readouts && lattice && geometry.lattice && !input_.calibration->has_own_encoding)
    pool->calibration.add(measurements_.for_maps(input_.slices[slice].begin));
  return *std::move(pool);
}

void SliceMaps::check_region(const Log& log, Index slice, const Shape& region) const {
  const Shape& image = input_.geometry.solved;
  const Index label = input_.scan.series[input_.slices[slice].begin].labels.slice;
  if (element_count(region) == 0) {
    throw InputError(
        fmt::format("slice {} of {} lacks the centre of k-space, which coil maps are found "
                    "from.\nSupply --maps.",
                    label, input_.scan.name));
  }
  bool shrunk = false;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    shrunk = shrunk || region[axis] < std::min(settings_.region, image[axis]);
    if (region[axis] >= std::min(settings_.kernel, image[axis])) continue;
    throw InputError(
        fmt::format("the calibration region of slice {} of {} is too small: the fully sampled "
                    "centre of k-space is {}, and ESPIRiT's kernel is {} wide.\nSupply --maps, a "
                    "scan with calibration lines, or a smaller --espirit-kernel.",
                    label, input_.scan.name, describe_shape(region), settings_.kernel));
  }
  if (shrunk)
    log.note("calibration region: {}, as far as k-space is filled", describe_shape(region));
}

Array<Complex> SliceMaps::centre_of(const Log& log, Index slice, const Calibration& calibration,
                                    bool is_first) const {
  const auto [z, y, x] = calibration.shift();
  if (is_first && calibration.shift() != Cells{})
    log.note(
        "the echo lies at ({:g}, {:g}, {:g}) cells from k = 0 in z, y, x; the maps are "
        "calibrated there",
        z + 0.0, y + 0.0, x + 0.0);
  if (calibration.is_aliased())
    log.warn_once(
        "the centre of k-space is undersampled, so the coil maps may be poor; if the image is, "
        "take --maps from a scan that fills it");
  return calibration.k_space(measurements_.ranks(), input_.field_of(slice, input_.geometry.solved));
}

// Up to 8 pools are spread evenly over the series, and the groups take them in turn. The first
// tells how many series one takes. Those with the largest region serve.
Centres SliceMaps::centres_of(const Run& run, Index slice) {
  const Range readouts = input_.calibration_series(slice);
  const Range series = readouts.empty() ? input_.slices[slice] : readouts;
  std::optional<Pool> pool = pool_from(slice, series);
  const Index each = pool->series;
  const Index total = (series.size() + each / 2) / each;
  const Index count = std::min<Index>(total, 8);
  const Communicator& group = measurements_.ranks();
  const int groups = run.ranks.size() / group.size();
  Centres all(count);
  std::vector<double> sides(3 * count);
  Index largest = 1;
  for (Index i = run.ranks.rank() / group.size(); i < count; i += groups) {
    const Index start = series.begin + (2 * i + 1) * total / (2 * count) * each;
    if (start != series.begin) {
      pool.reset();
      pool = pool_from(slice, {start, series.end});
    }
    const Shape own = pool->calibration.region();
    if (element_count(own) < largest) continue;
    all[i] = centre_of(run.log, slice, pool->calibration, element_count(own) > largest);
    largest = element_count(own);
    if (group.rank() == 0) std::ranges::copy(own, sides.begin() + 3 * i);
  }
  run.ranks.allreduce_in_place(sides);
  const auto region_of = [&](Index i) {
    return Shape(sides.begin() + 3 * i, sides.begin() + 3 * i + 3);
  };
  Shape region(3);
  for (Index i = 0; i < count; ++i) {
    if (element_count(region_of(i)) > element_count(region)) region = region_of(i);
  }
  check_region(run.log, slice, region);
  Centres centres;
  for (Index i = 0; i < count; ++i) {
    if (region_of(i) != region) continue;
    if (groups > 1) {
      if (!all[i].given() || group.rank() > 0)
        all[i] = zeros<Complex>(with_coils(region, share_.coils()), run.device());
      run.ranks.allreduce(all[i]);
    }
    centres.push_back(std::move(all[i]));
  }
  return centres;
}

void SliceMaps::estimate(const Run& run, Index slice, const CoilMatrix& outputs, Range rows,
                         const View<Complex>& maps) {
  if (input_.scan.coils ==
      1) {  // one channel's map is 1; whitening leaves it so, apart from its gain
    copy(view_of(std::vector<Complex>(maps.size(), 1)), maps);
    return;
  }
  const Centres centres = centres_of(run, slice);
  std::optional<Progress> progress;  // starts after the calibration, whose length it cannot foresee
  const CoilMatrix& to_channels = share_.mixing().inverse();
  espirit(centres, settings_,
          {to_channels.on(run.device(), {0, to_channels.rows}), outputs.on(run.device(), rows)},
          run.ranks, maps, [&](double done) {
            (progress ? *progress : progress.emplace(run.log, "coil maps")).update(done);
          });
}

Index SliceMaps::bytes(const ScanInput& input, Index coils, Range own, Index sets,
                       const EspiritSettings& settings) {
  const ImageGeometry& geometry = input.geometry;
  const Index readouts = input.calibration ? input.calibration->most_samples() : 0;
  const Calibration calibration(geometry.solved, geometry.lattice && readouts == 0, settings.region,
                                own, coils);
  return std::max(own.size() * readouts * Index{sizeof(Complex)} +
                      calibration.bytes(readouts > 0 ? readouts : input.scan.most_samples(),
                                        input.field.has_value()),
                  espirit_bytes(geometry.solved, coils, input.scan.coils, sets, settings));
}

}  // namespace ff::mri
