#pragma once

#include <cstdint>

namespace ff::tomo {

/// Sums are float32 in either case.
enum class Precision : std::uint8_t {
  fast,  ///< a GPU's tensor cores may round to half precision, and its textures weights to 8 bits
  full,  ///< float32 throughout
};

}  // namespace ff::tomo
