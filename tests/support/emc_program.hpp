// Tests of the EMC commands on frames that they simulate.
#pragma once

#include "tests/support/program.hpp"

namespace ff::test {

class SimulatedFramesTest : public DeviceCommandTest {
 protected:
  /// Writes frames.h5.
  void simulate(const Words& settings, const std::string& side = "24",
                const std::string& speckles = "3") const {
    ASSERT_THAT(fourfold(Words{"emc", "simulate", "--side", side, "--speckles", speckles, "-o",
                               "frames.h5", "--overwrite"} +
                         settings),
                Succeeded());
  }

  /// The share of frames that are of the particle which leads in their mode.
  [[nodiscard]] double purity(const Values& occupancies) const {
    const Values truth = read_array(folder / "frames.h5:/true_mode");
    const Index modes = std::ssize(occupancies) / std::ssize(truth);
    std::vector<std::array<double, 2>> counts(modes);
    for (Index frame = 0; frame < std::ssize(truth); ++frame) {
      const float* const row = &occupancies[frame * modes];
      ++counts[std::max_element(row, row + modes) - row][static_cast<std::size_t>(truth[frame])];
    }
    double sorted = 0;
    for (const auto& [one, other] : counts) sorted += std::max(one, other);
    return sorted / static_cast<double>(truth.size());
  }

  /// Of out.h5, which becomes run.h5.
  [[nodiscard]] double correlation_with_truth(const std::string& shells) const {
    rename(Path(folder / "out.h5"), Path(folder / "run.h5"));
    const Values values =
        result({"emc", "compare", "run.h5", "frames.h5", "--shells", shells}, 0, "/correlation");
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  }
};

}  // namespace ff::test
