#include "kernels/holo/propagator.hpp"

#include "kernels/core/vector_widths.hpp"
#include "kernels/holo/banded_lines.hpp"
#include "kernels/holo/transfer_series.hpp"

namespace ff::holo {
namespace {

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
        lines_(field, padded, 1),
        taken_(lines_.allocate()),
        filtered_(lines_.allocate()) {
    order_bins(lines_.bins(), Device::cpu);
  }

  void take(const View<const Complex>& field) override {
    lines_.transform_rows(cx(field), nullptr, cx(taken_));
  }

 private:
  void filter(const TransferTables& tables, Cx* field) override {
    lines_.for_each_band([&](Index band, Index columns, Cx* lines) {
      Cx* const spectrum = lines_.line(lines, BandedLines::band_columns);
      lines_.load_band(cx(taken_), band, lines);
      for (Index i = 0; i < columns; ++i) {
        Cx* const line = lines_.line(lines, i);
        lines_.transform_column(line, spectrum);
        if (const Index column = band * BandedLines::band_columns + i; tables.series.terms > 0) {
          apply_series(tables.series, column, padded_[0], spectrum, line);
        } else {
          apply_transfer(tables, column, padded_[0], spectrum, spectrum);
        }
        lines_.restore_column(spectrum, line);
      }
      lines_.store_band(lines, band, cx(filtered_));
    });
    lines_.restore_rows(cx(filtered_), field);
  }

  BandedLines lines_;
  Array<Complex> taken_;
  Array<Complex> filtered_;
};

std::unique_ptr<Propagator> plan_propagator(Cpu, const Shape& field, const Shape& padded) {
  return std::make_unique<FftwPropagator>(field, padded);
}

}  // namespace

TransferTables tabulate_transfer(const Transfer& transfer, const Shape& padded,
                                 const View<const int>& bins, const View<AxisTerm>& terms) {
  for_each(terms.device(), terms.size(),
           loops::AxisTerms{transfer, static_cast<int>(padded[0]), static_cast<int>(padded[1]),
                            bins.data(), terms.data()});
  return {terms.data(), terms.data() + padded[0], static_cast<float>(-transfer.waves() / 2),
          static_cast<float>(1.0 / static_cast<double>(element_count(padded)))};
}

void Propagator::give(const Transfer& transfer, const View<Complex>& field) {
  ensure(field.size() == element_count(field_), "a field must have its propagator's size");
  filter(tabulate_transfer(transfer, padded_, bins_, terms_), cx(field));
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
