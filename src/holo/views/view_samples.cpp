#include "src/holo/views/view_samples.hpp"

#include <fmt/format.h>

#include <array>

#include "kernels/core/device.hpp"
#include "kernels/holo/hogels.hpp"
#include "kernels/holo/propagator.hpp"
#include "src/core/arrays/srgb.hpp"
#include "src/core/arrays/threads.hpp"

namespace ff::holo {
namespace {

/// The views that are kept along one axis.
std::vector<Index> kept_views(Index stored, Index step, std::optional<Index> wanted) {
  const Index available = ceil_div(stored, step);
  const Index count = wanted.value_or(available);
  if (count > available) {
    throw InputError(fmt::format(
        "--subset asks for {} views along an axis that has {}.\nAsk for fewer.", count, available));
  }
  const Index first = (stored - 1 - (count - 1) * step) / 2;
  std::vector<Index> kept(count);
  for (Index i = 0; i < count; ++i) kept[i] = first + i * step;
  return kept;
}

/// A channel's level where it has one: a colour's, or for one wavelength Openholo's whole-number
/// mean of all three.
int channel_level(const Image& image, Index pixel, Index channel, Index channels) {
  const Index first = pixel * image.channels();
  if (image.colours == 1) return image.level(first);
  if (channels == 3) return image.level(first + channel);
  const int unit = image.white() / 255;
  return (image.level(first) + image.level(first + 1) + image.level(first + 2)) / (3 * unit) * unit;
}

/// `table` has the light of each level.
float channel_light(const Image& image, Index pixel, Index channel, const Tone& tone,
                    const std::vector<float>& table) {
  const Index first = pixel * image.channels();
  const float opacity = image.alpha && tone.composite
                            ? static_cast<float>(image.level(first + image.colours)) /
                                  static_cast<float>(image.white())
                            : 1;
  if (tone.channels == 3 || image.colours == 1 || tone.mode == Mode::openholo) {
    return opacity * table[channel_level(image, pixel, channel, tone.channels)];
  }
  constexpr std::array<float, 3> luminance{0.2126F, 0.7152F, 0.0722F};  // ITU-R BT.709
  float sum = 0;
  for (int colour = 0; colour < 3; ++colour)
    sum += luminance[colour] * table[image.level(first + colour)];
  return opacity * sum;
}

template <class T>
Array<T> moved_to(Device device, Array<T> values) {
  if (device == values.device()) return values;
  Array<T> moved(values.shape(), device);
  copy(values, moved);
  return moved;
}

}  // namespace

Index Order::stored_number(const Shape& stored, Index v, Index u) const {
  const Shape ordered = grid(stored);
  const Index row = flip_v ? ordered[0] - 1 - v : v;
  const Index column = flip_u ? ordered[1] - 1 - u : u;
  return transpose ? column * stored[1] + row : row * stored[1] + column;
}

std::vector<float> Tone::amplitudes(int white) const {
  std::vector<float> table(white + 1);
  for (int level = 0; level <= white; ++level) {
    const double share = static_cast<double>(level) / white;
    table[level] = static_cast<float>(
        mode == Mode::openholo ? 255 * share : std::sqrt(linear ? share : linear_from_srgb(share)));
  }
  return table;
}

LightMeter::LightMeter(const Tone& tone, int bits) : tone_(tone), narrow_(tone.amplitudes(255)) {
  if (bits > 8) wide_ = tone.amplitudes(65535);
  for (float& value : narrow_) value *= value;
  for (float& value : wide_) value *= value;
}

Picture LightMeter::light(const Image& image, Index channel, Index bin) const {
  const Shape shape{image.height / bin, image.width / bin};
  Picture picture{shape, std::vector<float>(element_count(shape))};
  const std::vector<float>& table = image.bits == 8 ? narrow_ : wide_;
  const float share = 1 / static_cast<float>(bin * bin);
  for (Index y = 0; y < shape[0] * bin; ++y) {
    float* const row = &picture.values[y / bin * shape[1]];
    for (Index x = 0; x < shape[1]; ++x) {
      for (Index i = 0; i < bin; ++i)
        row[x] +=
            share * channel_light(image, y * image.width + x * bin + i, channel, tone_, table);
    }
  }
  return picture;
}

Rays ViewSamples::rays(Index channel) const {
  ensure(channel >= channels.begin && channel < channels.end, "a rank has only its own channels");
  const Index own = channel - channels.begin;
  return {hogels, amplitudes.data() + (levels.given() ? 0 : own),
          levels.given() ? levels.data() + own : nullptr, static_cast<int>(channels.size()), shift};
}

Rays ViewSamples::rays(Index channel, Index frame, Index seed) const {
  Rays scattered = rays(channel);
  scattered.random_phase = true;
  scattered.seed = seed;
  scattered.stream = 3 * frame + channel;
  return scattered;
}

ChosenViews::ChosenViews(LightField source, const ViewChoice& choice, const Tone& tone, bool tiled)
    : source_(std::move(source)), choice_(choice), tone_(tone) {
  const Shape grid = choice.order.grid(source_.grid);
  const auto kept = [&](std::size_t axis) {
    return kept_views(grid[axis], choice.step,
                      choice.subset.empty() ? std::nullopt : std::optional(choice.subset[axis]));
  };
  const std::vector<Index> rows = kept(0);
  const std::vector<Index> columns = kept(1);
  const Shape views{std::ssize(rows), std::ssize(columns)};
  const Shape pixels = binned();
  if (std::max(views[0], views[1]) > most_views_per_axis || element_count(views) > most_views ||
      std::max((tiled ? views[0] : 1) * pixels[0], (tiled ? views[1] : 1) * pixels[1]) >
          longest_side ||
      element_count(pixels) == 0) {
    throw InputError(fmt::format(
        "{}: {} views of {} pixels are outside the limits: {} views along an axis, {} in all, and "
        "a hologram of 1 to {} pixels a side.\nChange them with --subset, --view-step or --bin.",
        source_.name, describe_shape(views), describe_shape(pixels), most_views_per_axis,
        most_views, longest_side));
  }
  hogels_ = {static_cast<int>(views[0]), static_cast<int>(views[1])};
  resize(pixels);
  for (const Index v : rows) {
    for (const Index u : columns)
      stored_numbers_.push_back(choice.order.stored_number(source_.grid, v, u));
  }
}

void ChosenViews::resize(const Shape& pixels) {
  hogels_.height = static_cast<int>(pixels[0]);
  hogels_.width = static_cast<int>(pixels[1]);
}

Shape ChosenViews::binned() const {
  return {source_.format.height / choice_.bin, source_.format.width / choice_.bin};
}

double ChosenViews::steps_from_middle(Axis axis, double place) const {
  const std::vector<Index> kept =
      kept_views(choice_.order.grid(source_.grid)[axis == Axis::down ? 0 : 1], choice_.step,
                 axis == Axis::down ? hogels_.down : hogels_.across);
  return (place - static_cast<double>(kept.front() + kept.back()) / 2) /
         static_cast<double>(choice_.step);
}

AxisFit ChosenViews::fit(const Optics& optics, Axis axis, Index stored, double covered,
                         double ray_plane) const {
  const std::size_t side = axis == Axis::down ? 0 : 1;
  const double per_view_pixel = static_cast<double>(stored) / covered;
  const Index length = optics.picture_length(axis);
  return {static_cast<int>(optics.plane()[side]),
          static_cast<int>(optics.picture_start(axis)),
          static_cast<int>(length),
          static_cast<int>(stored),
          static_cast<float>(per_view_pixel * static_cast<double>(binned()[side]) /
                             static_cast<double>(length)),
          optics.views(axis),
          static_cast<float>(per_view_pixel * ray_plane)};
}

bool ChosenViews::keeps_levels() const {
  const Image& format = source_.format;
  const bool mixes = tone_.channels == 1 && format.colours == 3 && tone_.mode == Mode::physical;
  return format.bits == 8 && format.height == hogels_.height && format.width == hogels_.width &&
         choice_.bin == 1 && !mixes && !(format.alpha && tone_.composite);
}

Index ChosenViews::bytes(Range channels) const {
  return element_count(hogels_.plane()) * channels.size() *
         (keeps_levels() ? 1 : Index{sizeof(float)});
}

void ChosenViews::decode_each(const std::function<void(Index, const Image&)>& store) const {
  const ViewReader read = source_.open();
  in_parallel(hogels_.views(), [&](Index view) {
    const Image image = read(stored_numbers_[view]);
    const Image& format = source_.format;
    ensure(
        image.height == format.height && image.width == format.width && image.bits <= format.bits,
        "a view must not change while it is read");
    store(view, image);
  });
}

Index ChosenViews::decoding_bytes() const {
  const Image& view = source_.format;
  const Index pixels = view.height * view.width;
  const Index as_floats = source_.array ? view.channels() * Index{sizeof(float)} : 0;
  return pixels * (cpu_threads() * (view.pixel_bytes() + as_floats) +
                   (source_.is_one_picture ? element_count(source_.grid) * view.pixel_bytes() : 0));
}

Reads ChosenViews::reads(Range channels) const {
  return channels.empty() ? Reads() : source_.reads_of(stored_numbers_);
}

ViewSamples ChosenViews::load(Range channels, Device device,
                              const std::optional<Communicator>& ranks) const {
  ReadPlan plan(reads(channels), ranks);
  plan.unpack_ahead();
  ViewSamples samples{hogels_, channels, {}, {}};
  if (channels.empty()) return samples;
  const Shape shape{hogels_.views(), Index{hogels_.height} * hogels_.width, channels.size()};
  if (keeps_levels()) {
    Array<std::uint8_t> levels(shape, Device::cpu);
    decode_each([&](Index view, const Image& image) {
      std::uint8_t* next = levels.part({view, view + 1}).data();
      for (Index pixel = 0; pixel < shape[1]; ++pixel) {
        for (Index channel = channels.begin; channel < channels.end; ++channel)
          *next++ = static_cast<std::uint8_t>(channel_level(image, pixel, channel, tone_.channels));
      }
    });
    samples.levels = moved_to(device, std::move(levels));
    samples.amplitudes = upload(tone_.amplitudes(255), device);
    return samples;
  }
  const LightMeter meter(tone_, source_.format.bits);
  Array<float> amplitudes(shape, Device::cpu);
  decode_each([&](Index view, const Image& image) {
    for (Index own = 0; own < channels.size(); ++own) {
      const Picture light = meter.light(image, channels.begin + own, choice_.bin)
                                .resampled({hogels_.height, hogels_.width});
      float* const first = amplitudes.part({view, view + 1}).data() + own;
      for (Index pixel = 0; pixel < shape[1]; ++pixel)
        first[pixel * shape[2]] = std::sqrt(light.values[pixel]);
    }
  });
  samples.amplitudes = moved_to(device, std::move(amplitudes));
  return samples;
}

}  // namespace ff::holo
