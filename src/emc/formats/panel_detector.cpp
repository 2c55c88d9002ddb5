#include "src/emc/formats/panel_detector.hpp"

#include <fmt/format.h>

#include "src/core/length.hpp"

namespace ff::emc {
namespace {

double value_of(const Stated& stated) {
  ensure(stated.dataset.empty(), "a geometry's datasets are read first");
  return stated.number * stated.unit;
}

double triple_product(const Vector3& a, const Vector3& b, const Vector3& c) {
  return a[0] * (b[1] * c[2] - b[2] * c[1]) + a[1] * (b[2] * c[0] - b[0] * c[2]) +
         a[2] * (b[0] * c[1] - b[1] * c[0]);
}

double middle_of(Index pixel, Index bin = 1) {
  return (static_cast<double>(pixel) + 0.5) * static_cast<double>(bin);
}

}  // namespace

std::optional<double> wavelength_of(const Geom& geom) {
  if (!geom.wavelength && !geom.energy) return std::nullopt;
  const double metres = geom.wavelength ? value_of(*geom.wavelength)
                                        : electronvolt_metres / value_of(geom.energy.value());
  if (metres > 1e-11 && metres < 1.2e-7) return metres;
  throw InputError(
      fmt::format("by {}, the wavelength would be {:g} m.\nGive it or photon_energy with its unit: "
                  "m, A, eV or keV.",
                  geom.name, metres));
}

Vector3 PlacedPanels::Plate::at(double i, double j) const {
  return {corner[0] + i * fs[0] + j * ss[0], corner[1] + i * fs[1] + j * ss[1],
          corner[2] + i * fs[2] + j * ss[2]};
}

PlacedPanels::PlacedPanels(const Geom& geom, const PanelLayout& layout, Index bin)
    : geom_(geom),
      layout_(layout),
      bin_(bin),
      binned_(layout.binned(geom, bin)),
      scale_(geom.panels[0].pixels_per_metre / static_cast<double>(bin)) {
  std::array most{-HUGE_VAL, -HUGE_VAL};
  double pixels = 0;
  for (const GeomPanel& panel : geom.panels) {
    const double size = 1 / panel.pixels_per_metre;
    const auto scaled = [&](const Vector3& v) {
      return Vector3{size * v[0], size * v[1], size * v[2]};
    };
    Plate& plate = plates_.emplace_back(Plate{
        {size * panel.corner[0] + value_of(geom.shift[0]),
         size * panel.corner[1] + value_of(geom.shift[1]), value_of(panel.distance) + panel.offset},
        scaled(panel.fs_step),
        scaled(panel.ss_step),
        {HUGE_VAL, HUGE_VAL},
        {-HUGE_VAL, -HUGE_VAL}});
    const auto width = static_cast<double>(panel.fs.size());
    const auto height = static_cast<double>(panel.ss.size());
    for (const Vector3& r :
         {plate.at(0, 0), plate.at(width, 0), plate.at(0, height), plate.at(width, height)}) {
      if (std::isnan(r[2]) || r[2] <= 1e-3 || r[2] >= 30) {
        throw InputError(
            fmt::format("by {}, panel {} would lie {:g} m behind the sample.\nGive clen with its "
                        "unit, m or mm, and coffset in metres.",
                        geom.name, panel.name, r[2]));
      }
      for (std::size_t axis = 0; axis < 2; ++axis) {
        plate.least.at(axis) = std::min(plate.least.at(axis), r.at(axis) / r[2]);
        plate.most.at(axis) = std::max(plate.most.at(axis), r.at(axis) / r[2]);
        least_.at(axis) = std::min(least_.at(axis), plate.least.at(axis));
        most.at(axis) = std::max(most.at(axis), plate.most.at(axis));
      }
    }
    depth_ += width * height * plate.at(width / 2, height / 2)[2];
    pixels += width * height;
  }
  depth_ /= pixels;
  constexpr double widest_picture = 4096;
  picture_scale_ =
      std::min(distance(), widest_picture / std::max(most[0] - least_[0], most[1] - least_[1]));
  for (const std::size_t axis : {1, 0})
    picture_.push_back(
        std::max(1L, std::lround((most.at(axis) - least_.at(axis)) * picture_scale_)));
}

// The ray to a pixel at r meets the other panel where t r = corner + u fs + v ss.
Index PlacedPanels::shade(std::size_t panel, std::size_t other, std::vector<Mask>& masks) const {
  const Plate& own = plates_[panel];
  const Plate& plate = plates_[other];
  for (std::size_t axis = 0; axis < 2; ++axis) {
    if (own.least.at(axis) >= plate.most.at(axis) || own.most.at(axis) <= plate.least.at(axis))
      return 0;
  }
  const PanelLayout::Place& place = layout_.places[other];
  // Refined geometries let neighbours overlap by a pixel or so.
  const double slack = std::min(2.0, static_cast<double>(std::min(place.width, place.height)) / 4);
  Index shaded = 0;
  layout_.places[panel].each_pixel([&](Index i, Index j, Index pixel) {
    const Vector3 r = own.at(middle_of(i), middle_of(j));
    const double volume = triple_product(r, plate.fs, plate.ss);
    const double t = triple_product(plate.corner, plate.fs, plate.ss) / volume;
    const double u = -triple_product(r, plate.corner, plate.ss) / volume;
    const double v = -triple_product(r, plate.fs, plate.corner) / volume;
    const double within = std::min(
        {u, v, static_cast<double>(place.width) - u, static_cast<double>(place.height) - v});
    const double ahead = (1 - t) * r[2] * geom_.panels[other].pixels_per_metre;
    if (std::abs(ahead) <= 3 && within > slack) {
      throw InputError(fmt::format(
          "{}: the panels {} and {} overlap in space, at x = {:.4g} mm, y = {:.4g} "
          "mm.\nCheck their corner_x, corner_y, fs and ss.",
          geom_.name, geom_.panels[panel].name, geom_.panels[other].name, 1e3 * r[0], 1e3 * r[1]));
    }
    if (ahead > 3 && within > 0 && std::exchange(masks[pixel], Mask::ignored) != Mask::ignored)
      ++shaded;
  });
  return shaded;
}

std::vector<Mask> PlacedPanels::masks(const Log& log, double stop_radius) const {
  std::vector<Mask> all(layout_.pixels, Mask::ignored);
  Index shaded = 0;
  for (std::size_t number = 0; number < plates_.size(); ++number) {
    const GeomPanel& panel = geom_.panels[number];
    if (panel.is_ignored) continue;
    std::vector<BadRegion> regions = geom_.bad_regions;
    std::erase_if(regions, [&](const BadRegion& bad) {
      return !bad.panel.empty() && bad.panel != panel.name;
    });
    layout_.places[number].each_pixel([&](Index i, Index j, Index pixel) {
      const Vector3 r = plates_[number].at(middle_of(i), middle_of(j));
      const std::array in_space{r[0] * panel.pixels_per_metre, r[1] * panel.pixels_per_metre};
      const std::array in_data{static_cast<double>(panel.fs.begin + i),
                               static_cast<double>(panel.ss.begin + j)};
      const auto holds_it = [&](const BadRegion& bad) {
        const auto [a, b] = bad.in_data ? in_data : in_space;
        return a >= bad.least[0] && a <= bad.most[0] && b >= bad.least[1] && b <= bad.most[1];
      };
      if (std::min({i, j, panel.fs.size() - 1 - i, panel.ss.size() - 1 - j}) >= panel.edge &&
          std::hypot(in_space[0], in_space[1]) >= stop_radius &&
          std::ranges::none_of(regions, holds_it))
        all[pixel] = Mask::good;
    });
    for (std::size_t other = 0; other < plates_.size(); ++other)
      shaded += other == number || geom_.panels[other].is_ignored ? 0 : shade(number, other, all);
  }
  if (shaded > 0)
    log.note("{} pixel(s) lie in the shadow of a nearer panel, and get mask 2", shaded);
  return all;
}

Detector PlacedPanels::detector(double ewald_radius, Polarization polarization) const {
  Detector detector{geom_.name, std::vector(binned_.pixels, DetectorPixel{{}, 0, Mask::ignored}),
                    distance(), ewald_radius};
  for (std::size_t number = 0; number < plates_.size(); ++number) {
    const Plate& plate = plates_[number];
    binned_.places[number].each_pixel([&](Index i, Index j, Index pixel) {
      const Vector3 r = plate.at(middle_of(i, bin_), middle_of(j, bin_));
      detector.pixels[pixel] =
          pixel_at(r, std::abs(triple_product(r, plate.fs, plate.ss)), ewald_radius, polarization);
    });
  }
  detector.normalize_corrections();
  return detector;
}

std::vector<int> PlacedPanels::targets() const {
  std::vector<int> all(layout_.pixels, -1);
  for (std::size_t number = 0; number < plates_.size(); ++number) {
    layout_.places[number].each_pixel([&](Index i, Index j, Index pixel) {
      all[pixel] = static_cast<int>(binned_.places[number].at(i / bin_, j / bin_));
    });
  }
  return all;
}

std::vector<Response> PlacedPanels::responses(std::optional<double> units,
                                              std::optional<double> wavelength) const {
  std::vector<Response> all;
  for (const GeomPanel& panel : geom_.panels) {
    std::optional<double> own = units ? units : panel.units_per_photon;
    if (!own && panel.units_per_electronvolt) {
      if (!wavelength) {
        throw InputError(
            fmt::format("{} has adu_per_eV, but no photon_energy.\nAdd that, or give --wavelength.",
                        geom_.name));
      }
      own = *panel.units_per_electronvolt * electronvolt_metres / *wavelength;
    }
    all.push_back(panel.response);
    all.back().units = own.value_or(1);
  }
  return all;
}

// Each pixel is drawn as 3 x 3 points, so that a turned panel leaves no holes.
std::vector<double> PlacedPanels::assemble(const std::vector<double>& values) const {
  std::vector<double> sums(element_count(picture_));
  std::vector<int> counts(sums.size());
  const auto cell_of = [&](const Vector3& r, std::size_t axis) {
    return std::clamp<Index>(
        static_cast<Index>((r.at(axis) / r[2] - least_.at(axis)) * picture_scale_), 0,
        picture_[1 - axis] - 1);
  };
  for (std::size_t number = 0; number < plates_.size(); ++number) {
    binned_.places[number].each_pixel([&](Index i, Index j, Index pixel) {
      for (Index point = 0; point < 9; ++point) {
        const Vector3 r = plates_[number].at(middle_of(3 * i + point % 3, bin_) / 3,
                                             middle_of(3 * j + point / 3, bin_) / 3);
        const Index cell = (picture_[0] - 1 - cell_of(r, 1)) * picture_[1] + cell_of(r, 0);
        sums[cell] += values[pixel];
        ++counts[cell];
      }
    });
  }
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] /= std::max(counts[i], 1);
  return sums;
}

}  // namespace ff::emc
