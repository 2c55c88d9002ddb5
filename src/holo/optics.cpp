#include "src/holo/optics.hpp"

#include "kernels/fft/fft.hpp"

namespace ff::holo {

Shape Optics::plane() const {
  return modulator.empty() ? Shape{picture_length(Axis::down), picture_length(Axis::across)}
                           : modulator;
}

Index Optics::picture_length(Axis axis) const {
  return Index{axis == Axis::down ? hogels.height : hogels.width} * spacing(axis);
}

Index Optics::picture_start(Axis axis) const {
  const Index spare = plane()[axis == Axis::down ? 0 : 1] - picture_length(axis);
  return spare % spacing(axis) / 2 + spare / spacing(axis) / 2 * spacing(axis);
}

double Optics::period(Axis axis) const {
  if (method == Method::hogels || views(axis) == 1) return views(axis);
  const double own = views(axis) * pitch(axis);
  const double widest = std::max(hogels.down * pitch_y, hogels.across * pitch_x);
  return widest > own ? widest / pitch(axis) : views(axis);
}

RayWindow Optics::window(Axis axis, Index channel) const {
  return {views(axis), period(axis), frequency_step(axis, channel)};
}

double Optics::parting(Axis axis, double z) const {
  return z * reference_wavelength() / (period(axis) * pitch(axis) * pitch(axis));
}

double Optics::reference_wavelength() const {
  return *std::min_element(wavelengths.begin(), wavelengths.end());
}

double Optics::frequency_step(Axis axis, Index channel) const {
  return (mode == Mode::physical ? reference_wavelength() / wavelengths.at(channel) : 1) /
         period(axis);
}

double Optics::view_frequency(Axis axis, Index channel, double view) const {
  const int count = views(axis);
  const double step = frequency_step(axis, channel);
  if (mode == Mode::physical) return step * (view - 0.5 * (count - 1));
  const int middle = count / 2;
  return (axis == Axis::down ? step : -step) * (view + middle);
}

// Openholo's transform is fftshift, FFT, fftshift: exp(-2 pi i (u + m)(j - m) / n) from view u to
// pixel j, for n views and m = floor(n / 2). Its rows run upward, so that its j is n - 1 - j here.
HogelMatrix Optics::hogel_matrix(Axis axis, Index channel) const {
  const int count = views(axis);
  const int middle = count / 2;
  const bool physical = mode == Mode::physical;
  const double origin =
      physical ? 0.5 * (count - 1) : (axis == Axis::down ? count - 1 - middle : middle);
  const double first = view_frequency(axis, channel, 0);
  const double step = view_frequency(axis, channel, 1) - first;
  return {count, step, -first / step, origin, physical ? 1 / std::sqrt(count) : 1};
}

double Optics::white() const {
  return mode == Mode::physical ? 1 : 255.0 * 255 * hogels.views();
}

double Optics::depth_per_disparity(Axis axis) const {
  const double view_pixel =
      scale * (method == Method::hogels ? views(axis) * pitch(axis) : pitch_x);
  return view_pixel * period(axis) * pitch(axis) / reference_wavelength();
}

double Optics::depth_per_disparity() const {
  return depth_per_disparity(hogels.down > hogels.across ? Axis::down : Axis::across);
}

double Optics::critical_distance() const {
  return 2 *
         std::min(static_cast<double>(plane()[0]) * pitch_y * pitch_y,
                  static_cast<double>(plane()[1]) * pitch_x * pitch_x) /
         *std::max_element(wavelengths.begin(), wavelengths.end());
}

Transfer Optics::travel(Index channel, double z) const {
  return {wavelengths.at(channel), z, {pitch_y}, {pitch_x}, false, true};
}

// The margin is as far as light at the corner of the band moves sideways, and a little for
// diffraction. Past twice the field's side the band limit takes over: what it drops has missed the
// field by half a side, which keeps the ringing from its sharp edge small.
Shape Optics::plane_for_travel(double z) const {
  constexpr double diffraction_pixels = 32;
  constexpr Index unit = 16;  // the radix that suits the GPU's transforms best
  const double longest = *std::max_element(wavelengths.begin(), wavelengths.end());
  const double sine = longest / 2 * std::hypot(1 / pitch_y, 1 / pitch_x);
  const double cosine = std::sqrt(std::max(1 - sine * sine, 1e-12));
  Shape padded = plane();
  for (const Axis axis : {Axis::down, Axis::across}) {
    Index& side = padded[axis == Axis::down ? 0 : 1];
    const double spread = std::abs(z) * longest / (2 * pitch(axis) * pitch(axis) * cosine);
    const double margin = std::min(spread, 2.0 * static_cast<double>(side)) + diffraction_pixels;
    side = smooth_length(side + static_cast<Index>(std::ceil(margin)), unit);
  }
  return padded;
}

Transfer Optics::to_hologram(Index channel) const {
  Transfer transfer = travel(channel, distance);
  transfer.carrier = mode == Mode::openholo;
  transfer.band_limit = mode == Mode::physical;
  return transfer;
}

Shape Optics::plane_to_hologram() const {
  if (mode == Mode::physical) return plane_for_travel(distance);
  return {2 * hogels.rows(), 2 * hogels.columns()};
}

}  // namespace ff::holo
