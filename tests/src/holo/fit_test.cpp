// The maps and the loss by which phases are fitted, against their formulas in float64.
#include "src/holo/fit/fit.hpp"

#include "tests/support/holo.hpp"
#include "tests/support/light_fields.hpp"

namespace ff::test {
namespace {

using Fits = OnDevice;

Values piece_of(const Values& values, Index number, Index length) {
  return {values.begin() + number * length, values.begin() + (number + 1) * length};
}

// Among them are lines that the GPU splits into phases, and more frames than it takes at once.
TEST_P(Fits, AFanPropagatesEachFrameToEachPlaneAndHasItsAdjoint) {
  for (const holo::Fan::Size& size : {holo::Fan::Size{{21, 30}, {32, 48}, 3, 2},
                                      {{13, 9}, {48, 32}, 2, 3},
                                      {{3, 2}, {16, 16}, 1, 70},
                                      {{700, 4}, {720, 16}, 2, 1},
                                      {{7300, 1}, {7680, 2}, 2, 1}}) {
    const Index pixels = element_count(size.field);
    std::vector<holo::Transfer> transfers(size.planes);
    for (Index plane = 0; plane < size.planes; ++plane)
      transfers[plane] = {5e-7, 1e-3 * static_cast<double>(2 * plane - 1), {1e-5}, {8e-6}, false,
                          true};
    const auto fan = plan_fan(size, device());
    const holo::FanTables tables = fan->tabulate(transfers);
    const Values start = noise(2 * size.frames * pixels, 1);
    const Array<Complex> fields =
        field_on(device(), start, {size.frames, size.field[0], size.field[1]});
    const Array<Complex> waves({size.planes, size.frames, size.field[0], size.field[1]}, device());
    fan->forward(tables, fields, waves);
    Values made = download(as_floats(waves));
    for (Index number = 0; number < size.planes * size.frames; ++number) {
      const Wave wanted = propagated(
          wave_of(piece_of(start, number % size.frames, 2 * pixels)), size.field, size.padded,
          {5e-7, transfers[number / size.frames].distance, 1e-5, 8e-6, true});
      ASSERT_LT(distance(piece_of(made, number, 2 * pixels), pairs_of(wanted)), 2e-6)
          << describe_shape(size.field);
    }

    // <S^H W y, x> = <y, W S x>, with weights on the last plane.
    Values weights = noise(pixels, 2);
    for (float& weight : weights) weight += 2;
    Values other = noise(std::ssize(made), 3);
    axpby(1, view_of(made), 1, view_of(other));
    copy(view_of(other), as_floats(waves));
    fan->adjoint(tables, waves, upload(weights, device()), waves.reshaped(fields.shape()));
    for (Index i = std::ssize(made) - std::ssize(start); i < std::ssize(made); ++i)
      made[i] *= weights[i / 2 % pixels];
    EXPECT_NEAR(inner(piece_of(download(as_floats(waves)), 0, std::ssize(start)), start) /
                    inner(made, other),
                1, 1e-5);
  }
}

/// For each ray [y0, v, u, x0], calls visit(ray, pixel, its factor in S).
template <class Visit>
void for_each_factor(const holo::RayWindow& down, const holo::RayWindow& across, const Shape& plane,
                     Visit visit) {
  const holo::AnalysisAxis rows(down, plane[0]);
  const holo::AnalysisAxis columns(across, plane[1]);
  const auto factor = [](const holo::RayWindow& window, Index view, Index offset) {
    const auto t = static_cast<double>(offset);
    const double weight = 2 * std::abs(t) < window.period + 1
                              ? std::pow(std::cos(M_PI * t / (window.period + 1)), 2)
                              : 0;
    return std::polar(weight / std::sqrt(window.energy()),
                      -M_PI * window.step * static_cast<double>(2 * view + 1 - window.views) * t);
  };
  for (Index ray = 0; ray < Index{rows.places} * down.views * across.views * columns.places;
       ++ray) {
    const Index line = ray / columns.places;
    const Index y = rows.pixel_of(static_cast<int>(line / across.views / down.views));
    const Index x = columns.pixel_of(static_cast<int>(ray % columns.places));
    for (Index row = 0; row < plane[0]; ++row) {
      const std::complex<double> along_y = factor(down, line / across.views % down.views, row - y);
      for (Index column = 0; along_y != 0.0 && column < plane[1]; ++column)
        visit(ray, row * plane[1] + column,
              along_y * factor(across, line % across.views, column - x));
    }
  }
}

TEST_P(Fits, TheRaysOfAFieldFollowTheirFormula) {
  using Window = holo::RayWindow;
  for (const auto& [down, across] : {std::pair(Window{9, 9, 0.08}, Window{9, 9, 0.08}),
                                     {{4, 6, 1.0 / 6}, {6, 6, 1.0 / 6}},
                                     {{1, 1, 1}, {13, 13, 0.07}},
                                     {{12, 12.5, 0.08}, {2, 2, 0.5}}}) {
    const Shape plane{70, 10};
    const Index pixels = element_count(plane);
    const holo::RayAnalysis analysis(down, across, plane, device());
    const Index columns = Index{across.views} * analysis.across().places;
    const Index rays = columns * down.views * analysis.down().places;
    const Wave start = wave_of(noise(4 * pixels, 1));
    const Values weights = noise(rays, 2);
    Wave seen(2 * rays);
    Wave back(2 * pixels);
    for_each_factor(down, across, plane, [&](Index ray, Index pixel, std::complex<double> factor) {
      for (const Index frame : {0, 1})
        seen[frame * rays + ray] += factor * start[frame * pixels + pixel];
    });
    for_each_factor(down, across, plane, [&](Index ray, Index pixel, std::complex<double> factor) {
      for (const Index frame : {0, 1})
        back[frame * pixels + pixel] +=
            std::conj(factor) * double{weights[ray]} * seen[frame * rays + ray];
    });
    Values intensities(rays);
    for (Index ray = 0; ray < rays; ++ray)
      intensities[ray] = static_cast<float>(std::norm(seen[ray]) + std::norm(seen[rays + ray]));

    const Array<Complex> fields = field_on(device(), pairs_of(start), {2, plane[0], plane[1]});
    const Array<Complex> halfway =
        field_on(device(), Values(8 * plane[0] * columns, NAN), {2, 2 * plane[0] * columns});
    const Array<float> sums({rays}, device());
    analysis.intensities(fields, halfway.part({0, 1}), sums);
    EXPECT_LT(distance(download(sums), intensities), 2e-6) << down.views;
    analysis.weighted_adjoint(halfway.part({0, 1}), upload(weights, device()), halfway.part({1, 2}),
                              fields);
    EXPECT_LT(distance(download(as_floats(fields)), pairs_of(back)), 2e-6) << down.views;
  }
}

TEST_P(Fits, TheGradientIsTheLosssSlope) {
  const ff::Run run(Executor::current());
  for (const auto& [loss, aperture] :
       {std::pair(holo::Loss::both, 1.0), {holo::Loss::views, 0.7}, {holo::Loss::focus, 1}}) {
    holo::Settings settings{.optics = {}, .coding = {}, .fit = {{}, loss}, .frames = 2};
    settings.optics.modulator = {30, 41};
    settings.coding.aperture = aperture;
    const holo::Plan plan = holo::plan(
        run, Cards{.grid = {4, 5}, .size = {30, 36}, .colours = 3}.light_field(), settings);
    holo::Objective objective = objective_of(run, plan, plan.load_views(run));
    const Array<Complex> fields = field_on(device(), noise(Index{12} * 30 * 41, 1), {6, 30, 41});
    const Array<Complex> gradients(fields.shape(), device());
    objective.descend(fields, [&](const holo::Objective::Slope& slope) {
      copy(slope.gradients, gradients.part(slope.planes));
    });
    // Half along the gradient and half across it.
    Values direction = download(as_floats(gradients));
    const Values slope = direction;
    const auto size =
        static_cast<float>(std::sqrt(inner(slope, slope) / static_cast<double>(slope.size())));
    axpby(1, view_of(noise(std::ssize(slope), 2)), 1 / size, view_of(direction));
    const auto loss_after = [&](float step) {
      axpby(step, upload(direction, device()), 1, as_floats(fields));
      return objective.descend(fields, [](const holo::Objective::Slope&) {}).misfit;
    };
    const double ahead = loss_after(0.004F);
    EXPECT_NEAR(
        (ahead - loss_after(-0.008F)) / 0.008 / (2 * inner(slope, direction) / (2 * 30 * 41)), 1,
        1e-3);
  }
}

FF_ON_BOTH_DEVICES(Fits);

}  // namespace
}  // namespace ff::test
