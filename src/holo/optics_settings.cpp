#include "src/holo/optics_settings.hpp"

#include <fmt/ranges.h>

#include "src/core/length.hpp"

namespace ff::holo {
namespace {

/// An option's lengths, or where it is not given the usual ones, which it then records exactly.
std::vector<double> lengths_or(Texts& texts, const std::string& label, LengthRange range,
                               const std::vector<double>& usual, const Shape& counts) {
  default_lengths(texts, usual);
  std::vector<double> lengths = parse_lengths(texts, label, range.least, range.most);
  if (std::count(counts.begin(), counts.end(), std::ssize(lengths)) > 0) return lengths;
  throw InputError(fmt::format("{} is \"{}\", but takes {} length(s).", label,
                               fmt::join(texts, ","), fmt::join(counts, " or ")));
}

/// A phase-only modulator is evenly bright in each colour, so a picture has true colours and shades
/// only where light reaches it from all over the modulator. That is just short of the critical
/// distance. It is rounded to 2 digits.
double phase_only_distance(const Optics& optics) {
  const double distance = std::min(0.9 * optics.critical_distance(), distance_range.most);
  return *parse_number(fmt::format("{:.2g}", distance));
}

void warn_of_optics(const Log& log, const Optics& optics, bool phase_only) {
  if (phase_only && std::abs(optics.distance) < phase_only_distance(optics) / 4) {
    log.warn(
        "this near the ray plane, a phase-only hologram loses its colours and shades. Try "
        "--distance {}.",
        length_text(phase_only_distance(optics)));
  }
  if (std::abs(optics.distance) > optics.critical_distance()) {
    log.warn(
        "the distance of {} is beyond {}, past which the propagation aliases{} and most light "
        "misses "
        "the hologram. Use a shorter one.",
        length_text(optics.distance), length_text(optics.critical_distance()),
        optics.mode == Mode::physical ? ", so the outer views are cut off," : "");
  }
  const double height = optics.hogels.down * optics.pitch_y;
  const double width = optics.hogels.across * optics.pitch_x;
  if (optics.mode == Mode::physical && std::abs(height / width - 1) > 0.02) {
    log.warn(
        "a hogel is {} high and {} wide, so the picture is stretched and its axes focus at "
        "different "
        "depths. --subset can make it square.",
        length_text(height), length_text(width));
  }
  if (optics.reference_wavelength() * std::hypot(1 / optics.pitch_y, 1 / optics.pitch_x) > 2) {
    log.warn("at so fine a pitch the outer views are evanescent waves, which do not travel.");
  }
  if (!std::is_sorted(optics.wavelengths.rbegin(), optics.wavelengths.rend())) {
    log.warn("the wavelengths are taken for red, green and blue, but do not fall in that order.");
  }
}

}  // namespace

void OpticsSettings::declare(Options& options) {
  options.heading("Optics");
  options.add("mode", mode, mode_names(), "A right picture, or Openholo's numbers");
  options.add("pitch", pitch, "Between the hologram's pixels (default: 8um)").shown_as("[Y,]X");
  options
      .add("distance", distance,
           "From the ray plane to the hologram, toward the viewer (default: 0mm; farther for a "
           "phase-only encoding)")
      .shown_as("LENGTH");
  options
      .add("wavelengths", wavelengths,
           "One, or red, green and blue (default: 638nm,520nm,450nm; for grey views 532nm)")
      .shown_as("LENGTH,...");
  options.add("random-phase", random_phase,
              "Give each ray its own phase (default: on; in Openholo's mode as the XML says)");
  options.heading("Input");
  options.add("transpose", choice.transpose, "Exchange the grid's rows and columns");
  options.add("flip-u", choice.flip_u,
              "Reverse the columns, so that the camera moves right along a row");
  options.add("flip-v", choice.flip_v,
              "Reverse the rows, so that the camera moves down along a column");
  options.add("view-step", choice.step, "Keep every Nth row and column of views").within(1, 65536);
  options.add("subset", choice.subset, "Keep the middle views (default: all)")
      .shown_as("ROWS,COLUMNS")
      .length({2})
      .within(1, longest_grid);
  options.add("bin", choice.bin, "Shrink the views by this factor").within(1, 65536);
  options
      .add("ray-plane", ray_plane, "Move the ray plane to this disparity, in pixels per view step")
      .within(-1000, 1000);
  options.add("linear", linear, "The levels are linear light, and not sRGB");
  options.add("alpha", composite, Choices<bool>{{"composite", true}, {"ignore", false}},
              "Whether transparent pixels are black");
}

Choices<Mode> mode_names() {
  return {{"physical", Mode::physical}, {"openholo", Mode::openholo}};
}

void default_lengths(Texts& texts, const std::vector<double>& metres) {
  if (!texts.empty()) return;
  for (const double length : metres) texts.push_back(fmt::format("{}m", length));
}

ViewsAndOptics OpticsSettings::complete(const Log& log, LightField light_field, bool phase_only) {
  log.note("{}", describe(light_field));
  random_phase = random_phase.value_or(mode == Mode::physical);
  const std::vector<double> pitches = lengths_or(pitch, "--pitch", pitch_range, {8e-6}, {1, 2});
  const std::vector<double> usual_colours =
      light_field.format.colours == 1 ? std::vector{532e-9} : std::vector{638e-9, 520e-9, 450e-9};
  Optics optics{mode,
                {},
                pitches.front(),
                pitches.back(),
                lengths_or(wavelengths, "--wavelengths", wavelength_range, usual_colours, {1, 3})};
  ChosenViews views(std::move(light_field), choice, {mode, linear, composite, optics.channels()});
  optics.hogels = views.hogels();
  optics.distance = lengths_or(distance, "--distance", distance_range,
                               {phase_only ? phase_only_distance(optics) : 0}, {1})[0];
  report_optics(log, optics);
  warn_of_optics(log, optics, phase_only);
  if (linear && mode == Mode::openholo)
    log.warn("Openholo's mode takes levels as they are, so --linear does nothing.");
  return {std::move(views), optics};
}

void report_optics(const Log& log, const Optics& optics) {
  Texts colours;
  for (const double wavelength : optics.wavelengths) colours.push_back(length_text(wavelength));
  log.note("a hologram of {} pixels, in hogels of {} x {}; pitch {} x {}; distance {}; {}",
           describe_shape(optics.hogels.plane()), optics.hogels.down, optics.hogels.across,
           length_text(optics.pitch_y), length_text(optics.pitch_x), length_text(optics.distance),
           fmt::join(colours, ", "));
  log.note("a disparity of one pixel per view step forms {} from the ray plane",
           length_text(optics.depth_per_disparity()));
}

}  // namespace ff::holo
