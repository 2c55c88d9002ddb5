// Which column of a modulator's table serves a wavelength, by the table's titles.
#pragma once

#include <optional>

#include "src/core/arrays/array_source.hpp"

namespace ff::holo {

enum class PhaseUnit : std::uint8_t { radians, degrees, half_turns };

/// The unit that a text names, such as "phase (deg)" or "2.9pi".
std::optional<PhaseUnit> phase_unit_in(const std::string& text);

double turns_in(PhaseUnit unit);

class TableColumns {
 public:
  /// For a table [row, column] that serves `served` of the job's wavelengths: all, or one. Its
  /// level is its first column, or with `level_anywhere` any that is titled so.
  TableColumns(const ArraySource& table, std::vector<double> wavelengths, Index served,
               bool level_anywhere);

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] std::optional<Index> level() const { return level_; }

  /// Throws InputError where the table has none for that channel.
  [[nodiscard]] Index of_channel(Index channel) const;

  /// Empty where the columns have no titles of their own.
  [[nodiscard]] const std::string& title(Index column) const { return titles_.at(column); }
  [[nodiscard]] double at(Index row, Index column) const {
    return values_[row * columns_ + column];
  }

  /// Whether a column counts the rows, from 0 or from 1.
  [[nodiscard]] bool counts_rows(Index column) const;

 private:
  /// What a title says of a column's light.
  struct Light {
    double wavelength = 0;
    int colour = -1;  ///< 0 for red, 1 for green and 2 for blue

    [[nodiscard]] bool is_named() const { return wavelength > 0 || colour >= 0; }
  };

  static std::vector<Light> lights_in(const std::string& text);
  [[nodiscard]] int colour_of(Index channel) const;

  std::string name_;
  std::string title_line_;
  std::vector<double> wavelengths_;
  Index served_;
  Index rows_ = 0;
  Index columns_ = 0;
  std::vector<double> values_;
  Texts titles_;
  std::vector<Light> lights_;
  std::optional<Index> level_;
};

}  // namespace ff::holo
