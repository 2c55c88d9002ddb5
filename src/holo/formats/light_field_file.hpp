#pragma once

#include "src/holo/formats/view_names.hpp"
#include "src/holo/light_field.hpp"

namespace ff::holo {

/// Where one picture holds pixel (y, x) of view (v, u), for nv x nu views of h x w pixels.
enum class Layout : std::uint8_t {
  mosaic,   ///< [v h + y, u w + x]
  lenslet,  ///< [y nv + v, x nu + u]
};

/// Opens a folder of views, an array, or one picture, which needs a layout and a grid. It reads
/// only names and headers.
LightField open_light_field(const std::string& name, std::optional<Layout> layout,
                            const NamingHints& hints);

}  // namespace ff::holo
