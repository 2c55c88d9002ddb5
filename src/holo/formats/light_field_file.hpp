#pragma once

#include "src/holo/formats/view_names.hpp"
#include "src/holo/views/light_field.hpp"

namespace ff::holo {

/// Where one picture holds pixel (y, x) of view (v, u), for nv x nu views of h x w pixels.
enum class Layout : std::uint8_t {
  mosaic,   ///< [v h + y, u w + x]
  lenslet,  ///< [y nv + v, x nu + u]
  quilt,    ///< tiles of one row of views, from the bottom left to the right and then up
};

/// Opens a folder of views, an array, or one picture, which needs a layout and a grid unless it is
/// named as a quilt. It reads only names and headers.
LightField open_light_field(const std::string& name, std::optional<Layout> layout,
                            const NamingHints& hints);

/// Opens an array [plane, channel, y, x], a folder of pictures or one picture, as a column of
/// views.
LightField open_focal_stack(const std::string& name, const std::string& pattern, Index planes);

/// Whether its name ends as in _qs5x9a0.75.png.
bool is_named_as_quilt(const Path& path);

}  // namespace ff::holo
