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
  options.add("layout", layout,
              Choices<holo::Layout>{{"mosaic", holo::Layout::mosaic},
                                    {"lenslet", holo::Layout::lenslet},
                                    {"quilt", holo::Layout::quilt}},
              "How one picture holds the views");
  options.add("grid", grid, "The stored views, or a quilt's tiles (default: from their names)")
      .shown_as("ROWS,COLUMNS")
      .length({2})
      .within(1, holo::longest_grid);
  options.heading("Modulator");
  modulator.declare(options);
}

holo::LightField HoloFiles::open(holo::Settings& settings) {
  holo::OpticsSettings& optics = settings.optics;
  modulator.open(settings.coding);
  const std::string disparity = lower_case(optics.disparity);
  if (!disparity.empty() && disparity != "auto" && disparity != "none")
    optics.disparity_maps = io::open_array(optics.disparity, {"/disparity"});
  if (optics.is_focal_stack()) return open_stack(optics);
  if (!config.empty()) xml = holo::read_openholo_config(config);
  holo::NamingHints hints{grid, "--grid", pattern, optics.mode == holo::Mode::openholo};
  if (xml && grid.empty()) {
    hints.grid = xml->grid;
    hints.grid_source = fmt::format("Image_NumOfY x Image_NumOfX in {}", config);
  }
  holo::LightField stored = holo::open_light_field(data, layout, hints);
  grid = stored.is_one_picture ? hints.grid : stored.grid;
  if (xml) apply_config(*xml, stored, optics);
  return stored;
}

holo::LightField HoloFiles::open_stack(holo::OpticsSettings& optics) const {
  refuse_idle(
      {{"config", !config.empty()}, {"layout", layout.has_value()}, {"grid", !grid.empty()}},
      "on a focal stack", "drop --depths");
  return optics.as_focal_stack(holo::open_focal_stack(data, pattern, optics.stack_planes()));
}

void HoloFiles::apply_config(const holo::OpenholoConfig& stated, const holo::LightField& stored,
                             holo::OpticsSettings& optics) const {
  if (const Shape view{stored.format.height, stored.format.width}; stated.view != view) {
    throw InputError(
        fmt::format("the views of {} have {} pixels, but Image_Height x Image_Width in {} is "
                    "{}.\nCorrect the XML, with SLM_PixelNumY and SLM_PixelNumX.",
                    data, describe_shape(view), config, describe_shape(stated.view)));
  }
  const Shape rays{stated.grid[0] * stated.view[0], stated.grid[1] * stated.view[1]};
  if (stated.modulator != rays && optics.mode == holo::Mode::openholo) {
    throw InputError(fmt::format(
        "{}: SLM_PixelNumY x SLM_PixelNumX is {}, but the views have {} rays.\nIn Openholo's mode "
        "the hologram has a pixel for each ray. Correct the XML, or drop --mode.",
        config, describe_shape(stated.modulator), describe_shape(rays)));
  }
  if (stated.modulator != rays && optics.modulator.empty()) optics.modulator = stated.modulator;
  holo::default_lengths(optics.pitch, stated.pitch);
  holo::default_lengths(optics.wavelengths, stated.wavelengths);
  holo::default_lengths(optics.distance, {stated.distance});
  if (stated.random_phase) optics.random_phase = optics.random_phase.value_or(true);
}

}  // namespace ff::jobs
