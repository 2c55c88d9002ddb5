#include "src/holo/modulator/modulator.hpp"

#include <cmath>

namespace ff::holo {

void Drive::set_response(const std::vector<std::pair<std::uint16_t, double>>& response) {
  std::vector<std::pair<float, std::uint16_t>> sorted;
  for (const auto& [value, phase] : response) {
    const auto turn = static_cast<float>(phase_sign * phase - std::floor(phase_sign * phase));
    sorted.emplace_back(turn < 1 ? turn : 0, value);
  }
  std::ranges::sort(sorted);
  turns.clear();
  table.clear();
  for (const auto& [turn, value] : sorted) {
    turns.push_back(turn);
    table.push_back(value);
  }
}

std::vector<float> Drive::shown(bool phase, Index values) const {
  std::vector<float> sums(values);
  std::vector<float> counts(values);
  for (int level = 0; level < levels(); ++level) {
    const Index value = table.empty() ? level : table[level];
    if (value >= values) continue;
    const float even = static_cast<float>(phase_sign * level) /
                       static_cast<float>(phase ? levels() : levels() - 1);
    sums[value] += turns.empty() ? even : turns[level];
    ++counts[value];
  }
  for (Index value = 0; value < values; ++value)
    sums[value] = counts[value] > 0 ? sums[value] / counts[value] : NAN;
  return sums;
}

bool is_wide(const Modulator& modulator) {
  return std::any_of(modulator.begin(), modulator.end(), [](const Drive& drive) {
    return drive.table.empty() ? drive.bits > 8
                               : *std::max_element(drive.table.begin(), drive.table.end()) > 255;
  });
}

}  // namespace ff::holo
