#pragma once

#include "kernels/tomo/ray/ray_kernels.hpp"
#include "kernels/tomo/ray/upright.hpp"
#include "kernels/tomo/ray/upright_plan.hpp"

namespace ff::tomo::upright {

/// A block in global memory, which reads as 0 outside each layer. The texel at (a, b), from b = -1
/// on, holds two float16 values: the value there, and the change from it to that at (a, b + 1).
/// For the transpose, the second is the value at (a, b + 1) itself.
struct SlopeStack {
  unsigned* data;
  int size[3];  ///< the first is padded to a multiple of 4

  [[nodiscard]] FF_HD Index index_of(int a, int b, int layer) const {
    return (Index{layer} * (size[1] + 1) + b + 1) * size[0] + a;
  }

  [[nodiscard]] FF_HD bool holds(int a, int b) const {
    return static_cast<unsigned>(a) < static_cast<unsigned>(size[0]) &&
           static_cast<unsigned>(b + 1) <= static_cast<unsigned>(size[1]);
  }
};

/// The GPU's kernels for the directions that plan_tiles accepts.
class Kernels {
 public:
  Kernels(Plan plan, Workspace workspace);

  [[nodiscard]] bool casts() const { return plan_.cast_groups.has_value(); }
  [[nodiscard]] bool gathers() const { return plan_.gather_weight.has_value(); }

  /// `peak` is as for staged_unit.
  void stage(Staged array, const BlockOf<const float>& source, const Block& room,
             const float* peak);
  void stage_weighted(const BlockOf<const float>& source, const Block& room,
                      const GatherPass& pass);

  void integrate(CastPass pass, float* projections) const;
  void gather(GatherPass pass) const;
  void gather_transposed(GatherPass pass) const;

 private:
  /// Returns the texels to write.
  Block make_room(Staged array, const Block& block, const Block& room);

  Plan plan_;
  std::array<Array<int>, 3> groups_;
  Workspace workspace_;
  SlopeStack stack_{};
};

}  // namespace ff::tomo::upright
