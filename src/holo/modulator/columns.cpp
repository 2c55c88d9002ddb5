#include "src/holo/modulator/columns.hpp"

#include <array>
#include <cmath>
#include <regex>

#include "src/core/length.hpp"

namespace ff::holo {
namespace {

constexpr std::array colour_names{"red", "green", "blue"};

/// Also cuts names such as LutBlue.
Texts title_words(const std::string& text) {
  return lower_words(std::regex_replace(text, std::regex("([a-z]|LUT)([A-Z])"), "$1 $2"));
}

bool has_word(const std::string& text, const Texts& wanted) {
  const Texts words = title_words(text);
  return std::ranges::find_first_of(words, wanted) != words.end();
}

}  // namespace

std::optional<PhaseUnit> phase_unit_in(const std::string& text) {
  // The degree sign ends in this byte in UTF-8, and is that byte in Excel's encoding.
  if (has_word(text, {"deg", "degs", "degree", "degrees"}) ||
      text.find('\xB0') != std::string::npos)
    return PhaseUnit::degrees;
  if (has_word(text, {"pi"}) || text.find("π") != std::string::npos) {
    // "phase / 2 pi" may be a unit or a range.
    if (std::regex_search(lower_case(text), std::regex("[^0-9.]2 ?[*_]? ?(pi|π)")))
      return std::nullopt;
    return PhaseUnit::half_turns;
  }
  if (has_word(text, {"rad", "rads", "radian", "radians"})) return PhaseUnit::radians;
  return std::nullopt;
}

double turns_in(PhaseUnit unit) {
  if (unit == PhaseUnit::radians) return 0.5 / M_PI;
  return unit == PhaseUnit::degrees ? 1.0 / 360 : 0.5;
}

TableColumns::TableColumns(const ArraySource& table, std::vector<double> wavelengths, Index served,
                           bool level_anywhere)
    : name_(table.name()),
      title_line_(table.info().title.substr(0, 1000)),
      wavelengths_(std::move(wavelengths)),
      served_(served) {
  constexpr Index most_columns = 16;
  const Shape& shape = table.shape();
  if (shape.empty() || shape.size() > 2 || shape[0] > 65536 ||
      element_count(shape) > most_columns * shape[0]) {
    throw InputError(
        fmt::format("{} is a table of {}.\nA modulator's table has a row for each level, and a "
                    "column for each wavelength.",
                    name_, describe_shape(shape)));
  }
  rows_ = shape[0];
  columns_ = shape.size() == 2 ? shape[1] : 1;
  values_ = read_values<double>(table, whole_box(shape));
  titles_ = column_titles(title_line_);
  lights_.resize(columns_);
  if (std::ssize(titles_) == columns_) {
    for (Index column = 0; column < columns_; ++column) {
      const std::vector<Light> named = lights_in(titles_[column]);
      if (!named.empty()) lights_[column] = named[0];
    }
  } else {
    titles_.assign(columns_, "");
    const std::vector<Light> named = lights_in(title_line_);
    const Index others = columns_ - std::ssize(named);
    if (named.size() > 1 && (others == 0 || others == 1))
      std::ranges::copy(named, lights_.begin() + others);
  }
  for (Index column = level_anywhere ? columns_ - 1 : 0; column >= 0 && columns_ > 1; --column) {
    if (!lights_[column].is_named() && names_a_level(titles_[column])) level_ = column;
  }
  const bool named = std::ranges::any_of(lights_, &Light::is_named);
  if (!level_ && columns_ > 1 && (named ? !lights_[0].is_named() : columns_ != served_)) level_ = 0;
}

/// Its wavelengths if it has any, and else its colours.
std::vector<TableColumns::Light> TableColumns::lights_in(const std::string& text) {
  static const std::regex number("([0-9]+([.][0-9]+)?)[ _]?(um|µm|μm|\xB5m)?");
  const std::string lower = lower_case(text);
  std::vector<Light> lights;
  for (auto match = std::sregex_iterator(lower.begin(), lower.end(), number);
       match != std::sregex_iterator(); ++match) {
    const double metres =
        parse_number(match->str(1)).value_or(0) * ((*match)[3].matched ? 1e-6 : 1e-9);
    const bool has_unit = (*match)[3].matched || trimmed(match->suffix().str()).starts_with("nm");
    // Without a unit, only visible light is told from a count of levels or of degrees.
    if (has_unit ? metres > 0
                 : metres >= 400e-9 && metres <= 700e-9 && match->str(1) != "511" &&
                       match->str(1) != "512")
      lights.push_back({metres});
  }
  if (!lights.empty()) return lights;
  for (const std::string& word : title_words(text)) {
    for (int colour = 0; colour < 3; ++colour) {
      const std::string_view name = colour_names.at(colour);
      if (word == name || word == name.substr(0, 1)) lights.push_back({0, colour});
    }
  }
  return lights;
}

int TableColumns::colour_of(Index channel) const {
  const double own = wavelengths_.at(channel);
  if (wavelengths_.size() == 1) return (own < 590e-9 ? 1 : 0) + (own < 495e-9 ? 1 : 0);
  return static_cast<int>(
      std::ranges::count_if(wavelengths_, [&](double other) { return other > own; }));
}

Index TableColumns::of_channel(Index channel) const {
  constexpr double tolerance = 0.03;
  std::vector<Index> columns;
  for (Index column = 0; column < columns_; ++column) {
    if (column != level_) columns.push_back(column);
  }
  if (std::ranges::none_of(lights_, &Light::is_named)) {
    if (columns.size() == 1) return columns[0];
    const auto is_phase = [&](Index column) { return has_word(titles_[column], {"phase"}); };
    if (std::ranges::count_if(columns, is_phase) == 1)
      return *std::ranges::find_if(columns, is_phase);
    if (std::ssize(columns) == served_) {
      if (!title_line_.empty()) {
        warn_once(
            fmt::format("the titles of {}, \"{:.100}\", name no colours or wavelengths, so its "
                        "columns are taken for red, green and blue.",
                        name_, title_line_));
      }
      return columns[channel];
    }
    throw InputError(fmt::format(
        "{} has {} columns of values, for {} wavelength(s), so a column is {}.\nGive one column "
        "for all, or one for each, or title them by colour or wavelength.",
        name_, columns.size(), served_, std::ssize(columns) < served_ ? "missing" : "too many"));
  }
  const auto mismatch = [&](Index column) {
    const Light& light = lights_[column];
    return light.colour == colour_of(channel)
               ? 0
               : std::abs(light.wavelength / wavelengths_[channel] - 1);
  };
  const Index best = std::ranges::min(columns, {}, mismatch);
  if (mismatch(best) <= tolerance) return best;
  throw InputError(fmt::format(
      "{} has the titles \"{:.100}\", so the column for {}, {}, is missing.\nAdd it, or correct "
      "the titles or --wavelengths.",
      name_, title_line_, colour_names.at(colour_of(channel)), length_text(wavelengths_[channel])));
}

bool TableColumns::counts_rows(Index column) const {
  const double first = at(0, column) == 1 ? 1 : 0;
  for (Index row = 0; row < rows_; ++row) {
    if (at(row, column) != first + static_cast<double>(row)) return false;
  }
  return true;
}

}  // namespace ff::holo
