#include "tests/support/mri_scenes.hpp"

#include "kernels/core/boxes.hpp"
#include "kernels/mri/coils/coil_maps.hpp"
#include "src/core/arrays/in_memory.hpp"
#include "src/mri/scan/trajectories.hpp"
#include "tests/support/dice.hpp"

namespace ff::test {

Complexes draw_subject(Subject subject, const Shape& shape, std::uint64_t seed, double size) {
  Dice dice(seed);
  std::vector<std::array<double, 5>> organs(8);  // x, y, their half axes, and the contrast
  for (auto& organ : organs)
    organ = {dice.real(-0.5, 0.5), dice.real(-0.5, 0.5), dice.real(0.07, 0.3), dice.real(0.07, 0.3),
             dice.real(-0.2, 0.4)};
  const double pixels = size * static_cast<double>(shape[2]) / 2;  // in the object's radius
  Complexes values(element_count(shape));
  float peak = 0;
  for (Index i = 0; i < std::ssize(values); ++i) {
    const auto place = [&](Index index, std::size_t axis) {
      const Index n = index % shape[axis] - shape[axis] / 2;
      return 2 * static_cast<double>(n) / static_cast<double>(shape[axis]) / size;
    };
    const double x = place(i, 2);
    const double y = place(i / shape[2], 1);
    const double radius = std::hypot(1.1 * x, y, place(i / shape[2] / shape[1], 0));
    double value = 0.5;
    for (const auto& [cx, cy, a, b, contrast] : organs)
      value += std::hypot((x - cx) / a, (y - cy) / b) < 1 ? contrast : 0;
    if (subject == Subject::texture) value += dice.real(-0.2, 0.2);
    if (subject == Subject::ring) value = std::exp(-std::pow((radius - 0.75) * pixels / 0.8, 2));
    if (subject == Subject::dots) value = dice.real(0, 1) < 0.012 ? 1 : 0;
    if (subject == Subject::blob) value = std::exp(-7 * radius * radius);
    values[i] = Complex(std::polar(radius < 1 ? std::abs(value) : 0, 0.8 * x + 0.4 * y));
    peak = std::max(peak, std::abs(values[i]));
  }
  for (Complex& value : values) value /= peak;
  return values;
}

Trajectory undersampled(Readouts readouts, Index side, Index acceleration) {
  if (readouts == Readouts::radial)
    return mri::golden_radial(11 * side / 7 / acceleration, 2 * side);
  Trajectory kept;
  if (readouts == Readouts::spiral) {
    const Index length = side * side / 4;
    const Trajectory arms = mri::spirals(12, length, side);
    for (Index arm = 0; arm < 12; arm += acceleration)
      kept.insert(kept.end(), arms.begin() + arm * length, arms.begin() + (arm + 1) * length);
    return kept;
  }
  const auto frequency = [&](Index n) {
    return static_cast<double>(n) / static_cast<double>(side);
  };
  for (Index y = -(side / 2); y < side - side / 2; ++y) {
    if (y % acceleration != 0 && (y < -8 || y >= 8)) continue;
    for (Index x = -(side / 2); x < side - side / 2; ++x)
      kept.push_back({frequency(x), frequency(y), 0});
  }
  return kept;
}

Complexes ring_maps(const Shape& shape, Index coils) {
  if (coils == 1) return Complexes(element_count(shape), 1);
  const Array<Complex> maps(mri::with_coils(shape, coils), Device::cpu);
  nufft::draw_ring_of_coils(coils, {0, coils}, maps);
  return download(maps);
}

Scene& Scene::measure(double snr, std::uint64_t seed, Complexes maps) {
  if (maps.empty()) maps = ring_maps(shape, coils);
  samples.resize(coils * trajectory.size());
  mri::Nufft(mri::Grid(shape, 2, 7), view_of(trajectory), 4)
      .forward(view_of(truth), view_of(maps).reshaped(mri::with_coils(shape, coils)),
               view_of(samples).reshaped({coils, std::ssize(trajectory)}));
  add_noise(static_cast<float>(std::sqrt(0.5) / snr), seed, 0, as_floats(view_of(samples)));
  return *this;
}

Scene& Scene::measure_delayed(const std::array<double, 5>& delays, Index length, double snr) {
  const auto [xx, yy, xy, bx, by] = delays;
  const Trajectory stated = trajectory;
  Complexes phases(stated.size());
  for (Index i = 0; i < std::ssize(stated); ++i) {
    const Index first = i / length * length;
    const double dx = stated[first + 1].x - stated[first].x;
    const double dy = stated[first + 1].y - stated[first].y;
    trajectory[i].x += xx * dx + xy * dy;
    trajectory[i].y += xy * dx + yy * dy;
    phases[i] = std::polar(1.0, (bx * dx + by * dy) / std::hypot(dx, dy));
  }
  measure(snr, 1).trajectory = stated;
  for (std::size_t i = 0; i < samples.size(); ++i) samples[i] *= phases[i % phases.size()];
  return *this;
}

Scene& Scene::crop(const Shape& middle) {
  Box box;
  for (std::size_t axis = 0; axis < 3; ++axis)
    box.push_back(Range{0, middle[axis]}.shifted(shape[axis] / 2 - middle[axis] / 2));
  truth = read_values<Complex>(*memory_source("the truth", view_of(truth).reshaped(shape)), box);
  shape = middle;
  return *this;
}

Scene& Scene::narrow(const Shape& middle) {
  const float gain = std::sqrt(static_cast<float>(element_count(middle)) /
                               static_cast<float>(element_count(shape)));
  for (Complex& value : truth) value *= gain;
  return crop(middle);
}

mri::Scan Scene::scan() const {
  const Index count = std::ssize(trajectory);
  return mri::scan_of(
      memory_source("the samples", view_of(samples).reshaped({coils, count})),
      memory_source("the trajectory", trajectory.data(), {NumberType::Kind::real, sizeof(double)},
                    {count, 3}, Device::cpu));
}

Scene scene_of(Subject subject, Index side, Trajectory trajectory, Index coils) {
  const Shape shape{1, side, side};
  return {shape, draw_subject(subject, shape, 1), std::move(trajectory), coils};
}

Scene random_scene(std::uint64_t seed, std::string& description) {
  Dice dice(seed + 1000);
  const Index subject = static_cast<Index>(seed % 5);
  const Index readouts = static_cast<Index>(seed % 3);
  const Index side = dice.whole(40, 64);
  const auto coils = dice.one_of<Index>({1, 2, 4, 8});
  const Index acceleration = dice.whole(1, readouts == 0 ? 6 : std::min<Index>(coils, 3));
  const auto snr = dice.one_of<double>({3, 10, 30, 100, 1000});
  description =
      fmt::format("seed {}: {} of {} pixels, {} / {}, {} coil(s), SNR {}", seed,
                  std::array{"organs", "texture", "ring", "dots", "blob"}.at(subject), side,
                  std::array{"radial", "spiral", "lines"}.at(readouts), acceleration, coils, snr);
  const Shape shape{1, side, side};
  Scene scene{shape, draw_subject(static_cast<Subject>(subject), shape, seed, dice.real(0.7, 0.95)),
              undersampled(static_cast<Readouts>(readouts), side, acceleration), coils};
  return scene.measure(snr, seed);
}

Reconstruction reconstruct(const Scene& scene, mri::Settings settings, Device device) {
  Reconstruction result{};
  Run run(device == Device::cpu ? Executor() : Executor::current());
  run.log = Log({.note = [&](const std::string& text) { result.notes += text + '\n'; },
                 .warning = [&](const std::string& text) { result.warnings += text + '\n'; }});
  if (settings.scan.shape.empty()) settings.scan.shape = scene.shape;
  settings.scan.trajectory.units = mri::Units::cycles_per_pixel;
  const mri::Plan plan = mri::plan(run, scene.scan(), std::move(settings));
  result.settings = plan.settings;
  result.image.resize(element_count(plan.shape()));
  MemorySink sink(view_of(result.image).reshaped(plan.shape()));
  result.lambda = mri::reconstruct(run, plan, sink).lambdas.at(0);
  return result;
}

Values magnitudes(const Complexes& values) {
  Values lengths(values.size());
  std::ranges::transform(values, lengths.begin(), [](Complex value) { return std::abs(value); });
  return lengths;
}

}  // namespace ff::test
