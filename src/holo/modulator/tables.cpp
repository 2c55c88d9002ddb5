#include "src/holo/modulator/tables.hpp"

#include <cmath>
#include <set>

namespace ff::holo {
namespace {

std::uint16_t value_to_send(const std::string& file, double value, Index row) {
  if (value == std::round(std::clamp(value, 0.0, 65535.0)))
    return static_cast<std::uint16_t>(value);
  throw InputError(
      fmt::format("{} has the value {:g} for level {}.\nWhat is sent to a modulator is whole "
                  "numbers from 0 to 65535. Measured phases go to --response, after their levels.",
                  file, value, row));
}

std::vector<std::uint16_t> read_table(const ArraySource& source, const TableColumns& columns,
                                      Index channel, const Drive& drive) {
  const std::string& file = source.name();
  const Index column = columns.of_channel(channel);
  const Texts words = lower_words(columns.title(column));
  if (phase_unit_in(columns.title(column)) || std::ranges::count(words, "phase") > 0) {
    throw InputError(
        fmt::format("{} has a column \"{}\", so it holds the phases that levels give, and not what "
                    "to send.\nGive it as --response.",
                    file, columns.title(column)));
  }
  if (columns.rows() != drive.levels()) {
    throw InputError(
        fmt::format("{} is a table of {}, but {} bits need {} rows.\nA first column may count the "
                    "levels. --bits sets the depth.{}",
                    file, describe_shape(source.shape()), drive.bits, drive.levels(),
                    source.info().note_on_title));
  }
  if (columns.level() && !columns.counts_rows(0)) {
    throw InputError(
        fmt::format("{} has {} columns, of which the first should count the levels, but does "
                    "not.\nGive each level a row, in order.",
                    file, source.shape()[1]));
  }
  if (!columns.level() && source.shape().size() == 2 && source.shape()[1] > 1 &&
      columns.title(0).empty() && columns.counts_rows(0) && !columns.counts_rows(1))
    warn_once(
        fmt::format("the first column of {} counts its rows, but is taken for red. If it is the "
                    "level, a column is missing.",
                    file));
  std::vector<std::uint16_t> table(columns.rows());
  for (Index row = 0; row < columns.rows(); ++row)
    table[row] = value_to_send(file, columns.at(row, column), row);
  return table;
}

PhaseUnit unit_of(const ArraySource& source, const std::string& title,
                  std::optional<PhaseUnit> given) {
  for (const std::optional<PhaseUnit> unit :
       {given, phase_unit_in(title), phase_unit_in(source.info().title)}) {
    if (unit) return *unit;
  }
  throw InputError(
      fmt::format("{} does not say the unit of its phases.\nPut rad, deg or pi into its titles, as "
                  "in \"level,phase_deg\", or give --response-unit.",
                  source.name()));
}

void read_response(const ArraySource& source, const TableColumns& columns, Index channel,
                   std::optional<PhaseUnit> given_unit, Drive& drive) {
  const std::string& file = source.name();
  const Index column = columns.of_channel(channel);
  const double unit = turns_in(unit_of(source, columns.title(column), given_unit));
  if (!columns.level() && columns.rows() != 1 << drive.bits) {
    throw InputError(
        fmt::format("{} has {} rows and no column of levels, but {} bits have {} levels.\nBegin "
                    "each row with its level, under the title \"level\".",
                    file, columns.rows(), drive.bits, drive.levels()));
  }
  std::vector<std::pair<std::uint16_t, double>> response;
  std::set<std::uint16_t> seen;
  for (Index row = 0; row < columns.rows(); ++row) {
    const std::uint16_t value = value_to_send(
        file, columns.level() ? columns.at(row, *columns.level()) : static_cast<double>(row), row);
    if (!seen.insert(value).second || !std::isfinite(columns.at(row, column)))
      throw InputError(fmt::format(
          "{} has the level {} twice, or without a finite phase.\nGive each level one phase.", file,
          value));
    response.emplace_back(value, unit * columns.at(row, column));
  }
  const auto [least, most] =
      std::ranges::minmax(response, {}, [](const auto& entry) { return entry.second; });
  const double span = most.second - least.second;
  if (span < 0.05 || span > 12) {
    throw InputError(
        fmt::format("the phases of {} span {:.3g} pi, which no modulator does.\nCheck their unit.",
                    file, 2 * span));
  }
  if (span < 0.4)
    warn_once(
        fmt::format("the phases of {} span only {:.2g} pi. Check their unit.", file, 2 * span));
  if (drive.bits != Drive().bits && *seen.rbegin() >= drive.levels()) {
    throw InputError(
        fmt::format("{} has the level {}, which --bits {} does not.\nLeave --bits out: the table's "
                    "rows are the levels.",
                    file, *seen.rbegin(), drive.bits));
  }
  drive.set_response(response);
}

/// Calls read(the table, its columns, channel) for each channel.
template <class Read>
void for_each_channel(const std::vector<Source>& tables, const std::vector<double>& wavelengths,
                      bool level_anywhere, Read read) {
  const Index channels = std::ssize(wavelengths);
  for (Index channel = 0; channel < channels && !tables.empty(); ++channel) {
    const ArraySource& table = *tables.at(tables.size() == 1 ? 0 : channel);
    read(table, TableColumns(table, wavelengths, tables.size() == 1 ? channels : 1, level_anywhere),
         channel);
  }
}

}  // namespace

void read_tables(const std::vector<Source>& tables, const std::vector<double>& wavelengths,
                 Modulator& modulator) {
  for_each_channel(tables, wavelengths, false,
                   [&](const ArraySource& table, const TableColumns& columns, Index channel) {
                     modulator.at(channel).table =
                         read_table(table, columns, channel, modulator[channel]);
                   });
}

void read_responses(const std::vector<Source>& tables, const std::vector<double>& wavelengths,
                    std::optional<PhaseUnit> unit, Modulator& modulator) {
  for_each_channel(tables, wavelengths, true,
                   [&](const ArraySource& table, const TableColumns& columns, Index channel) {
                     read_response(table, columns, channel, unit, modulator.at(channel));
                   });
}

}  // namespace ff::holo
