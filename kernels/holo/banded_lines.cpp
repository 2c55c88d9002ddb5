#include "kernels/holo/banded_lines.hpp"

#include "kernels/core/device.hpp"
#include "kernels/core/vector_widths.hpp"

namespace ff::holo {
namespace {

template <bool Adjoint>
FF_FOR_EACH_VECTOR_WIDTH void multiply_by_transfer(TransferTables tables, AxisTerm column,
                                                   Index length, const Cx* from, Cx* to) {
#pragma omp simd
  for (Index i = 0; i < length; ++i) {
    const AxisTerm& row = tables.down[i];
    const Cx factor =
        tables.at({row.sine_squared, row.turns, row.least_cosine_squared, row.window}, column);
    const float re = from[i].re;
    const float im = from[i].im;
    if constexpr (Adjoint) {
      to[i].re += re * factor.re + im * factor.im;
      to[i].im += im * factor.re - re * factor.im;
    } else {
      to[i].re = re * factor.re - im * factor.im;
      to[i].im = re * factor.im + im * factor.re;
    }
  }
}

}  // namespace

BandedLines::BandedLines(const Shape& field, const Shape& padded, Index spares)
    : field_(field),
      padded_(padded),
      bands_(ceil_div(padded[1], band_columns)),
      // An odd number of cache lines, so that a worker's lines do not evict each other.
      pitch_((ceil_div(std::max(padded[0], padded[1]), band_columns) | 1) * band_columns),
      lines_(zeros<Complex>({cpu_threads(), band_columns + spares, pitch_}, Device::cpu)),
      row_forward_(plan_line(padded[1], FftSign::forward)),
      row_inverse_(plan_line(padded[1], FftSign::inverse)),
      column_forward_(plan_line(padded[0], FftSign::forward)),
      column_inverse_(plan_line(padded[0], FftSign::inverse)) {}

FftwPlan<Cx, Cx> BandedLines::plan_line(Index length, FftSign sign) const {
  return plan_lines(static_cast<int>(length), 1, sign, cx(lines_), cx(lines_) + pitch_);
}

Array<Complex> BandedLines::allocate() const {
  return {{bands_, field_[0], band_columns}, Device::cpu};
}

std::vector<int> BandedLines::bins() const {
  std::vector<int> bins(padded_[0] + padded_[1]);
  std::iota(bins.begin(), bins.begin() + padded_[0], 0);
  std::iota(bins.begin() + padded_[0], bins.end(), 0);
  return bins;
}

void BandedLines::transform_rows(const Cx* field, const float* weights, Cx* bands) const {
  share_out(field_[0], [&](Index row, Cx* values) {
    const Index first = row * field_[1];
    std::fill(std::copy_n(field + first, field_[1], values), values + padded_[1], Cx{});
    if (weights != nullptr) {
      for (Index x = 0; x < field_[1]; ++x) values[x] = weights[first + x] * values[x];
    }
    Cx* const spectrum = line(values, band_columns);
    row_forward_(values, spectrum);
    for (Index band = 0; band < bands_; ++band)
      std::copy_n(spectrum + band * band_columns, band_columns, bands + offset(band, row));
  });
}

void BandedLines::restore_rows(const Cx* bands, Cx* field) const {
  share_out(field_[0], [&](Index row, Cx* spectrum) {
    for (Index band = 0; band < bands_; ++band)
      std::copy_n(bands + offset(band, row), band_columns, spectrum + band * band_columns);
    Cx* const values = line(spectrum, band_columns);
    row_inverse_(spectrum, values);
    std::copy_n(values, field_[1], field + row * field_[1]);
  });
}

void BandedLines::load_band(const Cx* bands, Index band, Cx* lines) const {
  const Cx* const from = bands + offset(band, 0);
  for (Index row = 0; row < field_[0]; ++row) {
    for (Index i = 0; i < band_columns; ++i) lines[i * pitch_ + row] = from[row * band_columns + i];
  }
  for (Index i = 0; i < band_columns; ++i)
    std::fill(line(lines, i) + field_[0], line(lines, i) + padded_[0], Cx{});
}

void BandedLines::store_band(const Cx* lines, Index band, Cx* bands) const {
  Cx* const to = bands + offset(band, 0);
  for (Index row = 0; row < field_[0]; ++row) {
    for (Index i = 0; i < band_columns; ++i) to[row * band_columns + i] = lines[i * pitch_ + row];
  }
}

void apply_transfer(const TransferTables& tables, Index column, Index length, const Cx* from,
                    Cx* to) {
  multiply_by_transfer<false>(tables, tables.across[column], length, from, to);
}

void add_adjoint_transfer(const TransferTables& tables, Index column, Index length, const Cx* from,
                          Cx* to) {
  multiply_by_transfer<true>(tables, tables.across[column], length, from, to);
}

}  // namespace ff::holo
