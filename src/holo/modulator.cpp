#include "src/holo/modulator.hpp"

#include <fmt/format.h>

#include <cmath>

namespace ff::holo {
namespace {

/// The column for one of the `channels` that the file may serve.
std::vector<std::uint16_t> read_table(const Source& source, Index channel, Index channels,
                                      const Drive& drive) {
  const std::string& file = source->name();
  const Shape& shape = source->shape();
  const Index rows = drive.levels();
  const Index columns = shape.size() == 2 ? shape[1] : 1;
  if (shape.empty() || shape.size() > 2 || shape[0] != rows || columns > channels + 1) {
    throw InputError(fmt::format(
        "{} is a table of {}, but {} bits need {} rows of one value{}.\nA first column may count "
        "the levels. --bits sets the depth.{}",
        file, describe_shape(shape), drive.bits, rows,
        channels > 1 ? ", or of one per wavelength" : "", source->info().note_on_title));
  }
  const std::vector<double> values = read_values<double>(*source, whole_box(shape));
  const bool counted = columns != 1 && columns != channels;
  std::vector<std::uint16_t> table;
  for (Index row = 0; row < rows; ++row) {
    if (counted && values[row * columns] != static_cast<double>(values[0] == 1 ? row + 1 : row)) {
      throw InputError(
          fmt::format("{} has {} columns, of which the first should count the levels, but has {:g} "
                      "for level {}.\nGive each level a row, in order.",
                      file, columns, values[row * columns], row));
    }
    const Index first = counted ? 1 : 0;
    const double value = values[row * columns + first + (columns - first == 1 ? 0 : channel)];
    if (value != std::round(std::clamp(value, 0.0, 65535.0))) {
      throw InputError(
          fmt::format("{} has the value {:g} for level {}.\nA look-up table holds whole numbers "
                      "from 0 to 65535.",
                      file, value, row));
    }
    table.push_back(static_cast<std::uint16_t>(value));
  }
  return table;
}

}  // namespace

bool is_wide(const Modulator& modulator) {
  return std::any_of(modulator.begin(), modulator.end(), [](const Drive& drive) {
    return drive.table.empty() ? drive.bits > 8
                               : *std::max_element(drive.table.begin(), drive.table.end()) > 255;
  });
}

void read_tables(const std::vector<Source>& tables, Modulator& modulator) {
  const Index channels = std::ssize(modulator);
  for (Index channel = 0; channel < channels && !tables.empty(); ++channel) {
    Drive& drive = modulator[channel];
    drive.table = tables.size() == 1 ? read_table(tables[0], channel, channels, drive)
                                     : read_table(tables.at(channel), 0, 1, drive);
  }
}

}  // namespace ff::holo
