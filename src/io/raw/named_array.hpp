// One of the arrays of an .npz file or a MAT-file.
#pragma once

#include <functional>

#include "src/core/arrays/array_source.hpp"

namespace ff::io {

struct NamedArray {
  std::string name;  ///< from its leading slash
  /// Throws InputError where it holds no numbers, with a first line that says what it holds.
  std::function<Source()> open;
};

}  // namespace ff::io
