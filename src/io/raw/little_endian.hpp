// The packed headers of BMP, MRC and .ohc files.
#pragma once

#include <bit>
#include <string>

namespace ff::io {

static_assert(std::endian::native == std::endian::little);

/// The numbers' bytes, one after another.
template <class... Numbers>
std::string packed(Numbers... numbers) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&numbers), sizeof numbers), ...);
  return bytes;
}

}  // namespace ff::io
