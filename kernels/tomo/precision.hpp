#pragma once

#include <cstdint>

namespace ff::tomo {

/// Sums are float32 in either case.
enum class Precision : std::uint8_t {
  fast,  ///< a GPU may round values to half precision, and weights to that or to 8 bits
  full,  ///< float32 throughout
};

}  // namespace ff::tomo
