// Finding the views in a folder, and their grid, from the files' names.
#pragma once

#include "src/core/arrays/array_source.hpp"

namespace ff::holo {

struct ViewFiles {
  Shape grid;                ///< rows and columns of views
  std::vector<Path> paths;   ///< row by row
  std::string scheme;        ///< in words
  Index other_pictures = 0;  ///< in the folder, and passed over
  bool guessed = false;      ///< the names do not say for sure where a row ends
};

struct NamingHints {
  Shape grid;               ///< empty where the names must tell
  std::string grid_source;  ///< what gave it, for messages
  std::string pattern;      ///< such as input_*.png; empty for all pictures
  bool bytewise = false;    ///< order them as Openholo does, with 10 before 2
};

/// The views are the largest set of pictures whose names differ only in their numbers. Those are
/// one running number, or a row and a column, which may be joined as in 0305 or 3.5; more numbers
/// may follow. Throws InputError where a view is missing or the names are ambiguous.
ViewFiles find_views(const Path& folder, const NamingHints& hints);

}  // namespace ff::holo
