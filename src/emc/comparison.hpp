// Aligning two intensities or densities, and correlating them shell by shell.
#pragma once

#include "src/core/options.hpp"
#include "src/core/run.hpp"
#include "src/emc/alignment.hpp"
#include "src/emc/data/stored.hpp"

namespace ff::emc {

struct CompareSettings {
  std::string shells;
  Shape modes;
  std::optional<double> voxel_size;

  void declare(Options& options);
};

struct ComparePlan {
  CompareSettings settings;            ///< with the shells, and the voxel's size if it is known
  std::vector<Volumes> intensities{};  ///< the first, which is rotated, and the second
  std::vector<Volumes> densities{};    ///< that they are made from, or none
  std::vector<Shape> pairs{};          ///< of modes to try
  Range shells{};

  /// Of the first volume as it is aligned.
  [[nodiscard]] Shape shape() const;
  [[nodiscard]] Attributes attributes() const;
};

/// Reads both. Collective.
ComparePlan plan_comparison(const Run& run, const std::array<Source, 2>& volumes,
                            bool are_densities, CompareSettings settings);

struct Comparison {
  Shape modes;  ///< the best pair
  Alignment alignment{};
  double resolution_shell = 0;  ///< up to which the correlation holds
  std::vector<float> aligned{};
};

Comparison compare(const Run& run, const ComparePlan& plan);

}  // namespace ff::emc
