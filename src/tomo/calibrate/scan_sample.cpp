#include "src/tomo/calibrate/scan_sample.hpp"

#include "kernels/core/elementwise.hpp"
#include "src/core/blur.hpp"
#include "src/core/quantile.hpp"

namespace ff::tomo {

ScanSample ScanSample::read(const Run& run, const Scan& scan, const Correction& correction,
                            std::vector<Index> views, Range rows) {
  constexpr Index most_values = Index{1} << 23;
  constexpr Index most_bands = 64;
  std::ranges::sort(views);
  views.erase(std::unique(views.begin(), views.end()), views.end());
  const Index count = std::ssize(views);
  const Index columns = scan.projections->shape()[2];
  const Index band_rows =
      ceil_div(rows.size(), std::clamp<Index>(most_values / (count * columns), 1, most_bands));
  const Index bands = rows.size() / band_rows;
  rows = Range{0, bands * band_rows}.shifted(rows.begin + rows.size() % band_rows / 2);

  const Correction plain = correction.for_searches();
  std::vector<float> values(count * bands * columns);
  std::vector<double> missing(count);
  const Range own = share_of({0, count}, run.ranks.size(), run.ranks.rank());
  Reads reads;
  for (Index place = own.begin; place < own.end; ++place) {
    const Range view = Range{0, 1}.shifted(views[place]);
    reads.push_back({scan.projections, ProjectionReader::box_in_file(scan, plain, view, rows)});
  }
  if (!own.empty()) {
    const ProjectionReader reader(scan, plain, rows, 1, run.device());
    const Array<float> frame({1, rows.size(), columns}, run.device());
    const Array<float> banded({1, bands, columns}, run.device());
    const ReadPlan plan(reads);
    for (Index place = own.begin; place < own.end; ++place) {
      const PixelFaults faults = reader.read(Range{0, 1}.shifted(views[place]), frame, rows);
      missing[place] = static_cast<double>(faults.non_finite + faults.dead);
      bin_frames(frame, 0, band_rows, 1, banded);
      copy(banded, view_of(values).part(Range{0, banded.size()}.shifted(place * banded.size())));
    }
  }
  run.ranks.allreduce(view_of(values));
  missing = run.ranks.allreduce_each(missing);
  run.host->add_passing(3 * std::ssize(values) * Index{sizeof(float)});

  const double most_missing =
      quantile(missing, 0.1) + static_cast<double>(rows.size() * columns) / 4;
  std::vector<Index> lit;
  for (Index place = 0; place < count; ++place) {
    if (missing[place] <= most_missing) lit.push_back(views[place]);
  }
  ScanSample sample{views, rows.begin, band_rows, bands, columns, std::move(values)};
  if (lit != views) sample = sample.only(lit);
  return sample;
}

std::optional<Index> ScanSample::place_of(Index view) const {
  const auto found = std::ranges::lower_bound(views, view);
  if (found == views.end() || *found != view) return std::nullopt;
  return found - views.begin();
}

ScanSample ScanSample::only(const std::vector<Index>& wanted) const {
  ScanSample some{{}, first_row, band_rows, bands, columns};
  for (Index place = 0; place < count(); ++place) {
    if (std::ranges::count(wanted, views[place]) == 0) continue;
    some.views.push_back(views[place]);
    some.values.insert(some.values.end(), values.begin() + place * bands * columns,
                       values.begin() + (place + 1) * bands * columns);
  }
  return some;
}

ScanSample ScanSample::smoothed(double sigma) const {
  return {views, first_row, band_rows,
          bands, columns,   blurred(values, {count() * bands, columns}, 1, sigma)};
}

void ScanSample::undo_shifts(const std::vector<double>& shifts) {
  const auto between = [](double at, Index length, auto value) {
    at = std::clamp(at, 0.0, static_cast<double>(length - 1));
    const auto below = static_cast<Index>(at);
    return std::lerp(value(below), value(std::min(below + 1, length - 1)),
                     static_cast<float>(at - static_cast<double>(below)));
  };
  for_each(Cpu{}, count(), [&](Index place) {
    float* const view = &values[place * bands * columns];
    const std::vector<float> moved(view, view + bands * columns);
    const double down = shifts[2 * views[place]] / static_cast<double>(band_rows);
    const double along = shifts[2 * views[place] + 1];
    for (Index band = 0; band < bands; ++band) {
      for (Index column = 0; column < columns; ++column) {
        view[band * columns + column] =
            between(static_cast<double>(band) + down, bands, [&](Index y) {
              return between(static_cast<double>(column) + along, columns,
                             [&](Index x) { return moved[y * columns + x]; });
            });
      }
    }
  });
}

std::vector<Index> evenly_among(const std::vector<Index>& views, Index count) {
  count = std::min(count, std::ssize(views));
  std::vector<Index> chosen(count);
  for (Index i = 0; i < count; ++i) chosen[i] = views[i * std::ssize(views) / count];
  return chosen;
}

}  // namespace ff::tomo
