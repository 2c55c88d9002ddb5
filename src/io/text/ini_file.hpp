// Settings under [sections], as in Dragonfly's config.ini and in scanners' headers.
#pragma once

#include <map>
#include <optional>

#include "src/core/arrays/array_source.hpp"

namespace ff::io {

/// Sections of `key = value` lines. Names are taken in lower case. Only the sections that are asked
/// for need be well formed.
class IniFile {
 public:
  enum class Dialect : std::uint8_t {
    /// Also `key: value`. # and ; begin a comment at the start of a line or after a blank, and a
    /// value of the form section:::key refers to another.
    dragonfly,
    /// All that follows = is the value, and a key may stand again with the same value.
    instrument,
  };

  explicit IniFile(Path path, Dialect dialect = Dialect::dragonfly);

  [[nodiscard]] const Path& path() const { return path_; }

  /// Throws InputError where the section is absent, or has a line that is no setting.
  [[nodiscard]] std::vector<std::string> keys(const std::string& section) const;

  /// Follows references. An empty value counts as none.
  [[nodiscard]] std::optional<std::string> value(std::string section, std::string key) const;

 private:
  struct Section {
    std::multimap<std::string, std::string> values;
    Index faulty_line = 0;
  };

  Path path_;
  Dialect dialect_;
  std::map<std::string, Section> sections_;
};

}  // namespace ff::io
