// What the CPU's propagators share: the passes over a field's rows, and the layout between passes.
// There, rows are cut into bands of a cache line's columns, and stored as [band, row, column].
#pragma once

#include "kernels/core/elementwise.hpp"
#include "kernels/fft/fftw.hpp"
#include "kernels/holo/transfer.hpp"

namespace ff::holo {

class BandedLines {
 public:
  static constexpr Index band_columns = 8;

  /// Each thread gets a band of lines, and that many spare ones.
  BandedLines(const Shape& field, const Shape& padded, Index spares);

  [[nodiscard]] Array<Complex> allocate() const;

  /// The frequency bins, first of the columns and then of the rows.
  [[nodiscard]] std::vector<int> bins() const;

  /// `weights` may be null. Otherwise they multiply the field.
  void transform_rows(const Cx* field, const float* weights, Cx* bands) const;
  void restore_rows(const Cx* bands, Cx* field) const;

  /// Calls work(band, its count of columns, this thread's lines).
  template <class Work>
  void for_each_band(Work work) const {
    share_out(bands_, [&](Index band, Cx* lines) {
      work(band, std::min(band_columns, padded_[1] - band * band_columns), lines);
    });
  }

  /// The spare lines follow those of the band.
  [[nodiscard]] Cx* line(Cx* lines, Index number) const { return lines + number * pitch_; }

  /// Between a band and a padded line for each of its columns.
  void load_band(const Cx* bands, Index band, Cx* lines) const;
  void store_band(const Cx* lines, Index band, Cx* bands) const;

  void transform_column(Cx* from, Cx* to) const { column_forward_(from, to); }
  void restore_column(Cx* from, Cx* to) const { column_inverse_(from, to); }

 private:
  template <class Work>
  void share_out(Index items, Work work) const {
    const Index workers = lines_.extent(0);
    for_each(Cpu{}, workers, [&](Index worker) {
      Cx* const lines = cx(lines_.part({worker, worker + 1}));
      for (Index item = items * worker / workers; item < items * (worker + 1) / workers; ++item)
        work(item, lines);
    });
  }

  [[nodiscard]] FftwPlan<Cx, Cx> plan_line(Index length, FftSign sign) const;

  [[nodiscard]] Index offset(Index band, Index row) const {
    return (band * field_[0] + row) * band_columns;
  }

  Shape field_;
  Shape padded_;
  Index bands_;
  Index pitch_;
  Array<Complex> lines_;
  FftwPlan<Cx, Cx> row_forward_;
  FftwPlan<Cx, Cx> row_inverse_;
  FftwPlan<Cx, Cx> column_forward_;
  FftwPlan<Cx, Cx> column_inverse_;
};

/// to = T from, down one column of frequencies. They may be the same line.
void apply_transfer(const TransferTables& tables, Index column, Index length, const Cx* from,
                    Cx* to);

/// to += conj(T) from.
void add_adjoint_transfer(const TransferTables& tables, Index column, Index length, const Cx* from,
                          Cx* to);

}  // namespace ff::holo
