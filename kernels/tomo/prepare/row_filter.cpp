#include "kernels/tomo/prepare/row_filter.hpp"

#include <bit>

#include "kernels/core/elementwise.hpp"
#include "kernels/fft/fft.hpp"

namespace ff::tomo {
namespace {

void filter_rows(Cpu, const RowPass& pass, const std::vector<float>& response) {
  const Array<float> padded({batch_rows(pass.count, pass.length), pass.length}, Device::cpu);
  const Array<Complex> spectra({padded.extent(0), std::ssize(response)}, Device::cpu);
  const auto fft = plan_real_fft(padded, spectra);
  for (const Range batch : split_range({0, pass.count}, padded.extent(0))) {
    for_each(Cpu{}, padded.extent(0), [&](Index i) {
      const float* const row = pass.rows + std::min(batch.begin + i, batch.end - 1) * pass.columns;
      for (int place = 0; place < pass.length; ++place)
        padded.data()[i * pass.length + place] = pass.padded(row, place);
    });
    fft->forward();
    for_each(Cpu{}, batch.size(), [&](Index i) {
      for (Index f = 0; f < spectra.extent(1); ++f)
        spectra.data()[i * spectra.extent(1) + f] *= response[f];
    });
    fft->inverse();
    for_each(Cpu{}, batch.size(), [&](Index i) {
      const Index row = batch.begin + i;
      const float weight = pass.view_weights[row / pass.rows_per_view];
      for (int column = 0; column < pass.kept; ++column) {
        pass.filtered[row * pass.kept + column] =
            weight *
            padded.data()[i * pass.length + ((pass.first_kept + column) & (pass.length - 1))];
      }
    });
  }
}

}  // namespace

// Batches of 8 MB stay in a large cache from padding to cropping.
Index batch_rows(Index rows, Index length) {
  return std::min(rows, std::max<Index>(1, (Index{1} << 21) / length));
}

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
  const Index length = this->length();
  ensure(
      std::ssize(response) == length / 2 + 1 && std::ssize(view_weights) == projections.extent(0),
      "a filter needs a factor per frequency and per view");
  std::vector<float> normalised = view_weights;
  for (float& weight : normalised) weight /= static_cast<float>(length);
  const Array<float> weights = upload(normalised, projections.device());
  const RowPass pass{projections.data(),
                     projections.size() / columns,
                     static_cast<int>(columns),
                     static_cast<int>(repeats),
                     static_cast<int>(length),
                     static_cast<int>(kept.begin),
                     static_cast<int>(kept.size()),
                     projections.extent(1),
                     weights.data(),
                     filtered.data()};
  dispatch(projections.device(), [&](auto backend) { filter_rows(backend, pass, response); });
}

}  // namespace ff::tomo
