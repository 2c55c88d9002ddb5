#include "src/holo/optics_report.hpp"

#include <fmt/ranges.h>

#include "src/core/length.hpp"
#include "src/core/text.hpp"

namespace ff::holo {
namespace {

/// The share of the picture whose rays toward a corner view meet the hologram.
double share_kept(const Optics& optics) {
  double share = 1;
  for (const Axis axis : {Axis::down, Axis::across}) {
    const double moved =
        std::abs(optics.parting(axis, optics.distance)) * (optics.views(axis) - 1) / 2;
    const double lost = (moved - static_cast<double>(optics.picture_start(axis))) /
                        static_cast<double>(optics.picture_length(axis));
    share *= std::clamp(1 - lost, 0.0, 1.0);
  }
  return share;
}

void warn_of_stretch(const Log& log, const Optics& optics, bool whole_grid) {
  const Hogels& hogels = optics.hogels;
  const double height = hogels.down * optics.pitch_y;
  const double width = hogels.across * optics.pitch_x;
  if (optics.mode == Mode::openholo) return;
  const bool one_short = whole_grid && std::abs(hogels.down - hogels.across) == 1 &&
                         std::min(hogels.down, hogels.across) > 1;
  const std::string question =
      one_short ? fmt::format("there are {} x {} views: is a {} missing?", hogels.down,
                              hogels.across, hogels.down < hogels.across ? "row" : "column")
                : "";
  if (optics.method == Method::hogels && std::abs(height / width - 1) > 0.02) {
    log.warn(
        "{}{}a hogel is {} high and {} wide, so the picture is stretched and its axes focus at "
        "different depths. "
        "Overlap-add with --slm keeps its shape, and --subset can make the grid square.",
        question, one_short ? " If not: " : "", length_text(height), length_text(width));
  } else if (one_short) {
    log.note("{}", question);
  }
}

}  // namespace

void report_optics(const Log& log, const Optics& optics) {
  Texts colours;
  for (const double wavelength : optics.wavelengths) colours.push_back(length_text(wavelength));
  const bool has_views = optics.hogels.views() > 1;
  const std::string hogels =
      fmt::format(", in {}hogels of {} x {}", optics.method == Method::hogels ? "" : "overlapping ",
                  optics.hogels.down, optics.hogels.across);
  log.note("a hologram of {} pixels{}; pitch {} x {}; distance {}; {}",
           describe_shape(optics.plane()), has_views ? hogels : "", length_text(optics.pitch_y),
           length_text(optics.pitch_x), length_text(optics.distance), fmt::join(colours, ", "));
  if (!has_views) return;
  log.note("a disparity of one pixel per view step forms {} from the ray plane",
           length_text(optics.depth_per_disparity()));
  if (optics.distance != 0 && optics.mode == Mode::physical)
    log.note("at this distance the outermost views keep {:.0f} % of the picture",
             100 * share_kept(optics));
}

void warn_of_optics(const Log& log, const Optics& optics, double phase_distance, bool whole_grid) {
  if (std::abs(optics.distance) < phase_distance / 4) {
    log.warn(
        "this near the ray plane, a phase-only hologram loses its colours and shades. Try "
        "--distance {}.",
        length_text(phase_distance));
  }
  if (std::abs(optics.distance) > optics.critical_distance()) {
    log.warn(
        "the distance of {} is beyond {}, past which the propagation aliases{} and most light "
        "misses the hologram. Use a shorter one.",
        length_text(optics.distance), length_text(optics.critical_distance()),
        optics.mode == Mode::physical ? ", so the outer views are cut off," : "");
  }
  warn_of_stretch(log, optics, whole_grid);
  if (optics.reference_wavelength() * std::hypot(1 / optics.pitch_y, 1 / optics.pitch_x) > 2) {
    log.warn("at so fine a pitch the outer views are evanescent waves, which do not travel.");
  }
  if (!std::is_sorted(optics.wavelengths.rbegin(), optics.wavelengths.rend())) {
    log.warn("the wavelengths are taken for red, green and blue, but do not fall in that order.");
  }
}

}  // namespace ff::holo
