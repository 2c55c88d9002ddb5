#include "jobs/holo/files.hpp"

#include "src/io/open_array.hpp"

namespace ff::jobs {

void HoloFiles::declare(Options& options) {
  options.add("data", data, "A folder of views, one picture that holds them all, or an array")
      .positional()
      .required()
      .path();
  options.add("config", config, "Openholo's XML; options override it").path();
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
  options.heading("Modulator");
  options.add("lut", tables, "A table of what to send for each level; once, or for each wavelength")
      .path();
}

holo::LightField HoloFiles::open(holo::Settings& settings) {
  holo::OpticsSettings& optics = settings.optics;
  if (!config.empty()) xml = holo::read_openholo_config(config);
  holo::NamingHints hints{grid, "--grid", pattern, optics.mode == holo::Mode::openholo};
  if (xml && grid.empty()) {
    hints.grid = xml->grid;
    hints.grid_source = fmt::format("Image_NumOfY x Image_NumOfX in {}", config);
  }
  holo::LightField stored = holo::open_light_field(data, layout, hints);
  grid = stored.grid;
  for (const std::string& name : tables) settings.coding.tables.push_back(io::open_array(name));
  if (!xml) return stored;
  if (const Shape view{stored.format.height, stored.format.width}; xml->view != view) {
    throw InputError(
        fmt::format("the views of {} have {} pixels, but Image_Height x Image_Width in {} is "
                    "{}.\nCorrect the XML, with SLM_PixelNumY and SLM_PixelNumX.",
                    data, describe_shape(view), config, describe_shape(xml->view)));
  }
  holo::default_lengths(optics.pitch, xml->pitch);
  holo::default_lengths(optics.wavelengths, xml->wavelengths);
  holo::default_lengths(optics.distance, {xml->distance});
  if (xml->random_phase) optics.random_phase = optics.random_phase.value_or(true);
  return stored;
}

}  // namespace ff::jobs
