#include "src/io/text/ini_file.hpp"

#include <fmt/format.h>

#include "src/io/text/text_file.hpp"

namespace ff::io {
namespace {

std::string without_comment(const std::string& line) {
  bool quoted = false;
  std::size_t at = 0;
  for (; at < line.size(); ++at) {
    quoted = quoted != (line[at] == '"');
    const bool after_blank = at == 0 || line[at - 1] == ' ' || line[at - 1] == '\t';
    if ((line[at] == '#' || line[at] == ';') && after_blank && !quoted) break;
  }
  return trimmed(line.substr(0, at));
}

std::string ini_name(std::string_view text) {
  return lower_case(trimmed(text));
}

}  // namespace

IniFile::IniFile(Path path, Dialect dialect) : path_(std::move(path)), dialect_(dialect) {
  const bool literal = dialect == Dialect::instrument;
  Section* section = &sections_[""];
  Index number = 0;
  for (const std::string& whole : read_lines(path_)) {
    ++number;
    const std::string line = literal ? trimmed(whole) : without_comment(whole);
    const std::size_t sign = line.find_first_of(literal ? "=" : "=:");
    if (line.starts_with('[') && line.ends_with(']')) {
      section = &sections_[ini_name(line.substr(1, line.size() - 2))];
    } else if (sign != std::string::npos) {
      const std::pair<const std::string, std::string> setting{ini_name(line.substr(0, sign)),
                                                              trimmed(line.substr(sign + 1))};
      const auto earlier = section->values.find(setting.first);
      if (!literal || earlier == section->values.end() || *earlier != setting)
        section->values.insert(setting);
    } else if (!line.empty() && section->faulty_line == 0) {
      section->faulty_line = number;
    }
  }
}

std::vector<std::string> IniFile::keys(const std::string& section) const {
  const auto found = sections_.find(section);
  if (found == sections_.end()) {
    throw InputError(fmt::format("{0} has no section [{1}].\nPut a line [{1}] above its settings.",
                                 path_.string(), section));
  }
  if (found->second.faulty_line != 0) {
    throw InputError(fmt::format(
        "{}, line {}: this is no setting.\nWrite key = value, or put # before a comment.",
        path_.string(), found->second.faulty_line));
  }
  std::vector<std::string> names;
  for (const auto& setting : found->second.values) names.push_back(setting.first);
  return names;
}

std::optional<std::string> IniFile::value(std::string section, std::string key) const {
  constexpr int most_references = 16;
  constexpr std::string_view arrow = ":::";
  const std::string asked = key;
  for (int references = 0; references <= most_references; ++references) {
    const auto found = sections_.find(section);
    const std::size_t count = found == sections_.end() ? 0 : found->second.values.count(key);
    if (count > 1) {
      throw InputError(fmt::format("{}: {} stands {} times in [{}].\nKeep one.", path_.string(),
                                   key, count, section));
    }
    std::string text = count == 0 ? "" : found->second.values.find(key)->second;
    if (text.empty() && references == 0) return std::nullopt;
    if (text.empty()) {
      throw InputError(
          fmt::format("{}: {} refers to {}:::{}, which is not set.\nCorrect the reference.",
                      path_.string(), asked, section, key));
    }
    const std::size_t at = text.find(arrow);
    if (at == std::string::npos || dialect_ == Dialect::instrument) return text;
    section = ini_name(text.substr(0, at));
    key = ini_name(text.substr(at + arrow.size()));
  }
  throw InputError(
      fmt::format("{}: the references from {} run in a circle.\nGive one of them a value.",
                  path_.string(), asked));
}

}  // namespace ff::io
