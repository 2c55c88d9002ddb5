// What the views say about themselves.
#include "src/holo/views/survey.hpp"

#include "src/core/arrays/in_memory.hpp"
#include "src/holo/plan.hpp"
#include "tests/support/dice.hpp"
#include "tests/support/holo.hpp"
#include "tests/support/light_fields.hpp"

namespace ff::test {
namespace {

using holo::Order;
using testing::IsEmpty;

class Surveys : public OnDevice {
 protected:
  Surveys() {
    run.log = Log({.warning = [this](const std::string& line) { warnings += line; }});
  }

  void SetUp() override {
    OnDevice::SetUp();
    run.executor = Executor::current();
  }

  holo::Survey survey(const holo::LightField& views, const holo::SurveyRequest& request = {}) {
    warnings.clear();
    return holo::survey_views(run, views, request);
  }

  /// The first views of the cards, row by row, as a square grid whose names did not tell.
  std::string refusal_as_square(const Cards& cards, Index side) {
    const Values levels = cards.levels();
    const Shape shape{side, side, cards.size[0], cards.size[1]};
    holo::LightField views = holo::light_field_of(
        table_source("views", {levels.begin(), levels.begin() + element_count(shape)}, shape));
    views.grid_is_guessed = true;
    return refusal([&] { survey(views); });
  }

  /// The middle view's map, as a hologram of that size uses it.
  Values map_on(const Shape& modulator, const Cards& cards, holo::Settings settings = {}) {
    settings.optics.modulator = modulator;
    settings.optics.ray_plane = settings.optics.ray_plane.value_or(0);
    const holo::Plan plan = holo::plan(run, cards.light_field(), settings);
    return download(plan.scene_depth().middle(run));
  }

  ff::Run run;
  std::string warnings;
};

Order order_number(Index number) {
  return {number / 4 == 1, number / 2 % 2 == 1, number % 2 == 1};
}

Source map_source(const Values& values, const Shape& shape, const std::string& name = "the map") {
  return table_source(name, {values.begin(), values.end()}, shape);
}

double share_within(const Values& found, const Values& truth, double limit) {
  double close = 0;
  for (std::size_t i = 0; i < truth.size(); ++i)
    close += std::abs(found.at(i) - truth[i]) < limit ? 1 : 0;
  return close / static_cast<double>(truth.size());
}

TEST_P(Surveys, AllEightOrdersOfAnOblongGridAreFound) {
  const Cards cards{.grid = {4, 7}, .size = {48, 56}};
  for (Index number = 0; number < 8; ++number) {
    const auto [order, range] = survey(cards.light_field(order_number(number)));
    EXPECT_EQ(order, order_number(number)) << number;
    EXPECT_THAT(warnings, IsEmpty());
    EXPECT_NEAR(range.value_or(Bounds()).lower, -1, 0.1);
    EXPECT_NEAR(range.value_or(Bounds()).upper, 1, 0.1);
  }
}

TEST_P(Surveys, AnOrderIsRightOrIsWarnedOf) {
  const Index scenes = static_cast<Index>(scene_count(4));
  Index decided = 0;
  for (Index seed = 0; seed < scenes; ++seed) {
    Dice dice(seed);
    const double far = dice.real(-2.5, 1);
    const double span = dice.real(0.7, 3);
    const Cards cards{.grid = {dice.one_of<Index>({1, 3, 5, 6, 9, 12}), dice.whole(4, 11)},
                      .size = {dice.whole(50, 90), dice.whole(50, 110)},
                      .disparities = {far, far + span / 2, far + span},
                      .grain = dice.real(1, 4),
                      .noise = dice.one_of<double>({0, 0.005, 0.02}),
                      .seed = static_cast<std::uint64_t>(seed)};
    Order stored = dice.coin() ? Order() : order_number(dice.whole(0, 7));
    stored.flip_v = stored.flip_v && cards.grid[0] > 1;
    const Order found = survey(cards.light_field(stored)).order;
    EXPECT_TRUE(found == stored || (!warnings.empty() && stored != Order()))
        << seed << ": " << warnings;
    decided += warnings.empty() ? 1 : 0;
  }
  RecordProperty("decided", static_cast<int>(decided));
  EXPECT_GE(decided, 3 * scenes / 4);
}

TEST_P(Surveys, WhatTheViewsCannotTellIsSaidAndLeftAlone) {
  const Cards wall{.disparities = {1.5}};
  EXPECT_EQ(survey(wall.light_field({false, true, false})).order, (Order{false, true, false}));
  EXPECT_THAT(warnings, HasSubstr("inside out"));
  EXPECT_EQ(survey(wall.light_field({false, true, true})).order, Order());
  EXPECT_THAT(warnings, HasSubstr("give --flip-v --flip-u"));
  for (const Index side : {2, 5}) {
    const holo::Survey of_noise =
        survey(Cards{.grid = {side, side}, .size = {40, 40}, .noise = 1}.light_field());
    EXPECT_TRUE(of_noise.order == Order() && !of_noise.range);
    EXPECT_THAT(warnings, HasSubstr("do not tell the order"));
  }
  EXPECT_EQ(survey(Cards{.disparities = {0}}.light_field()).order, Order());
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_P(Surveys, TheUsersOrderWinsAndIsOnlyDoubted) {
  const Cards cards{.disparities = {0, 1, 2}};
  const holo::Survey kept = survey(cards.light_field({false, true, true}), {Order()});
  EXPECT_EQ(kept.order, Order());
  EXPECT_NEAR(kept.range.value_or(Bounds()).lower, -2, 0.1);
  EXPECT_THAT(warnings, HasSubstr("seem to need --flip-v --flip-u"));
  survey(Cards{.disparities = {1}}.light_field({false, true, true}), {Order{false, true, true}});
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_P(Surveys, LargeAndSmallDisparitiesAreReached) {
  const holo::Survey large =
      survey(Cards{.size = {200, 200}, .disparities = {-9, -2, 6}, .grain = 4}.light_field({true}));
  EXPECT_EQ(large.order, Order{true});
  EXPECT_NEAR(large.range.value_or(Bounds()).lower, -9, 0.5);
  EXPECT_NEAR(large.range.value_or(Bounds()).upper, 6, 0.5);
  const holo::Survey small =
      survey(Cards{.grid = {1, 45}, .size = {80, 80}, .disparities = {-0.2, 0, 0.2}}.light_field(
          {.flip_u = true}));
  EXPECT_EQ(small.order, Order{.flip_u = true});
  EXPECT_NEAR(small.range.value_or(Bounds()).upper, 0.2, 0.02);
}

TEST_P(Surveys, TheExposureDoesNotMatter) {
  const Cards cards;
  const Order stored{false, true, true};
  for (const bool linear : {false, true}) {
    Values levels = cards.levels(stored);
    for (float& level : levels) level = (linear ? level * level : level) / 64;  // as 10 bits in 16
    const auto [order, range] = survey(holo::light_field_of(map_source(levels, cards.shape())),
                                       {.order = {}, .tone = {.linear = linear}});
    EXPECT_EQ(order, stored);
    EXPECT_NEAR(range.value_or(Bounds()).lower, -1, 0.1);
  }
}

TEST_P(Surveys, AGuessedGridMustJumpAtItsRowsEnds) {
  const auto cards = [](Index rows, Index columns) {
    return Cards{.grid = {rows, columns}, .size = {40, 40}, .grain = 3};
  };
  EXPECT_THAT(refusal_as_square(cards(5, 5), 4), HasSubstr("rows seem 5 long"));
  EXPECT_THAT(refusal_as_square(cards(4, 9), 6), HasSubstr("--grid 4,9"));
  EXPECT_THAT(refusal_as_square(cards(2, 8), 4), HasSubstr("--grid 2,8"));
  EXPECT_THAT(refusal_as_square(cards(12, 3), 6), HasSubstr("--grid 12,3"));
  EXPECT_THAT(refusal_as_square(cards(1, 9), 3), HasSubstr("--grid 1,9"));
  EXPECT_THAT(refusal_as_square(cards(1, 49), 7), HasSubstr("--grid 1,49"));
  for (const Index side : {2, 3, 4, 7}) {
    for (const double noise : {0.0, 0.03, 1.0}) {
      Values levels = Cards{.grid = {side, side}, .size = {24, 24}, .noise = noise}.levels();
      if (side == 7) std::fill_n(&levels[Index{30} * 24 * 24], 24 * 24, 0);  // a flash that failed
      holo::LightField views = holo::light_field_of(map_source(levels, {side, side, 24, 24}));
      views.grid_is_guessed = true;
      EXPECT_NO_THROW(survey(views)) << side << " " << noise;
    }
  }
}

TEST_P(Surveys, TheFoundMapIsTheScenes) {
  const Cards odd{.disparities = {-1.3, 0.2, 1.6}, .noise = 0.005};
  EXPECT_GT(share_within(map_on(odd.size, odd), odd.map(), 0.15), 0.9);
  const Cards even{.grid = {4, 6}, .disparities = odd.disparities};
  EXPECT_GT(share_within(map_on(even.size, even), even.map(0.5, 0.5), 0.15), 0.9);
}

TEST_P(Surveys, AMapFollowsTheBinningTheStepTheRayPlaneAndTheFit) {
  const Cards cards{.size = {48, 64}};
  holo::Settings settings;
  settings.optics.choice = {.step = 2, .bin = 2};
  settings.optics.ray_plane = 0.25;
  Values wanted = Cards{.size = {72, 96}}.map();
  for (float& value : wanted) value = 3 * (value - 0.25F);
  for (const Source& map : {map_source(cards.map(), cards.size), Source()}) {
    settings.optics.disparity_maps = map;
    const Values fitted = map_on({100, 96}, cards, settings);
    EXPECT_GT(share_within({fitted.begin() + Index{14} * 96, fitted.end()}, wanted, 0.4),
              map ? 0.96 : 0.8);
  }
}

TEST_P(Surveys, AMapIsHeldAgainstTheViews) {
  const Cards cards;
  const auto with = [&](const std::function<float(float)>& change, const std::string& name) {
    Values map = cards.map();
    std::ranges::transform(map, map.begin(), change);
    survey(cards.light_field(), {.order = {}, .disparities = map_source(map, cards.size, name)});
  };
  with([](float d) { return d == 0 ? INFINITY : d; }, "holes");
  with(std::identity(), "gt_depth.pfm");
  EXPECT_THAT(warnings, IsEmpty());
  with(std::negate(), "a");
  EXPECT_THAT(warnings, HasSubstr("its negative fits"));
  EXPECT_THAT(refusal([&] { with([](float d) { return 6 / (d + 3); }, "a.pfm"); }),
              HasSubstr("a.pfm seems to hold depths, as in metres"));
  EXPECT_THAT(refusal([&] { with([](float) { return 2.5F; }, "gt_depth.pfm"); }),
              HasSubstr("metres"));
  EXPECT_THAT(refusal([&] { with([](float d) { return 900 - d; }, "a"); }),
              HasSubstr("more than a view's size"));
  EXPECT_THAT(refusal([&] {
                survey(cards.light_field(),
                       {.order = {}, .disparities = map_source(cards.map(), {32, 128})});
              }),
              HasSubstr("the map is 32 x 128, but"));
  // It tells what a wall alone cannot.
  const Cards wall{.disparities = {1.5}};
  EXPECT_EQ(survey(wall.light_field({false, true, true}),
                   {.order = {}, .disparities = map_source(wall.map(), wall.size)})
                .order,
            (Order{false, true, true}));
}

FF_ON_BOTH_DEVICES(Surveys);

}  // namespace
}  // namespace ff::test
