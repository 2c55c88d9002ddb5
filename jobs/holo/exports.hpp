// The files that --export makes of a hologram, a focal stack or simulated views.
#pragma once

#include "jobs/output/outputs.hpp"
#include "src/holo/display.hpp"

namespace ff::jobs {

struct PictureStyle {
  bool wide = false;  ///< 16 bits
  bool merge = true;  ///< three channels make one RGB picture
  bool mirror_rows = false;
  bool mirror_columns = false;
};

/// /field, with .ohc files of it and pictures of /encoded. Each frame gets files of its own, which
/// are numbered where there are several.
MainArray hologram_array(const holo::Optics& optics, Index frames, const PictureStyle& style);

/// Each plane of the main array, linear light [plane, colour, y, x], in sRGB. `white` is called
/// when they are written.
std::vector<FileWriter> light_pictures(Index planes, const std::string& extension,
                                       const std::function<double()>& white);

/// Gives `main` a preview of the linear light [plane, colour, y, x], without a border [y, x].
/// `light` may be filled later, before the preview is written.
void preview_light(MainArray& main, const Array<float>& light, const Shape& border = {0, 0});

/// A border of the hologram's pixels, in those of its pictures.
Shape binned_border(const Shape& border, const holo::Viewing& viewing, const holo::Optics& optics);

/// NAME_ROW_COLUMN for each of /views.
std::vector<FileWriter> view_pictures(const holo::Hogels& hogels, const std::string& extension);

}  // namespace ff::jobs
