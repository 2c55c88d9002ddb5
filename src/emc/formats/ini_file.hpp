// Dragonfly's config.ini.
#pragma once

#include <map>
#include <optional>

#include "src/core/arrays/array_source.hpp"

namespace ff::io {

/// Sections of `key = value` or `key: value` lines. Names are taken in lower case. # and ; begin a
/// comment at the start of a line or after a blank. Only the sections that are asked for need be
/// well formed.
class IniFile {
 public:
  explicit IniFile(Path path);

  [[nodiscard]] const Path& path() const { return path_; }

  /// Throws InputError where the section is absent, or has a line that is no setting.
  [[nodiscard]] std::vector<std::string> keys(const std::string& section) const;

  /// Follows references of the form section:::key. An empty value counts as none.
  [[nodiscard]] std::optional<std::string> value(std::string section, std::string key) const;

 private:
  struct Section {
    std::multimap<std::string, std::string> values;
    Index faulty_line = 0;
  };

  Path path_;
  std::map<std::string, Section> sections_;
};

}  // namespace ff::io
