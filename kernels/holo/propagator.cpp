#include "kernels/holo/propagator.hpp"

#include "kernels/core/device.hpp"
#include "kernels/core/elementwise.hpp"
#include "kernels/core/vector_widths.hpp"
#include "kernels/fft/fftw.hpp"
#include "kernels/holo/transfer_series.hpp"

namespace ff::holo {
namespace {

/// Between the passes, rows are cut into bands of this many columns, a cache line, and stored as
/// [band, row, column].
constexpr Index band_columns = 8;

FF_FOR_EACH_VECTOR_WIDTH void apply_transfer(TransferTables tables, AxisTerm column, Index length,
                                             Cx* line) {
#pragma omp simd
  for (Index i = 0; i < length; ++i) {
    const AxisTerm& row = tables.down[i];
    const Cx factor =
        tables.at({row.sine_squared, row.turns, row.least_cosine_squared, row.window}, column);
    const float re = line[i].re;
    const float im = line[i].im;
    line[i].re = re * factor.re - im * factor.im;
    line[i].im = re * factor.im + im * factor.re;
  }
}

FF_FOR_EACH_VECTOR_WIDTH void apply_series(TransferTables::Series series, Index column,
                                           Index length, Cx* line, Cx* sums) {
  std::fill_n(sums, length, Cx{});
  for (Index term = 0; term < series.terms; ++term) {
    const Cx across = series.across[term * series.pitch + column];
    const Cx* const down = series.down + term * series.pitch;
#pragma omp simd
    for (Index i = 0; i < length; ++i) {
      sums[i].re += across.re * down[i].re - across.im * down[i].im;
      sums[i].im += across.re * down[i].im + across.im * down[i].re;
    }
  }
  for (Index i = 0; i < length; ++i) line[i] = line[i] * sums[i];
}

class FftwPropagator final : public Propagator {
 public:
  FftwPropagator(const Shape& field, const Shape& padded)
      : Propagator(field, padded),
        bands_(ceil_div(padded[1], band_columns)),
        // An odd number of cache lines, so that a worker's lines do not evict each other.
        pitch_((ceil_div(std::max(padded[0], padded[1]), band_columns) | 1) * band_columns),
        taken_({bands_, field[0], band_columns}, Device::cpu),
        filtered_(taken_.shape(), Device::cpu),
        lines_(zeros<Complex>({cpu_threads(), band_columns + 1, pitch_}, Device::cpu)),
        row_forward_(plan_line(padded[1], FftSign::forward)),
        row_inverse_(plan_line(padded[1], FftSign::inverse)),
        column_forward_(plan_line(padded[0], FftSign::forward)),
        column_inverse_(plan_line(padded[0], FftSign::inverse)) {
    std::vector<int> bins(padded[0] + padded[1]);
    std::iota(bins.begin(), bins.begin() + padded[0], 0);
    std::iota(bins.begin() + padded[0], bins.end(), 0);
    order_bins(bins, Device::cpu);
  }

  void take(const View<const Complex>& field) override {
    share_out(field_[0], [&](Index row, Cx* line, Cx* spare) {
      std::fill(std::copy_n(cx(field) + row * field_[1], field_[1], line), line + padded_[1], Cx{});
      row_forward_(line, spare);
      for (Index band = 0; band < bands_; ++band) {
        std::copy_n(spare + band * band_columns, band_columns, cx(taken_) + offset(band, row));
      }
    });
  }

 private:
  [[nodiscard]] FftwPlan<Cx, Cx> plan_line(Index length, FftSign sign) const {
    return plan_lines(static_cast<int>(length), 1, sign, cx(lines_), cx(lines_) + pitch_);
  }

  [[nodiscard]] Index offset(Index band, Index row) const {
    return (band * field_[0] + row) * band_columns;
  }

  /// Calls work(item, a band of lines, a spare line), with the lines of the thread that it runs on.
  template <class Work>
  void share_out(Index items, Work work) const {
    const Index workers = lines_.extent(0);
    for_each(Cpu{}, workers, [&](Index worker) {
      Cx* const lines = cx(lines_.part({worker, worker + 1}));
      for (Index item = items * worker / workers; item < items * (worker + 1) / workers; ++item) {
        work(item, lines, lines + band_columns * pitch_);
      }
    });
  }

  void filter_band(const TransferTables& tables, Index band, Cx* lines, Cx* spare) const {
    const Cx* const from = cx(taken_) + offset(band, 0);
    Cx* const to = cx(filtered_) + offset(band, 0);
    for (Index row = 0; row < field_[0]; ++row) {
      for (Index i = 0; i < band_columns; ++i)
        lines[i * pitch_ + row] = from[row * band_columns + i];
    }
    for (Index i = 0; i < std::min(band_columns, padded_[1] - band * band_columns); ++i) {
      Cx* const line = lines + i * pitch_;
      std::fill(line + field_[0], line + padded_[0], Cx{});
      column_forward_(line, spare);
      if (const Index column = band * band_columns + i; tables.series.terms > 0) {
        apply_series(tables.series, column, padded_[0], spare, line);
      } else {
        apply_transfer(tables, tables.across[column], padded_[0], spare);
      }
      column_inverse_(spare, line);
    }
    for (Index row = 0; row < field_[0]; ++row) {
      for (Index i = 0; i < band_columns; ++i) to[row * band_columns + i] = lines[i * pitch_ + row];
    }
  }

  void filter(const TransferTables& tables, Cx* field) override {
    share_out(bands_,
              [&](Index band, Cx* lines, Cx* spare) { filter_band(tables, band, lines, spare); });
    share_out(field_[0], [&](Index row, Cx* line, Cx* spare) {
      for (Index band = 0; band < bands_; ++band) {
        std::copy_n(cx(filtered_) + offset(band, row), band_columns, line + band * band_columns);
      }
      row_inverse_(line, spare);
      std::copy_n(spare, field_[1], field + row * field_[1]);
    });
  }

  Index bands_;
  Index pitch_;
  Array<Complex> taken_;
  Array<Complex> filtered_;
  Array<Complex> lines_;
  FftwPlan<Cx, Cx> row_forward_;
  FftwPlan<Cx, Cx> row_inverse_;
  FftwPlan<Cx, Cx> column_forward_;
  FftwPlan<Cx, Cx> column_inverse_;
};

std::unique_ptr<Propagator> plan_propagator(Cpu, const Shape& field, const Shape& padded) {
  return std::make_unique<FftwPropagator>(field, padded);
}

}  // namespace

void Propagator::give(const Transfer& transfer, const View<Complex>& field) {
  ensure(field.size() == element_count(field_), "a field must have its propagator's size");
  for_each(terms_.device(), terms_.size(),
           loops::AxisTerms{transfer, static_cast<int>(padded_[0]), static_cast<int>(padded_[1]),
                            bins_.data(), terms_.data()});
  filter({terms_.data(), terms_.data() + padded_[0], static_cast<float>(-transfer.waves() / 2),
          static_cast<float>(1.0 / static_cast<double>(element_count(padded_)))},
         cx(field));
}

Array<Cx> Propagator::series_of(const Transfer& transfer, const Shape& other) const {
  std::vector<Cx> series = series_factors(transfer, field_, other, padded_);
  const std::vector<int> bins = download(bins_);
  for (auto term = series.begin(); term != series.end(); term += bins_.size()) {
    const std::vector<Cx> natural(term, term + bins_.size());
    for (Index i = 0; i < bins_.size(); ++i)
      term[i] = natural[(i < padded_[0] ? 0 : padded_[0]) + bins[i]];
  }
  return upload(series, bins_.device());
}

void Propagator::give_by_series(const View<const Cx>& series, const View<Complex>& field) {
  ensure(field.size() == element_count(field_), "a field must have its propagator's size");
  TransferTables tables{};
  tables.series = {series.data(), series.data() + padded_[0],
                   static_cast<int>(series.size() / bins_.size()), static_cast<int>(bins_.size())};
  filter(tables, cx(field));
}

void Propagator::order_bins(const std::vector<int>& bins, Device device) {
  bins_ = upload(bins, device);
  terms_ = Array<AxisTerm>(bins_.shape(), device);
}

Index Propagator::bytes(const Shape& field, const Shape& padded) {
  constexpr Index spare = 32;  // either back end rounds the sides up
  return 2 * (field[0] + spare) * (padded[1] + spare) * Index{sizeof(Complex)};
}

std::unique_ptr<Propagator> plan_propagator(const Shape& field, const Shape& padded,
                                            Device device) {
  ensure(padded[0] >= field[0] && padded[1] >= field[1], "a padded plane must hold its field");
  return dispatch(device, [&](auto backend) { return plan_propagator(backend, field, padded); });
}

}  // namespace ff::holo
