#include "kernels/holo/coding.hpp"

#include "kernels/core/elementwise.hpp"
#include "kernels/core/rows.hpp"

namespace ff::holo {

Bounds joined(const std::vector<Bounds>& ranges) {
  Bounds whole{INFINITY, -INFINITY};
  for (const Bounds range : ranges) {
    whole = {std::min(whole.lower, range.lower), std::max(whole.upper, range.upper)};
  }
  return whole;
}

Bounds range_of(const Reading& reading, const View<const Complex>& field) {
  const Array<Bounds> rows({field.extent(0)}, field.device());
  for_each_row(field.device(), rows.size(),
               loops::RowRanges{reading, cx(field), field.extent(1), rows.data()});
  return joined(download(rows));
}

template <class Level>
void quantise(const Reading& reading, const Quantiser& quantiser, const View<const Complex>& field,
              const View<Level>& levels) {
  ensure(levels.size() == field.size() * reading.sub_pixels(), "each sub-pixel needs its level");
  for_each_row(
      field.device(), field.extent(0),
      loops::RowLevels<Level>{reading, quantiser, cx(field), field.extent(1), levels.data()});
}

template void quantise(const Reading&, const Quantiser&, const View<const Complex>&,
                       const View<std::uint8_t>&);
template void quantise(const Reading&, const Quantiser&, const View<const Complex>&,
                       const View<std::uint16_t>&);
template void quantise(const Reading&, const Quantiser&, const View<const Complex>&,
                       const View<float>&);

void diffuse_errors(const Reading& reading, const View<Complex>& field) {
  const Index columns = field.extent(1);
  std::vector<Complex> values = download(field);
  const Cx onward = reading.carrier_at(1);
  std::vector<Cx> errors(columns + 2);  // with a spare one at each end
  std::vector<Cx> next(columns + 2);
  for (Index row = 0; row < field.extent(0); ++row) {
    Cx* const pixels = cx(view_of(values)) + row * columns;
    const Cx wave = reading.carrier_at(row);
    for (Index x = 0; x < columns; ++x) {
      const Cx wanted = errors[x + 1] + reading.gain * pixels[x] * wave;
      pixels[x] = {wanted.re < 0 ? -1.0F : 1.0F, 0};
      const Cx error = (1.0F / 16) * (wanted - pixels[x]);
      errors[x + 2] += 7 * error;
      const Cx turned = error * onward;
      next[x] += 3 * turned;
      next[x + 1] += 5 * turned;
      next[x + 2] += turned;
    }
    errors.swap(next);
    std::ranges::fill(next, Cx{});
  }
  copy(view_of(values), field);
}

void light_levels(const Reading& reading, const View<const float>& shown,
                  const View<const float>& levels, const View<Complex>& field) {
  ensure(levels.size() == field.size() * reading.sub_pixels(), "each sub-pixel needs its level");
  const double sum =
      sum_over(field.device(), field.size(),
               loops::LightLevels{reading.quantity, shown.data(), static_cast<int>(shown.size()),
                                  levels.data(), cx(field)});
  if (reading.quantity != Quantity::off_axis && reading.quantity != Quantity::binary) return;
  for_each_row(
      field.device(), field.extent(0),
      loops::DropCarrier{reading, static_cast<float>(sum / static_cast<double>(field.size())),
                         cx(field), field.extent(1)});
}

}  // namespace ff::holo
