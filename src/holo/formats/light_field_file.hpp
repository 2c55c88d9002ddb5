#pragma once

#include "src/holo/formats/view_names.hpp"
#include "src/holo/light_field.hpp"

namespace ff::holo {

enum class Layout : std::uint8_t {
  mosaic,   ///< [v h + y, u w + x]
  lenslet,  ///< [y nv + v, x nu + u]
};

/// A folder of views, an array, or one picture, which needs a layout and a grid. It reads names and
/// headers alone.
LightField open_light_field(const std::string& name, std::optional<Layout> layout,
                            const NamingHints& hints);

}  // namespace ff::holo
