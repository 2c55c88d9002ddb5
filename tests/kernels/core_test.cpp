#include <cmath>
#include <numbers>

#include "kernels/core/random.hpp"
#include "kernels/fft/fft.hpp"
#include "kernels/solve/vector_ops.hpp"
#include "tests/support/testing.hpp"

namespace ff::test {
namespace {

using testing::ElementsAre;

TEST(Shapes, RunsCoverABoxInOrder) {
  const auto runs = [](const Box& box) {
    std::vector<Shape> found;
    for_each_run({3, 4, 5}, box, [&](const Box& run, Index from, Index done) {
      found.push_back({from, done, element_count(shape_of(run))});
    });
    return found;
  };
  EXPECT_THAT(runs({{1, 3}, {0, 4}, {0, 5}}), ElementsAre(Shape{20, 0, 40}));
  EXPECT_THAT(runs({{1, 3}, {1, 3}, {0, 5}}), ElementsAre(Shape{25, 0, 10}, Shape{45, 10, 10}));
  EXPECT_THAT(runs({{0, 2}, {2, 4}, {1, 3}}),
              ElementsAre(Shape{11, 0, 2}, Shape{16, 2, 2}, Shape{31, 4, 2}, Shape{36, 6, 2}));
  EXPECT_THAT(runs({{0, 2}, {2, 2}, {1, 3}}), ElementsAre());
}

TEST(Random, MatchesPhiloxsPublishedAnswers) {
  const auto words = [](RandomWords w) { return std::vector{w.a, w.b, w.c, w.d}; };
  EXPECT_THAT(words(random_words(0, 0, 0)),
              ElementsAre(0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8));
  EXPECT_THAT(words(random_words(~0ULL, ~0ULL, ~0ULL)),
              ElementsAre(0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd));
}

TEST(Random, PoissonCountsHaveTheirMeanAsVariance) {
  constexpr int draws = 40000;
  for (const double mean : {0.3, 20.0, 5000.0}) {
    double sum = 0;
    double squares = 0;
    for (int i = 0; i < draws; ++i) {
      const double deviation = poisson(mean, random_words(1, 2, i)) - mean;
      sum += deviation;
      squares += deviation * deviation;
    }
    EXPECT_NEAR(sum / draws, 0, 4 * std::sqrt(mean / draws));
    EXPECT_NEAR(squares / draws / mean, 1, 0.04);
  }
}

using Core = OnDevice;

TEST_P(Core, CountsMemoryAndRefusesTooMuch) {
  reset_peak_memory(device());
  const Index before = peak_memory(device());
  {
    const Array<float> array({10, 100}, device());
  }
  const Array<float> smaller({10}, device());
  EXPECT_EQ(peak_memory(device()) - before, 4000);
  EXPECT_THAT(refusal([] { allocate(device(), Index{1} << 50); }), HasSubstr("does not fit"));
  fill(smaller, 2);
  EXPECT_EQ(dot(smaller, smaller), 40);
}

TEST_P(Core, SumsLongVectorsInDouble) {
  const Values x = noise(1000003, 1);
  const Values y = noise(1000003, 2);
  EXPECT_NEAR(dot(upload(x, device()), upload(y, device())), inner(x, y), 1e-9);
}

TEST_P(Core, CombineIgnoresWhatItOverwrites) {
  const Array<float> y = upload(Values{NAN, 1}, device());
  axpby(2, upload(Values{3, 4}, device()), 0, y);
  axpby(1, upload(Values{1, 1}, device()), -1, y);
  EXPECT_THAT(download(y), ElementsAre(-5, -7));
}

TEST_P(Core, CountsAndClearsNonFiniteValues) {
  const Array<float> x = upload(Values{1, NAN, -INFINITY, -2}, device());
  EXPECT_EQ(zero_non_finite(x), 2);
  binarize(x);
  EXPECT_THAT(download(x), ElementsAre(1, 0, 0, 1));
}

TEST_P(Core, RealFftMatchesTheDirectSum) {
  constexpr Index length = 18;
  const Values values = noise(3 * length, 3);
  const Array<float> signal = array_of(values, {3, length});
  const Array<Complex> spectrum({3, length / 2 + 1}, device());
  const auto fft = plan_real_fft(signal, spectrum);
  fft->forward();
  Values expected;
  for (Index row = 0; row < 3; ++row) {
    for (Index f = 0; f <= length / 2; ++f) {
      std::complex<double> sum;
      for (Index k = 0; k < length; ++k) {
        sum += double{values[row * length + k]} *
               std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(f * k) / length);
      }
      expected.insert(expected.end(),
                      {static_cast<float>(sum.real()), static_cast<float>(sum.imag())});
    }
  }
  EXPECT_LT(distance(download(as_floats(spectrum)), expected), 1e-6);
  fft->inverse();
  axpby(1.0F / length, signal, 0, signal);
  EXPECT_LT(distance(download(signal), values), 1e-6);
}

FF_ON_BOTH_DEVICES(Core);

}  // namespace
}  // namespace ff::test
