#include "src/mri/coils/calibration.hpp"

#include "kernels/core/boxes.hpp"
#include "kernels/core/elementwise.hpp"
#include "kernels/mri/coils/calibration.hpp"
#include "src/mri/density.hpp"
#include "src/mri/sense.hpp"
#include "src/solve/cg.hpp"

namespace ff::mri {
namespace {

constexpr Index ample_samples_per_pixel = 2;  // radial spokes then meet Nyquist within the region
constexpr NufftSettings calibration_nufft{.tolerance = 1e-4};

KPoint frequency_of(const Cells& cells, const Shape& image) {
  const auto along = [&](std::size_t axis) {
    return cells.at(axis) / static_cast<double>(image[axis]);
  };
  return {along(2), along(1), along(0)};
}

/// The points of a centre, with k = 0 at index floor(side / 2).
Trajectory points_of_region(const Shape& region, const Shape& image) {
  const auto at = [&](std::size_t axis, Index index) {
    const Index n = index % region[axis] - region[axis] / 2;
    return static_cast<double>(n);
  };
  Trajectory points(element_count(region));
  for (Index i = 0; i < std::ssize(points); ++i)
    points[i] =
        frequency_of({at(0, i / region[2] / region[1]), at(1, i / region[2]), at(2, i)}, image);
  return points;
}

/// Solves for each coil's image [coil, z, y, x].
Array<Complex> coil_images(const Encoding& encoding, const SampleLayout& layout,
                           const FieldOnGrid& field, const View<const Complex>& samples,
                           const Communicator& ranks) {
  // Density weights bring the eigenvalues near 1 for any trajectory, so one lambda and few steps
  // serve.
  constexpr double lambda = 0.03;
  constexpr int steps = 30;
  const Device device = samples.device();
  const Index coils = samples.extent(0);
  const int coil_batch = choose_coil_batch(device, coils);
  const Array<KPoint> trajectory = upload(layout.positions, device);
  const Array<float> weights = pipe_menon_weights(encoding.image, trajectory, encoding.lattice);
  const Array<Complex> right_side(with_coils(encoding.image, coils), device);
  Array<Complex> images(right_side.shape(), device);
  const auto transform = encoding.transform({}, trajectory, layout.times, field, coil_batch);
  transform->adjoint(samples, weights, {}, right_side);
  const auto gram = encoding.normal(*transform, trajectory, weights, coil_batch);
  CoilNormal normal(*gram, {}, images.shape(), device, ranks);
  Cg method({normal, as_floats(right_side), 0}, lambda, as_floats(images));
  iterate(method, device, encoding.lattice && !field ? 1 : steps);
  return images;
}

}  // namespace

Calibration::Calibration(const Shape& image, bool lattice, Index region, Range own, Index coils)
    : image_(image), lattice_(lattice), side_(region), own_(own), coils_(coils) {
  for (const Index side : image) window_.push_back(std::min(side, 2 * region));
}

void Calibration::centre_on_echo(const Measured& series) {
  shift_ = find_echo(series.layout->positions, series.energies, image_);
  if (lattice_ || shift_ == Cells{}) return;  // a lattice wraps round
  Cells reach{};
  for (const KPoint& k : series.layout->positions) {
    const Cells place = cells_of(k, image_);
    for (std::size_t axis = 0; axis < 3; ++axis)
      reach.at(axis) = std::max(reach.at(axis), std::abs(place.at(axis)));
  }
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const double room = std::max(std::round(reach.at(axis) - static_cast<double>(side_) / 2), 0.0);
    shift_.at(axis) = std::clamp(shift_.at(axis), -room, room);
  }
}

std::optional<Cells> Calibration::offset_of(const KPoint& k) const {
  Cells offset = cells_of(k, image_);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    double& cell = offset.at(axis);
    cell -= shift_.at(axis);
    if (!lattice_) {
      if (2 * std::abs(cell) > static_cast<double>(window_[axis]) * (1 + 2e-6)) return std::nullopt;
      continue;
    }
    const Index half = window_[axis] / 2;
    const Index index = (std::lrint(cell) + half + 2 * image_[axis]) % image_[axis];
    if (index >= window_[axis]) return std::nullopt;
    cell = static_cast<double>(index - half);
  }
  return offset;
}

void Calibration::add(const Measured& series) {
  if (!std::exchange(centred_, true)) centre_on_echo(series);
  const SampleLayout& layout = *series.layout;
  const std::vector<Index> chosen = numbers_where(std::ssize(layout.positions), [&](Index i) {
    return offset_of(layout.positions[i]).has_value();
  });
  const Range added = Range{0, std::ssize(chosen)}.shifted(std::ssize(offsets_));
  offsets_.resize(added.end);
  for_each(Cpu{}, added.size(), [&](Index i) {
    offsets_[added.begin + i] = offset_of(layout.positions[chosen[i]]).value_or(Cells{});
  });
  for (Index i = 0; i < added.size(); ++i) {
    if (!layout.times.empty()) times_.push_back(layout.times[chosen[i]]);
    for (std::size_t axis = 0; axis < 3; ++axis)
      reach_.at(axis) = std::max(reach_.at(axis), std::abs(offsets_[added.begin + i].at(axis)));
  }
  device_ = series.samples.device();
  const Array<Index> numbers = upload(chosen, device_);
  const Array<Complex> taken({added.size()}, device_);
  Array<Complex> all({own_.size(), added.end}, lattice_ ? Device::cpu : device_);
  for (const Range coil : split_range({0, own_.size()}, 1)) {
    const View<Complex> row = all.part(coil).flat();
    if (added.begin > 0) copy(samples_.part(coil), row.part({0, added.begin}));
    nufft::take_samples(series.samples.part(coil), numbers, taken);
    copy(taken, row.part(added));
  }
  samples_ = std::move(all);
}

Box Calibration::full_box() const {
  const auto index_of = [&](const Cells& offset, std::size_t axis) {
    return std::lround(offset.at(axis)) + window_[axis] / 2;
  };
  std::vector<bool> sampled(element_count(window_));
  for (const Cells& offset : offsets_)
    sampled[(index_of(offset, 0) * window_[1] + index_of(offset, 1)) * window_[2] +
            index_of(offset, 2)] = true;
  // The echo may lie outside the lines that were sampled in full.
  Box best(3);
  for (const Cells& seed : {Cells{}, offset_of({}).value_or(Cells{})}) {
    const Box box = sampled_box(sampled, window_,
                                {index_of(seed, 0), index_of(seed, 1), index_of(seed, 2)}, side_);
    if (volume_of(box) > volume_of(best)) best = box;
  }
  return best;
}

Shape Calibration::region() const {
  if (lattice_) return shape_of(full_box());
  Shape sides(3);
  for (std::size_t axis = 0; axis < 3 && !offsets_.empty(); ++axis) {
    const Index reach = 2 * std::lround(std::ceil(reach_.at(axis) - 1e-3)) + 1;
    sides[axis] = std::min({reach, side_, image_[axis]});
  }
  return sides;
}

double Calibration::fullness(Index kernel) const {
  if (!lattice_)
    return static_cast<double>(offsets_.size()) /
           static_cast<double>(ample_samples_per_pixel * element_count(window_));
  const Shape sides = region();
  double least = 1;
  for (std::size_t axis = 0; axis < 3; ++axis)
    least = std::min(least, static_cast<double>(sides[axis]) /
                                static_cast<double>(std::min({kernel + 2, side_, image_[axis]})));
  return least;
}

std::pair<SampleLayout, Array<Complex>> Calibration::part_in(const Box& box) const {
  const Shape sides = shape_of(box);
  SampleLayout layout{{}, times_};
  std::vector<Index> inside;
  for (Index i = 0; i < std::ssize(offsets_); ++i) {
    Cells offset = offsets_[i];
    bool in_box = true;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const Index index = std::lround(offset.at(axis)) + window_[axis] / 2 - box[axis].begin;
      const Index n = index - sides[axis] / 2;
      in_box = in_box && index >= 0 && index < sides[axis];
      offset.at(axis) = static_cast<double>(n);
    }
    if (!in_box) continue;
    inside.push_back(i);
    layout.positions.push_back(frequency_of(offset, sides));
  }
  keep_only(inside, layout.times);
  const Array<Complex> taken({std::ssize(inside)}, Device::cpu);
  Array<Complex> samples({own_.size(), taken.size()}, device_);
  for (const Range coil : split_range({0, own_.size()}, 1)) {
    nufft::take_samples(samples_.part(coil), view_of(inside), taken);
    copy(taken, samples.part(coil));
  }
  return {std::move(layout), std::move(samples)};
}

Array<Complex> Calibration::k_space(const Communicator& ranks, const FieldOnGrid& field) const {
  const Shape sides = region();
  const Encoding encoding{lattice_ ? sides : window_, calibration_nufft, lattice_,
                          field != nullptr};
  SampleLayout layout{{}, times_};
  Array<Complex> in_box;
  if (lattice_) {
    std::tie(layout, in_box) = part_in(full_box());
  } else {
    layout.positions.resize(offsets_.size());
    std::ranges::transform(offsets_, layout.positions.begin(),
                           [&](const Cells& offset) { return frequency_of(offset, window_); });
  }
  const Array<Complex> images =
      coil_images(encoding, layout, field, lattice_ ? in_box : samples_, ranks);
  Array<Complex> centre = zeros<Complex>(with_coils(sides, coils_), device_);
  Nufft(encoding.grid(std::ssize(layout.positions)),
        upload(points_of_region(sides, encoding.image), device_),
        choose_coil_batch(device_, own_.size()))
      .forward(images, {}, centre.part(own_).reshaped({own_.size(), element_count(sides)}));
  ranks.allreduce(centre);
  return centre;
}

Index Calibration::bytes(Index samples, bool off_resonant) const {
  const Index pixels = element_count(window_);
  const Index count = (lattice_ ? 0 : samples) + ample_samples_per_pixel * pixels;
  const Encoding encoding{window_, calibration_nufft, lattice_, off_resonant};
  const int coil_batch = std::max(choose_coil_batch(Device::cpu, own_.size()),
                                  choose_coil_batch(Device::cuda, own_.size()));
  return encoding.transform_bytes(count, coil_batch, coil_batch) +
         encoding.normal_bytes(count, coil_batch) + count * Index{sizeof(KPoint) + sizeof(float)} +
         own_.size() * (count + (ample_samples_per_pixel + 2 + Cg::arrays) * pixels) *
             Index{sizeof(Complex)};
}

}  // namespace ff::mri
