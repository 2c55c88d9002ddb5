#include "kernels/emc/frames.hpp"

#include "kernels/core/rows.hpp"

namespace ff::emc {
namespace {

/// A thread owns the sums of 16 hypotheses at a time and goes through all frames, so it needs no
/// atomics.
void add_sparse(Cpu, const SparseProduct& product) {
  constexpr int together = 16;
  const SparseFrames& frames = product.frames;
  for_each_row(Cpu{}, ceil_div(product.hypotheses, together), [&](Index group, TeamOfOne) {
    const Index end = std::min<Index>((group + 1) * together, product.hypotheses);
    for (Index frame = 0; frame < frames.count; ++frame) {
      for (Index hypothesis = group * together; hypothesis < end; ++hypothesis) {
        const float probability = product.probabilities[frame * product.hypotheses + hypothesis];
        if (probability <= product.cut) continue;
        const float weight =
            probability * (product.factors == nullptr ? 1 : product.factors[frame]);
        float* const sums = product.sums + hypothesis * product.pixels;
        const auto [first, last] = frames.entries_of(frame);
        for (Index i = first; i < last; ++i)
          sums[frames.entries[i].pixel] += weight * frames.entries[i].value;
      }
    }
  });
}

}  // namespace

void measure_frames(SparseFrames frames, SliceForm form, const View<const Moments>& pixels,
                    const View<FrameMoments>& moments) {
  for_each_row(moments.device(), frames.count,
               loops::MeasureFrame{frames, form, pixels.data(), static_cast<int>(pixels.size()),
                                   moments.data()});
}

void lay_out(SparseFrames frames, const View<const float>& factors, const RoundedMatrix& dense) {
  dense.clear();
  for_each_row(dense.device, frames.count, loops::LayOut{frames, factors.data(), dense});
}

void add_sparse(SparseFrames frames, const View<const float>& factors,
                const View<const float>& probabilities, float cut, const View<float>& sums) {
  if (probabilities.size() == 0) return;
  const SparseProduct product{
      frames, factors.data(), probabilities.data(), static_cast<int>(probabilities.extent(1)),
      cut,    sums.data(),    sums.extent(1)};
  dispatch(sums.device(), [&](auto backend) { add_sparse(backend, product); });
}

Index frames_per_block(Device device) {
  return device == Device::cpu ? 512 : 4096;
}

double sparse_cost(Device device, Rounding dense) {
  if (device == Device::cpu) return 30;
  return dense == Rounding::none ? 600 : 9000;
}

}  // namespace ff::emc
