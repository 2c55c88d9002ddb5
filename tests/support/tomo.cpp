#include "tests/support/tomo.hpp"

#include <cmath>

#include "comm/mpi/mpi_transport.hpp"
#include "src/tomo/spread_projector.hpp"

namespace ff::test {

using namespace tomo;

Lookup lookup(const Values& values, const Shape& shape) {
  return [&values, shape](Index a, Index b, Index c) {
    return values[(a * shape[1] + b) * shape[2] + c];
  };
}

Values tabulate(const Box& box, const Lookup& element) {
  Values values;
  for (Index a = box[0].begin; a < box[0].end; ++a) {
    for (Index b = box[1].begin; b < box[1].end; ++b) {
      for (Index c = box[2].begin; c < box[2].end; ++c)
        values.push_back(static_cast<float>(element(a, b, c)));
    }
  }
  return values;
}

Values exact_forward(const Geometry& geometry, const Values& volume, const Box& box) {
  const Lookup voxel = lookup(volume, geometry.volume);
  return tabulate(box, [&](Index view, Index row, Index column) {
    return forward_at(geometry, voxel, view, row, column);
  });
}

Values exact_back(const Geometry& geometry, const Values& projections, const Box& box,
                  BackProjection back) {
  const Lookup pixel = lookup(projections, geometry.projections());
  return tabulate(
      box, [&](Index z, Index y, Index x) { return back_at(geometry, pixel, z, y, x, back); });
}

Values ProjectorTest::apply(LinearOperator<float>& projector, const Values& input, bool adjoint) {
  const Shape& from = (adjoint ? projector.range() : projector.domain()).shape;
  const Array<float> to((adjoint ? projector.domain() : projector.range()).shape, device());
  fill(to, NAN);
  if (adjoint) {
    projector.adjoint(array_of(input, from), to);
  } else {
    projector.forward(array_of(input, from), to);
  }
  return download(to);
}

Projector ProjectorTest::whole(const Geometry& geometry, Precision precision, BackProjection back) {
  return {geometry,
          {{0, std::ssize(geometry.views)}, {0, geometry.rows}, {0, geometry.volume[0]}},
          RankGrid(Communicator::self(), {}),
          {device(), back, precision}};
}

void ProjectorTest::expect_shares_of_the_whole(const Geometry& geometry, Task task, Split split) {
  const Communicator world = mpi_world();
  const GridShape shape = grids_for(geometry, task, split, world.size())[0];
  const Shares shares =
      decompose(geometry, task, shape, {{0, std::ssize(geometry.views)}, {0, geometry.volume[0]}});
  const Share& share = shares[world.rank()];
  const RankGrid grid(world, shape);
  const ProjectorSettings settings{device(), BackProjection::voxel_driven, Precision::full};
  std::unique_ptr<LinearOperator<float>> made;
  if (task == Task::iterate) {
    made = std::make_unique<SpreadProjector>(geometry, shares, share.views, grid, settings);
  } else {
    made = std::make_unique<Projector>(geometry, share, grid, settings);
  }
  LinearOperator<float>& projector = *made;
  const Box slab = piece_box(geometry, share);
  const Box frames = projection_box(geometry, share);
  const Values volume = noise(element_count(geometry.volume), 1);
  const Values projections = noise(element_count(geometry.projections()), 2);
  const auto near = [](const Values& expected) {
    return testing::Pointwise(testing::FloatNear(1e-4F), expected);
  };
  if (task != Task::backproject) {
    EXPECT_THAT(apply(projector, tabulate(slab, lookup(volume, geometry.volume)), false),
                near(exact_forward(geometry, volume, frames)));
  }
  if (task != Task::project) {
    EXPECT_THAT(
        apply(projector, tabulate(frames, lookup(projections, geometry.projections())), true),
        near(exact_back(geometry, projections, slab)));
  }
}

}  // namespace ff::test
