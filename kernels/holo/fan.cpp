#include "kernels/holo/fan.hpp"

#include "kernels/holo/banded_lines.hpp"
#include "kernels/holo/propagator.hpp"

namespace ff::holo {
namespace {

/// A thread's spare lines hold the spectra of a band's columns, and one more.
class FftwFan final : public Fan {
 public:
  explicit FftwFan(const Size& size)
      : Fan(size), lines_(size.field, size.padded, width + 1), of_field_(lines_.allocate()) {
    for (Index plane = 0; plane < size.planes; ++plane) of_waves_.push_back(lines_.allocate());
    bins_ = upload(lines_.bins(), Device::cpu);
  }

  void forward(const FanTables& tables, const View<const Complex>& fields,
               const View<Complex>& waves) override {
    const Index frames = fields.extent(0);
    for (Index frame = 0; frame < frames; ++frame) {
      lines_.transform_rows(cx(fields) + frame * pixels(), nullptr, cx(of_field_));
      lines_.for_each_band(
          [&](Index band, Index columns, Cx* lines) { spread(tables, band, columns, lines); });
      for (Index plane = 0; plane < size_.planes; ++plane)
        lines_.restore_rows(cx(of_waves_[plane]), cx(waves) + (plane * frames + frame) * pixels());
    }
  }

  void adjoint(const FanTables& tables, const View<const Complex>& waves,
               const View<const float>& weights, const View<Complex>& fields) override {
    const Index frames = fields.extent(0);
    const Index unweighted = size_.planes - weights.size() / pixels();
    for (Index frame = 0; frame < frames; ++frame) {
      for (Index plane = 0; plane < size_.planes; ++plane) {
        lines_.transform_rows(
            cx(waves) + (plane * frames + frame) * pixels(),
            plane < unweighted ? nullptr : weights.data() + (plane - unweighted) * pixels(),
            cx(of_waves_[plane]));
      }
      lines_.for_each_band(
          [&](Index band, Index columns, Cx* lines) { gather(tables, band, columns, lines); });
      lines_.restore_rows(cx(of_field_), cx(fields) + frame * pixels());
    }
  }

 private:
  static constexpr Index width = BandedLines::band_columns;

  [[nodiscard]] Index pixels() const { return element_count(size_.field); }

  void spread(const FanTables& tables, Index band, Index columns, Cx* lines) const {
    Cx* const spare = lines_.line(lines, 2 * width);
    lines_.load_band(cx(of_field_), band, lines);
    for (Index i = 0; i < columns; ++i)
      lines_.transform_column(lines_.line(lines, i), lines_.line(lines, width + i));
    for (Index plane = 0; plane < size_.planes; ++plane) {
      for (Index i = 0; i < columns; ++i) {
        apply_transfer(tables.planes.data()[plane], band * width + i, size_.padded[0],
                       lines_.line(lines, width + i), spare);
        lines_.restore_column(spare, lines_.line(lines, i));
      }
      lines_.store_band(lines, band, cx(of_waves_[plane]));
    }
  }

  void gather(const FanTables& tables, Index band, Index columns, Cx* lines) const {
    Cx* const spare = lines_.line(lines, 2 * width);
    std::fill(lines_.line(lines, width), spare, Cx{});
    for (Index plane = 0; plane < size_.planes; ++plane) {
      lines_.load_band(cx(of_waves_[plane]), band, lines);
      for (Index i = 0; i < columns; ++i) {
        lines_.transform_column(lines_.line(lines, i), spare);
        add_adjoint_transfer(tables.planes.data()[plane], band * width + i, size_.padded[0], spare,
                             lines_.line(lines, width + i));
      }
    }
    for (Index i = 0; i < columns; ++i)
      lines_.restore_column(lines_.line(lines, width + i), lines_.line(lines, i));
    lines_.store_band(lines, band, cx(of_field_));
  }

  BandedLines lines_;
  Array<Complex> of_field_;
  std::vector<Array<Complex>> of_waves_;
};

std::unique_ptr<Fan> plan_fan(Cpu, const Fan::Size& size) {
  return std::make_unique<FftwFan>(size);
}

}  // namespace

FanTables Fan::tabulate(const std::vector<Transfer>& transfers) const {
  ensure(std::ssize(transfers) == size_.planes, "each plane needs its transfer function");
  FanTables tables{{{size_.planes, bins_.size()}, bins_.device()}, {}};
  std::vector<TransferTables> planes(transfers.size());
  for (Index plane = 0; plane < size_.planes; ++plane) {
    planes[plane] = tabulate_transfer(transfers[plane], size_.padded, bins_,
                                      tables.terms.part({plane, plane + 1}));
  }
  tables.planes = upload(planes, bins_.device());
  return tables;
}

Index Fan::frames_together(const Size& size) {
  constexpr Index enough_pixels = Index{1} << 24;
  constexpr Index most_frames = 64;
  return std::clamp<Index>(enough_pixels / element_count(size.field), 1,
                           std::min(size.frames, most_frames));
}

Index Fan::bytes(const Size& size, Device device) {
  return (size.planes + 1) * (device == Device::cpu ? 1 : frames_together(size)) *
         Propagator::bytes(size.field, size.padded) / 2;
}

std::unique_ptr<Fan> plan_fan(const Fan::Size& size, Device device) {
  return dispatch(device, [&](auto backend) { return plan_fan(backend, size); });
}

}  // namespace ff::holo
