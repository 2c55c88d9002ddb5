#include "kernels/emc/frames.hpp"
#include "tests/support/emc.hpp"

namespace ff::test {
namespace {

class EmcSparseUpdate : public OnDevice {};
FF_ON_BOTH_DEVICES(EmcSparseUpdate);

TEST_P(EmcSparseUpdate, IsTheProductOverTheCut) {
  constexpr Index frames = 9;
  constexpr Index hypotheses = 301;
  constexpr int pixels = 77;
  constexpr float cut = 0.3F;
  const Values probabilities = noise(frames * hypotheses, 1);
  const Values counts = noise(frames * pixels, 2);
  const Values factors = noise(frames, 3);
  std::vector<Index> starts{0};
  std::vector<emc::Entry> entries;
  Doubles right(hypotheses * pixels);
  for (Index frame = 0; frame < frames; ++frame) {
    for (int pixel = 0; pixel < pixels; pixel += static_cast<int>(1 + frame)) {
      entries.push_back({pixel, counts[frame * pixels + pixel]});
      for (Index hypothesis = 0; hypothesis < hypotheses; ++hypothesis) {
        const double p = probabilities[frame * hypotheses + hypothesis];
        if (p > cut)
          right[hypothesis * pixels + pixel] += p * factors[frame] * entries.back().value;
      }
    }
    starts.push_back(std::ssize(entries));
  }
  const Array<float> sums = upload(Values(right.size()), device());
  emc::add_sparse({upload(starts, device()).data(), upload(entries, device()).data(), frames},
                  upload(factors, device()),
                  upload(probabilities, device()).reshaped({frames, hypotheses}), cut,
                  sums.reshaped({hypotheses, pixels}));
  EXPECT_LT(distance(download(sums), to_floats(right)), 1e-6);
}

}  // namespace
}  // namespace ff::test
