// A fine sampling's rotations in compact patches, and the patches that lie near a rotation.
#pragma once

#include <span>

#include "src/emc/data/sampling.hpp"

namespace ff::emc {

/// Each rotating mode has the same patches, and each still mode one of its own.
class RotationPatches {
 public:
  /// A patch is near a rotation if its middle is within `radius` radians. A large patch is near
  /// from further away, so that no frame is caught in it.
  RotationPatches(const Sampling& sampling, double radius);

  static Index count(const Sampling& sampling);

  /// Patch after patch. Those that only fill a patch have a weight of 0.
  [[nodiscard]] const std::vector<Hypothesis>& hypotheses() const { return hypotheses_; }

  /// The patches near any of these hypotheses or their images under the symmetry, in the same mode,
  /// and those of the still modes; in rising order. Negative numbers are skipped.
  [[nodiscard]] std::vector<int> near(const Sampling& listed, std::span<const int> numbers) const;

 private:
  /// Of a binary tree, in the order of a descent. A leaf is a patch.
  struct Node {
    Quaternion middle;
    double reach;            ///< in radians
    double least_closeness;  ///< cos(reach / 2)
    int patch;               ///< or -1
    int second;              ///< child
  };

  /// Returns the node's number.
  int add_node(std::span<int> numbers, const std::vector<Quaternion>& places, int first_patch);
  void collect(int node, std::span<Quaternion> centres, int offset, std::vector<int>& found) const;

  const Sampling& sampling_;
  double radius_;
  int patches_of_mode_;
  std::vector<Node> nodes_;
  std::vector<Hypothesis> hypotheses_;
};

}  // namespace ff::emc
