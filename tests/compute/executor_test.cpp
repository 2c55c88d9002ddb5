#include "kernels/core/executor.hpp"

#include "kernels/core/device.hpp"
#include "src/core/arrays/in_memory.hpp"
#include "src/holo/synthesis.hpp"
#include "src/mri/nufft_settings.hpp"
#include "src/mri/scan/trajectories.hpp"
#include "src/mri/sense.hpp"
#include "tests/support/testing.hpp"

namespace ff::test {
namespace {

class Executors : public OnDevice {
 protected:
  static Executor make_executor() { return Executor({.gpu = device() == Device::cuda ? 0 : -1}); }

  static Array<Complex> white(const Shape& shape, std::uint64_t seed) {
    Array<Complex> array(shape, device());
    copy(view_of(noise(2 * array.size(), seed)), as_floats(array));
    return array;
  }

  /// |<A x, y> - <x, A^H y>| over the norms of A x and y. The operator is called outside any scope.
  static double adjoint_mismatch(const Executor& executor, LinearOperator<Complex>& op) {
    std::optional<Executor::Scope> scope(executor);
    const Array<Complex> x = white(op.domain().shape, 1);
    const Array<Complex> y = white(op.range().shape, 2);
    const Array<Complex> ax(y.shape(), device());
    const Array<Complex> ahy(x.shape(), device());
    scope.reset();
    op.forward(x, ax);
    op.adjoint(y, ahy);
    scope.emplace(executor);
    const auto product = [](const Array<Complex>& a, const Array<Complex>& b) {
      return inner(download(as_floats(a)), download(as_floats(b)));
    };
    return std::abs(product(ax, y) - product(x, ahy)) / std::sqrt(product(ax, ax) * product(y, y));
  }
};
FF_ON_BOTH_DEVICES(Executors);

TEST_P(Executors, ScopesNestAndEachCountsTheArraysThatItMade) {
  const Executor outer = make_executor();
  const Executor inner = make_executor();
  const Executor::Scope scope(outer);
  const Array<float> kept({1000}, device());
  Array<float> passed;
  {
    const Executor::Scope nested(inner);
    EXPECT_EQ(Executor::current(), inner);
    passed = Array<float>({3000}, device());
  }
  EXPECT_EQ(Executor::current(), outer);
  passed = {};
  reset_peak_memory(device());
  EXPECT_EQ(peak_memory(device()), 4000);
  const Executor::Scope again(inner);
  EXPECT_EQ(peak_memory(device()), 12000);
  reset_peak_memory(device());
  EXPECT_EQ(peak_memory(device()), 0);
}

TEST_P(Executors, AGpuThatIsNotThereIsRefused) {
  EXPECT_THAT(refusal([] { Executor({.gpu = 4096}); }), HasSubstr("there is no GPU 4096"));
}

TEST_P(Executors, SenseHasItsAdjointWithAndWithoutMaps) {
  const Executor executor = make_executor();
  std::optional<Executor::Scope> scope(executor);
  const Shape shape{1, 14, 19};
  const Array<mri::KPoint> points = upload(mri::golden_radial(9, 30), device());
  const mri::Nufft transform(mri::NufftSettings{}.grid(shape, points.size()), points, 2);
  const Array<Complex> maps = white({3, 1, 14, 19}, 3);
  mri::Sense with_maps(transform, maps, 3, Communicator::self());
  mri::Sense by_coil(transform, {}, 3, Communicator::self());
  scope.reset();
  EXPECT_EQ(with_maps.domain().shape, shape);
  EXPECT_EQ(by_coil.domain().shape, maps.shape());
  EXPECT_LT(adjoint_mismatch(executor, with_maps), 1e-6);
  EXPECT_LT(adjoint_mismatch(executor, by_coil), 1e-6);
}

TEST_P(Executors, SynthesisHasItsAdjoint) {
  const Executor executor = make_executor();
  for (const holo::Mode mode : {holo::Mode::physical, holo::Mode::openholo}) {
    std::optional<Executor::Scope> scope(executor);
    holo::Synthesis synthesis({mode, {3, 4, 7, 5}, 8e-6, 8e-6, {638e-9, 520e-9, 450e-9}, 1e-3},
                              device());
    holo::SynthesisOperator green(synthesis, 1);
    scope.reset();
    EXPECT_LT(adjoint_mismatch(executor, green), 1e-6);
  }
}

TEST_P(Executors, SourcesAndSinksTakeBoxesOfTheCallersArrays) {
  const Executor::Scope scope(make_executor());
  const Array<float> array = array_of(counting(24), {2, 3, 4});
  const Box box{{0, 2}, {1, 2}, {1, 3}};
  const Array<float> part(shape_of(box), device());
  read_into(memory_source("array", array), box, part);
  EXPECT_THAT(download(part), testing::ElementsAre(5, 6, 17, 18));
  EXPECT_THAT(read_values<double>(*memory_source("array", array), box),
              testing::ElementsAre(5, 6, 17, 18));

  const Array<float> result = zeros<float>({2, 1, 3}, device());
  MemorySink sink(result);
  sink.add({{0, 2}, {0, 1}, {1, 3}}, part);
  EXPECT_THAT(download(result), testing::ElementsAre(0, 5, 6, 0, 17, 18));
  EXPECT_THAT(refusal([&] { sink.require({2, 1, 4}, 1); }), HasSubstr("2 x 1 x 4"));
}

TEST_P(Executors, HostMemoryThatIsSaidToBeOnTheGpuIsRefused) {
  const Executor::Scope scope(make_executor());
  const Values values = counting(4);
  const Source source =
      memory_source("array", values.data(), {NumberType::Kind::real, 4}, {4}, device());
  const std::string outcome = refusal([&] { read_values<float>(*source, {{0, 4}}); });
  EXPECT_THAT(outcome, HasSubstr(device() == Device::cpu ? "no error" : "GPU"));
}

}  // namespace
}  // namespace ff::test
