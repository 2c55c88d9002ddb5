#include "kernels/holo/coding.hpp"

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

}  // namespace ff::holo
