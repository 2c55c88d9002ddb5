#include "kernels/solve/singular_values.hpp"

#include <algorithm>

#include "kernels/core/device.hpp"
#include "kernels/core/elementwise.hpp"
#include "kernels/core/vector_widths.hpp"
#include "kernels/solve/shrinkage.hpp"

namespace ff {
namespace {

struct LoneThread {
  static constexpr int lanes = 1;

  static int lane() { return 0; }
  static int group() { return 0; }
  static int groups() { return 1; }
  static float sum(float value) { return value; }
  static float max(float value) { return value; }
  static bool any(bool holds) { return holds; }
  static void meet() {}
};

FF_WHOLE_FOR_EACH_VECTOR_WIDTH void shrink_one(const MatrixBatch& matrices, Index matrix,
                                               float threshold, float* work) {
  loops::Shrinkage<LoneThread>(matrices, matrix, work).run(threshold);
}

void shrink_singular_values(Cpu, const MatrixBatch& matrices, float threshold,
                            const View<float>& work) {
  for_each(Cpu{}, work.extent(0), [&](Index worker) {
    for (Index matrix = worker; matrix < matrices.count; matrix += work.extent(0))
      shrink_one(matrices, matrix, threshold, work.data() + worker * work.extent(1));
  });
}

}  // namespace

Shape shrinkage_work(Device device, const MatrixBatch& matrices) {
  const Index workers = device == Device::cpu ? cpu_threads() : 256;
  return {std::clamp<Index>(matrices.count / 2, 1, workers), matrices.work_floats()};
}

void shrink_singular_values(const MatrixBatch& matrices, float threshold, const View<float>& work) {
  if (matrices.count == 0 || threshold == 0) return;
  dispatch(work.device(),
           [&](auto backend) { shrink_singular_values(backend, matrices, threshold, work); });
}

}  // namespace ff
