// A result does not depend on the unit of its input.
#include "tests/support/program.hpp"

namespace ff::test {
namespace {

Values in_unit(Values values, double unit) {
  for (float& value : values) value = static_cast<float>(value / unit);
  return values;
}

class Units : public SmallJobTest {};
FF_ON_BOTH_DEVICES(Units);

TEST_P(Units, OfLineIntegralsLeaveTotalVariationAlone) {
  const Shape shape{24, 3, 20};
  Values integrals = noise(element_count(shape), 1);
  for (std::size_t i = 0; i < integrals.size(); ++i)
    integrals[i] += 4 * std::sin(static_cast<float>(i % 20) / 6);
  for (const Words& weight : {Words{}, Words{"--lambda-relative", "0.01"}}) {
    const auto volume_in = [&](double unit) {
      write_npy(folder / "scan.npy", shape, in_unit(integrals, unit));
      return in_unit(result(Words{"tomo", "recon", "scan.npy", "--angle-range", "0,180", "--center",
                                  "9.5", "--method", "tv", "--precision", "full"} +
                            weight),
                     1 / unit);
    };
    const Values usual = volume_in(1);
    EXPECT_LT(distance(volume_in(1e30), usual), 1e-4);
    EXPECT_LT(distance(volume_in(1e-30), usual), 1e-4);
  }
}

TEST_P(Units, OfScalesLeaveEmcAlone) {
  const Words job =
      emc() + Words{"--start-model", "in.h5", "--scale", "scales.npy", "--num-div",  "2",
                    "--iterations",  "1",     "-o",      "out.h5",     "--overwrite"};
  const Values truth = read_array(folder / "in.h5:/true_scale");
  const double mean = inner(truth, Values(truth.size(), 1)) / static_cast<double>(truth.size());
  const auto model_with_mean = [&](double wanted, int warnings) {
    write_npy(folder / "scales.npy", {std::ssize(truth)}, in_unit(truth, mean / wanted));
    const Outcome outcome = fourfold(job);
    EXPECT_THAT(outcome, Succeeded());
    EXPECT_EQ(occurrences(outcome.errors, "are divided by it"), warnings) << wanted;
    return read_array(folder / "out.h5:/intens");
  };
  const Values usual = model_with_mean(1, 0);
  EXPECT_LT(distance(model_with_mean(1000, 1), usual), 1e-4);
  EXPECT_LT(distance(model_with_mean(0.4, 1), usual), 1e-4);
  EXPECT_GT(distance(model_with_mean(1.9, 0), usual), 1e-2);  // as Dragonfly takes them
}

}  // namespace
}  // namespace ff::test
