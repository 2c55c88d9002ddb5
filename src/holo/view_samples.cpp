#include "src/holo/view_samples.hpp"

#include <fmt/format.h>

#include <array>

#include "kernels/core/device.hpp"
#include "kernels/holo/hogels.hpp"
#include "kernels/holo/propagator.hpp"
#include "src/core/arrays/srgb.hpp"
#include "src/core/arrays/threads.hpp"

namespace ff::holo {
namespace {

/// The stored indices of the views that are kept along one axis.
std::vector<Index> kept_views(Index stored, bool flip, Index step, std::optional<Index> wanted) {
  const Index available = ceil_div(stored, step);
  const Index count = wanted.value_or(available);
  if (count > available) {
    throw InputError(fmt::format(
        "--subset asks for {} views along an axis that has {}.\nAsk for fewer.", count, available));
  }
  const Index first = (stored - 1 - (count - 1) * step) / 2;
  std::vector<Index> kept(count);
  for (Index i = 0; i < count; ++i)
    kept[i] = flip ? stored - 1 - first - i * step : first + i * step;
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

/// Linear light, as the square of an amplitude from `table`.
float channel_light(const Image& image, Index pixel, Index channel, const Tone& tone,
                    const std::vector<float>& table) {
  const auto light = [&](int level) { return table[level] * table[level]; };
  const Index first = pixel * image.channels();
  const float opacity = image.alpha && tone.composite
                            ? static_cast<float>(image.level(first + image.colours)) /
                                  static_cast<float>(image.white())
                            : 1;
  if (tone.channels == 3 || image.colours == 1 || tone.mode == Mode::openholo) {
    return opacity * light(channel_level(image, pixel, channel, tone.channels));
  }
  constexpr std::array<float, 3> luminance{0.2126F, 0.7152F, 0.0722F};  // ITU-R BT.709
  float sum = 0;
  for (int colour = 0; colour < 3; ++colour)
    sum += luminance[colour] * light(image.level(first + colour));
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

std::vector<float> Tone::amplitudes(int white) const {
  std::vector<float> table(white + 1);
  for (int level = 0; level <= white; ++level) {
    const double share = static_cast<double>(level) / white;
    table[level] = static_cast<float>(
        mode == Mode::openholo ? 255 * share : std::sqrt(linear ? share : linear_from_srgb(share)));
  }
  return table;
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

ChosenViews::ChosenViews(LightField source, const ViewChoice& choice, const Tone& tone)
    : source_(std::move(source)), bin_(choice.bin), tone_(tone) {
  const Shape& grid = source_.grid;
  const auto kept = [&](std::size_t axis, bool flip) {
    return kept_views(grid[choice.transpose ? 1 - axis : axis], flip, choice.step,
                      choice.subset.empty() ? std::nullopt : std::optional(choice.subset[axis]));
  };
  const std::vector<Index> rows = kept(0, choice.flip_v);
  const std::vector<Index> columns = kept(1, choice.flip_u);
  const Shape views{std::ssize(rows), std::ssize(columns)};
  const Shape pixels{source_.format.height / bin_, source_.format.width / bin_};
  if (std::max(views[0], views[1]) > most_views_per_axis || element_count(views) > most_views ||
      std::max(views[0] * pixels[0], views[1] * pixels[1]) > longest_side ||
      element_count(pixels) == 0) {
    throw InputError(fmt::format(
        "{}: {} views of {} pixels are outside the limits: {} views along an axis, {} in all, and "
        "a hologram of 1 to {} pixels a side.\nChange them with --subset, --view-step or --bin.",
        source_.name, describe_shape(views), describe_shape(pixels), most_views_per_axis,
        most_views, longest_side));
  }
  hogels_ = {static_cast<int>(views[0]), static_cast<int>(views[1]), static_cast<int>(pixels[0]),
             static_cast<int>(pixels[1])};
  for (const Index v : rows) {
    for (const Index u : columns) {
      stored_numbers_.push_back(choice.transpose ? u * grid[1] + v : v * grid[1] + u);
    }
  }
}

bool ChosenViews::keeps_levels() const {
  const Image& format = source_.format;
  const bool mixes = tone_.channels == 1 && format.colours == 3 && tone_.mode == Mode::physical;
  return format.bits == 8 && bin_ == 1 && !mixes && !(format.alpha && tone_.composite);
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
  const auto for_each_sample = [&](const auto& array, Index view, auto value) {
    auto* next = array.part({view, view + 1}).data();
    for (Index pixel = 0; pixel < shape[1]; ++pixel) {
      for (Index channel = channels.begin; channel < channels.end; ++channel)
        *next++ = value(pixel, channel);
    }
  };
  if (keeps_levels()) {
    Array<std::uint8_t> levels(shape, Device::cpu);
    decode_each([&](Index view, const Image& image) {
      for_each_sample(levels, view, [&](Index pixel, Index channel) {
        return static_cast<std::uint8_t>(channel_level(image, pixel, channel, tone_.channels));
      });
    });
    samples.levels = moved_to(device, std::move(levels));
    samples.amplitudes = upload(tone_.amplitudes(255), device);
    return samples;
  }
  const std::vector<float> narrow = tone_.amplitudes(255);
  const std::vector<float> wide = tone_.amplitudes(65535);
  Array<float> amplitudes(shape, Device::cpu);
  decode_each([&](Index view, const Image& image) {
    for_each_sample(amplitudes, view, [&](Index pixel, Index channel) {
      const Index corner = (pixel / hogels_.width * image.width + pixel % hogels_.width) * bin_;
      float sum = 0;
      for (Index y = 0; y < bin_; ++y) {
        for (Index x = 0; x < bin_; ++x) {
          sum += channel_light(image, corner + y * image.width + x, channel, tone_,
                               image.bits == 8 ? narrow : wide);
        }
      }
      return std::sqrt(sum) / static_cast<float>(bin_);
    });
  });
  samples.amplitudes = moved_to(device, std::move(amplitudes));
  return samples;
}

}  // namespace ff::holo
