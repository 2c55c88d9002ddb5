// Projectors beside their float64 answers.
#pragma once

#include "jobs/bench/tomo/direct_sum.hpp"
#include "src/tomo/projector.hpp"
#include "tests/support/testing.hpp"

namespace ff::test {

/// The values must outlive it.
tomo::Lookup lookup(const Values& values, const Shape& shape);
Values tabulate(const Box& box, const tomo::Lookup& element);
Values exact_forward(const tomo::Geometry& geometry, const Values& volume, const Box& box);
Values exact_back(const tomo::Geometry& geometry, const Values& projections, const Box& box,
                  tomo::BackProjection back = tomo::BackProjection::voxel_driven);

class ProjectorTest : public OnDevice {
 protected:
  /// The output starts as NaN, so an element that is not written fails every comparison.
  static Values apply(LinearOperator<float>& projector, const Values& input, bool adjoint);

  static tomo::Projector whole(const tomo::Geometry& geometry, tomo::Precision precision,
                               tomo::BackProjection back = tomo::BackProjection::voxel_driven);

  /// Collective over all ranks.
  static void expect_shares_of_the_whole(const tomo::Geometry& geometry, tomo::Task task,
                                         tomo::Split split);
};

}  // namespace ff::test
