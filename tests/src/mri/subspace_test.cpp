#include "src/mri/subspace.hpp"

#include "src/core/arrays/in_memory.hpp"
#include "src/mri/scan/sample_runs.hpp"
#include "src/mri/toeplitz.hpp"
#include "tests/support/mri.hpp"

namespace ff::test {
namespace {

using Subspaces = OnDevice;
FF_ON_BOTH_DEVICES(Subspaces);

constexpr Index subspace_terms = 3;
constexpr Index subspace_times = 7;

/// The operator by its definition.
struct ExactSubspace {
  ExactSense sense;
  Complexes basis;

  [[nodiscard]] Index count() const { return std::ssize(sense.trajectory); }
  [[nodiscard]] Complex factor(Index term, Index i) const {
    return basis[term * subspace_times + i % count() % subspace_times];
  }

  [[nodiscard]] Complexes forward(const Complexes& terms) const {
    const Index values = std::ssize(terms) / subspace_terms;
    Complexes sum;
    for (Index term = 0; term < subspace_terms; ++term) {
      const auto first = terms.begin() + term * values;
      const Complexes seen = sense.forward({first, first + values});
      sum.resize(seen.size());
      for (Index i = 0; i < std::ssize(sum); ++i) sum[i] += factor(term, i) * seen[i];
    }
    return sum;
  }

  [[nodiscard]] Complexes adjoint(const Complexes& samples, const Values& weights) const {
    Complexes terms;
    for (Index term = 0; term < subspace_terms; ++term) {
      Complexes own = samples;
      for (Index i = 0; i < std::ssize(own); ++i) own[i] *= conj(factor(term, i));
      std::ranges::copy(sense.adjoint(own, weights), std::back_inserter(terms));
    }
    return terms;
  }
};

TEST_P(Subspaces, OperatorsEqualTheirDefinition) {
  constexpr Index coils = 3;
  constexpr Index count = 150;
  constexpr int coil_batch = 2;
  for (const auto& [shape, sets, is_real] :
       {std::tuple(Shape{1, 12, 9}, 1, false), {{5, 6, 8}, 2, false}, {{1, 8, 10}, 1, true}}) {
    SCOPED_TRACE(testing::PrintToString(shape));
    const Index values = sets * element_count(shape);
    ExactSubspace exact{
        {shape, random_trajectory(count, shape, 1), complex_noise(coils * values, 2), sets},
        complex_noise(subspace_terms * subspace_times, 3)};
    for (Complex& value : exact.basis) value.imag(is_real ? 0 : value.imag());
    const mri::Basis basis(
        *memory_source("basis", view_of(exact.basis).reshaped({subspace_terms, subspace_times})),
        count);
    std::vector<Index> times(count);
    Values weights = noise(count, 4);
    for (Index i = 0; i < count; ++i) {
      times[i] = i % subspace_times;
      weights[i] += 1;
    }
    const Shape one = mri::with_sets(shape, sets);
    const Complexes x = complex_noise(subspace_terms * values, 5);
    const Complexes y = exact.forward(x);
    const Complexes expected = exact.adjoint(y, weights);

    const Array<mri::KPoint> trajectory = upload(exact.sense.trajectory, device());
    const Array<float> w = upload(weights, device());
    const Array<Complex> maps =
        complex_array(exact.sense.maps, mri::with_coils(one, coils), device());
    const Array<Complex> terms = complex_array(x, mri::with_coils(one, subspace_terms), device());
    const Array<Complex> samples({coils, count}, device());
    const Array<Complex> result(terms.shape(), device());
    const mri::Grid grid = mri::Grid::for_tolerance(shape, count, 1e-5);
    const mri::SubspaceTransform transform(
        std::make_unique<mri::Nufft>(grid, trajectory, coil_batch), basis, times, values,
        coil_batch);
    transform.forward(terms, maps, samples);
    EXPECT_LT(distance(download(samples), y), 1e-5);
    transform.adjoint(samples, w, maps, result);
    EXPECT_LT(distance(download(result), expected), 2e-5);
    mri::SubspaceToeplitz(grid, trajectory, w, basis, times, coil_batch, Communicator::self())
        .apply(terms, maps, result);
    EXPECT_LT(distance(download(result), expected), 2e-5);
    mri::ForwardAndBack(transform, w, terms.size(), coil_batch).apply(terms, maps, result);
    EXPECT_LT(distance(download(result), expected), 2e-5);
  }
}

TEST(SampleRuns, AnyBoxOfJoinedRunsHoldsTheirSamples) {
  constexpr Index coils = 3;
  constexpr Index in_part = 60;
  const std::array parts{complex_noise(coils * in_part, 1), complex_noise(coils * in_part, 2)};
  mri::Series series;
  for (const Complexes& part : parts)
    series.parts.push_back(memory_source("part", view_of(part).reshaped({coils, 3, 4, 5, 1})));
  std::vector<mri::SampleRun> runs;
  std::vector<Index> numbers;
  for (const Range range : {Range{3, 4}, {4, 47}, {100, 120}, {52, 99}, {0, 60}}) {
    add_runs(series, range, runs);
    for (Index i = range.begin; i < range.end; ++i) numbers.push_back(i);
  }
  const Source joined = mri::join_runs(runs);
  ASSERT_EQ(joined->shape(), (Shape{coils, std::ssize(numbers)}));
  for (Index first = 0; first < std::ssize(numbers); first += 7) {
    for (Index end = std::ssize(numbers); end > first; end -= 11) {
      Complexes expected;
      for (Index coil = 1; coil < coils; ++coil) {
        for (Index i = first; i < end; ++i)
          expected.push_back(parts.at(numbers[i] / in_part)[coil * in_part + numbers[i] % in_part]);
      }
      ASSERT_EQ(read_values<Complex>(*joined, {{1, coils}, {first, end}}), expected);
    }
  }
}

}  // namespace
}  // namespace ff::test
