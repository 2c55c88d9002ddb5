// File names that differ only in their numbers.
#pragma once

#include "src/core/arrays/array_source.hpp"

namespace ff::io {

/// A name's stem as words[0] numbers[0] words[1] numbers[1] ... words[n].
struct NumberedName {
  Path path;
  std::vector<std::string> words;   ///< in lower case
  std::vector<std::string> digits;  ///< of each number, with any decimals
  std::vector<long double> values;  ///< with their signs; exact for time stamps too

  [[nodiscard]] std::string name() const { return path.filename().string(); }

  /// A shell pattern for names like this one.
  [[nodiscard]] std::string pattern() const;
};

using Family = std::vector<NumberedName>;

/// Groups the files whose names differ only in their numbers, the largest family first. Names
/// without a number are left out.
std::vector<Family> families_among(const std::set<Path>& files);

/// In the order of their numbers. It warns of gaps, for which `name` stands for them all.
std::vector<Path> in_order(const std::string& name, std::set<Path> files);

/// Whether the name is a folder, or a pattern such as scan/flat_*.tif.
bool names_many_files(const Path& name);

/// The files of a folder or a pattern that have one of these extensions, without hidden ones.
std::set<Path> files_named(const Path& name, const Texts& extensions);

}  // namespace ff::io
