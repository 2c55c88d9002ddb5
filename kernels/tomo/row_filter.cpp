#include "kernels/tomo/row_filter.hpp"

#include <bit>

#include "kernels/core/elementwise.hpp"
#include "kernels/core/fft.hpp"

namespace ff::tomo {
namespace {

/// Batches of 8 MB stay in a large cache from padding to cropping.
Index batch_rows(Index rows, Index length) {
  return std::min(rows, std::max<Index>(1, (Index{1} << 21) / length));
}

}  // namespace

Index RowFilter::length() const {
  const Index reach = repeats + std::max(kept.end, columns - kept.begin);
  return static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(2 * reach)));
}

Index RowFilter::bytes(Index rows) const {
  constexpr Index buffers = 3;  // the rows, their spectra and the transform's work area
  return buffers * batch_rows(rows, length()) * (length() + 2) * Index{sizeof(float)};
}

void RowFilter::apply(const std::vector<float>& view_weights, const View<const float>& projections,
                      const View<float>& filtered) const {
  if (projections.size() == 0) return;
  const Device device = projections.device();
  const Index rows_per_view = projections.extent(1);
  const Index rows = projections.extent(0) * rows_per_view;
  const Index length = this->length();
  const int length_bits = std::countr_zero(static_cast<std::uint64_t>(length));
  ensure(
      std::ssize(response) == length / 2 + 1 && std::ssize(view_weights) == projections.extent(0),
      "a filter needs a factor per frequency and per view");

  std::vector<float> normalised = response;
  for (float& factor : normalised) factor /= static_cast<float>(length);
  const Array<float> factors = upload(normalised, device);
  const Array<float> weights = upload(view_weights, device);
  const Array<float> padded({batch_rows(rows, length), length}, device);
  const Array<Complex> spectra({padded.extent(0), length / 2 + 1}, device);
  const auto fft = plan_real_fft(padded, spectra);

  for (const Range batch : pieces_of({0, rows}, padded.extent(0))) {
    for_each(device, padded.size(),
             loops::PadRows{projections.data() + batch.begin * columns, batch.size(),
                            static_cast<int>(columns), static_cast<int>(repeats), length_bits,
                            padded.data()});
    fft->forward();
    for_each(device, 2 * spectra.size(),
             loops::MultiplySpectra{factors.data(), static_cast<unsigned>(factors.size()),
                                    as_floats(spectra).data()});
    fft->inverse();
    for_each(
        device, batch.size() * kept.size(),
        loops::CropRows{padded.data(), length_bits, static_cast<unsigned>(kept.begin + length),
                        static_cast<unsigned>(kept.size()), static_cast<unsigned>(rows_per_view),
                        static_cast<unsigned>(batch.begin % rows_per_view),
                        weights.data() + batch.begin / rows_per_view,
                        filtered.data() + batch.begin * kept.size()});
  }
}

}  // namespace ff::tomo
