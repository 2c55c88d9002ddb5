#include "src/mri/scan/periods.hpp"

#include <cmath>

#include "src/mri/distances.hpp"

namespace ff::mri {

std::optional<Period> find_period(const SampleTable& table, Index column, double scale, Index side,
                                  std::optional<double> stated) {
  const Index rows = std::ssize(table.values) / table.columns;
  const auto offset = [&](Index row) {
    return scale * (table.values[row * table.columns + column] - table.values[column]);
  };
  const auto period_of = [&](double pixels) -> std::optional<Period> {
    for (Index row = 0; row < rows; ++row) {
      if (!is_whole(offset(row) * pixels)) return std::nullopt;
    }
    return Period{std::lround(pixels),
                  is_whole(pixels) && is_whole(scale * table.values[column] * pixels)};
  };
  for (const double pixels : {stated.value_or(0), static_cast<double>(side)}) {
    const std::optional<Period> period = pixels >= 1 ? period_of(pixels) : std::nullopt;
    if (period) return period;
  }

  // Otherwise the least step between samples tells an oversampling, of up to four.
  const double narrowest = 1 / (4.5 * static_cast<double>(side));
  double gap = 1;
  for (Index row = 1; row < rows && gap > narrowest; ++row) {
    const double step = std::abs(offset(row) - offset(row - 1));
    if (step > narrowest / 100) gap = std::min(gap, step);
  }
  const double pixels = std::round(1 / gap);
  return gap > narrowest && pixels > static_cast<double>(side) ? period_of(pixels) : std::nullopt;
}

}  // namespace ff::mri
