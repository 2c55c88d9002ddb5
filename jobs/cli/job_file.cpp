#include "jobs/cli/job_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <cctype>
#include <set>
#include <sstream>

#include "src/core/arrays/array_source.hpp"
#include "src/core/spelling.hpp"
#include "src/io/files/home_folder.hpp"

namespace ff::jobs {
namespace {

/// Appends a value or a list's values, as they would be typed. False for a table or a date.
bool append_texts(const toml::node& node, Texts& texts) {
  if (const toml::array* list = node.as_array()) {
    return std::all_of(list->begin(), list->end(), [&](const toml::node& item) {
      return item.is_value() && append_texts(item, texts);
    });
  }
  const std::size_t before = texts.size();
  if (const auto* text = node.as_string()) texts.push_back(text->get());
  if (const auto* flag = node.as_boolean()) texts.push_back(fmt::format("{}", flag->get()));
  if (const auto* whole = node.as_integer()) texts.push_back(fmt::format("{}", whole->get()));
  if (const auto* real = node.as_floating_point()) texts.push_back(fmt::format("{}", real->get()));
  return texts.size() > before;
}

std::string toml_string(const std::string& text) {
  const toml::value<std::string> value(text);
  std::ostringstream quoted;
  quoted << toml::toml_formatter(value, toml::format_flags::allow_unicode_strings);
  return quoted.str();
}

constexpr std::string_view file_scheme = "file://";

/// TOML holds only UTF-8, so any other path becomes a URL, with its bytes as %XX.
std::string toml_path(const std::string& path) {
  std::string quoted = toml_string(path);
  try {
    if (toml::parse("path = " + quoted)["path"] == path) return quoted;
  } catch (const toml::parse_error&) {  // NOLINT(bugprone-empty-catch): it needs the URL too
  }
  std::string url(file_scheme);
  for (const unsigned char byte : path) {
    url += byte > '~' || byte == '%' ? fmt::format("%{:02X}", byte)
                                     : std::string(1, static_cast<char>(byte));
  }
  return toml_string(url);
}

/// The path that a job file's text stands for, from that file's folder.
std::filesystem::path path_meant_by(const std::string& text) {
  if (!text.starts_with(file_scheme)) return io::with_home_folder(text);
  std::string path;
  for (std::size_t at = file_scheme.size(); at < text.size(); ++at) {
    const std::string digits = text.substr(at + 1, 2);
    const bool escaped =
        text[at] == '%' && digits.size() == 2 &&
        std::ranges::all_of(digits, [](unsigned char digit) { return std::isxdigit(digit) != 0; });
    path += escaped ? static_cast<char>(std::stoi(digits, nullptr, 16)) : text[at];
    if (escaped) at += digits.size();
  }
  return path;
}

struct TomlText {
  const Option& option;

  std::string operator()(std::monostate) const { return ""; }

  std::string operator()(const std::string& text) const {
    return option.names_path(text) ? toml_path(std::filesystem::absolute(text)) : toml_string(text);
  }

  template <class T>
  std::string operator()(const std::vector<T>& list) const {
    Texts items;
    std::transform(list.begin(), list.end(), std::back_inserter(items), *this);
    return fmt::format("[{}]", fmt::join(items, ", "));
  }

  template <class T>
  std::string operator()(const T& number) const {
    return fmt::format("{}", number);
  }
};

}  // namespace

JobFile::JobFile(std::filesystem::path path) : path_(std::move(path)) {
  require_file(path_);
  input_log().settings.insert(path_);
  toml::table table;
  try {
    table = toml::parse_file(path_.string());
  } catch (const toml::parse_error& error) {
    throw InputError(
        fmt::format("{}, line {}: {}.\nA job file is TOML: key = value, with text in "
                    "quotes.",
                    path_.string(), error.source().begin.line, error.description()));
  }
  std::set<std::string> seen;
  for (const auto& [written, node] : table) {
    std::string key = lower_case(std::string(written.str()));
    std::replace(key.begin(), key.end(), '_', '-');
    Texts texts;
    if (!append_texts(node, texts) || !seen.insert(key).second) {
      throw InputError(
          fmt::format("{}, line {}: \"{}\" is a section, a date or a repeated key.\nGive "
                      "each option once, as key = value, outside any section.",
                      path_.string(), node.source().begin.line, written.str()));
    }
    if (key == "command") {
      command_ = lower_case(fmt::format("{}", fmt::join(texts, " ")));
    } else {
      settings_.emplace_back(key, texts);
    }
  }
  if (command_.empty()) {
    throw InputError(fmt::format(
        "{} names no command.\nAdd a line such as: command = \"tomo recon\"", path_.string()));
  }
}

void JobFile::apply(const Options& options) const {
  for (const auto& setting : settings_) {
    const auto option =
        std::find_if(options.all().begin(), options.all().end(),
                     [&](const Option& known) { return known.name == setting.first; });
    if (option == options.all().end()) {
      Texts keys{"command"};
      for (const Option& known : options.all()) keys.push_back(known.name);
      throw InputError(fmt::format(
          "{}: \"{}\" is not an option of {}.\n{}", path_.string(), setting.first, command_,
          advice_on_spelling(setting.first, keys,
                             fmt::format("`fourfold {} --help` lists them.", command_))));
    }
    Texts texts = setting.second;
    for (std::string& text : texts) {
      if (option->names_path(text)) text = path_.parent_path() / path_meant_by(text);
    }
    option->assign(texts, fmt::format("{}: {}", path_.string(), setting.first));
  }
}

Texts setting_in(const std::string& job, const std::string& key) {
  Texts texts;
  try {
    const toml::table table = toml::parse(job);
    if (const toml::node* const node = table.get(key)) append_texts(*node, texts);
  } catch (const toml::parse_error&) {
    return {};
  }
  return texts;
}

std::string value_text(const Option& option) {
  return std::visit(TomlText{option}, option.get());
}

std::string job_text(const std::string& command, const Options& options) {
  std::string text = fmt::format("command = \"{}\"\n", command);
  for (const Option& option : options.all()) {
    const std::string value = value_text(option);
    if (!value.empty() && option.is_recorded) text += fmt::format("{} = {}\n", option.name, value);
  }
  return text;
}

}  // namespace ff::jobs
