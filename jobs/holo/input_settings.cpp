#include "jobs/holo/input_settings.hpp"

#include <fmt/ranges.h>

#include "jobs/holo/optics_record.hpp"
#include "jobs/length.hpp"
#include "src/io/text/text_table.hpp"

namespace ff::jobs {
namespace {

using holo::Mode;

/// An option's lengths, or where it is not given the usual ones, which it then records exactly.
std::vector<double> lengths_or(Texts& texts, const std::string& label, holo::LengthRange range,
                               const std::vector<double>& usual, const Shape& counts) {
  if (texts.empty()) {
    for (const double metres : usual) texts.push_back(fmt::format("{}m", metres));
  }
  std::vector<double> lengths = parse_lengths(texts, label, range.least, range.most);
  if (std::count(counts.begin(), counts.end(), std::ssize(lengths)) > 0) return lengths;
  throw InputError(fmt::format("{} is \"{}\", but takes {} length(s).", label,
                               fmt::join(texts, ","), fmt::join(counts, " or ")));
}

/// A phase-only modulator is evenly bright in each colour, so a picture has true colours and shades
/// only where light reaches it from all over the modulator. That is just short of the critical
/// distance. It is rounded to 2 digits.
double phase_only_distance(const holo::Optics& optics) {
  const double distance = std::min(0.9 * optics.critical_distance(), holo::distance_range.most);
  return *io::parse_number(fmt::format("{:.2g}", distance));
}

void warn_of_optics(const Console& console, const holo::Optics& optics, bool phase_only) {
  if (phase_only && std::abs(optics.distance) < phase_only_distance(optics) / 4) {
    console.warn(
        "this near the ray plane, a phase-only hologram loses its colours and shades. Try "
        "--distance {}.",
        length_text(phase_only_distance(optics)));
  }
  if (std::abs(optics.distance) > optics.critical_distance()) {
    console.warn(
        "the distance of {} is beyond {}, past which the propagation aliases{} and most light "
        "misses "
        "the hologram. Use a shorter one.",
        length_text(optics.distance), length_text(optics.critical_distance()),
        optics.mode == Mode::physical ? ", so the outer views are cut off," : "");
  }
  const double height = optics.hogels.down * optics.pitch_y;
  const double width = optics.hogels.across * optics.pitch_x;
  if (optics.mode == Mode::physical && std::abs(height / width - 1) > 0.02) {
    console.warn(
        "a hogel is {} high and {} wide, so the picture is stretched and its axes focus at "
        "different "
        "depths. --subset can make it square.",
        length_text(height), length_text(width));
  }
  if (optics.reference_wavelength() * std::hypot(1 / optics.pitch_y, 1 / optics.pitch_x) > 2) {
    console.warn("at so fine a pitch the outer views are evanescent waves, which do not travel.");
  }
  if (!std::is_sorted(optics.wavelengths.rbegin(), optics.wavelengths.rend())) {
    console.warn(
        "the wavelengths are taken for red, green and blue, but do not fall in that order.");
  }
}

}  // namespace

void HoloInputSettings::declare(Options& options) {
  options.add("data", data, "A folder of views, one picture that holds them all, or an array")
      .positional()
      .required()
      .path();
  options.add("config", config, "Openholo's XML; options override it").path();
  options.heading("Optics");
  options.add("mode", mode, holo_modes(), "A right picture, or Openholo's numbers");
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
  options
      .add("views", pattern,
           "Which of a folder's pictures, such as 'input_*.png' (default: the largest set)")
      .shown_as("PATTERN");
  options.add(
      "layout", layout,
      Choices<holo::Layout>{{"mosaic", holo::Layout::mosaic}, {"lenslet", holo::Layout::lenslet}},
      "How one picture holds the views");
  options.add("grid", grid, "The stored views (default: from their names)")
      .shown_as("ROWS,COLUMNS")
      .length({2})
      .within(1, holo::longest_grid);
  options.add("transpose", choice.transpose, "Exchange the grid's rows and columns");
  options.add("flip-u", choice.flip_u,
              "Reverse the columns, so that the camera moves right along a row");
  options.add("flip-v", choice.flip_v,
              "Reverse the rows, so that the camera moves down along a column");
  options.add("view-step", choice.step, "Keep every Nth row and column of views").within(1, 65536);
  options.add("subset", choice.subset, "Keep the middle views (default: all)")
      .shown_as("ROWS,COLUMNS")
      .length({2})
      .within(1, holo::longest_grid);
  options.add("bin", choice.bin, "Shrink the views by this factor").within(1, 65536);
  options
      .add("ray-plane", ray_plane, "Move the ray plane to this disparity, in pixels per view step")
      .within(-1000, 1000);
  options.add("linear", linear, "The levels are linear light, and not sRGB");
  options.add("alpha", composite, Choices<bool>{{"composite", true}, {"ignore", false}},
              "Whether transparent pixels are black");
}

holo::Optics HoloInputSettings::complete_optics(const std::optional<holo::OpenholoConfig>& xml,
                                                int colours) {
  holo::OpenholoConfig usual;
  usual.pitch = {8e-6};
  usual.wavelengths = colours == 1 ? std::vector{532e-9} : std::vector{638e-9, 520e-9, 450e-9};
  if (xml) usual = *xml;
  random_phase = random_phase.value_or(mode == Mode::physical || usual.random_phase);
  const std::vector<double> pitches =
      lengths_or(pitch, "--pitch", holo::pitch_range, usual.pitch, {1, 2});
  return {
      mode,
      {},
      pitches.front(),
      pitches.back(),
      lengths_or(wavelengths, "--wavelengths", holo::wavelength_range, usual.wavelengths, {1, 3})};
}

HoloInput HoloInputSettings::open(const Console& console, bool phase_only) {
  std::optional<holo::OpenholoConfig> xml;
  if (!config.empty()) xml = holo::read_openholo_config(config);
  holo::NamingHints hints{grid, "--grid", pattern, mode == Mode::openholo};
  if (xml && grid.empty()) {
    hints.grid = xml->grid;
    hints.grid_source = fmt::format("Image_NumOfY x Image_NumOfX in {}", config);
  }
  holo::LightField stored = holo::open_light_field(data, layout, hints);
  const Shape view{stored.format.height, stored.format.width};
  if (xml && xml->view != view) {
    throw InputError(fmt::format(
        "the views of {} have {} pixels, but Image_Height x Image_Width in {} is {}.\nCorrect the "
        "XML, with SLM_PixelNumY and SLM_PixelNumX.",
        data, io::describe(view), config, io::describe(xml->view)));
  }
  grid = stored.grid;
  console.note("{}", describe(stored));

  holo::Optics optics = complete_optics(xml, stored.format.colours);
  holo::ChosenViews views(std::move(stored), choice, {mode, linear, composite, optics.channels()});
  optics.hogels = views.hogels();
  const double usual_distance =
      xml ? xml->distance : (phase_only ? phase_only_distance(optics) : 0);
  optics.distance =
      lengths_or(distance, "--distance", holo::distance_range, {usual_distance}, {1})[0];
  report_optics(console, optics);
  warn_of_optics(console, optics, phase_only);
  if (linear && mode == Mode::openholo)
    console.warn("Openholo's mode takes levels as they are, so --linear does nothing.");
  return {std::move(views), optics, xml};
}

std::string describe(const holo::LightField& light_field) {
  return fmt::format("{}: {} views of {}, {}", light_field.name, io::describe(light_field.grid),
                     io::describe(light_field.format), light_field.description);
}

void report_optics(const Console& console, const holo::Optics& optics) {
  Texts colours;
  for (const double wavelength : optics.wavelengths) colours.push_back(length_text(wavelength));
  console.note("a hologram of {} pixels, in hogels of {} x {}; pitch {} x {}; distance {}; {}",
               io::describe(optics.hogels.plane()), optics.hogels.down, optics.hogels.across,
               length_text(optics.pitch_y), length_text(optics.pitch_x),
               length_text(optics.distance), fmt::join(colours, ", "));
  console.note("a disparity of one pixel per view step forms {} from the ray plane",
               length_text(optics.depth_per_disparity()));
}

}  // namespace ff::jobs
